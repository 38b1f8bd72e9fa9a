package check

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// An operation is outstanding until a wait guarantees that it is complete, however soon it really was.
// The rules are those of the manuals' sections on data dependency resolution.

// pipe is a kind of operation whose members complete in order, unless they are scalar.
type pipe uint8

const (
	vectorPipe pipe = iota
	storePipe       // on targets that count stores apart
	ldsPipe
	scalarPipe
	pipes
)

// outstanding has each pipe's operations, oldest first.
type outstanding [pipes][]*inst

// counterOf returns the counter that waits for a pipe, and the most that it can hold.
func counterOf(has *isa.Features, p pipe) (shader.Counter, int) {
	switch {
	case p == vectorPipe:
		return shader.VMCnt, int(has.Counters.VM)
	case p == storePipe:
		return shader.VSCnt, int(has.Counters.VS)
	case p == scalarPipe && has.Counters.KM != 0:
		return shader.KMCnt, int(has.Counters.KM)
	}
	return shader.LGKMCnt, int(has.Counters.LGKM)
}

// pipesOf returns those that an instruction enters.
func pipesOf(in *inst) []pipe {
	vector := vectorPipe
	if in.program.has.Counters.VS != 0 && len(in.writes) == 0 && !in.isLoad && !in.invalidates {
		vector = storePipe
	}
	switch kind := in.op.Kind; {
	case in.Format == isa.SMEM && len(in.writes) > 0, in.named("s_sendmsg_rtn"):
		return []pipe{scalarPipe}
	case in.Format == isa.SMEM, kind == shader.SMEM:
		return nil
	case kind == shader.LDS:
		return []pipe{ldsPipe}
	case kind == shader.Flat:
		return []pipe{vector, ldsPipe}
	case kind == shader.VMEM, kind == shader.Cache:
		return []pipe{vector}
	}
	return nil
}

// count adds an instruction's operation, or drops those that it waits for.
func (o *outstanding) count(in *inst) {
	has := in.program.has
	for _, p := range pipesOf(in) {
		if p == scalarPipe {
			o[p] = append(slices.DeleteFunc(o[p], func(same *inst) bool { return same == in }), in)
			continue
		}
		o[p] = append(o[p], in)
		_, most := counterOf(has, p)
		o.leave(p, most)
	}
	if in.op.Kind != shader.Waitcnt {
		return
	}
	for p := range pipes {
		counter, _ := counterOf(has, p)
		if left := in.op.Wait[counter]; p != scalarPipe || left == 0 {
			o.leave(p, int(left))
		}
	}
}

// leave completes all but a pipe's newest operations.
func (o *outstanding) leave(p pipe, newest int) {
	done := o[p][:max(len(o[p])-newest, 0)]
	o[p] = o[p][len(done):]
	// Which counter a flat access needs depends on its addresses, so either will do.
	for _, in := range done {
		for other := range pipes {
			if i := slices.Index(o[other], in); i >= 0 && other != p && in.op.Kind == shader.Flat {
				o[other][i] = &inst{op: in.op}
			}
		}
	}
}

func (o *outstanding) writesLeft() (n [writeClasses]uint8) {
	for _, list := range o {
		for _, in := range list {
			n[in.class]++
		}
	}
	return n
}

// missingWaits finds the outstanding loads whose registers an instruction uses.
func (o *outstanding) missingWaits(in *inst) (found []mistake) {
	own := pipesOf(in)
	for p := range pipes {
		for i, load := range slices.Backward(o[p]) {
			r, uses := load.writes.shared(in.reads)
			verb := "read"
			if inOrder := p != scalarPipe && slices.Contains(own, p); !uses && !inOrder {
				r, uses = load.writes.shared(in.writes)
				verb = "overwritten"
			}
			if !uses || load.named("_block") || load.named("d16") && in.usesHalves() {
				continue
			}
			left := len(o[p]) - 1 - i
			if p == scalarPipe {
				left = 0
			}
			text := fmt.Sprintf("%s is %s while its load may be outstanding; %s must come between them",
				in.program.nameOf(r), verb, waitFor(in.program.has, p, left))
			found = append(found, mistake{missingWait, in, load, text})
			break
		}
	}
	return found
}

// usesHalves reports whether an instruction may leave alone the half of a register that a d16 load fills.
func (in *inst) usesHalves() bool {
	return in.Ext == isa.SDWA || !in.named("v_pk_") && in.named("16", "short", "byte", "_b8")
}

// waitFor spells the instruction that waits until so many of a pipe's operations are left.
func waitFor(has *isa.Features, p pipe, left int) string {
	if has.Counters.KM != 0 {
		return fmt.Sprintf("s_wait_%s %d", [pipes]string{"loadcnt", "storecnt", "dscnt", "kmcnt"}[p], left)
	}
	return fmt.Sprintf("s_waitcnt %s(%d)", [pipes]string{"vmcnt", "vscnt", "lgkmcnt", "lgkmcnt"}[p], left)
}

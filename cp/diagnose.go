package cp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
)

// Diagnose says what each busy queue and its waves wait on, a line each. It is empty if all are idle.
func (p *Processor) Diagnose() string {
	var lines []string
	if p.resetting {
		lines = append(lines, fmt.Sprintf("GPU %d is being reset", p.agent.GPU()))
	}
	for _, q := range p.queues {
		if q.read < q.write {
			lines = append(lines, q.diagnose())
		}
	}
	return strings.Join(lines, "\n")
}

func (q *queue) diagnose() string {
	lines := []string{fmt.Sprintf("GPU %d, queue %d of process %d: %s; %s",
		q.cp.agent.GPU(), q.id, q.process.id, q.describeState(), count(q.write-q.read, "unfinished packet"))}
	for _, j := range q.jobs {
		switch j.stage {
		case waiting:
			lines = append(lines, "  "+j.describeBarrier())
		case starting:
			lines = append(lines, fmt.Sprintf("  kernel %s is starting", j.record.Kernel))
		case running:
			lines = append(lines, j.describeKernel()...)
		default:
		}
	}
	if q.next < q.write {
		what := "a barrier packet"
		if kind, _ := aql.Header(q.slotBytes(q.next)); kind == aql.Invalid {
			what = "a packet whose header is still INVALID"
		} else if kind == aql.VendorSpecific {
			what = "a vendor packet, or PM4"
		} else if kind == aql.KernelDispatch {
			what = "kernel " + cmp.Or(q.profiler.Name(q.next), "of unknown name")
		}
		lines = append(lines, "  next is "+what)
	}
	return strings.Join(lines, "\n")
}

func count[T int | uint64](n T, noun string) string { return english.Plural(int(n), noun, "") }

func (q *queue) describeState() string {
	switch {
	case q.process.halted != nil:
		return "stopped by a fault or reset"
	case q.state == leaving && !q.cp.savesWaves():
		return "preempted without CWSR, so waiting for its waves to end"
	case q.state == leaving:
		return "being saved"
	case q.state == entering && len(q.unplacedAt) > 0:
		return "waiting for room to restore its waves"
	case q.state == entering:
		return "being restored"
	case q.dequeued:
		return "dequeued"
	case q.state == unmapped:
		return "waiting for the scheduler to map it"
	case q.isDealing && q.pipe().owner != q:
		return fmt.Sprintf("waiting for pipe %d, which queue %d holds", q.pipeNumber(), q.pipe().owner.id)
	}
	return fmt.Sprintf("mapped to pipe %d", q.pipeNumber())
}

func (j *job) describeBarrier() string {
	if j.vendor != nil {
		return j.describeVendor()
	}
	var signals []string
	for i, a := range j.packet.Depends {
		if a == 0 || j.seen>>i&1 != 0 {
			continue
		}
		if s, _, err := j.queue.process.signal(a); err == nil {
			signals = append(signals, fmt.Sprintf("signal %v (now %d)", a, s.Load()))
		}
	}
	join := " and "
	if j.packet.Type == aql.BarrierOr {
		join = " or "
	}
	if signals == nil {
		return "a barrier packet has no signal left to wait for"
	}
	return "a barrier packet waits for " + strings.Join(signals, join) + " to reach 0"
}

// describeKernel groups a kernel's waves by where they are, the largest groups first.
func (j *job) describeKernel() []string {
	const mostLines = 16
	type place struct {
		pc   memory.VAddr
		what string
	}
	type tally struct {
		place
		waves, wave int
		group       [3]uint32
	}
	var tallies []tally
	index := map[place]int{}
	add := func(at place, g *workgroup, wave int) {
		if _, ok := index[at]; !ok {
			index[at], tallies = len(tallies), append(tallies, tally{place: at, wave: wave, group: g.id})
		}
		tallies[index[at]].waves++
	}
	live := uint64(0)
	for tag := range j.groups {
		switch g := &j.groups[tag]; g.state {
		case vacant:
			continue
		case saved, restoring:
			vgprs, sgprs, _ := j.recordSizes()
			for i := range g.context.waves {
				pc := le.Uint64(j.queue.area.Data[g.context.recordAt(&j.launch, i)+vgprs+sgprs+4*savedPC:])
				add(place{memory.VAddr(pc), "saved"}, g, int(g.context.waves[i]))
			}
		default:
			for i := range g.placed.Len() {
				if w, what := g.placed.Wave(i), g.placed.Waiting(i); w != nil && what != "ended" {
					add(place{w.PC.Addr, what}, g, g.waveIndex(i))
				} else if what != "ended" {
					add(place{0, what}, g, g.waveIndex(i))
				}
			}
		}
		live++
	}
	lines := []string{fmt.Sprintf("  kernel %s: of %s, %d ended, %d in progress and %d not launched",
		j.record.Kernel, count(j.total, "workgroup"), j.ended, live, j.total-j.ended-live)}
	slices.SortStableFunc(tallies, func(a, b tally) int { return b.waves - a.waves })
	rest := 0
	for i, c := range tallies {
		if i >= mostLines {
			rest += c.waves
			continue
		}
		where := ""
		if c.pc != 0 {
			where = " at " + j.queue.process.describePC(j.kernel, c.pc)
		}
		lines = append(lines, fmt.Sprintf("    %s%s: %s (first: workgroup (%d, %d, %d), wave %d)",
			count(c.waves, "wave"), where, c.what, c.group[0], c.group[1], c.group[2], c.wave))
	}
	if rest > 0 {
		lines = append(lines, fmt.Sprintf("    %s at other PCs", count(rest, "more wave")))
	}
	return lines
}

// describePC gives a code address with its symbol and its instruction.
func (pr *process) describePC(k *kernel, pc memory.VAddr) string {
	var details []string
	if name := pr.symbol(pc); name != "" {
		details = append(details, name)
	}
	if r := pr.space.Find(pc); r != nil {
		if inst, err := isa.Decode(k.program.Target, k.WaveSize(), r.Data[pc-r.Base:]); err == nil {
			details = append(details, inst.String())
		}
	}
	if details == nil {
		return fmt.Sprintf("PC %v", pc)
	}
	return fmt.Sprintf("PC %v (%s)", pc, strings.Join(details, ": "))
}

func describeUnit(u *cu.Unit) string {
	kind := "CU"
	if u.CUs > 1 {
		kind = "WGP"
	}
	return fmt.Sprintf("XCD %d, SE %d, %s %d", u.XCD, u.Engine, kind, u.Index)
}

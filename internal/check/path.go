package check

import (
	"encoding/binary"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// Missing waits and wait states depend only on the instructions that a wave has issued, and waves take few paths.
// So each step of a path is worked out once, and later waves follow a pointer. Nothing here changes a finding.

// segment is instructions that run one after another under one EXEC mask. Only its last can touch memory or jump.
type segment struct {
	insts []*inst
	last  *inst
	// The registers that it uses before it sets them, and those that it sets.
	inputs, outputs []setWord
	irregular       bool // some instruction ignores EXEC or is indexed
}

// setWord is the part of a registerSet at one index.
type setWord struct {
	index int
	bits  uint64
}

// history is what a wave's earlier instructions mean for its later ones.
type history struct {
	outstanding
	recent  []issued
	scalars scalarHazards
}

// step is a segment that follows a history.
type step struct {
	*segment
	first    *shader.Op
	after    *history
	mistakes []mistake
	next     []*step
	// writesLeft counts the writes of each class that are outstanding as the last instruction issues.
	writesLeft [writeClasses]uint8
}

// mistake is a finding that any wave which takes a step makes.
type mistake struct {
	kind      string
	at, other *inst
	text      string
}

type stepKey struct {
	before *history
	first  *shader.Op
}

type paths struct {
	start     *step
	segments  map[*shader.Op]*segment
	histories map[string]*history
	steps     map[stepKey]*step
}

// mostSteps bounds the memory of a program with very many paths, which then works them out again.
const mostSteps = 1 << 16

func (p *paths) forget() {
	p.start = &step{segment: &segment{last: &inst{}}, after: &history{}}
	p.histories, p.steps = map[string]*history{}, map[stepKey]*step{}
}

// follow returns the step that begins at an instruction, after another.
func (p *program) follow(from *step, op *shader.Op) *step {
	for _, s := range from.next {
		if s.first == op {
			return s
		}
	}
	if len(p.steps) == mostSteps {
		p.forget()
	}
	key := stepKey{from.after, op}
	if p.steps[key] == nil {
		p.steps[key] = p.workOut(from.after, op)
	}
	from.next = append(from.next, p.steps[key])
	return p.steps[key]
}

func (p *program) workOut(before *history, op *shader.Op) *step {
	s := &step{segment: p.segmentAt(op), first: op}
	h := history{recent: slices.Clone(before.recent), scalars: before.scalars}
	h.scalars.unsettled = slices.Clone(h.scalars.unsettled)
	for k, list := range before.outstanding {
		h.outstanding[k] = slices.Clone(list)
	}
	for _, in := range s.insts {
		s.mistakes = append(s.mistakes, h.missingWaits(in)...)
		s.mistakes = append(s.mistakes, h.missingWaitStates(in)...)
		s.mistakes = append(s.mistakes, h.scalars.missingALUWaits(in)...)
		s.writesLeft = h.writesLeft()
		h.count(in)
		h.age(in)
		h.scalars.follow(in)
	}
	key := h.key()
	if p.histories[key] == nil {
		p.histories[key] = &h
	}
	s.after = p.histories[key]
	return s
}

// key is the same for histories that have the same consequences.
func (h *history) key() string {
	var key []byte
	for _, list := range h.outstanding {
		key = append(key, byte(len(list)))
		for _, in := range list {
			identity := uint64(in.op.Addr)
			if len(in.writes) == 0 {
				identity = uint64(in.class)
			}
			key = binary.AppendUvarint(key, identity)
		}
	}
	key = append(binary.AppendUvarint(key, h.scalars.readPairs), byte(h.scalars.dsNops), byte(len(h.scalars.unsettled)))
	for _, w := range h.scalars.unsettled {
		key = append(binary.AppendUvarint(key, uint64(w.by.op.Addr)), byte(w.register-firstScalar))
	}
	for _, r := range h.recent {
		key = append(binary.AppendUvarint(key, uint64(r.op.Addr)), byte(r.since))
	}
	return string(key)
}

func (p *program) segmentAt(first *shader.Op) *segment {
	if s := p.segments[first]; s != nil {
		return s
	}
	s := &segment{}
	var inputs, outputs registerSet
	for op := first; ; op = op.Next {
		in := p.instOf(op)
		s.insts, s.last = append(s.insts, in), in
		s.irregular = s.irregular || in.everyLane || in.indexed
		for _, r := range in.triggers {
			if !outputs.has(r) {
				inputs.add(r)
			}
		}
		for _, r := range in.writes {
			outputs.add(r)
		}
		if op.Kind > shader.Nop || in.writesExec || op.Next == nil || op.Next.Kind == shader.End {
			break
		}
	}
	s.inputs, s.outputs = inputs.words(), outputs.words()
	p.segments[first] = s
	return s
}

// registerSet has a bit for each register.
type registerSet [(registerCount + 63) / 64]uint64

func (s *registerSet) has(r register) bool { return s[r/64]>>(r%64)&1 != 0 }
func (s *registerSet) add(r register)      { s[r/64] |= 1 << (r % 64) }
func (s *registerSet) remove(r register)   { s[r/64] &^= 1 << (r % 64) }

func (s *registerSet) words() (words []setWord) {
	for i, bits := range s {
		if bits != 0 {
			words = append(words, setWord{i, bits})
		}
	}
	return words
}

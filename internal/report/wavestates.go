package report

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/wavetrace"
	"github.com/gfxsim/gfxsim/sim"
)

const issuing = "issue"

// waveStates turns steps into slices: one for each wait, and one for each run of instructions between two.
type waveStates struct {
	timeline
	trace *wavetrace.Trace
	clock sim.Clock
	names map[*sim.InstructionProfile][]sliceName // formatted once, since they recur
}

// tracedWave is how far a wave's slices have been written.
type tracedWave struct {
	*wavetrace.Wave
	lastStep int
	// first and start begin the run of instructions that it has issued since its last wait.
	first *sim.InstructionProfile
	start sim.Cycles
	args  []byte // that name it in a slice
}

type sliceName struct {
	state  string
	quoted []byte
}

func (w *Writer) writeStates(t *wavetrace.Trace) error {
	f, err := createFile(filepath.Join(w.dir, waveTimeline.name), row(timelineHead), timelineTail)
	if err != nil {
		return err
	}
	states := waveStates{timeline{file: f}, t, sim.NewClock(w.hardware.Clock), map[*sim.InstructionProfile][]sliceName{}}
	waves := make([]tracedWave, t.Waves)
	for i := range t.Steps {
		waves[t.Steps[i].Wave.Number].lastStep = i
	}
	for i := range t.Steps {
		wave := &waves[t.Steps[i].Wave.Number]
		states.add(wave, &t.Steps[i], i == wave.lastStep)
	}
	return f.close()
}

func (v *waveStates) add(w *tracedWave, s *wavetrace.Step, isLast bool) {
	if w.Wave == nil {
		w.Wave, w.first, w.start = s.Wave, s.Instruction, s.Start
		w.args = fmt.Appendf(nil, `,"workgroup":"%d,%d,%d","wave":%d`, w.Workgroup[0], w.Workgroup[1], w.Workgroup[2], w.Index)
	}
	if s.Cycles > 0 {
		end := min(s.From+s.Cycles, s.End)
		v.state(w, issuing, w.first, w.start, s.From)
		v.state(w, waitNames[s.On], s.Cause, s.From, end)
		w.first, w.start = s.Instruction, end
	}
	if isLast {
		v.state(w, issuing, w.first, w.start, s.End)
	}
}

// state writes a slice that is named after an instruction: the first that issues in it, or the one that is waited for.
func (v *waveStates) state(w *tracedWave, state string, in *sim.InstructionProfile, from, to sim.Cycles) {
	if to <= from {
		return
	}
	span := sim.Span{Start: v.clock.Time(from), End: v.clock.Time(to)}
	p := v.reserve(trackKey{agent: sim.GPUAgent(v.trace.GPU), a: w.SIMD, b: w.Slot}, span, func() string {
		return fmt.Sprintf("CU %d SIMD %d slot %d", v.trace.CU, w.SIMD, w.Slot)
	})
	e := append(v.slice(state, p, span), v.nameOf(state, in)...).number(`,"args":{`+dispatchKey, w.Dispatch).number(`,"cycles":`, uint64(to-from))
	v.end(append(e, w.args...))
}

func (v *waveStates) nameOf(state string, in *sim.InstructionProfile) []byte {
	known := v.names[in]
	for _, name := range known {
		if name.state == state {
			return name.quoted
		}
	}
	opcode, _, _ := strings.Cut(in.Text, " ")
	name := fmt.Sprintf("%s: %s at %+#x", state, opcode, in.Offset)
	if in.Line > 0 {
		name += fmt.Sprintf(", %s:%d", filepath.Base(in.File), in.Line)
	}
	quoted := quoteJSON(name)
	v.names[in] = append(known, sliceName{state, quoted})
	return quoted
}

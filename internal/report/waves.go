package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/wavetrace"
	"github.com/gfxsim/gfxsim/sim"
)

// A run that traces a CU has each of its instructions in a table, and its waves' states in a timeline.
var (
	waveTable = table{"wave_trace.csv", "Dispatch_Id,Kernel_Name,Workgroup_X,Workgroup_Y,Workgroup_Z,Wave,SIMD,Slot,Offset,Instruction," +
		"Start_Cycle,Issue_Cycle,Wait,Wait_Cycles,Cause_Offset,File,Line"}
	waveTimeline = table{name: "wave_trace.json"}
)

const issuing = "issue"

// waitNames are among the labels of states.
var waitNames = map[sim.Counter]string{
	sim.MemoryWaitCycles: "memory wait", sim.LDSWaitCycles: "LDS wait", sim.LGKMWaitCycles: "scalar wait",
	sim.BarrierCycles: "barrier", sim.FetchWaitCycles: "fetch wait",
}

// WriteWaves adds the trace of a CU to the run directory.
func (w *Writer) WriteWaves(t *wavetrace.Trace) error {
	slices.SortStableFunc(t.Steps, func(a, b wavetrace.Step) int {
		return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Wave.SIMD, b.Wave.SIMD), cmp.Compare(a.Wave.Slot, b.Wave.Slot))
	})
	if err := cmp.Or(w.writeSteps(t), w.writeStates(t)); err != nil {
		return &WriteError{err}
	}
	return nil
}

func (w *Writer) writeSteps(t *wavetrace.Trace) error {
	f, err := createFile(filepath.Join(w.dir, waveTable.name), header(strings.Split(waveTable.columns, ",")), "")
	if err != nil {
		return err
	}
	for i := range t.Steps {
		s := &t.Steps[i]
		r := f.buf.uint(s.Wave.Dispatch).text(s.Wave.Kernel)
		for _, id := range s.Wave.Workgroup {
			r = r.uint(uint64(id))
		}
		r = r.int(s.Wave.Index).int(s.Wave.SIMD).int(s.Wave.Slot).int(int(s.Instruction.Offset)).text(s.Instruction.Text)
		r = r.int(int(s.Start)).int(int(s.End)).textIfAny(waitNames[s.On]).int(int(s.Cycles))
		if s.Cause != nil {
			r = r.int(int(s.Cause.Offset))
		} else {
			r = r.blank()
		}
		f.put(r.source(s.Instruction).end())
	}
	return f.close()
}

// waveStates turns steps into slices: one for each wait, and one for each run of instructions between two.
type waveStates struct {
	timeline
	trace *wavetrace.Trace
	clock sim.Clock
	runs  map[*wavetrace.Wave]issueRun
}

// issueRun is the instructions that a wave has issued since its last wait.
type issueRun struct {
	first *sim.InstructionProfile
	start sim.Cycles
}

func (w *Writer) writeStates(t *wavetrace.Trace) error {
	f, err := createFile(filepath.Join(w.dir, waveTimeline.name), row(timelineHead), timelineTail)
	if err != nil {
		return err
	}
	states := waveStates{timeline{file: f}, t, sim.NewClock(w.hardware.Clock), map[*wavetrace.Wave]issueRun{}}
	last := map[*wavetrace.Wave]int{}
	for i := range t.Steps {
		last[t.Steps[i].Wave] = i
	}
	for i := range t.Steps {
		states.add(&t.Steps[i], last[t.Steps[i].Wave] == i)
	}
	return f.close()
}

func (v *waveStates) add(s *wavetrace.Step, isLast bool) {
	run, running := v.runs[s.Wave]
	if !running {
		run = issueRun{s.Instruction, s.Start}
	}
	if s.Cycles > 0 {
		end := min(s.From+s.Cycles, s.End)
		v.state(s.Wave, issuing, run.first, run.start, s.From)
		v.state(s.Wave, waitNames[s.On], s.Cause, s.From, end)
		run = issueRun{s.Instruction, end}
	}
	v.runs[s.Wave] = run
	if isLast {
		v.state(s.Wave, issuing, run.first, run.start, s.End)
		delete(v.runs, s.Wave)
	}
}

// state writes a slice that is named after an instruction: the first that issues in it, or the one that is waited for.
func (v *waveStates) state(w *wavetrace.Wave, state string, in *sim.InstructionProfile, from, to sim.Cycles) {
	if to <= from {
		return
	}
	span := sim.Span{Start: v.clock.Time(from), End: v.clock.Time(to)}
	p := v.reserve(trackKey{agent: sim.GPUAgent(v.trace.GPU), a: w.SIMD, b: w.Slot}, span, func() string {
		return fmt.Sprintf("CU %d SIMD %d slot %d", v.trace.CU, w.SIMD, w.Slot)
	})
	opcode, _, _ := strings.Cut(in.Text, " ")
	name := fmt.Sprintf("%s: %s at %+#x", state, opcode, in.Offset)
	if in.Line > 0 {
		name += fmt.Sprintf(", %s:%d", filepath.Base(in.File), in.Line)
	}
	e := append(v.slice(state, p, span), quoteJSON(name)...).number(`,"args":{"dispatch_id":`, w.Dispatch).number(`,"cycles":`, uint64(to-from))
	v.end(fmt.Appendf(e, `,"workgroup":"%d,%d,%d","wave":%d`, w.Workgroup[0], w.Workgroup[1], w.Workgroup[2], w.Index))
}

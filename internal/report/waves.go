package report

import (
	"cmp"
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

// waitNames are among the labels of states.
var waitNames = [sim.NumCounters]string{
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
	// The fields of a wave and of an instruction recur, so each is formatted once.
	type instructionFields struct{ code, source row }
	waves, instructions := make([]row, t.Waves), map[*sim.InstructionProfile]*instructionFields{}
	for i := range t.Steps {
		s := &t.Steps[i]
		if waves[s.Wave.Number] == nil {
			waves[s.Wave.Number] = waveFields(s.Wave)
		}
		in := instructions[s.Instruction]
		if in == nil {
			in = &instructionFields{row{}.int(int(s.Instruction.Offset)).text(s.Instruction.Text), row{}.source(s.Instruction)}
			instructions[s.Instruction] = in
		}
		r := f.buf.fields(waves[s.Wave.Number]).fields(in.code)
		r = r.int(int(s.Start)).int(int(s.End)).textIfAny(waitNames[s.On]).int(int(s.Cycles))
		if s.Cause != nil {
			r = r.int(int(s.Cause.Offset))
		} else {
			r = r.blank()
		}
		f.put(r.fields(in.source).end())
	}
	return f.close()
}

func waveFields(w *wavetrace.Wave) row {
	r := row{}.uint(w.Dispatch).text(w.Kernel)
	for _, id := range w.Workgroup {
		r = r.uint(uint64(id))
	}
	return r.int(w.Index).int(w.SIMD).int(w.Slot)
}

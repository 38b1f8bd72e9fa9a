package sim

import (
	"fmt"
	"strings"
)

// Finding is a Record of a bug that a checked run has found. It is emitted again when its Count has grown.
type Finding struct {
	ID    int    // from 1
	Kind  string // such as "lds-race"
	Text  string
	Count uint64 // of the waves' instructions that made it

	// The rest describes the first. Other is the earlier instruction that it involves, if any.
	Kernel    string
	Dispatch  uint64
	At, Other struct{ Source, Function, Instruction string }
	Workgroup [3]uint32
	WorkItem  [3]uint32 // within it

	Suppressed bool
}

func (*Finding) record() {}

// String returns the lines that are printed for the finding.
func (f Finding) String() string {
	times := fmt.Sprintf("%d times", f.Count)
	if f.Count == 1 {
		times = "once"
	}
	text := fmt.Sprintf("gfxsim: check: %s in %s, %s: %s", f.Kind, f.Kernel, times, f.Text)
	place := func(source, function string) string {
		if offset, inKernel := strings.CutPrefix(function, f.Kernel+"+"); inKernel { // a template's name can fill a line
			function = "+" + offset
		}
		return strings.TrimSpace(source + " " + function)
	}
	if at := f.At; at.Function != "" {
		text += fmt.Sprintf("\n    at     %s: %s", place(at.Source, at.Function), at.Instruction)
		text += fmt.Sprintf("\n    by     work-item %s of workgroup %s, in dispatch %d", triple(f.WorkItem), triple(f.Workgroup), f.Dispatch)
	}
	if other := f.Other; other.Function != "" {
		text += fmt.Sprintf("\n    other  %s: %s", place(other.Source, other.Function), other.Instruction)
	}
	return text
}

func triple(id [3]uint32) string { return fmt.Sprintf("(%d, %d, %d)", id[0], id[1], id[2]) }

package codeobject

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// Setting is the state of a target feature.
type Setting uint8

// Settings. Code built for Any runs either way, and a device set to Any runs either kind of code.
const (
	Any Setting = iota
	Off
	On
)

// TargetID is a processor with its features, as in "gfx90a:sramecc+:xnack-".
type TargetID struct {
	// Processor may be one that is not simulated, or a family such as "gfx9-generic".
	Processor string
	SRAMECC   Setting
	XNACK     Setting
}

// ParseTargetID reads the notation of clang's --offload-arch.
func ParseTargetID(text string) (TargetID, error) {
	parts := strings.Split(text, ":")
	id := TargetID{Processor: parts[0]}
	if id.Processor == "" {
		return id, fmt.Errorf("target %q names no processor", text)
	}
	for _, feature := range parts[1:] {
		switch feature {
		case "sramecc-":
			id.SRAMECC = Off
		case "sramecc+":
			id.SRAMECC = On
		case "xnack-":
			id.XNACK = Off
		case "xnack+":
			id.XNACK = On
		default:
			return id, fmt.Errorf("target %q: feature %q is not one of sramecc+, sramecc-, xnack+, xnack-", text, feature)
		}
	}
	return id, nil
}

func (id TargetID) String() string {
	return id.Processor + [...]string{"", ":sramecc-", ":sramecc+"}[id.SRAMECC] + [...]string{"", ":xnack-", ":xnack+"}[id.XNACK]
}

// alsoRunsOn lists the simulated processors that run code built under another name.
var alsoRunsOn = map[string][]string{
	"gfx702":          {"gfx701"}, // the driver calls every Hawaii gfx701
	"gfx9-generic":    {"gfx900", "gfx906"},
	"gfx9-4-generic":  {"gfx942", "gfx950"},
	"gfx10-3-generic": {"gfx1030"},
	"gfx11-generic":   {"gfx1100"},
	"gfx12-generic":   {"gfx1200", "gfx1201"},
}

// Target returns the simulated target whose tables decode code built for id.
func (id TargetID) Target() (isa.Target, error) {
	if others := alsoRunsOn[id.Processor]; others != nil {
		return isa.ParseTarget(others[0])
	}
	return isa.ParseTarget(id.Processor)
}

// RunsOn reports whether code built for id runs on a device.
func (id TargetID) RunsOn(device TargetID) bool {
	agree := func(code, device Setting) bool { return code == Any || device == Any || code == device }
	return (id.Processor == device.Processor || slices.Contains(alsoRunsOn[id.Processor], device.Processor)) &&
		agree(id.SRAMECC, device.SRAMECC) && agree(id.XNACK, device.XNACK)
}

// rank orders the variants that run on a device: the processor's own code before generic code, then
// code built for the device's settings, which are xnack- and sramecc+ where it leaves them open.
func (id TargetID) rank(device TargetID) int {
	feature := func(code, device, usual Setting) int {
		switch {
		case code == Any:
			return 1
		case code == device, device == Any && code == usual:
			return 2
		}
		return 0
	}
	rank := 3*feature(id.XNACK, device.XNACK, Off) + feature(id.SRAMECC, device.SRAMECC, On)
	if id.Processor == device.Processor {
		rank += 9
	}
	return rank
}

// TargetError says that nothing in a file runs on the device.
type TargetError struct {
	Device  TargetID
	Present []TargetID
}

func (e *TargetError) Error() string {
	if len(e.Present) == 0 {
		return fmt.Sprintf("no code for %v: there is no AMD GPU code at all", e.Device)
	}
	names := make([]string, len(e.Present))
	for i, id := range e.Present {
		names[i] = id.String()
	}
	return fmt.Sprintf("no code for %v: built for %s", e.Device, strings.Join(names, ", "))
}

// otherProcessors names the values of EF_AMDGPU_MACH that are not simulated targets, for messages.
var otherProcessors = map[uint8]string{
	0x20: "gfx600", 0x21: "gfx601", 0x3a: "gfx602",
	0x24: "gfx702", 0x25: "gfx703", 0x26: "gfx704", 0x3b: "gfx705",
	0x28: "gfx801", 0x29: "gfx802", 0x3c: "gfx805", 0x2b: "gfx810",
	0x2d: "gfx902", 0x2e: "gfx904", 0x31: "gfx909",
	0x32: "gfx90c", 0x40: "gfx940", 0x4b: "gfx941",
	0x33: "gfx1010", 0x34: "gfx1011", 0x35: "gfx1012", 0x42: "gfx1013",
	0x37: "gfx1031", 0x38: "gfx1032", 0x39: "gfx1033", 0x3e: "gfx1034", 0x3d: "gfx1035", 0x45: "gfx1036",
	0x46: "gfx1101", 0x47: "gfx1102", 0x44: "gfx1103", 0x43: "gfx1150", 0x4a: "gfx1151", 0x55: "gfx1152",
	0x51: "gfx9-generic", 0x5f: "gfx9-4-generic", 0x52: "gfx10-1-generic", 0x53: "gfx10-3-generic",
	0x54: "gfx11-generic", 0x59: "gfx12-generic",
}

// targetFromFlags decodes an ELF header's e_flags.
func targetFromFlags(flags uint32) TargetID {
	name, known := otherProcessors[uint8(flags)]
	if t, simulated := isa.TargetOfELF(flags); !known && simulated {
		name = t.String()
	} else if !known {
		name = fmt.Sprintf("processor-%#x", uint8(flags))
	}
	settings := [4]Setting{Any, Any, Off, On} // 0 is a processor without the feature
	return TargetID{Processor: name, XNACK: settings[flags>>8&3], SRAMECC: settings[flags>>10&3]}
}

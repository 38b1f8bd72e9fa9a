package isa

import (
	"fmt"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// Target is an instruction set, named as the compiler names it. The zero value is no target.
// What a target has is in its [Features].
type Target uint8

// The supported targets.
const (
	GFX700 Target = iota + 1
	GFX701
	GFX803
	GFX900
	GFX906
	GFX908
	GFX90A
	GFX942
	GFX950
	GFX1030
	GFX1100
	GFX1200
	GFX1201
	targetEnd
)

type targetInfo struct {
	name                   string
	major, minor, stepping int
	machine                uint32
	generation             encoding.Generation
	table                  *table
	features               Features
}

var targetInfos = [targetEnd]targetInfo{
	0:       {name: "none", table: &table{}},
	GFX700:  {"gfx700", 7, 0, 0, 0x22, encoding.GFX7, &gfx700Table, gfx700Features()},
	GFX701:  {"gfx701", 7, 0, 1, 0x23, encoding.GFX7, &gfx700Table, gfx701Features()},
	GFX803:  {"gfx803", 8, 0, 3, 0x2a, encoding.GFX8, &gfx803Table, gfx803Features()},
	GFX900:  {"gfx900", 9, 0, 0, 0x2c, encoding.GFX9, &gfx900Table, gfx900Features()},
	GFX906:  {"gfx906", 9, 0, 6, 0x2f, encoding.GFX9, &gfx906Table, gfx906Features()},
	GFX908:  {"gfx908", 9, 0, 8, 0x30, encoding.GFX9, &gfx908Table, gfx908Features()},
	GFX90A:  {"gfx90a", 9, 0, 10, 0x3f, encoding.GFX90A, &gfx90aTable, gfx90aFeatures()},
	GFX942:  {"gfx942", 9, 4, 2, 0x4c, encoding.GFX942, &gfx942Table, gfx942Features()},
	GFX950:  {"gfx950", 9, 5, 0, 0x4f, encoding.GFX942, &gfx950Table, gfx950Features()},
	GFX1030: {"gfx1030", 10, 3, 0, 0x36, encoding.GFX10, &gfx1030Table, gfx1030Features()},
	GFX1100: {"gfx1100", 11, 0, 0, 0x41, encoding.GFX11, &gfx1100Table, gfx1100Features()},
	GFX1200: {"gfx1200", 12, 0, 0, 0x48, encoding.GFX12, &gfx1200Table, gfx1200Features()},
	GFX1201: {"gfx1201", 12, 0, 1, 0x4e, encoding.GFX12, &gfx1200Table, gfx1201Features()},
}

// The compiler calls consumer Hawaii gfx702; the driver calls every Hawaii gfx701.
const (
	gfx702Name    = "gfx702"
	gfx702Machine = 0x24
)

// Targets lists the supported targets, oldest first.
func Targets() []Target {
	all := make([]Target, 0, targetEnd)
	for t := GFX700; t < targetEnd; t++ {
		all = append(all, t)
	}
	return all
}

// ParseTarget reads a name such as "gfx942". It ignores case and the features of a target id
// ("gfx90a:xnack-"), and takes gfx702 as gfx701.
func ParseTarget(s string) (Target, error) {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(s)), ":")
	if name == gfx702Name {
		return GFX701, nil
	}
	var names []string
	for _, t := range Targets() {
		if name == t.String() {
			return t, nil
		}
		names = append(names, t.String())
	}
	return 0, fmt.Errorf("unknown target %q; the targets are %s", s, strings.Join(names, ", "))
}

// TargetOfELF returns the target named by a code object's e_flags.
func TargetOfELF(flags uint32) (Target, bool) {
	machine := flags & 0xff
	if machine == gfx702Machine {
		return GFX701, true
	}
	for _, t := range Targets() {
		if t.elfMachine() == machine {
			return t, true
		}
	}
	return 0, false
}

// Valid reports whether t is a supported target.
func (t Target) Valid() bool { return t >= GFX700 && t < targetEnd }

func (t Target) info() *targetInfo {
	if !t.Valid() {
		t = 0
	}
	return &targetInfos[t]
}

func (t Target) String() string { return t.info().name }

// MarshalText returns the target's name.
func (t Target) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what [ParseTarget] reads.
func (t *Target) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTarget(string(text))
	return err
}

// Major returns the generation, 7 to 12.
func (t Target) Major() int { return t.info().major }

// Version returns the three numbers of the name: 9, 0, 10 for gfx90a.
func (t Target) Version() (major, minor, stepping int) {
	i := t.info()
	return i.major, i.minor, i.stepping
}

// elfMachine returns the EF_AMDGPU_MACH value, the low byte of a code object's e_flags.
func (t Target) elfMachine() uint32 { return t.info().machine }

// rdna reports whether the target has the encodings that came with gfx10.
func (t Target) rdna() bool { return t.Major() >= 10 }

// DefaultWaveSize returns the number of lanes that the compiler uses unless told otherwise.
func (t Target) DefaultWaveSize() int {
	if t.Features().Wave32 {
		return 32
	}
	return 64
}

// HasWaveSize reports whether the target runs waves of that many lanes.
func (t Target) HasWaveSize(lanes int) bool { return lanes == 64 || lanes == 32 && t.Features().Wave32 }

// sgprs returns how many scalar registers an instruction can name as s0, s1, ...
func (t Target) sgprs() int { return t.Features().Registers.SGPRs }

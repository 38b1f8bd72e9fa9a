package shader

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

// textCase is a line of a .cases file. testdata/README.md has the format.
type textCase struct {
	variant
	where, code   string
	before, after []string // place=values
}

func readCases(t *testing.T) (cases []textCase) {
	files, err := filepath.Glob("testdata/*.cases")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var v variant
		for i, line := range strings.Split(string(text), "\n") {
			line, _, _ = strings.Cut(line, "#")
			if section, ok := strings.CutPrefix(line, "["); ok {
				name, size, _ := strings.Cut(strings.TrimSpace(section), "/")
				v.target, err = isa.ParseTarget(name)
				require.NoError(t, err)
				v.lanes = map[string]int{"32]": 32, "64]": 64}[size]
			} else if strings.TrimSpace(line) != "" {
				cases = append(cases, parseCase(v, fmt.Sprint(file, ":", i+1), line)...)
			}
		}
	}
	return cases
}

func parseCase(v variant, where, line string) (cases []textCase) {
	given, expected, _ := strings.Cut(line, "->")
	if code, state, ok := strings.Cut(given, "|"); ok {
		return []textCase{{v, where, strings.TrimSpace(code), strings.Fields(state), strings.Fields(expected)}}
	}
	c, words := textCase{variant: v, where: where}, strings.Fields(given)
	var operands []string
	place := func(words []string, register int) (state []string) {
		for _, word := range words {
			if !strings.Contains(word, "=") {
				name := fmt.Sprintf("%c%d", line[0], register)
				if first, _, _ := strings.Cut(word, ","); strings.HasSuffix(first, "L") || strings.HasSuffix(first, "D") {
					name = fmt.Sprintf("%c[%d:%d]", line[0], register, register+1)
				}
				operands, word, register = append(operands, name), name+"="+word, register+2
			}
			state = append(state, word)
		}
		return state
	}
	c.after, c.before = place(strings.Fields(expected), 0), place(words[1:], 2)
	for name := range strings.SplitSeq(words[0], ",") {
		c.code = name + " " + strings.Join(operands, ", ")
		cases = append(cases, c)
	}
	return cases
}

// value reads a number of a case.
func (r *rig) value(text string, lane int) uint64 {
	if lo, hi, ok := strings.Cut(text, ":"); ok {
		return r.value(lo, lane)&0xffff | r.value(hi, lane)<<16
	}
	for prefix, base := range map[string]uint64{"lane": uint64(lane), "code": uint64(r.code.Base)} {
		if offset, ok := strings.CutPrefix(text, prefix); ok {
			return base + r.value(offset, lane)
		}
	}
	digits, suffix := text[:len(text)-1], text[len(text)-1]
	if f, err := strconv.ParseFloat(digits, 64); err == nil {
		switch suffix {
		case 'H':
			return uint64(float16.Fromfloat32(float32(f)).Bits())
		case 'F':
			return uint64(math.Float32bits(float32(f)))
		case 'D':
			return math.Float64bits(f)
		}
	}
	text, negative := strings.CutPrefix(strings.TrimSuffix(strings.TrimPrefix(text, "+"), "L"), "-")
	n, err := strconv.ParseUint(text, 0, 64)
	require.NoError(r, err)
	if negative {
		return -n
	}
	return n
}

var registerName = regexp.MustCompile(`^([sva])\[?(\d+)(?::(\d+)\])?(?:@(\d+)(?:-(\d+))?)?$`)

// set puts a value in a place of the wave; only in the active lanes, unless the place names lanes.
func (r *rig) set(w *Wave, place, text string, active lanes.Mask) {
	masks := map[string]int{"vcc": VCC, "exec": Exec, "mask": 8}
	switch part := registerName.FindStringSubmatch(place); {
	case masks[place] != 0:
		v := r.value(text, 0) & uint64(active)
		copy(w.S[masks[place]:], []uint32{uint32(v), uint32(v >> 32)}[:r.lanes/32])
	case place == "scc":
		w.SCC = text == "1"
	case place == "scratch":
		w.Scratch = memory.VAddr(r.value(text, 0))
	case part == nil:
		register := map[string]*uint32{"m0": &w.S[M0], "mode": &w.Mode, "hwid": &w.HWID, "xcc": &w.XCC}[place]
		require.NotNil(r, register, place)
		*register = uint32(r.value(text, 0))
	default:
		number := func(i int) int { n, _ := strconv.Atoi(part[i]); return n }
		if part[4] != "" {
			active = 2<<max(number(4), number(5)) - 1<<number(4)
		}
		uniform := r.value(text, 0)
		for i := range max(number(3)-number(2), 0) + 1 {
			if part[1] == "s" {
				w.S[number(2)+i] = uint32(uniform >> (32 * i))
				continue
			}
			register := &w.V[number(2)+i+map[string]int{"a": r.vgprs}[part[1]]]
			for lane := range r.lanes {
				if active>>lane&1 != 0 {
					register[lane] = uint32((uniform + uint64(lane)*uint64(bit(strings.HasPrefix(text, "lane")))) >> (32 * i))
				}
			}
		}
	}
}

var kindNames = [NumKinds]string{
	VALU: "valu", Matrix: "matrix", SALU: "salu", Waitcnt: "waitcnt", Nop: "nop", Sleep: "sleep", SetPrio: "setprio",
	Barrier: "barrier", End: "end", Branch: "branch", System: "system", Signal: "signal", Cache: "cache",
}

// check runs the n-th of a case's alternatives, and requires that nothing changes but what the case names.
func (r *rig) check(c textCase, n int, active lanes.Mask, scc bool) {
	each := func(state []string, f func(place, value string)) {
		for _, assignment := range state {
			place, list, _ := strings.Cut(assignment, "=")
			values := strings.Split(list, ",")
			f(place, values[n*int(bit(len(values) > 1))])
		}
	}
	where := fmt.Sprintf("%s: %s, alternative %d, EXEC %#x, AVX2 %v", c.where, c.code, n+1, active, lanes.AVX2)
	r.reset()
	r.SCC = scc
	r.activate(active & r.Program.allLanes)
	each(c.before, func(place, value string) { r.set(r.Wave, place, value, ^lanes.Mask(0)) })
	want, wantFault := *r.Wave, ""
	want.V = slices.Clone(r.V)
	if slices.ContainsFunc(c.after, func(s string) bool { return strings.HasPrefix(s, "v") && s[1] != 'c' || s[0] == 'a' }) {
		active = r.Exec()
	}
	each(c.after, func(place, value string) {
		op := r.start
		switch got, ok := map[string]string{
			"kind": kindNames[op.Kind], "imm": fmt.Sprint(op.Imm), "flops": fmt.Sprint(op.FLOPs),
			"shape": fmt.Sprintf("%d/%d/%d/%d", op.Shape.Rows, op.Shape.Depth, op.Shape.Blocks, op.Shape.FactorBits),
			"wait":  fmt.Sprintf("%d/%d/%d", op.Wait[VMCnt], op.Wait[LGKMCnt], op.Wait[VSCnt]),
			"kmcnt": fmt.Sprint(op.Wait[KMCnt]),
		}[place]; {
		case ok:
			assert.Equal(r, value, got, where)
		case place == "fault":
			wantFault = strings.ReplaceAll(value, "_", ".")
		default:
			r.set(&want, place, value, active)
		}
	})
	r.run()
	if wantFault == "" {
		assert.NoError(r, r.Fault, where)
	} else if assert.Error(r, r.Fault, where) {
		assert.Regexp(r, wantFault, r.Fault.Error(), where)
	}
	if difference := differ(&want, r.Wave); difference != "" {
		r.Errorf("%s: %s", where, difference)
	}
}

// differ describes the first difference in two waves' state.
func differ(want, got *Wave) string {
	for i, v := range want.S {
		if v != got.S[i] && i != int(spare) {
			return fmt.Sprintf("s%d is %#x, and should be %#x", i, got.S[i], v)
		}
	}
	for i := range want.V {
		for lane, v := range want.V[i][:want.Program.WaveSize] {
			if v != got.V[i][lane] {
				return fmt.Sprintf("v%d@%d is %#x, and should be %#x", i, lane, got.V[i][lane], v)
			}
		}
	}
	if want.SCC != got.SCC || want.Mode != got.Mode || want.Scratch != got.Scratch {
		return fmt.Sprintf("SCC, mode and scratch are %v %#x %v, and should be %v %#x %v",
			got.SCC, got.Mode, got.Scratch, want.SCC, want.Mode, want.Scratch)
	}
	return ""
}

var dependsOnExec = regexp.MustCompile(`exec|lane|@|^s_|; s_`)

// runCases returns the names of the instructions that it ran.
func runCases(t *testing.T) (names []string) {
	r := newRig(t)
	for _, c := range readCases(t) {
		state, alternatives := slices.Concat(c.before, c.after), 1
		require.NotEmpty(t, c.after, "%s expects nothing", c.where)
		for _, assignment := range state {
			alternatives = max(alternatives, strings.Count(assignment, ",")+1)
		}
		partial := lanes.Mask(0x00f0_8001_ffff_a5c3)
		if dependsOnExec.MatchString(c.code + strings.Join(state, " ")) {
			partial = ^lanes.Mask(0)
		}
		bothWays(func() {
			r.load(c.variant, c.code)
			for n := range alternatives {
				r.check(c, n, ^lanes.Mask(0), false)
				r.check(c, n, partial, true)
			}
		})
		names = append(names, r.names()...)
	}
	return names
}

// TestEveryALUOpcode runs the cases, and fails if some instruction that executes has none.
// TestEveryMemoryOpcode does the same for the rest.
func TestEveryALUOpcode(t *testing.T) {
	tested := map[string]bool{}
	for part, run := range map[string]func(*testing.T) []string{"cases": runCases, "comparisons": runComparisons, "matrices": runMatrices,
		"scaled": runScaledConversions} {
		ran := false
		t.Run(part, func(t *testing.T) {
			ran = true
			for _, name := range run(t) {
				tested[name] = true
			}
		})
		if !ran {
			tested[""] = true
		}
	}
	if tested[""] {
		return // -run chose a part
	}
	memoryOpcodes := table{}
	defineMemory(memoryOpcodes)
	known := map[string]bool{}
	for _, target := range isa.Targets() {
		for _, op := range isa.Opcodes(target) {
			known[op.Semantic] = true
		}
	}
	for name := range definitions() {
		if memoryOpcodes[name] == nil {
			assert.True(t, tested[name], "%s has no test", name)
			assert.True(t, known[name], "%s is on no target", name)
		}
	}
}

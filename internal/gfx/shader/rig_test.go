package shader

import (
	"encoding/hex"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/tests/asmtest"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// encodingsFile holds LLVM's machine code for each text that the tests run, so that they need no
// LLVM. To rebuild it, empty it and run the tests and benchmarks with -assemble.
const encodingsFile = "testdata/encodings.txt"

var assembleMissing = flag.Bool("assemble", false, "add what "+encodingsFile+" lacks, with LLVM")

var encodings = sync.OnceValues(func() (map[string]string, error) {
	text, err := os.ReadFile(encodingsFile)
	codes := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, code, _ := strings.Cut(strings.TrimSpace(line), " = ")
		codes[key] = code
	}
	return codes, err
})

// variant is a target and a wave size.
type variant struct {
	target isa.Target
	lanes  int
}

var (
	gfx900, gfx90a, gfx942 = variant{isa.GFX900, 64}, variant{isa.GFX90A, 64}, variant{isa.GFX942, 64}
	gfx950, gfx1100        = variant{isa.GFX950, 64}, variant{isa.GFX1100, 32}
	gfx1200, gfx1200Wave64 = variant{isa.GFX1200, 32}, variant{isa.GFX1200, 64}
)

func (v variant) String() string { return fmt.Sprint(v.target, "/", v.lanes) }

// assemble returns the code of instructions that semicolons separate.
func (v variant) assemble(t testing.TB, text string) []byte {
	t.Helper()
	codes, err := encodings()
	require.NoError(t, err)
	key := fmt.Sprint(v, " ", text)
	if codes[key] == "" {
		require.True(t, *assembleMissing, "%s lacks %q: run go test -assemble", encodingsFile, key)
		codes[key] = hex.EncodeToString(asmtest.Assemble(t, v.target, v.lanes, strings.ReplaceAll(text, ";", "\n")))
		file, err := os.OpenFile(encodingsFile, os.O_APPEND|os.O_WRONLY, 0)
		require.NoError(t, err)
		defer file.Close()
		_, err = fmt.Fprintln(file, key, "=", codes[key])
		require.NoError(t, err)
	}
	code, err := hex.DecodeString(codes[key])
	require.NoError(t, err)
	return code
}

// usualMode is how compilers start a kernel: to nearest, with denormals, IEEE and DX10 clamp.
const usualMode = 0x3f0

// rig is a place to load code, and a wave to run it on.
type rig struct {
	testing.TB
	variant
	*Wave
	vgprs int
	code  *vm.Region
	start *Op
}

func newRig(t testing.TB) *rig {
	space := vm.NewSpace(hierarchy.NewSystem(sim.NewEngine(), memory.DefaultHostConfig().DRAM, nil))
	t.Cleanup(space.Close)
	code, err := space.Alloc(memory.PageSize, sim.Host, vm.Simulated)
	require.NoError(t, err)
	return &rig{TB: t, vgprs: 16, code: code, Wave: &Wave{
		Program: &Program{Space: space}, Env: &Env{Cycle: 5000, Clock: sim.NewClock(1000 * sim.MHz), RealTime: 100 * sim.MHz},
	}}
}

// load decodes instructions, followed by s_endpgm, and resets the wave.
func (r *rig) load(v variant, text string) *rig {
	r.Helper()
	return r.loadCode(v, append(v.assemble(r, text), v.assemble(r, "s_endpgm")...))
}

func (r *rig) loadCode(v variant, code []byte) *rig {
	copy(r.code.Data, code)
	k := Kernel{Target: v.target, WaveSize: v.lanes, Registers: r.vgprs, AccumOffset: r.vgprs, Mode: usualMode}
	if v.target.Features().Registers.AGPRs {
		k.Registers *= 2
	}
	r.variant, r.Program = v, NewProgram(k, r.Program.Space, 1)
	r.start = r.Program.At(r.code.Base)
	r.reset()
	return r
}

func (r *rig) reset() {
	*r.Wave = Wave{Program: r.Program, Env: r.Env, Mode: usualMode, V: make([]lanes.Reg, r.Program.Registers)}
	r.activate(r.Program.allLanes)
}

func (r *rig) activate(exec lanes.Mask) { r.S[Exec], r.S[Exec+1] = uint32(exec), uint32(exec>>32) }

// run goes on until the wave ends or faults.
func (r *rig) run() {
	for op := r.start; r.Fault == nil && op.Kind != End; op = r.PC {
		if r.PC = op.Next; op.Run != nil {
			op.Run(r.Wave, op)
		}
	}
}

// names returns what the loaded instructions are, up to the first s_endpgm.
func (r *rig) names() (names []string) {
	for a := r.code.Base; ; {
		in, err := r.Program.Inst(a)
		require.NoError(r, err)
		if names = append(names, in.Op.Semantic); in.Op.Semantic == "s_endpgm" {
			return names
		}
		a += memory.VAddr(in.Size)
	}
}

// withoutAVX2 calls f as on a CPU that has only the plain definitions.
func withoutAVX2(f func()) {
	defer func(was bool) { lanes.AVX2 = was }(lanes.AVX2)
	lanes.AVX2 = false
	f()
}

// bothWays calls f with and without AVX2.
func bothWays(f func()) {
	f()
	withoutAVX2(f)
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(6, 9)) }

// awkward returns bits that are often at the edge of some integer or floating-point range.
func awkward(random *rand.Rand, n number) uint64 {
	x := n.own(random.Uint64())
	f := pick(n, f16, f32, f64)
	exponents := [...]int{0, 1, 2, f.Mantissa, f.Mantissa + 1, f.Bias - 1, f.Bias, f.Bias + 14, f.Bias + 31, f.Bias + 32, 2*f.Bias - 1, 2 * f.Bias, 2*f.Bias + 1}
	withExponent := func(e int) uint64 { return x&^f.Inf() | uint64(e)<<f.Mantissa&f.Inf() }
	switch random.IntN(8) {
	case 0:
		return n.own(uint64(random.Int64N(70) - 4))
	case 1:
		return n.own(uint64(1)<<random.IntN(n.bits) + uint64(random.Int64N(3)-1))
	case 2:
		return withExponent(exponents[random.IntN(len(exponents))])
	case 3:
		return withExponent(exponents[random.IntN(len(exponents))]) &^ (1<<f.Mantissa - 1)
	case 4:
		return withExponent(f.Bias-4+random.IntN(9)) &^ (1<<random.IntN(f.Mantissa) - 1)
	case 5:
		return withExponent(f.Bias - 12 + random.IntN(25))
	}
	return x
}

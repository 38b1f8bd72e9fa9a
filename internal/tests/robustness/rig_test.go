package robustness

import (
	_ "embed"
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata/soak.cl

//go:embed testdata/soak.hsaco
var soakCode []byte

// dice makes every choice of a test from its seed.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

var effort = flag.Uint64("effort", 1, "try this many times as many seeds")

// addSeeds gives a fuzz test its corpus: the first n seeds, or more in CI.
func addSeeds(f *testing.F, n uint64) {
	if testenv.CI() {
		n *= 4
	}
	for seed := range n * *effort {
		f.Add(seed)
	}
}

func load(r *hip.Runtime, code []byte, name string) (*hip.Module, *hip.Kernel, error) {
	m, err := r.LoadModule(code)
	if err != nil {
		return nil, nil, err
	}
	k, err := m.Kernel(name)
	return m, k, err
}

func loadShader(r *hip.Runtime, name string) (*hip.Module, *hip.Kernel, error) {
	code, err := shaders.Code(name)
	if err != nil {
		return nil, nil, err
	}
	return load(r, code, name)
}

// mixed is what the kernel mix leaves in dst.
func mixed(dst, src []uint32, block int, k uint32) {
	out := make([]uint32, len(dst))
	for i := range out {
		next := i + 1
		if next%block == 0 || next == len(dst) {
			next = i / block * block
		}
		out[i] = dst[i]*k + src[next] + k%8
	}
	copy(dst, out)
}

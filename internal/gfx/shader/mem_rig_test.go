package shader

import (
	"math/rand/v2"
	"strings"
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

const (
	memRigAgent = sim.Agent(1)
	memRigBytes = 64 << 10
	memRigLDS   = 8 << 10
)

// memRig is a wave with a buffer, scratch memory and LDS, all full of noise.
type memRig struct {
	testing.TB
	*Wave
	rand            *rand.Rand
	buffer, scratch *vm.Region
	code            map[string]*Op
}

// newMemRig assembles all the instructions that a test will run, since each call of LLVM is slow.
func newMemRig(t testing.TB, target isa.Target, waveSize int, instructions ...string) *memRig {
	t.Helper()
	space := vm.NewSpace(hierarchy.NewSystem(sim.NewEngine(), memory.DefaultHostConfig().DRAM, nil))
	t.Cleanup(space.Close)
	kernel := Kernel{Target: target, WaveSize: waveSize, Registers: 24, AccumOffset: 24}
	if target.Features().Registers.AGPRs {
		kernel.Registers = 32
	}
	r := &memRig{TB: t, rand: rand.New(rand.NewPCG(1, uint64(target))), code: map[string]*Op{}, Wave: &Wave{
		Program: NewProgram(kernel, space, memRigAgent), Env: new(Env), V: make([]lanes.Reg, kernel.Registers),
		LDS: make([]byte, memRigLDS), Mode: 0xf0,
	}}
	r.buffer, r.scratch = r.alloc(memRigBytes), r.alloc(memRigBytes)
	r.noise(r.LDS)
	r.Program.GWS = r.buffer.Base
	for i := range r.V {
		r.noise(asBytes(r.V[i][:]))
	}
	r.S[M0] = ^uint32(0)
	r.setExec(^lanes.Mask(0))
	switch reg := target.Features().Registers.SGPRs; {
	case target.Major() <= 8:
		r.Scratch, r.S[reg], r.S[reg+1] = r.scratch.Base-0x300, 0x55, 3
	case target < isa.GFX942:
		r.setPair(reg, r.scratch.Base)
	default:
		r.Scratch = r.scratch.Base
	}
	insts := asmtest.Decode(t, target, waveSize, strings.Join(instructions, "\n"))
	require.Len(t, insts, len(instructions))
	for i := range insts {
		op := &Op{Addr: memory.VAddr(8 * i)}
		r.Program.bind(op, &insts[i])
		r.code[instructions[i]] = op
	}
	return r
}

func (r *memRig) alloc(size sim.Bytes) *vm.Region {
	region, err := r.Program.Space.Alloc(size, sim.Host, vm.Simulated)
	require.NoError(r, err)
	r.noise(region.Data[:min(size, memRigBytes)])
	return region
}

func (r *memRig) noise(data []byte) {
	_, _ = rand.NewChaCha8([32]byte{byte(r.rand.Uint32()), byte(r.rand.Uint32())}).Read(data)
}

func (r *memRig) setExec(m lanes.Mask) { r.S[Exec], r.S[Exec+1] = uint32(m), uint32(m>>32) }

func (r *memRig) setPair(reg int, a memory.VAddr) { r.S[reg], r.S[reg+1] = uint32(a), uint32(a>>32) }

func (r *memRig) set(reg int, value func(lane int) int) {
	for l := range lanes.Max {
		r.V[reg][l] = uint32(value(l))
	}
}

func (r *memRig) setAddresses(reg int, base memory.VAddr, offset func(lane int) int) {
	for l := range lanes.Max {
		a := base + memory.VAddr(offset(l))
		r.V[reg][l], r.V[reg+1][l] = uint32(a), uint32(a>>32)
	}
}

// setBuffer puts a descriptor of dwords in s[4:7], which RDNA checks as a raw buffer.
func (r *memRig) setBuffer(base memory.VAddr, stride, records uint32) {
	r.setPair(4, base)
	r.S[5], r.S[6], r.S[7] = r.S[5]|stride<<16, records, 0x00024fac
	if r.Program.Target.Features().Wave32 {
		r.S[7] = 0x30014fac
	}
}

// issue runs an instruction, but moves no data outside LDS.
func (r *memRig) issue(instruction string) *Access {
	op := r.code[instruction]
	require.NotNil(r, op, "%q was not assembled", instruction)
	r.Fault = nil
	op.Run(r.Wave, op)
	return &r.Env.Access
}

func (r *memRig) run(instruction string) {
	r.Helper()
	a := r.issue(instruction)
	require.NoError(r, r.Fault, instruction)
	if r.code[instruction].Kind != LDS {
		a.Perform(r.Wave)
	}
}

func memStride(bytes int) func(int) int { return func(l int) int { return l * bytes } }

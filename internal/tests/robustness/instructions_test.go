package robustness

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// vocabulary is random encodings of a target's instructions, a few for each opcode and format.
type vocabulary struct {
	forms, memory [][][]byte
	wait, trap    []byte
}

func dwords(words ...uint32) []byte { return slices.Clone(hip.HostOf(words)) }

func newVocabulary(d dice, target isa.Target, waveSize int) *vocabulary {
	const tries, kept = 120_000, 6
	v, forms := &vocabulary{}, map[string][][]byte{}
	code := make([]byte, 20)
	for range tries {
		// The high bits choose among the rarer formats, and sparse modifiers are more often valid.
		for i, word := range []uint32{d.Uint32()&pick(d, ^uint32(0), d.Uint32()|0xffff0000) | pick[uint32](d, 0, 2, 3, 3, 3)<<30,
			d.Uint32() & d.Uint32() & pick(d, ^uint32(0), d.Uint32()), d.Uint32() >> d.IntN(32)} {
			binary.LittleEndian.PutUint32(code[4*i:], word)
		}
		switch d.IntN(16) {
		case 0: // SOPP, with the small immediates that keep a branch within the code
			code[3], code[2], code[1], code[0] = 0xbf, 0x80|code[2]&0x3f, 0, code[0]&7
		case 1, 2, 3, 4: // the formats that have long prefixes
			code[3] = pick[byte](d, 0xbe, 0xbf, 0x7c, 0x7e, 0xcc, 0xd3)
		}
		in, err := isa.Decode(target, waveSize, code)
		if err != nil || !shader.Executes(in.Op) || in.GDS && !strings.Contains(in.Op.Name, "gws") || in.TFE {
			continue
		}
		if key := in.Op.Name + string([]byte{byte(in.Format), byte(in.Ext)}); len(forms[key]) < kept {
			forms[key] = append(forms[key], slices.Clone(code[:in.Size]))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(forms)) {
		v.forms = append(v.forms, forms[key])
		if format := isa.Format(key[len(key)-2]); format == isa.SMEM || format >= isa.DS {
			v.memory = append(v.memory, forms[key])
		}
	}
	// s_waitcnt 0, on RDNA s_waitcnt_vscnt null, 0 too, and s_trap 2.
	switch v.wait, v.trap = dwords(0xbf8c0000), dwords(0xbf920002); target.Major() {
	case 10:
		v.wait = dwords(0xbf8c0000, 0xbbfd0000)
	case 11:
		v.wait, v.trap = dwords(0xbf890000, 0xbc7c0000), dwords(0xbf900002)
	case 12: // s_wait_idle
		v.wait, v.trap = dwords(0xbf8a0000), dwords(0xbf900002)
	}
	return v
}

var vocabularies sync.Map

// vocabularyOf shares one among many seeds, since it takes longer to make than a seed does to run.
func vocabularyOf(edition uint64, target isa.Target, waveSize int) *vocabulary {
	key := [3]uint64{edition, uint64(target), uint64(waveSize)}
	v, ok := vocabularies.Load(key)
	if !ok {
		v = newVocabulary(newDice(edition), target, waveSize)
		vocabularies.Store(key, v)
	}
	return v.(*vocabulary)
}

// arena is a compute unit, and one region of data whose neighbours in the host's memory must never be touched.
type arena struct {
	node       *machine.Node
	space      *vm.Space
	code, data *vm.Region
	gws        *vm.Region
	pages      []byte // data, and the canary beside it; inaccessible pages lie on both sides
	canary     []byte
	settled    *sim.Event

	seed    uint64
	pending bool
	fault   error
	final   *shader.Wave
}

const canaryByte, canarySize = 0xa5, 100

func newArena(t *testing.T, preset string, canaryFirst bool) *arena {
	const size = 16 * sim.KiB
	a := &arena{node: simtest.Node(t, machine.Options{}, preset)}
	a.space, a.settled = vm.NewSpace(a.node.Memory), a.node.Engine.NewComponent("Arena").NewEvent(func() { a.pending = false })
	t.Cleanup(a.space.Close)
	guard := unix.Getpagesize()
	all, err := unix.Mmap(-1, 0, max(int(size), guard)+2*guard, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(all)) })
	a.pages = all[guard : len(all)-guard : len(all)-guard]
	require.NoError(t, unix.Mprotect(a.pages, unix.PROT_READ|unix.PROT_WRITE))
	data := a.pages[:len(a.pages)-canarySize]
	if a.canary = a.pages[len(data):]; canaryFirst {
		a.canary, data = a.pages[:canarySize], a.pages[canarySize:]
	}
	a.code, err = a.space.Alloc(memory.PageSize, sim.GPUAgent(0), vm.Simulated)
	require.NoError(t, err)
	a.code.ReadOnly = true
	a.gws, err = a.space.Alloc(shader.GWSSize, sim.GPUAgent(0), vm.Simulated)
	require.NoError(t, err)
	a.data, err = a.space.Pin(data, vm.Simulated)
	require.NoError(t, err)
	return a
}

// Init fills the registers with what makes addresses, descriptors and offsets in, at the edges of, and outside the data.
func (a *arena) Init(g *cu.Workgroup, i int, w *shader.Wave) {
	d, base, size := newDice(a.seed+uint64(i)), a.data.Base, uint32(a.data.Size)
	w.PC, w.Mode, w.Scratch = w.Program.At(a.code.Base), w.Program.Mode, base
	high := func() uint32 {
		return uint32(pick(d, base, base, base, base, base, base, memory.SharedAperture, memory.PrivateAperture) >> 32)
	}
	offset := func() uint32 { return pick(d, 0, 0, 4, 64, uint32(d.IntN(300)), size-uint32(d.IntN(300))) }
	for r := 0; r < shader.TTMP; r += 4 {
		copy(w.S[r:], pick(d,
			[]uint32{uint32(base) + offset(), uint32(base >> 32), uint32(base), uint32(base >> 32)},
			[]uint32{uint32(base) + offset(), uint32(base>>32) | pick[uint32](d, 0, 4, 16, 1<<15, d.Uint32())<<16, pick(d, size, 7, ^uint32(0)), d.Uint32() &^ (3 << 30)},
			[]uint32{offset(), offset(), 0, d.Uint32()}))
	}
	w.S[shader.M0] = pick(d, 0, 4, 0xffff, ^uint32(0), d.Uint32())
	exec := pick(d, ^uint64(0), ^uint64(0), 1, 1<<31, 1<<63, d.Uint64(), 0)
	w.S[shader.Exec], w.S[shader.Exec+1] = uint32(exec), uint32(exec>>32)
	for r := range w.V {
		var first, step uint32
		switch step = pick[uint32](d, 0, 1, 4, 4, 8, 16); d.IntN(6) {
		case 0:
			first, step = high(), 0
		case 1:
			first = uint32(base) + offset()
		case 2:
			first = pick(d, uint32(base), 0) + size - step*uint32(w.Program.WaveSize-1) - uint32(d.IntN(18))
		case 3:
			first, step = d.Uint32(), d.Uint32()
		default:
			first = offset()
		}
		for l := range w.V[r] {
			w.V[r][l] = first + uint32(l)*step
		}
	}
	if i == 0 {
		clear(w.LDS)
	}
}

func (a *arena) Freed(*cu.Unit)      {}
func (a *arena) Ended(*cu.Workgroup) { a.settled.After(0) }

func (a *arena) Stopped(g *cu.Workgroup) {
	if w := g.Wave(0); w != nil {
		a.final = &shader.Wave{PC: w.PC, S: w.S, SCC: w.SCC, Mode: w.Mode, V: slices.Clone(w.V), LDS: slices.Clone(w.LDS)}
	}
	g.Release()
	a.settled.After(0)
}

func (a *arena) Faulted(_ *cu.Workgroup, _ int, err error) { a.fault = err }

// outcome is the state in which a wave faulted, which is usually at the trap that ends its code.
type outcome struct {
	fault, memory string
	wave          *shader.Wave
}

// run runs a workgroup, and stops it if it takes long. It then returns nil.
func (a *arena) run(t *testing.T, d cu.Dispatch, k shader.Kernel, waves int) *outcome {
	for i := range a.pages {
		a.pages[i] = byte(i * 7 >> 3)
	}
	clear(a.gws.Data)
	copy(a.canary, bytes.Repeat([]byte{canaryByte}, canarySize))
	d.Program, d.Entry, d.Owner = shader.NewProgram(k, a.space, sim.GPUAgent(0)), a.code.Base, a
	d.Program.GWS = a.gws.Base
	gpu, engine := a.node.GPUs[0].CU, a.node.Engine
	gpu.Invalidate()
	g := gpu.Units[0].Reserve(&d, waves)
	require.NotNil(t, g, "an earlier workgroup has leaked room")
	a.pending, a.fault, a.final = true, nil, nil
	g.Start(0)
	done := func() bool { return !a.pending }
	require.NoError(t, engine.RunUntilOr(done, engine.Now()+30*sim.Microsecond))
	long := a.pending
	if long {
		if a.fault == nil && !a.settled.Pending() {
			g.Stop()
		}
		require.NoError(t, engine.RunUntilOr(done, engine.Now()+sim.Millisecond))
		require.False(t, a.pending, "the workgroup neither ends nor stops")
	}
	require.Equal(t, canarySize, bytes.Count(a.canary, []byte{canaryByte}), "a write left its region")
	if long {
		return nil
	}
	return &outcome{fmt.Sprint(a.fault), string(a.pages), a.final}
}

// stream returns random code, and whether its result is defined: each instruction is waited for, and none reads a clock.
func (v *vocabulary) stream(d dice) (code []byte, waited bool) {
	waited = d.oneIn(2)
	for range 1 + d.IntN(pick(d, 2, 8, 24)) {
		inst := slices.Clone(pick(d, pick(d, pick(d, v.forms, v.memory)...)...))
		if d.oneIn(3) {
			inst[d.IntN(len(inst))] ^= 1 << d.IntN(8)
		}
		if code = append(code, inst...); waited {
			code = append(code, v.wait...)
		}
	}
	return append(code, v.trap...), waited
}

func listing(k shader.Kernel, code []byte) string {
	var text strings.Builder
	for len(code) > 0 {
		in, err := isa.Decode(k.Target, k.WaveSize, code)
		if err != nil {
			return text.String() + err.Error()
		}
		fmt.Fprintf(&text, "%v  // % x\n", &in, code[:in.Size])
		code = code[in.Size:]
	}
	return text.String()
}

// try runs one stream, and reports whether it came to its end.
func (a *arena) try(t *testing.T, d dice, v *vocabulary, k shader.Kernel) bool {
	k.Mode, k.AccumOffset = d.Uint32()&0x8003ff, pick(d, 8, 64, 256, 256, 256)
	if k.Registers = k.AccumOffset; k.Target.Features().Registers.AGPRs {
		k.Registers *= 2
	}
	code, waited := v.stream(d)
	copy(a.code.Data, bytes.Repeat([]byte{0xff}, len(a.code.Data))) // no instruction
	copy(a.code.Data, code)
	text, passed := listing(k, code), false
	defer func() {
		if !passed {
			t.Logf("%+v\n%s", k, text)
		}
	}()
	a.seed = d.Uint64()
	dispatch := cu.Dispatch{Demand: cu.Demand{WaveSize: k.WaveSize, Registers: k.Registers, SGPRs: 112, LDS: pick[sim.Bytes](d, 0, 512, 32*sim.KiB)}}
	waves := pick(d, 1, 1, 1, 3)
	timed := a.run(t, dispatch, k, waves)
	dispatch.Functional = true
	functional := a.run(t, dispatch, k, waves)

	timeless := !slices.ContainsFunc([]string{"time", "s_getreg", "s_sendmsg_rtn", "branch", "pc_b64", "s_call", "s_subvector"},
		func(word string) bool { return strings.Contains(text, word) })
	whole := strings.Count(text, "\n") == 2*strings.Count(text, "s_waitcnt ")+strings.Count(text, "s_waitcnt_vscnt null")+1
	if waited && whole && timeless && waves == 1 && timed != nil && functional != nil {
		require.Equal(t, timed.fault, functional.fault)
		require.True(t, timed.memory == functional.memory, "the modes leave different memory")
		if x, y := timed.wave, functional.wave; x != nil {
			x.S[isa.Null], y.S[isa.Null] = 0, 0
			require.Equal(t, []any{x.PC.Addr, x.S, x.SCC, x.Mode}, []any{y.PC.Addr, y.S, y.SCC, y.Mode})
			require.True(t, bytes.Equal(x.LDS, y.LDS), "the modes leave different LDS")
			require.True(t, slices.EqualFunc(x.V, y.V, func(p, q lanes.Reg) bool { return slices.Equal(p[:k.WaveSize], q[:k.WaveSize]) }),
				"the modes leave different VGPRs")
		}
	}
	passed = true
	return timed != nil && strings.HasPrefix(timed.fault, "s_trap 2")
}

// Any code must end, fault or stop when asked, touch only what is mapped, and do the same in both modes.
func FuzzInstructions(f *testing.F) {
	presets := machine.Presets()
	addSeeds(f, uint64(len(presets)))
	f.Fuzz(func(t *testing.T, seed uint64) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		d, n := newDice(seed), uint64(len(presets))
		a := newArena(t, presets[seed%n], d.oneIn(2))
		k := shader.Kernel{Target: a.node.Config.GPU.Target, WaveSize: 64}
		if seed/n%3 != 1 {
			k.WaveSize = k.Target.DefaultWaveSize()
		}
		v := vocabularyOf(seed/512%16, k.Target, k.WaveSize)
		const streams = 100
		ended := 0
		for range streams {
			if a.try(t, d, v, k) {
				ended++
			}
		}
		require.Greater(t, ended, streams/20, "too few streams get far")
		require.Greater(t, len(v.forms), len(isa.Opcodes(k.Target))/2, "too few opcodes are tried")
	})
}

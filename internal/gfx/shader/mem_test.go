package shader

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
)

func memDword(data []byte, at int) uint32 { return binary.LittleEndian.Uint32(data[at:]) }

// requireLanes checks every lane of a register.
func (r *memRig) requireLanes(reg int, want func(lane int) uint32) {
	r.Helper()
	for l := range r.Program.WaveSize {
		require.Equal(r, want(l), r.V[reg][l], "v%d, lane %d", reg, l)
	}
}

type memCacheCase struct {
	target   isa.Target
	operands string
	kind     AccessKind
}

var memCacheCases = map[string]memCacheCase{
	"buffer_wbinvl1": {isa.GFX900, "", InvalidateL1}, "buffer_wbinvl1_vol": {isa.GFX803, "", InvalidateL1},
	"buffer_gl0_inv": {isa.GFX1030, "", InvalidateL1}, "buffer_gl1_inv": {isa.GFX1030, "", InvalidateGL1},
	"buffer_inv": {isa.GFX942, "sc1", InvalidateL1}, "buffer_wbl2": {isa.GFX942, "sc1", WriteBackL2},
	"buffer_invl2": {isa.GFX90A, "", NoAccess}, "s_gl1_inv": {isa.GFX1030, "", InvalidateGL1},
	"s_dcache_inv": {isa.GFX900, "", InvalidateScalar}, "s_dcache_inv_vol": {isa.GFX900, "", InvalidateScalar},
	"s_dcache_wb": {isa.GFX900, "", NoAccess}, "s_dcache_wb_vol": {isa.GFX900, "", NoAccess},
	"s_dcache_discard": {isa.GFX900, "s[2:3], 0", NoAccess}, "s_dcache_discard_x2": {isa.GFX900, "s[2:3], 0", NoAccess},
	"s_atc_probe": {isa.GFX900, "7, s[2:3], 0", NoAccess}, "s_atc_probe_buffer": {isa.GFX900, "7, s[4:7], 0", NoAccess},
	"global_inv": {isa.GFX1200, "scope:SCOPE_DEV", InvalidateL1}, "global_wb": {isa.GFX1200, "scope:SCOPE_SYS", WriteBackL2},
	"global_wbinv": {isa.GFX1200, "scope:SCOPE_SE", InvalidateL1},
}

func TestCacheControls(t *testing.T) {
	for name, c := range memCacheCases {
		text := name + " " + c.operands
		r := newMemRig(t, c.target, 64, text)
		a := r.issue(text)
		assert.Equal(t, Cache, r.code[text].Kind, text)
		assert.Equal(t, c.kind, a.Kind, text)
		assert.Empty(t, a.Lines(nil, 6), text)
	}
}

// The sequences are those of the memory model in LLVM's AMDGPUUsage.
func TestCachePolicyGivesScope(t *testing.T) {
	const load, add = "flat_load_dword v8, v[0:1]", "flat_atomic_add v8, v[0:1], v4"
	for target, scopes := range map[isa.Target]map[string]memory.Scope{
		isa.GFX700: {load: memory.ScopeNone, load + " glc": memory.ScopeAgent, load + " slc": memory.ScopeNone, add + " glc": memory.ScopeAgent},
		isa.GFX90A: {load + " glc": memory.ScopeAgent, "buffer_wbl2": memory.ScopeSystem},
		isa.GFX942: {
			load + " sc0": memory.ScopeNone, load + " nt": memory.ScopeNone, load + " sc1": memory.ScopeAgent, load + " sc0 sc1": memory.ScopeSystem,
			add + " sc0": memory.ScopeAgent, add + " sc0 sc1": memory.ScopeSystem, "s_load_dword s9, s[2:3], 0 glc": memory.ScopeAgent,
			"buffer_wbl2 sc1": memory.ScopeAgent, "buffer_wbl2 sc0 sc1": memory.ScopeSystem, "buffer_inv sc0": memory.ScopeNone,
		},
		isa.GFX1030: {load + " glc dlc": memory.ScopeAgent, load + " slc": memory.ScopeNone},
		isa.GFX1200: {
			load: memory.ScopeNone, load + " scope:SCOPE_SE": memory.ScopeAgent, load + " scope:SCOPE_DEV": memory.ScopeAgent,
			load + " scope:SCOPE_SYS": memory.ScopeSystem, add + " th:TH_ATOMIC_RETURN": memory.ScopeAgent,
			add + " th:TH_ATOMIC_RETURN scope:SCOPE_SYS": memory.ScopeSystem, "s_load_b32 s9, s[2:3], 0 scope:SCOPE_DEV": memory.ScopeAgent,
		},
	} {
		var texts []string
		for text := range scopes {
			texts = append(texts, text)
		}
		r := newMemRig(t, target, 64, texts...)
		for text, scope := range scopes {
			assert.Equal(t, scope, r.issue(text).Scope, "%v: %s", target, text)
		}
	}
}

func TestDisabledAddressRegistersAreNotAdded(t *testing.T) {
	const global, scratch, buffer = "global_load_dword v8, v[2:3], off", "scratch_load_dword v8, off, off offset:4", "buffer_load_dword v8, off, s[4:7], 0 offset:8"
	for _, target := range []isa.Target{isa.GFX942, isa.GFX1030, isa.GFX1100} {
		r := newMemRig(t, target, 64, global, scratch, buffer)
		r.S[0], r.S[1], r.S[spare], r.S[M0] = 64, 64, 64, 64 // and v0 is noise
		r.setAddresses(2, r.buffer.Base, memStride(4))
		r.run(global)
		r.requireLanes(8, func(l int) uint32 { return memDword(r.buffer.Data, 4*l) })
		r.run(scratch)
		r.requireLanes(8, func(l int) uint32 { return memDword(r.scratch.Data, 256+4*l) })
		r.setBuffer(r.buffer.Base, 16, 1024)
		r.run(buffer)
		r.requireLanes(8, func(int) uint32 { return memDword(r.buffer.Data, 8) })
	}
}

// See "Scalar Memory Addressing" in RDNA 4's manual.
func TestGFX12AlignsEachPartOfAScalarAddress(t *testing.T) {
	const load = "s_load_b32 s9, s[2:3], s8 offset:0x7"
	r := newMemRig(t, isa.GFX1200, 32, load)
	r.setPair(2, r.buffer.Base+3)
	r.S[8] = 11
	r.run(load)
	assert.Equal(t, memDword(r.buffer.Data, 0+8+4), r.S[9])
}

func TestLoadMayOverwriteItsAddress(t *testing.T) {
	const global, lds = "global_load_dwordx4 v[0:3], v[0:1], off", "ds_read2_b32 v[2:3], v2 offset1:5"
	r := newMemRig(t, isa.GFX900, 64, global, lds)
	r.setAddresses(0, r.buffer.Base, memStride(48))
	r.run(global)
	r.requireLanes(3, func(l int) uint32 { return memDword(r.buffer.Data, 48*l+12) })
	r.set(2, memStride(8))
	r.run(lds)
	r.requireLanes(3, func(l int) uint32 { return memDword(r.LDS, 8*l+20) })
}

func TestAGPRsAndRegistersOutOfRange(t *testing.T) {
	const acc, beyond, source = "global_load_dword a1, v[0:1], off", "global_load_dwordx4 v[22:25], v[0:1], off", "global_store_dword v[0:1], v99, off"
	r := newMemRig(t, isa.GFX942, 64, acc, beyond, source)
	r.setAddresses(0, r.buffer.Base, memStride(4))
	r.run(acc)
	r.requireLanes(25, func(l int) uint32 { return memDword(r.buffer.Data, 4*l) })
	before := slices.Clone(r.V)
	r.run(beyond)
	require.Equal(t, before, r.V, "a destination out of range cancels the instruction")
	r.run(source)
	r.requireLanes(0, func(l int) uint32 { return memDword(r.buffer.Data, 4*l) })
}

func TestLanesInSeveralRegionsAndAcross4GiB(t *testing.T) {
	const load = "global_load_dwordx2 v[8:9], v[0:1], off"
	r := newMemRig(t, isa.GFX900, 64, load)
	r.setAddresses(0, r.buffer.Base, func(l int) int { return l%2*int(r.scratch.Base-r.buffer.Base) + 8*l })
	r.run(load)
	r.requireLanes(9, func(l int) uint32 { return memDword([][]byte{r.buffer.Data, r.scratch.Data}[l%2], 8*l+4) })

	large := r.alloc(9 << 30)
	boundary := int((large.Base+1<<32)&^(1<<32-1) - large.Base)
	for _, offset := range []func(int) int{func(l int) int { return boundary + 8*(l-20) }, func(l int) int { return l << 27 }} {
		for l := range lanes.Max {
			binary.LittleEndian.PutUint32(large.Data[offset(l)+4:], uint32(l+1))
		}
		r.setAddresses(0, large.Base, offset)
		r.run(load)
		r.requireLanes(9, func(l int) uint32 { return uint32(l + 1) })
	}
}

func TestBadAddressFaultsAndChangesNothing(t *testing.T) {
	const load, store, add, scalar = "global_load_dword v8, v[0:1], off", "flat_store_dword v[0:1], v8", "global_atomic_add v[0:1], v8, off", "s_load_dwordx4 s[8:11], s[2:3], 0"
	r := newMemRig(t, isa.GFX900, 64, load, store, add, scalar)
	requireFault := func(text string, addr memory.VAddr, reason string) {
		t.Helper()
		before := r.state()
		r.issue(text).Perform(r.Wave)
		var fault *vm.PageFault
		require.ErrorAs(t, r.Fault, &fault)
		require.Equal(t, addr, fault.Addr)
		require.Contains(t, fault.Reason, reason)
		require.Equal(t, before, r.state())
	}
	end := r.buffer.Base + memRigBytes
	r.setAddresses(0, end-252, memStride(4))
	requireFault(load, end, "past the end")
	r.V[0][0], r.V[1][0] = 0, uint32(memory.SharedAperture>>32)
	requireFault(store, end, "past the end")
	r.setExec(1<<63 - 2)
	r.run(load)
	r.setPair(2, end-8)
	requireFault(scalar, end, "past the end")

	r.setExec(^lanes.Mask(0))
	r.setAddresses(0, r.buffer.Base+2, memStride(4))
	requireFault(add, r.buffer.Base+2, "aligned")
	r.run(store)
	r.buffer.ReadOnly = true
	requireFault(store, r.buffer.Base+2, "read-only")
	r.run(load)
	r.buffer.Visible = vm.Only(memRigAgent + 1)
	requireFault(load, r.buffer.Base+2, "this device")

	freed := r.alloc(4096)
	r.setAddresses(0, freed.Base, memStride(4))
	r.run(load)
	r.Program.Space.Free(freed)
	requireFault(load, freed.Base, "")
}

func TestUnmodelledFormsAreRefusedByName(t *testing.T) {
	for text, why := range map[string]string{
		"ds_add_u32 v2, v4 gds": "GDS", "ds_ordered_count v8, v2 gds": "GDS", "ds_add_gs_reg_rtn v[8:9], v2 gds": "GDS",
		"ds_sub_gs_reg_rtn v[8:9], v2 gds": "GDS", "ds_bvh_stack_rtn_b32 v8, v2, v3, v[4:7]": "ray tracing",
		"buffer_load_b32 v[8:9], off, s[4:7], 0 tfe": "tfe",
	} {
		r := newMemRig(t, isa.GFX1100, 32, text)
		r.issue(text)
		require.ErrorIs(t, r.Fault, ErrUnsupported)
		require.ErrorContains(t, r.Fault, why)
	}
}

// The rules are those of "Float Memory Atomics" in the CDNA3 and RDNA3 manuals.
func TestFloatAtomicSpecialCases(t *testing.T) {
	const (
		one, negativeZero, infinity, quiet, signalling = 0x3f800000, 0x80000000, 0x7f800000, 0x7fc00001, 0x7f800002
		add, addLDS                                    = "global_atomic_add_f32 v[0:1], v4, off", "ds_add_f32 v2, v4"
		least, greatest, swap                          = "ds_min_f32 v2, v4", "global_atomic_max_f32 v[0:1], v4, off", "ds_cmpstore_f32 v2, v4, v5"
		keep, flush                                    = 0xf0, 0xc0
	)
	r := newMemRig(t, isa.GFX1100, 32, add, addLDS, least, greatest, swap)
	r.setExec(1)
	r.setAddresses(0, r.buffer.Base, memStride(0))
	r.set(2, memStride(0))
	for _, c := range []struct {
		text                        string
		mode, old, data, cmp, after uint32
	}{
		{add, keep, 1, 1, 0, 0},
		{addLDS, keep, 1, 1, 0, 2},
		{addLDS, flush, 1, 1, 0, 0},
		{addLDS, 0xd0, 0x00800001, 0x80800000, 0, 0},
		{add, keep, negativeZero, 0, 0, 0},
		{add, keep, one, math.Float32bits(0x1p-24), 0, one},
		{add, keep, one + 1, math.Float32bits(0x1p-24), 0, one + 2},
		{add, keep, infinity, infinity | negativeZero, 0, 0xffc00000},
		{add, keep, signalling, quiet, 0, 0x7fc00002},
		{add, keep, infinity, signalling, 0, 0x7fc00002},
		{least, keep, 0, negativeZero, 0, negativeZero},
		{least, keep, quiet, one, 0, one},
		{least, keep, one, signalling, 0, 0x7fc00002},
		{least, flush, one, 5, 0, 5},
		{greatest, keep, negativeZero, 0, 0, 0},
		{greatest, keep, one, quiet, 0, one},
		{greatest, keep, signalling, one, 0, 0x7fc00002},
		{swap, keep, negativeZero, one, 0, one},
		{swap, keep, quiet, one, quiet, quiet},
		{swap, keep, 1, one, 2, 1},
		{swap, flush, 1, one, 2, one},
	} {
		word := r.buffer.Data
		if c.text[0] == 'd' {
			word = r.LDS
		}
		binary.LittleEndian.PutUint32(word, c.old)
		r.Mode, r.V[4][0], r.V[5][0] = c.mode, c.data, c.cmp
		r.run(c.text)
		assert.Equal(t, c.after, memDword(word, 0), "%x", c)
	}
}

// Whatever decodes must run, on any registers, without a panic; a bounds check that failed would be one.
func TestNoMemoryEncodingPanics(t *testing.T) {
	for _, target := range isa.Targets() {
		r := newMemRig(t, target, target.DefaultWaveSize(), "s_nop 0")
		var pending Pending
		ran := 0
		for range 20000 {
			code := binary.LittleEndian.AppendUint64(nil, r.rand.Uint64()&^(r.rand.Uint64()|0xe0e0e0e0<<32*uint64(r.rand.IntN(2)))|0xc0000000)
			code[3] |= byte(r.rand.Uint32())
			in, err := isa.Decode(target, r.Program.WaveSize, append(code, 0, 0, 0, 0))
			if err != nil || in.Format != isa.SMEM && (in.Format < isa.DS || in.Format > isa.MTBUF) {
				continue
			}
			op := new(Op)
			r.Program.bind(op, &in)
			value := func() uint32 {
				return []uint32{0, r.rand.Uint32N(64), r.rand.Uint32N(9000), r.rand.Uint32(), -r.rand.Uint32N(64)}[r.rand.IntN(5)]
			}
			for i := range r.S {
				r.S[i] = value()
			}
			for i := 0; i < 100; i += 4 {
				r.setPair(i, r.buffer.Base+memory.VAddr(r.S[i]%memRigBytes)|memory.VAddr(r.S[i+1]&0xffff0000)<<32)
			}
			r.setAddresses(int(in.Addr.Reg)%22, []memory.VAddr{0, r.buffer.Base, memory.SharedAperture, memory.PrivateAperture}[r.rand.IntN(4)]+
				memory.VAddr(value()), memStride(int(int32(value()))))
			r.Fault = nil
			if op.Kind == Nop {
				continue
			}
			if op.Run(r.Wave, op); r.Fault == nil && op.Kind >= SMEM && op.Kind < LDS {
				a := &r.Env.Access
				a.Lines(nil, 6)
				if a.Kind == Load {
					pending.Load(a, r.Wave)
				}
				d := pending.Defer(a, r.Wave)
				d.Commit()
				pending.Finish(d, r.Wave)
				if ran++; ran%16 == 0 {
					pending.Reset()
				}
			}
		}
		require.Greater(t, ran, 100, target)
	}
}

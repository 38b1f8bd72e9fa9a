package shader

import (
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
)

// memOperation is what a mnemonic does with its data, however its family forms addresses.
type memOperation struct {
	kind   AccessKind
	size   uint8       // bytes for each lane; 0 if a buffer format decides
	field  lanes.Field // of a load or store of less than a dword
	atomic *atomicOp
	// A formatted access converts this many components, to 16 bits each if d16.
	components uint8
	d16        bool
	viaLDS     bool // the data goes to LDS or comes from it, instead of registers
	addTID     bool // lanes take consecutive dwords
	transposed transposition
}

const lowHalf, highHalf = 0x0000ffff, 0xffff0000

// memOperations has the FLAT, GLOBAL, SCRATCH, buffer and scalar mnemonics, less their families' prefixes.
var memOperations = func() map[string]memOperation {
	ops := map[string]memOperation{
		"load_ubyte":         {kind: Load, size: 1},
		"load_sbyte":         {kind: Load, size: 1, field: lanes.Field{Left: 24, Right: 24}},
		"load_ushort":        {kind: Load, size: 2},
		"load_sshort":        {kind: Load, size: 2, field: lanes.Field{Left: 16, Right: 16}},
		"load_ubyte_d16":     {kind: Load, size: 1, field: lanes.Field{Keep: highHalf}},
		"load_ubyte_d16_hi":  {kind: Load, size: 1, field: lanes.Field{Left: 16, Keep: lowHalf}},
		"load_sbyte_d16":     {kind: Load, size: 1, field: lanes.Field{Left: 24, Right: 24, Keep: highHalf}},
		"load_sbyte_d16_hi":  {kind: Load, size: 1, field: lanes.Field{Left: 24, Right: 8, Keep: lowHalf}},
		"load_short_d16":     {kind: Load, size: 2, field: lanes.Field{Keep: highHalf}},
		"load_short_d16_hi":  {kind: Load, size: 2, field: lanes.Field{Left: 16, Keep: lowHalf}},
		"load_tr_b64":        {kind: Load, size: 8, transposed: transposition{8, 8}},
		"load_tr_b128":       {kind: Load, size: 16, transposed: transposition{8, 16}},
		"load_dwordx8":       {kind: Load, size: 32},
		"load_dwordx16":      {kind: Load, size: 64},
		"store_byte":         {kind: Store, size: 1},
		"store_short":        {kind: Store, size: 2},
		"store_byte_d16_hi":  {kind: Store, size: 1, field: lanes.Field{Right: 16}},
		"store_short_d16_hi": {kind: Store, size: 2, field: lanes.Field{Right: 16}},
		"store_lds_dword":    {kind: Store, size: 4, viaLDS: true},

		"load_format_d16_hi_x":  {kind: Load, components: 1, d16: true, field: lanes.Field{Left: 16, Keep: lowHalf}},
		"store_format_d16_hi_x": {kind: Store, components: 1, d16: true, field: lanes.Field{Right: 16}},
	}
	for verb, kind := range map[string]AccessKind{"load": Load, "store": Store} {
		for i, suffix := range []string{"", "x2", "x3", "x4"} {
			n := uint8(i + 1)
			ops[verb+"_dword"+suffix] = memOperation{kind: kind, size: 4 * n}
			ops[verb+"_format_"+"xyzw"[:n]] = memOperation{kind: kind, components: n}
			ops[verb+"_format_d16_"+"xyzw"[:n]] = memOperation{kind: kind, components: n, d16: true}
		}
		ops[verb+"_dword_addtid"] = memOperation{kind: kind, size: 4, addTID: true}
	}
	for _, what := range []string{"ubyte", "sbyte", "ushort", "sshort", "dword", "dwordx3", "dwordx4"} {
		op := ops["load_"+what]
		op.viaLDS = true
		ops["load_lds_"+what] = op
	}
	for name, atomic := range memoryAtomics {
		ops["atomic_"+name] = memOperation{kind: Atomic, size: atomic.size, atomic: atomic}
	}
	return ops
}()

// memInst is a memory instruction with its operands resolved.
type memInst struct {
	memOperation
	target   isa.Target
	has      *isa.Features
	scope    memory.Scope
	hints    hierarchy.Hints
	pc       memory.VAddr
	returns  bool
	scalar   bool  // dst and data are SGPRs
	direct   bool  // a load whose dwords go to VGPRs as they are
	linear   bool  // its address is a sum of its operands, with no descriptor or swizzle
	slot     uint8 // in the caches that remember what an instruction did last
	waveSize uint8
	ldsKey   ldsKey
	ldsBase  uint32     // the bits of M0 that say where a load into LDS goes
	results  int        // registers from dst
	enabled  lanes.Mask // none, if the destination is out of range

	dst, data, data1, addr int
	hasAddr, hasBase       bool
	base, soffset          scalar
	offset                 int32
	// The denormal bits of MODE that an atomic takes as set, and as clear.
	modeSet, modeClear uint32
}

// memFamilies has, by prefix, how each family of mnemonics forms its addresses.
var memFamilies = map[string]func(b *binder, m *memInst){
	"global_": bindGlobal, "flat_": bindFlat, "scratch_": bindScratch, "buffer_": bindBuffer, "tbuffer_": bindBuffer,
	"s_": bindScalar, "s_buffer_": bindScalarBuffer, "s_scratch_": bindScalarScratch,
}

// defineMemory adds the scalar memory, flat, buffer and LDS instructions. It names
// every operation in every family, though no target has them all.
func defineMemory(t table) {
	for name, operation := range memOperations {
		for prefix, bind := range memFamilies {
			t.add(func(b *binder) {
				bind(b, b.memInst(operation))
				if operation.kind == Atomic && b.has().Memory.LosesAtomics {
					b.op.Run = losing(b.op.Run, operation.atomic)
				}
			}, prefix+name)
		}
	}
	defineBlocks(t)
	defineCacheControls(t)
	defineLDS(t)
	defineGWS(t)
	defineLDSLanes(t)
}

func (b *binder) memInst(operation memOperation) *memInst {
	in := b.in
	m := &memInst{
		memOperation: operation, target: b.Target, has: b.has(), scalar: in.Format == isa.SMEM, slot: uint8(b.op.Addr >> 3),
		waveSize: uint8(b.WaveSize), ldsKey: newLDSKey(b, operation), enabled: b.allLanes, scope: accessScope(in, operation.kind),
		hasAddr: in.Addr.Present(), hasBase: in.Base.Present(), base: b.scalar(in.Base), soffset: b.scalar(in.SOffset), offset: in.Offset,
	}
	m.hints = cacheHints(in, m.kind, m.scope)
	m.pc, b.parts.mem = b.op.Addr, m
	m.viaLDS, m.ldsBase = m.viaLDS || in.LDS, 1<<m.has.LDS.M0Bits-1
	m.returns = m.kind == Load || m.kind == Atomic && in.Dst.Present()
	m.direct = m.kind == Load && m.size >= 4 && !m.scalar && !m.viaLDS && m.transposed == transposition{}
	m.results = m.registers()
	switch {
	case in.GDS:
		b.refuse("the global data share (GDS) is not modelled")
	case in.TFE:
		b.refuse("partially resident resources (tfe) are not modelled")
	case m.viaLDS && (m.results != 1 && (m.size < 12 || !b.has().LDS.WideLoads) || m.kind == Atomic || in.Format == isa.FLAT):
		b.refuse("it cannot move its data between memory and LDS")
	}
	sent := m.results
	if m.kind == Atomic && in.Format != isa.DS {
		m.modeSet, m.modeClear = m.atomic.denormals(b.has())
		sent *= int(m.atomic.operands)
	}
	if m.transposed.group != 0 && in.Format == isa.GLOBAL && b.WaveSize == 64 { // only 32 lanes load, for all 64
		m.results, m.enabled = m.results/2, 1<<32-1
	}
	if in.Op.Is(isa.TwoOffsets) {
		m.results *= 2
	}
	if m.scalar {
		m.bindScalarData(b, sent)
		return m
	}
	// The widths are those that Run will use, so that no encoding can reach past the wave's registers.
	m.data, m.data1 = b.vector(widened(in.Data, sent)), b.vector(widened(in.Data1, sent))
	m.addr = b.vector(widened(in.Addr, addressRegisters(in)))
	if m.returns && !m.viaLDS {
		var ok bool
		if m.dst, ok = b.vectorDst(widened(in.Dst, m.results)); !ok {
			m.enabled = 0
		}
	}
	return m
}

func widened(o isa.Operand, registers int) isa.Operand {
	o.Count = uint8(registers)
	return o
}

func addressRegisters(in *isa.Inst) int {
	if in.Format == isa.FLAT || in.Format == isa.GLOBAL && !in.Base.Present() || in.Addr64 || in.IdxEn && in.OffEn {
		return 2
	}
	return 1
}

// registers returns how many hold a lane's value.
func (m *memInst) registers() int {
	switch {
	case m.components == 0:
		return dwordsOf(m.size)
	case m.packsHalves():
		return int(m.components+1) / 2
	}
	return int(m.components)
}

// systemScope is the widest value of gfx12's scope field.
const systemScope = 3

// accessScope reads the cache-policy bits. An atomic's GLC asks for its result instead.
func accessScope(in *isa.Inst, kind AccessKind) memory.Scope {
	scopeBits := in.Target.Features().Memory.ScopeBits && in.Format != isa.SMEM
	switch {
	case in.Scope == systemScope:
		return memory.ScopeSystem
	case in.Scope != 0: // a shader engine shares no cache before L2
		return memory.ScopeAgent
	case in.SC1 && (kind == Atomic || in.GLC || !scopeBits):
		return memory.ScopeSystem
	case in.SC1, kind == Atomic, in.GLC && !scopeBits:
		return memory.ScopeAgent
	}
	return memory.ScopeNone
}

func defineCacheControls(t table) {
	t.add(cacheControl(InvalidateL1), "buffer_wbinvl1", "buffer_wbinvl1_vol", "buffer_gl0_inv", "buffer_inv", "global_inv")
	t.add(cacheControl(InvalidateGL1), "buffer_gl1_inv", "s_gl1_inv")
	t.add(cacheControl(WriteBackL2), "buffer_wbl2", "global_wb")
	t.add(func(b *binder) { // a request does only one thing, so it does the dearer
		if b.in.Scope == systemScope {
			t["global_wb"](b)
		} else {
			t["global_inv"](b)
		}
	}, "global_wbinv")
	t.add(cacheControl(InvalidateScalar), "s_dcache_inv", "s_dcache_inv_vol")
	// L2 never keeps another agent's lines, the scalar cache never keeps a dirty one, and a probe is only a hint.
	t.add(cacheControl(NoAccess), "buffer_invl2", "s_dcache_wb", "s_dcache_wb_vol", "s_dcache_discard", "s_dcache_discard_x2",
		"s_atc_probe", "s_atc_probe_buffer")
	t.add(func(b *binder) { b.op.Kind = Nop },
		"s_prefetch_inst", "s_prefetch_inst_pc_rel", "s_prefetch_data", "s_prefetch_data_pc_rel", "s_buffer_prefetch_data")
}

func cacheControl(kind AccessKind) definition {
	return func(b *binder) {
		kind, scope := kind, memory.ScopeAgent
		switch {
		case b.has().Memory.ScopeBits && b.in.Format == isa.MUBUF:
			scope = accessScope(b.in, kind)
			if scope == memory.ScopeNone {
				kind = NoAccess
			}
		case b.has().Memory.ScopeField && b.in.Format == isa.GLOBAL: // only L2 has dirty lines, and it serves the whole device
			scope = accessScope(b.in, kind)
			if scope == memory.ScopeNone || kind == WriteBackL2 && scope != memory.ScopeSystem {
				kind = NoAccess
			}
		case kind == WriteBackL2:
			scope = memory.ScopeSystem
		}
		b.op.Kind, b.op.Run = Cache, func(w *Wave, _ *Op) { w.Env.Access.control(kind, scope) }
	}
}

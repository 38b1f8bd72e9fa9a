package shader

import (
	"fmt"
	"strings"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// ldsOperation is a DS mnemonic that touches LDS memory.
type ldsOperation struct {
	memOperation
	scale uint32 // of each offset, if there are two
	src2  bool   // the operand is in LDS too
}

// ldsOperations has the mnemonics less "ds_" and "_rtn".
var ldsOperations = func() map[string]ldsOperation {
	ops := map[string]ldsOperation{}
	for name, like := range map[string]string{
		"read_u8": "load_ubyte", "read_i8": "load_sbyte", "read_u16": "load_ushort", "read_i16": "load_sshort",
		"read_u8_d16": "load_ubyte_d16", "read_u8_d16_hi": "load_ubyte_d16_hi",
		"read_i8_d16": "load_sbyte_d16", "read_i8_d16_hi": "load_sbyte_d16_hi",
		"read_u16_d16": "load_short_d16", "read_u16_d16_hi": "load_short_d16_hi",
		"read_b32": "load_dword", "read_b64": "load_dwordx2", "read_b96": "load_dwordx3", "read_b128": "load_dwordx4",
		"write_b8": "store_byte", "write_b16": "store_short",
		"write_b8_d16_hi": "store_byte_d16_hi", "write_b16_d16_hi": "store_short_d16_hi",
		"write_b32": "store_dword", "write_b64": "store_dwordx2", "write_b96": "store_dwordx3", "write_b128": "store_dwordx4",
		"read_addtid_b32": "load_dword_addtid", "write_addtid_b32": "store_dword_addtid",
		"pk_add_f16": "atomic_pk_add_f16", "pk_add_bf16": "atomic_pk_add_bf16",
	} {
		ops[name] = ldsOperation{memOperation: memOperations[like]}
	}
	for name, item := range map[string]struct{ bytes, bits uint8 }{
		"read_b64_tr_b16": {8, 16}, "read_b64_tr_b8": {8, 8}, "read_b64_tr_b4": {8, 4}, "read_b96_tr_b6": {12, 6},
	} {
		ops[name] = ldsOperation{memOperation: memOperation{kind: Load, size: item.bytes, transposed: transposition{16, item.bits}}}
	}
	atomic := func(op *atomicOp) memOperation { return memOperation{kind: Atomic, size: op.size, atomic: op} }
	ops["condxchg32_b64"] = ldsOperation{memOperation: atomic(atomicConditionalExchange)}
	for width, atomics := range map[string]map[string]*atomicOp{"32": atomics32, "64": atomics64} {
		for name, like := range map[string]string{
			"add_u": "add", "sub_u": "sub", "rsub_u": "rsub", "inc_u": "inc", "dec_u": "dec",
			"min_i": "smin", "max_i": "smax", "min_u": "umin", "max_u": "umax", "min_f": "fmin", "max_f": "fmax", "add_f": "fadd",
			"and_b": "and", "or_b": "or", "xor_b": "xor", "mskor_b": "mskor", "wrap_b": "wrap", "wrxchg_b": "swap",
			"cmpst_b": "cmpswap", "cmpst_f": "fcmpswap", "cmpstore_b": "cmpswap", "cmpstore_f": "fcmpswap",
			"min_num_f": "min_num", "max_num_f": "max_num", "cond_sub_u": "cond_sub", "sub_clamp_u": "csub",
		} {
			ops[name+width] = ldsOperation{memOperation: atomic(atomics[like])}
			ops[strings.Replace(name, "_", "_src2_", 1)+width] = ldsOperation{memOperation: atomic(atomics[like]), src2: true}
		}
		ops["write_src2_b"+width] = ops["wrxchg_src2_b"+width]
		for _, verb := range []string{"read", "write", "wrxchg"} {
			one := ops[verb+"_b"+width].memOperation
			ops[verb+"2_b"+width] = ldsOperation{memOperation: one, scale: uint32(one.size)}
			ops[verb+"2st64_b"+width] = ldsOperation{memOperation: one, scale: 64 * uint32(one.size)}
		}
	}
	return ops
}()

// ldsInst is a DS instruction that touches LDS memory.
type ldsInst struct {
	*memInst
	parts   int // addresses for each lane
	offsets [2]uint32
	bounded bool   // by M0
	cleared uint32 // the bits that are dropped to align addresses
	in, out uint8
	src2    *memInst // the load of an operand that is in LDS
}

func defineLDS(t table) {
	for name, operation := range ldsOperations {
		t.add(operation.bind, "ds_"+name)
		if i := strings.LastIndexByte(name, '_'); operation.kind == Atomic {
			t.add(operation.bind, "ds_"+name[:i]+"_rtn"+name[i:])
		}
	}
}

func (operation ldsOperation) bind(b *binder) {
	m := b.memInst(operation.memOperation)
	in := b.in
	op := b.op
	d := &ldsInst{memInst: m, parts: 1, offsets: [2]uint32{uint32(in.Offset) & 0xffff}, bounded: b.has().LDS.BoundedByM0}
	if b.has().LDS.Aligned {
		d.cleared = m.alignment()
	}
	if operation.scale != 0 {
		d.parts, d.offsets = 2, [2]uint32{uint32(in.Offset) * operation.scale, uint32(in.Offset1) * operation.scale}
		if m.kind == Store && in.Offset == in.Offset1 {
			d.parts = 1
		}
	}
	if strings.Contains(in.Op.Name, "cmpst_") { // unlike every other compare and swap, the comparand comes first
		m.data, m.data1 = m.data1, m.data
	}
	d.in, d.out = m.ldsTraffic(d.parts)
	b.parts.lds = d
	op.Kind, op.Run = LDS, d.run
	switch {
	case operation.src2:
		op.Run, d.src2 = d.runSrc2, b.memInst(memOperation{kind: Load, size: m.size})
	case m.direct && !m.addTID:
		op.Run = d.read
	}
}

func (m *memInst) ldsTraffic(parts int) (in, out uint8) {
	n := uint8(parts * dwordsOf(m.size))
	switch m.kind {
	case Store:
		in = n
	case Atomic:
		in = n * m.atomic.operands
	}
	if m.returns {
		out = n
	}
	return in, out
}

// memory returns the LDS that the instruction may address.
func (d *ldsInst) memory(w *Wave) []byte {
	if d.bounded {
		return w.LDS[:min(uint64(len(w.LDS)), uint64(w.S[M0]))]
	}
	return w.LDS
}

// read is run for the usual loads, in which all lanes are in range.
func (d *ldsInst) read(w *Wave, op *Op) {
	if exec := w.Exec() & d.enabled; exec != 0 {
		p, low := w.Env.Access.work.patterns.find(d.memInst, &w.V[d.addr], d.offsets[0], exec)
		mem := d.memory(w)
		second := low
		n := int(d.size)
		if d.parts == 2 {
			second += d.offsets[1] - d.offsets[0]
		}
		if uint64(max(low, second))+p.Extent() <= uint64(len(mem)) && (p.spread|low)&d.cleared == 0 {
			w.Env.LDS.begin(LDSAddressed, 0, d.out)
			w.Env.LDS.add(LDSPart{LDSPattern: p, Low: low})
			p.Gather(w.V[d.dst:], mem[low:], n)
			if d.parts == 2 {
				w.Env.LDS.add(LDSPart{LDSPattern: p, Low: second})
				p.Gather(w.V[d.dst+n/4:], mem[second:], n)
			}
			return
		}
	}
	d.run(w, op)
}

func (d *ldsInst) run(w *Wave, _ *Op) {
	exec := w.Exec() & d.enabled
	work := &w.Env.Access.work
	n := dwordsOf(d.size)
	w.Env.LDS.begin(LDSOneWord, d.in, d.out)
	if exec == 0 {
		return
	}
	for part, offset := range d.offsets[:d.parts] {
		addr := &w.V[d.addr]
		if d.addTID {
			addr, offset = &laneDwords, offset+w.S[M0]&0xffff
		} else if low := d.cleared; low != 0 {
			for l := range addr {
				work.offsets[l] = (addr[l] + offset) &^ low
			}
			addr, offset = &work.offsets, 0
		}
		var operands []lanes.Reg
		switch {
		case d.kind == Load:
		case d.kind == Atomic && d.atomic.operands == 2:
			copy(work.raw[:n], w.V[d.data:])
			copy(work.raw[n:2*n], w.V[d.data1:])
			operands = work.raw[:]
		case part == 0:
			operands = d.sent(w, d.data, n, work.raw[:], exec)
		default:
			operands = w.V[d.data1:]
		}
		if !d.ldsMove(w, d.memory(w), addr, offset, exec, work.results[part*n:], operands) {
			return
		}
	}
	if d.returns {
		d.receive(w, work.results[:], exec)
	}
}

// flatLDS carries out the lanes of a flat instruction that are in the LDS aperture.
func (m *memInst) flatLDS(w *Wave, addr *lanes.Reg, mask lanes.Mask) {
	work := &w.Env.Access.work
	w.Env.LDS.In, w.Env.LDS.Out = m.ldsTraffic(1)
	var operands []lanes.Reg
	if m.kind != Load {
		operands = m.sent(w, m.data, int(w.Env.LDS.In), work.raw[:], mask)
	}
	if m.ldsMove(w, w.LDS, addr, uint32(m.offset), mask, work.results[:], operands) && m.returns && !m.viaLDS {
		m.receive(w, work.results[:], mask)
	}
}

// ldsMove carries out an operation at one address for each lane, and adds it to Env.LDS.
// A lane that is not wholly in range writes nothing and gets zero. It returns false after a fault.
func (m *memInst) ldsMove(w *Wave, mem []byte, addr *lanes.Reg, offset uint32, mask lanes.Mask, results, operands []lanes.Reg) bool {
	patterns := &w.Env.Access.work.patterns
	if earlier := w.Env.LDS.Parts(); len(earlier) > 0 {
		patterns.inUse = earlier[0].LDSPattern
	}
	p, low := patterns.find(m, addr, offset, mask)
	var outsideAt uint32
	if uint64(low)+p.Extent() > uint64(len(mem)) {
		inside := mask
		for rest := mask; rest != 0; rest &= rest - 1 {
			if l := firstLane(rest); uint64(addr[l]+offset)+uint64(m.size) > uint64(len(mem)) {
				inside &^= 1 << l
			}
		}
		zeroMissing(results[:dwordsOf(m.size)], mask&^inside)
		outsideAt = addr[firstLane(mask&^inside)] + offset
		if inside == 0 {
			w.Env.LDS.add(LDSPart{LDSPattern: p, Low: low, Outside: mask, OutsideAt: outsideAt})
			return true
		}
		p = patterns.learn(m, addr, offset, inside)
		low = p.Min
	}
	part := LDSPart{LDSPattern: p, Low: low, Outside: mask &^ p.Mask, OutsideAt: outsideAt}
	if w.Env.LDS.Compares && m.kind == Store {
		p.Gather(results, mem[low:], int(m.size))
		part.Changed = differing(results, operands, m.size, p.Mask)
	}
	w.Env.LDS.add(part)
	mem = mem[low:]
	switch m.kind {
	case Load:
		p.Gather(results, mem, int(m.size))
	case Store:
		p.Scatter(mem, operands, int(m.size))
	default:
		if (p.spread|low)&uint32(m.size-1) != 0 {
			w.Fault = fmt.Errorf("memory violation: an atomic's LDS address is not a multiple of %d", m.size)
			return false
		}
		m.atomic.applyAll(mem, &p.Offsets, results, operands, w.Mode)
	}
	return true
}

// runSrc2 takes each lane's operand from a second address in LDS. The distance to it, in
// dwords, is the offset's low 15 bits or, if its top bit is set, the address's high 15.
func (d *ldsInst) runSrc2(w *Wave, _ *Op) {
	exec, work := w.Exec()&d.enabled, &w.Env.Access.work
	w.Env.LDS.begin(LDSOneWord, 0, 0)
	if exec == 0 {
		return
	}
	first, second := &work.offsets, &work.raw[2]
	for l, addr := range &w.V[d.addr] {
		distance := int32(d.offsets[0]<<17) >> 17
		if d.offsets[0]>>15 != 0 {
			addr, distance = addr&0x1ffff, int32(addr)>>17
		}
		first[l], second[l] = addr&^d.cleared, (addr+4*uint32(distance))&^d.cleared
	}
	d.src2.ldsMove(w, d.memory(w), second, 0, exec, work.raw[:], nil)
	d.ldsMove(w, d.memory(w), first, 0, exec, work.results[:], work.raw[:])
}

package shader

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// control makes a an access that moves no data.
func (a *Access) control(kind AccessKind, scope memory.Scope) {
	a.Kind = kind
	a.Scope = scope
	a.Returns = false
	a.Bytes = 0
	a.Mask = 0
	a.shape = nowhere
}

// begin starts an instruction's access, which reaches nothing yet.
func (m *memInst) begin(w *Wave, exec lanes.Mask) *Access {
	a := &w.Env.Access
	a.Kind = m.kind
	a.Scope = m.scope
	a.Returns = m.returns
	a.Bytes = m.size
	a.Mask = 0
	a.Hints = m.hints
	a.inst = m
	a.space = w.Program.Space
	a.exec = exec
	a.mode = w.Mode&^m.modeClear | m.modeSet
	a.shape = nowhere
	a.size = m.size
	a.reached = 0
	a.lds = w.S[M0]&m.ldsBase + uint32(m.offset)
	return a
}

// beginVector is begin for the active lanes.
func (m *memInst) beginVector(w *Wave) *Access {
	return m.begin(w, (lanes.Mask(w.S[Exec])|lanes.Mask(w.S[Exec+1])<<32)&m.enabled)
}

func (a *Access) fail(w *Wave, err error) {
	w.Fault = err
	w.noteTrait(Faults)
	a.shape = nowhere
	a.Mask = 0
	a.reached = 0
	a.exec = 0
}

// regionCache remembers the region that each instruction used last. A region is checked at
// every use, so one that has been freed or protected is never wrongly allowed.
type regionCache struct {
	space   *vm.Space
	regions [256]*vm.Region
}

// find returns the region in which the access may touch n bytes at addr as one run of frames,
// and that run's origin. Without one it returns nil.
func (a *Access) find(w *Wave, addr memory.VAddr, n uint64) (*vm.Region, memory.PAddr) {
	c := &a.work.regions
	if c.space != a.space {
		*c = regionCache{space: a.space}
	}
	r := c.regions[a.inst.slot]
	if r == nil || !r.Holds(addr, sim.Bytes(n)) {
		r = a.space.Find(addr)
		if r == nil || !r.Holds(addr, sim.Bytes(n)) {
			return nil, 0
		}
		c.regions[a.inst.slot] = r
	}
	run, ok := r.Run(w.Program.Agent, addr, sim.Bytes(n), a.Kind != Load)
	if !ok {
		return nil, 0
	}
	return r, run
}

// translate is find for bytes that need be no run. If the access may not touch them, the wave faults.
func (a *Access) translate(w *Wave, addr memory.VAddr, n uint8) (*vm.Region, memory.PAddr) {
	if r, run := a.find(w, addr, uint64(n)); r != nil {
		return r, run + memory.PAddr(addr-r.Base)
	}
	r, physical, err := a.space.Translate(w.Program.Agent, a.inst.pc, addr, sim.Bytes(n), a.Kind != Load)
	if err != nil {
		a.fail(w, err)
	}
	return r, physical
}

// place gives the access a shape within one run of frames, if there is one that allows it.
func (a *Access) place(w *Wave, s shape, addr memory.VAddr, extent uint64, mask lanes.Mask) bool {
	r, run := a.find(w, addr, extent)
	if r == nil {
		return false
	}
	a.shape = s
	a.Mask = mask
	a.reached = mask
	a.region = r
	a.run = run
	a.start = uint64(addr - r.Base)
	a.extent = extent
	if w.Accesses != nil {
		a.note(w)
	}
	return true
}

// placeScalar puts a scalar load's n bytes at addr. Any that lie in a second page are timed as if its frame followed the first's.
func (a *Access) placeScalar(w *Wave, addr memory.VAddr, n uint8) {
	r, physical := a.translate(w, addr, n)
	if r == nil {
		return
	}
	a.shape = block
	a.Mask = 1
	a.reached = 1
	a.region = r
	a.start = uint64(addr - r.Base)
	a.extent = uint64(n)
	a.run = physical - memory.PAddr(a.start)
	if w.Accesses != nil {
		a.note(w)
	}
}

// placeIndexed tries to put each lane at base+offsets[lane], with step between its dwords if that is not 0.
func (a *Access) placeIndexed(w *Wave, base memory.VAddr, offsets *lanes.Reg, add uint32, mask lanes.Mask, step uint32) bool {
	o := &a.offsets
	size := uint32(a.size)
	rest := uint64(0)
	if first, n := firstLane(mask), uint32(bits.OnesCount64(uint64(mask))); size == 4 && a.Kind != Atomic && single(mask&^(mask<<1)) {
		low := offsets[first] + add
		if uint64(offsets[(first+int(n)-1)&63]+add) == uint64(low)+4*uint64(n-1) && lanes.Shifted(offsets, &laneDwords, offsets[first]-4*uint32(first), mask) {
			a.first = uint8(first)
			return a.place(w, block, base+memory.VAddr(low), 4*uint64(n), mask)
		}
	}
	if size <= 4 {
		step = 0
	} else if step != 0 {
		size, rest = 4, uint64(size/4-1)*uint64(step)
	}
	o.Scan(offsets, add, mask, size)
	if a.Kind == Atomic && ((uint32(base)|o.Bits)&(size-1) != 0 || step != 0) {
		return false
	}
	a.step = step
	return a.place(w, indexed, base+memory.VAddr(o.Min), o.Extent()+rest, mask)
}

// locateIndexed puts each lane at base+offsets[lane].
func (a *Access) locateIndexed(w *Wave, base memory.VAddr, offsets *lanes.Reg, mask lanes.Mask) {
	if a.placeIndexed(w, base, offsets, 0, mask, 0) {
		return
	}
	for l := range offsets {
		a.work.addrs[l] = base + memory.VAddr(offsets[l])
	}
	a.locatePieces(w, mask)
}

// locateEach puts each lane at its entry in work.addrs.
func (a *Access) locateEach(w *Wave, mask lanes.Mask) {
	low, high := ^memory.VAddr(0), memory.VAddr(0)
	for m := mask; m != 0; m &= m - 1 {
		l := firstLane(m)
		addr := a.work.addrs[l]
		low = min(low, addr)
		high = max(high, addr)
		a.work.offsets[l] = uint32(addr)
	}
	if mask == 0 || high-low > math.MaxUint32 || !a.placeIndexed(w, low, &a.work.offsets, -uint32(low), mask, 0) {
		a.locatePieces(w, mask)
	}
}

func (a *Access) locatePieces(w *Wave, mask lanes.Mask) {
	for ; mask != 0; mask &= mask - 1 {
		if l := firstLane(mask); !a.addElement(w, l, a.work.addrs[l], a.size) {
			return
		}
	}
}

// addElement adds the first n bytes of a lane's element. Like the other add methods, it returns false after a fault.
func (a *Access) addElement(w *Wave, lane int, addr memory.VAddr, n uint8) bool {
	if a.Kind == Atomic {
		return a.addPiece(w, lane, 0, n, addr)
	}
	for at := uint8(0); at < n; at += 4 {
		if !a.addPiece(w, lane, at, min(4, n-at), addr+memory.VAddr(at)) {
			return false
		}
	}
	return true
}

func (a *Access) addPiece(w *Wave, lane int, at, n uint8, addr memory.VAddr) bool {
	if inPage := memory.PageSize - sim.Bytes(addr)%memory.PageSize; sim.Bytes(n) > inPage && a.Kind != Atomic {
		head := uint8(inPage)
		return a.addPiece(w, lane, at, head, addr) && a.addPiece(w, lane, at+head, n-head, addr.Add(inPage))
	}
	r, physical := a.translate(w, addr, n)
	switch {
	case r == nil:
		return false
	case a.Kind == Atomic && (n != a.size || addr%memory.VAddr(n) != 0):
		a.fail(w, &vm.PageFault{Addr: addr, Write: true, Reason: fmt.Sprintf("not an aligned, unswizzled %d-byte word, as an atomic needs", a.size)})
		return false
	}
	if a.shape != pieced {
		a.shape, a.pieces = pieced, a.pieces[:0]
	}
	a.pieces = append(a.pieces, piece{r, uint64(addr - r.Base), physical, uint8(lane), at, n})
	a.reached |= 1 << lane
	a.Mask = a.reached
	if w.Accesses != nil {
		a.notePiece(w)
	}
	return true
}

// swizzle interleaves the records of several lanes: after each unit bytes of one come those of the others.
type swizzle struct{ unit, records uint32 }

// spread returns how far into its interleaved record an offset lies.
func (s swizzle) spread(offset uint32) memory.VAddr {
	return memory.VAddr(offset&^(s.unit-1))*memory.VAddr(s.records) + memory.VAddr(offset&(s.unit-1))
}

// addSwizzled adds the first n bytes of a lane's element, which is at an offset in the record that starts at addr.
func (a *Access) addSwizzled(w *Wave, lane int, addr memory.VAddr, s swizzle, offset uint32, n uint8) bool {
	for at := uint8(0); at < n; {
		bytes := min(n-at, uint8(s.unit-offset%s.unit))
		if a.Kind != Atomic {
			bytes = min(bytes, 4-at%4)
		}
		if !a.addPiece(w, lane, at, bytes, addr+s.spread(offset)) {
			return false
		}
		at, offset = at+bytes, offset+uint32(bytes)
	}
	return true
}

// laneDwords has the offset of each lane's dword in a register.
var laneDwords = func() (r lanes.Reg) {
	for l := range r {
		r[l] = 4 * uint32(l)
	}
	return r
}()

// locatePrivate puts each lane at offsets[lane]+add, or at add if offsets is nil, of scratch
// memory that interleaves the dwords of width lanes.
func (a *Access) locatePrivate(w *Wave, base memory.VAddr, width uint32, offsets *lanes.Reg, add uint32, mask lanes.Mask) {
	s := swizzle{4, width}
	if offsets != nil {
		if first := offsets[firstLane(mask)]; offsets.Holds(first, mask) {
			offsets, add = nil, add+first
		}
	}
	if offsets == nil {
		if a.inDwords(add) && a.placeIndexed(w, base+s.spread(add), &laneDwords, 0, mask, 4*width) {
			return
		}
		offsets = &zeroReg
	}
	var union uint32
	for m := mask; m != 0; m &= m - 1 {
		l := firstLane(m)
		offset := offsets[l] + add
		union, a.work.offsets[l] = union|offset, offset&^3*width+offset&3+4*uint32(l)
	}
	if a.inDwords(union) && union < 1<<24 && a.placeIndexed(w, base, &a.work.offsets, 0, mask, 4*width) {
		return
	}
	for ; mask != 0; mask &= mask - 1 {
		if l := firstLane(mask); !a.addSwizzled(w, l, base+memory.VAddr(4*l), s, offsets[l]+add, a.size) {
			return
		}
	}
}

// inDwords reports whether no dword of an element at this offset straddles two of memory.
func (a *Access) inDwords(offset uint32) bool { return offset&3+uint32(min(a.size, 4)) <= 4 }

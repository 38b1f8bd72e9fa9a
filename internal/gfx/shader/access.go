package shader

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
)

// AccessKind is what an Access does.
type AccessKind uint8

// The kinds. The first three have the values of their hierarchy.Operation.
const (
	Load AccessKind = iota
	Store
	Atomic
	InvalidateL1     // buffer_wbinvl1, buffer_gl0_inv, buffer_inv
	InvalidateGL1    // buffer_gl1_inv
	InvalidateScalar // s_dcache_inv
	InvalidateCode   // s_icache_inv
	WriteBackL2      // buffer_wbl2, for Scope
	NoAccess         // a cache instruction with nothing to do
)

// Access is one instruction's request to memory, with its addresses checked and
// translated but no data moved: a compute unit decides when that happens.
type Access struct {
	Kind    AccessKind
	Scope   memory.Scope // above ScopeNone, a load bypasses the CU's caches
	Hints   hierarchy.Hints
	Returns bool       // it writes registers
	Bytes   uint8      // for each lane; in all, for a scalar access
	Mask    lanes.Mask // the lanes that reach memory; may be empty

	request
	work memWork
}

// request is what an Access must keep until it completes.
type request struct {
	inst   *memInst
	space  *vm.Space
	exec   lanes.Mask // the lanes that get a result: zero, unless they reach memory
	mode   uint32     // MODE at issue
	format bufferFormat
	lds    uint32 // where lane 0 of a load into LDS goes, or where in its dword a narrow scalar load starts
	footprint
}

// memWork is the working space of memory instructions. Nothing in it outlives
// an instruction but the overlay, and caches that change no result.
type memWork struct {
	regions  regionCache
	lines    lineSet
	words    []Line
	raw      [4]lanes.Reg // data as memory holds it
	results  [4]lanes.Reg
	offsets  lanes.Reg
	addrs    [lanes.Max]memory.VAddr
	patterns ldsPatterns
	overlay  overlay
	logShare *logShare // of the log that was last used
}

// Perform carries out the access at once.
func (a *Access) Perform(w *Wave) {
	switch a.Kind {
	case Load:
		a.load(w)
	case Store:
		a.write(a.operands(w), a.space)
	case Atomic:
		a.update(a.work.results[:], a.operands(w), a.inst.atomic, a.mode, a.space)
		if a.Returns {
			a.deliver(w, a.work.results[:])
		}
	}
}

func (a *Access) load(w *Wave) {
	switch m := a.inst; {
	case m.direct && a.reached == a.exec:
		a.read(w.V[m.dst:])
	case m.scalar && a.shape == block && a.size == m.size:
		copy(asBytes(w.S[m.dst:]), a.bytes())
	default:
		a.read(a.work.raw[:])
		a.deliver(w, a.work.raw[:])
	}
}

// Line is the part of an Access that falls in one cache line.
type Line = hierarchy.Request

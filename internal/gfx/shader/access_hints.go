package shader

import (
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
)

// cacheHints reads what an instruction's cache-policy bits ask of each level.
func cacheHints(in *isa.Inst, kind AccessKind, scope memory.Scope) (h hierarchy.Hints) {
	if scope != memory.ScopeNone {
		h.L1, h.GL1 = hierarchy.Bypass, hierarchy.Bypass
	}
	if in.SLC {
		h.L2 = hierarchy.Stream
	}
	switch in.Target.Features().Memory.Hints {
	case isa.HintsSLC:
	case isa.HintsNT: // CDNA 3's manual, tables 48 and 49
		if in.SLC {
			h.L1, h.L3 = hierarchy.Bypass, hierarchy.Evict
		}
	case isa.HintsDLCForGL1: // RDNA 2's manual, tables 38 and 39
		h.GL1 = hierarchy.Keep
		if in.DLC {
			h.GL1 = hierarchy.Bypass
		}
		if in.DLC && in.SLC {
			h.L2 = hierarchy.NoAllocate
		} else if in.DLC && kind != Load {
			h.L2 = hierarchy.Bypass
		}
	case isa.HintsTemporal:
		near, far := nonTemporal(in.TH, kind)
		if near {
			h.L2 = hierarchy.Stream
		}
		if far {
			h.L3 = hierarchy.Evict
		}
	case isa.HintsDLCForL3: // RDNA 3's manual, section 4.1.1
		if in.SLC && scope == memory.ScopeNone {
			h.GL1 = hierarchy.Evict
		}
		if in.DLC {
			h.L3 = hierarchy.NoAllocate
		}
	}
	return h
}

// nonTemporal reports whether a TH field expects no reuse in the near caches, and in the far one.
// It follows tables 13 to 15 of RDNA 4's manual.
func nonTemporal(th uint8, kind AccessKind) (near, far bool) {
	const nt, lastUse, ntRT, rtNT, atomicNT = 1, 3, 4, 5, 2
	switch {
	case kind == Atomic:
		return th&atomicNT != 0, th&atomicNT != 0
	case th == nt, th == lastUse && kind == Load:
		return true, true
	}
	return th >= ntRT && th != rtNT, th == rtNT
}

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

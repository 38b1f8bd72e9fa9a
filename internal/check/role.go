package check

import (
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
)

// Machine code does not say which loads and stores were atomic in the source. Their cache bits and their
// surroundings say what hardware guarantees of them, which is what matters.

// writeClass is a kind of write that is not complete until a wait.
type writeClass uint8

const (
	notAWrite writeClass = iota
	globalWrite
	ldsWrite
	transferWrite // a load into LDS
	writeClasses
)

// role is the part that a memory instruction can have in synchronisation.
type role struct {
	class                     writeClass
	isLoad, isStore, isAtomic bool
	isGWS, invalidates        bool
	// coherent says that it sees, and is seen by, other workgroups with no fence. coherentInGroup is the same for a workgroup's waves.
	coherent, coherentInGroup bool
	// mayBeAtomic is a store on a target where an atomic store looks like any other.
	mayBeAtomic  bool
	polls        bool // it is a load that a loop repeats until its value changes
	guesses      bool // it is a load of the first guess for a compare-and-swap, which corrects a stale one
	exchanges    bool // it is an atomic that could take a lock
	overwrites   bool // it is an atomic that ignores the old value
	synchronises bool
}

func roleOf(in *inst) (r role) {
	has := in.program.has
	r.isGWS = in.named("ds_gws")
	r.invalidates = in.op.Kind == shader.Cache && in.named("inv")
	if r.isGWS || in.op.Kind == shader.Cache {
		return r
	}
	r.isLoad = in.named("load", "ds_read", "permute", "swizzle")
	r.isStore = !r.isLoad && in.named("_store", "ds_write")
	r.isAtomic = !r.isLoad && !r.isStore
	r.exchanges = in.named("swap", "cmpst", "xchg")
	r.overwrites = in.named("_swap", "xchg")
	switch {
	case r.isLoad && (in.LDS || in.named("_lds_")):
		r.class = transferWrite
	case r.isLoad, in.op.Kind == shader.SMEM:
	case in.op.Kind == shader.LDS:
		r.class = ldsWrite
	default:
		r.class = globalWrite
	}
	namesScope := has.Memory.ScopeBits || has.Memory.ScopeField
	r.mayBeAtomic = r.isStore && !namesScope
	r.polls = r.isLoad && isPoll(in)
	r.guesses = r.isLoad && feedsSwap(in)
	const deviceScope = 2
	bypasses := in.GLC && (!has.Memory.ScopeBits || in.Format == isa.SMEM)
	r.coherent = r.isAtomic || r.mayBeAtomic || in.SC1 || in.Scope >= deviceScope || bypasses
	r.coherentInGroup = r.coherent || in.GLC || in.Scope != 0 || r.polls || r.isStore && has.Memory.ScopeField
	r.synchronises = r.isAtomic || r.isLoad && r.coherentInGroup
	return r
}

// longestUpdate bounds the bytes between a guess and its compare-and-swap.
const longestUpdate = 512

// feedsSwap reports whether a load's result reaches the data of a compare-and-swap that follows it.
// Programs and compilers build the atomics that a target lacks in that way, from a plain load.
func feedsSwap(load *inst) bool {
	p, derived := load.program, slices.Clone(load.writes)
	for at := load.op.Addr + memory.VAddr(load.Size); len(derived) > 0 && at < load.op.Addr+longestUpdate; {
		in := p.decode(p.At(at))
		switch {
		case in.Size == 0, in.named("s_endpgm", "s_setpc"):
			return false
		case in.named("cmpswap") && in.data.meets(derived):
			return true
		case !in.isMemory() && in.reads.meets(derived):
			derived = append(derived, in.writes...)
		default:
			derived = derived.only(func(r register) bool { return !slices.Contains(in.writes, r) })
		}
		next := at + memory.VAddr(in.Size)
		if target, _ := in.BranchTarget(uint64(at)); in.named("s_branch") { // a loop may be entered in its middle
			next = max(next, memory.VAddr(target))
		}
		at = next
	}
	return false
}

// longestPoll bounds the bytes of a loop that only waits.
const longestPoll = 160

// isPoll reports whether a load is in a short loop that writes no memory and never changes its address.
// A compiler would have moved the load out of such a loop unless it were volatile or atomic.
func isPoll(load *inst) bool {
	p, at := load.program, load.op.Addr
	for next := at; next < at+longestPoll; {
		in, err := p.Inst(next)
		if err != nil {
			return false
		}
		target, branches := in.BranchTarget(uint64(next))
		if start := memory.VAddr(target); branches && start <= at {
			return next-start <= longestPoll && onlyWaits(load, start, next)
		}
		next += memory.VAddr(in.Size)
	}
	return false
}

func onlyWaits(load *inst, start, end memory.VAddr) bool {
	var body []*inst
	for at := start; at < end; {
		in := load.program.decode(load.program.At(at))
		if in.Size == 0 || in.op.Kind == shader.Barrier || in.isMemory() && in.Data.Present() {
			return false
		}
		body = append(body, in)
		at += memory.VAddr(in.Size)
	}
	written := func(r register) bool {
		return slices.ContainsFunc(body, func(in *inst) bool { return slices.Contains(in.writes, r) })
	}
	// The load may overwrite its own address, which a move then sets again.
	for _, r := range load.address {
		var setter *inst
		for _, in := range body {
			if in.op.Addr < load.op.Addr && slices.Contains(in.writes, r) {
				setter = in
			}
		}
		if isReset := setter != nil && setter.named("_mov_") && !slices.ContainsFunc(setter.reads, written); written(r) && !isReset {
			return false
		}
	}
	return true
}

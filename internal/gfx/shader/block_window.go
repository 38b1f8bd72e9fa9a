package shader

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// window lets an instruction's step into the region that the instruction last used, until Env.Settle.
type window struct {
	lanes.Window
	inst   *memInst
	region *vm.Region // nil while it is shut
	listed bool       // in untimed.windows
	trace  []uint32
}

const traceLength = 1024

// open opens a window on the region of the access that has just been located, if all of that is alike.
func (u *untimed) open(v *window, w *Wave) {
	a := &w.Env.Access
	r, stores := a.region, a.Kind == Store
	if v.TraceEnd < v.Trace {
		u.close(v, w.Env)
	}
	if a.shape != block && a.shape != indexed || r == v.region {
		return
	}
	if stores && (r.Shared() || w.isScratch(r)) {
		return
	}
	if u.log != nil && u.log.needsBytes(a.Kind) {
		return
	}
	size := sim.Bytes(max(min(len(r.Data), cap(r.Data)-lanes.Overread), 0))
	if stores {
		size = min(size, r.Size)
	}
	if _, ok := r.Run(w.Program.Agent, r.Base, size, stores); !ok {
		return
	}
	if !v.listed {
		u.windows = append(u.windows, v)
	}
	u.close(v, w.Env)
	v.region, v.listed = r, true
	v.Window = lanes.Window{Base: uint64(r.Base), Size: uint64(size), Host: raw.Address(r.Data), Low: math.MaxUint64}
	if u.log != nil && u.log.ByLine {
		if v.trace == nil {
			v.trace = make([]uint32, traceLength+lanes.MaxTraced)
		}
		v.Trace, v.TraceEnd = raw.Address(asBytes(v.trace)), raw.Address(asBytes(v.trace[traceLength:]))
	}
}

// close shuts a window, and logs what went through it.
func (u *untimed) close(v *window, e *Env) {
	if u.log != nil && v.High > 0 {
		touched := extents.Extent{Start: v.Low, End: v.High}
		use := u.log.shareOf(&e.Access.work).use(u.cache.program.Agent, v.inst, v.region, touched, v.Bytes, v.Lines)
		if use != nil && v.Trace != 0 {
			use.Lines.AddEach(v.trace[:(v.Trace-raw.Address(asBytes(v.trace)))/4])
		}
	}
	v.Window, v.region = lanes.Window{}, nil
}

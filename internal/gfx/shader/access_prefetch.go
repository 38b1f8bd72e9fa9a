package shader

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/prefetch"
)

// Prefetch starts to bring a deferred access into the host's cache.
func (d *Deferred) Prefetch() {
	prefetch.Part(d, 0, unsafe.Offsetof(d.request)+unsafe.Offsetof(d.footprint)+unsafe.Offsetof(footprint{}.offsets))
	prefetch.Part(d, unsafe.Offsetof(d.raw), unsafe.Offsetof(d.raw)+unsafe.Sizeof(d.raw[0]))
}

// PrefetchMemory does the same for the bytes that it will touch, if they lie together.
func (d *Deferred) PrefetchMemory() {
	if d.kind <= Atomic && d.together() && d.region.Data != nil {
		prefetch.Slice(d.bytes())
	}
}

// together reports whether the bytes lie close enough to be prefetched as one range.
func (f *footprint) together() bool {
	const widest = 1024
	return f.shape == block || f.shape == indexed && f.extent <= widest
}

// Prefetch fetches what the first store after the next Reset will be kept in.
func (p *Pending) Prefetch() {
	if n := len(p.silent); n > 0 {
		p.silent[n-1].Prefetch()
	} else if n := len(p.free); n > 0 {
		p.free[n-1].Prefetch()
	}
}

package shader

import "github.com/gfxsim/gfxsim/internal/base/prefetch"

// Prefetch starts to bring a deferred access into the host's cache.
func (d *Deferred) Prefetch() {
	prefetch.Between(d, &d.offsets)
	prefetch.Value(&d.raw[0])
}

// PrefetchMemory does the same for the bytes that it will touch, if they lie together.
func (d *Deferred) PrefetchMemory() {
	const together = 1024
	if d.kind <= Atomic && (d.shape == block || d.shape == indexed && d.extent <= together) && d.region.Data != nil {
		prefetch.Slice(d.bytes())
	}
}

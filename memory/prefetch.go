package memory

import "github.com/gfxsim/gfxsim/internal/prefetch"

// Prefetch starts to bring the sets that a request will look up into the host's cache. It simulates nothing.
func (p *Port) Prefetch(a PAddr) {
	p.xcd.l2.prefetch(a)
	if l3 := p.gpu.home.l3; l3 != nil {
		l3.prefetch(a)
	}
}

func (c *Cache) prefetch(a PAddr) {
	if i := c.setOf(uint64(a) >> (c.shift & 63)); i < uint64(len(c.sets)) {
		prefetch.Value(&c.sets[i])
	}
}

package svm

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// block is amdkfd's buffer for a range on one GPU. The first page to come takes room for all of them, and all are evicted together.
// If advice later splits the range, its parts still share the block.
type block struct {
	area    *area
	gpu     sim.Agent
	pages   vm.PageRange
	held    sim.Bytes // of those that have come
	arrival uint64    // its key in gpu.blocks
	arrived sim.Time
}

// largestBlock follows amdkfd's svm_range_set_max_pages, unless the size is given.
func (c Config) largestBlock(memory sim.Bytes) sim.Bytes {
	size := c.Block
	if size == 0 {
		share := min(max(memory/32, hierarchy.Fragment), sim.GiB)
		size = 1 << (bits.Len64(uint64(share)) - 1)
	}
	return max(size, c.Granularity)
}

// blockAt returns the pages of the block that a page would get now.
func (a *area) blockAt(page int) vm.PageRange {
	whole, _ := a.rangeAt(page)
	return aligned(page, a.process.blockSize).Within(whole)
}

// blockParts yields each block's share of some pages.
func (a *area) blockParts(pages vm.PageRange) func(yield func(vm.PageRange) bool) {
	return func(yield func(vm.PageRange) bool) {
		for !pages.Empty() {
			part := a.blockAt(pages.First).Within(pages)
			if !yield(part) {
				return
			}
			pages.First = part.End
		}
	}
}

// blockOn returns the block that a GPU has for a page, or nil.
func (a *area) blockOn(gpu sim.Agent, page int) (found *block) {
	a.blocks[gpu.GPU()].Descend(page, func(_ int, b *block) bool {
		if page < b.pages.End {
			found = b
		}
		return false
	})
	return found
}

// holderOf returns the first GPU that has a block for a page, or else the host.
func (a *area) holderOf(page int) sim.Agent {
	for _, g := range a.process.gpus {
		if a.blockOn(g.agent, page) != nil {
			return g.agent
		}
	}
	return sim.Host
}

// arrive notes that a job has brought n bytes from a page on. Their block becomes the newest, and the job's own, even if n is 0.
func (m *Manager) arrive(j *job, page int, n sim.Bytes) {
	a, gpu := j.area, j.to
	g, b := m.gpu(gpu), a.blockOn(gpu, page)
	if b == nil {
		b = &block{area: a, gpu: gpu, pages: a.blockAt(page)}
		a.blocks[gpu.GPU()].Set(b.pages.First, b)
		g.reserved += b.pages.Size()
	}
	b.held += n
	a.away += n
	g.held += n
	b.arrived = m.Now()
	if b.arrival == 0 || b.arrival < m.arrivals {
		g.blocks.Delete(b.arrival)
		m.arrivals++
		b.arrival = m.arrivals
		g.blocks.Set(b.arrival, b)
	}
	j.own = min(j.own, b.arrival-1)
}

// leave notes that n bytes have left a block. It ends with its last page.
func (m *Manager) leave(b *block, n sim.Bytes) {
	g := m.gpu(b.gpu)
	b.held -= n
	b.area.away -= n
	g.held -= n
	if b.held == 0 {
		g.reserved -= b.pages.Size()
		g.blocks.Delete(b.arrival)
		b.area.blocks[b.gpu.GPU()].Delete(b.pages.First)
	}
}

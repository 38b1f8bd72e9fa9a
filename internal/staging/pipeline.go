package staging

import (
	"errors"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// NoBuffer is the Buffer of a step that uses none.
const NoBuffer = -1

// Step is one DMA, or one piece of the CPU's work.
type Step struct {
	Path     sim.Path
	Buffer   int
	Dst, Src End
	pitched.Box
}

// Copier is the host thread and the stream that a copy runs on.
type Copier[S any] interface {
	// Submit queues a DMA between host and GPU, which follows after. A copy's first also follows its stream.
	Submit(step Step, after S) (S, error)
	// Wait blocks the thread until a DMA has ended, and Drain until the stream's earlier work has.
	Wait(S) error
	Drain() error

	Now() sim.Time
	Spend(sim.Time) error
	// Record is told of each step of the CPU, once it is over.
	Record(Step, sim.Span)
}

// Processor has the methods of hierarchy.CPU, which may be in another OS process.
type Processor interface {
	Pageable(offset sim.Bytes) memory.PAddr
	Copy(at sim.Time, dst, src memory.PAddr, n sim.Bytes) sim.Time
	Fence(at sim.Time, a memory.PAddr) sim.Time
}

// Pipeline carries out one copy.
type Pipeline[S any] struct {
	Copier[S]
	Config *Config
	Host   *memory.HostConfig
	CPU    Processor
	Space  *vm.Space

	Dst, Src End
	Box      pitched.Box
}

// ErrNoLargeBAR refuses the CPU strategy where the CPU cannot address the GPU's memory.
var ErrNoLargeBAR = errors.New("runtime.staging.strategy is cpu, which needs links.large_bar")

// ErrFreed ends a copy whose memory was freed meanwhile, by another thread or in a stream's order.
var ErrFreed = errors.New("the memory was freed while it was being copied")

// Choose returns the strategy for n pageable bytes.
func (c *Config) Choose(upload bool, n sim.Bytes, largeBAR bool) (Strategy, error) {
	switch {
	case c.Strategy == CPU && !upload: // reading through the BAR is too slow to be offered
		return Staged, nil
	case c.Strategy == CPU && !largeBAR:
		return "", ErrNoLargeBAR
	case c.Strategy != BySize:
		return c.Strategy, nil
	case upload && largeBAR && n < c.CPUBelow:
		return CPU, nil
	case upload && n > c.UploadPinAbove, !upload && n > c.DownloadPinAbove:
		return Pin, nil
	}
	return Staged, nil
}

// Upload stages pageable memory to a GPU. The CPU fills a buffer while the DMA of the one before runs.
// Unless it is to wait, it returns once the source may be reused.
func (p *Pipeline[S]) Upload(pool *Pool[S], wait bool) error {
	pool = pool.claim()
	defer pool.release()
	var none, last S
	if wait {
		pool.next = 0
	}
	for piece := range pieces(p.Box, bufferPitch(p.Box), p.Config.Size) {
		i := pool.next
		pool.next = (i + 1) % p.Config.Buffers
		b, err := p.idleBuffer(pool, i, p.Config.Size)
		if err != nil {
			return err
		}
		if err := p.copy(Step{sim.PathStaged, i, b.holding(piece), p.Src.at(piece), piece.Box}); err != nil {
			return err
		}
		if last, err = p.Submit(Step{sim.PathStaged, i, p.Dst.at(piece), b.holding(piece), piece.Box}, none); err != nil {
			return err
		}
		b.last = last
	}
	if !wait {
		return nil
	}
	return p.Wait(last) // the DMAs share a ring, so it is the last to end
}

func (p *Pipeline[S]) idleBuffer(pool *Pool[S], i int, size sim.Bytes) (*buffer[S], error) {
	b, err := pool.buffer(p.Space, i, size)
	if err != nil {
		return nil, err
	}
	return b, p.Wait(b.last)
}

// rounds submits a DMA from the source into each buffer, hands each to empty, and repeats.
func (p *Pipeline[S]) rounds(pool *Pool[S], buffers int, size sim.Bytes, empty func(onward Step, filled S) error) error {
	var none S
	var onward []Step
	var filled []S
	flush := func() error {
		for i := range onward {
			if err := empty(onward[i], filled[i]); err != nil {
				return err
			}
		}
		onward, filled = onward[:0], filled[:0]
		return nil
	}
	for piece := range pieces(p.Box, bufferPitch(p.Box), size) {
		i := len(onward)
		b, err := p.idleBuffer(pool, i, size)
		if err != nil {
			return err
		}
		done, err := p.Submit(Step{sim.PathStaged, i, b.holding(piece), p.Src.at(piece), piece.Box}, none)
		if err != nil {
			return err
		}
		onward, filled = append(onward, Step{sim.PathStaged, i, p.Dst.at(piece), b.holding(piece), piece.Box}), append(filled, done)
		if len(onward) == buffers {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// Download stages a GPU's memory to pageable memory. The CPU drains a buffer while
// the next one's DMA runs, but rounds do not overlap.
func (p *Pipeline[S]) Download(pool *Pool[S]) error {
	pool = pool.claim()
	defer pool.release()
	return p.rounds(pool, p.Config.Buffers, p.Config.Size, func(onward Step, filled S) error {
		if err := p.Wait(filled); err != nil {
			return err
		}
		return p.copy(onward)
	})
}

// Peer stages one GPU's memory to another's, with two DMAs for each buffer and no CPU copy.
func (p *Pipeline[S]) Peer(pool *Pool[S]) error {
	pool = pool.claim()
	defer pool.release()
	var last S
	err := p.rounds(pool, p.Config.PeerBuffers, p.Config.PeerSize, func(onward Step, filled S) (err error) {
		last, err = p.Submit(onward, filled)
		pool.buffers[onward.Buffer].last = last
		return err
	})
	if err != nil {
		return err
	}
	return p.Wait(last)
}

// PinInPlace locks the pageable end a piece at a time, and moves each piece with one DMA.
func (p *Pipeline[S]) PinInPlace() error {
	pageable, parts := p.Src, func(yield func(piece) bool) { yield(piece{Box: p.Box}) }
	if p.Dst.Pageable() {
		pageable = p.Dst
	}
	if pageable.Span(p.Box) > p.Config.PinPiece {
		parts = pieces(p.Box, pageable.Pitch, p.Config.PinPiece)
	}
	for piece := range parts {
		if err := p.pinned(Step{sim.PathPinnedInPlace, NoBuffer, p.Dst.at(piece), p.Src.at(piece), piece.Box}); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline[S]) pinned(step Step) error {
	var none S
	end := &step.Src
	if step.Dst.Pageable() {
		end = &step.Dst
	}
	n := end.Span(step.Box)
	pin, unpin := p.Host.PinTime(n), p.Host.UnpinTime(n)
	if p.Host.Repin > 0 {
		pin, unpin = p.Host.Repin, 0
	}
	if err := p.systemCall(pin); err != nil {
		return err
	}
	region, err := p.Space.Pin(end.Data[:n], vm.Simulated)
	if err != nil {
		return err
	}
	defer p.Space.Free(region)
	region.ReadOnly = end == &step.Src
	end.Region, end.Addr = region, region.Base
	done, err := p.Submit(step, none)
	if err == nil {
		err = p.Wait(done)
	}
	if err != nil {
		return err
	}
	return p.systemCall(unpin)
}

// systemCall records pinning or unpinning as a step that moves no bytes.
func (p *Pipeline[S]) systemCall(d sim.Time) error {
	start := p.Now()
	if err := p.Spend(d); err != nil || d == 0 {
		return err
	}
	p.Record(Step{Path: sim.PathPinnedInPlace, Buffer: NoBuffer}, sim.Span{Start: start, End: p.Now()})
	return nil
}

// Memcpy waits for the stream, and copies with the CPU: within the host, or through the large BAR.
func (p *Pipeline[S]) Memcpy() error {
	if err := p.Drain(); err != nil {
		return err
	}
	return p.copy(Step{sim.PathCPU, NoBuffer, p.Dst, p.Src, p.Box})
}

func (p *Pipeline[S]) physical(e End, offset sim.Bytes) memory.PAddr {
	if e.Pageable() {
		return p.CPU.Pageable(sim.Bytes(e.Addr) + offset)
	}
	return e.Region.Physical(e.Addr.Add(offset))
}

// copy is the CPU's memcpy of each row.
func (p *Pipeline[S]) copy(s Step) error {
	start := p.Now()
	for y, z := range s.Rows {
		if s.Dst.freed() || s.Src.freed() {
			return ErrFreed
		}
		to, from := s.Dst.Offset(y, z), s.Src.Offset(y, z)
		copy(s.Dst.Data[to:][:s.Width], s.Src.Data[from:])
		for x := sim.Bytes(0); x < s.Width; x += hierarchy.CPUBurst {
			done := p.CPU.Copy(p.Now(), p.physical(s.Dst, to+x), p.physical(s.Src, from+x), min(s.Width-x, hierarchy.CPUBurst))
			if err := p.Spend(done - p.Now()); err != nil {
				return err
			}
		}
	}
	if s.Dst.Owner != sim.Host {
		if err := p.Spend(p.CPU.Fence(p.Now(), p.physical(s.Dst, 0)) - p.Now()); err != nil {
			return err
		}
	}
	if !s.Dst.Pageable() {
		p.Space.Wrote(s.Dst.Addr, s.Dst.Span(s.Box))
	}
	p.Record(s, sim.Span{Start: start, End: p.Now()})
	return nil
}

package hip

import (
	"errors"
	"slices"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

// copyState is what a context keeps for copies.
type copyState struct {
	peers     memory.Agents // the other contexts that may access this one's memory
	rings     []*ring
	uploads   []*uploadPool
	downloads staging.Pool[signal]
}

// processCopyState is what all contexts of a process share for copies.
type processCopyState struct {
	peerBuffers staging.Pool[signal]
	strategy    staging.Strategy // if set, in place of the machine's
}

// uploadPool is the staging buffers of a hardware queue's uploads.
type uploadPool struct {
	staging.Pool[signal]
	queue *hardwareQueue
}

// uploadPool returns a stream's buffers. Uploads that return early hold theirs
// meanwhile, so then each shared queue has a pool.
func (d *device) uploadPool(s *Stream) *staging.Pool[signal] {
	queue := s.queue
	if !d.process.config.Staging.AsyncUpload || queue.private || s.device != d {
		queue = nil
	}
	i := slices.IndexFunc(d.uploads, func(p *uploadPool) bool { return p.queue == queue })
	if i < 0 {
		i, d.uploads = len(d.uploads), append(d.uploads, &uploadPool{queue: queue})
	}
	return &d.uploads[i].Pool
}

// ring is a process's queue on an SDMA engine.
type ring struct {
	*sdma.Queue
	device  *device
	packets *sdma.Commands
	pending []signal
}

// ring returns the ring for a stream's DMA between two memories, making it on first use.
func (d *device) ring(s *Stream, from, to sim.Agent) (*ring, error) {
	engine := d.gpu.SDMA.Assign(from, to)
	var last *ring
	skip := s.id % d.process.config.Copy.Rings
	for _, g := range d.rings {
		if g.Engine() == engine {
			if last, skip = g, skip-1; skip < 0 {
				return g, nil
			}
		}
	}
	for ; skip >= 0; skip-- {
		queue, err := engine.NewQueue(d.process.space, sdma.RingSize)
		if errors.Is(err, sdma.ErrNoQueue) && last != nil {
			break
		}
		if err != nil {
			return nil, err
		}
		last = &ring{Queue: queue, device: d, packets: sdma.NewCommands(d.gpu.SDMA.Format)}
		queue.OnFault = func(f *sdma.Fault) { d.process.faulted(f) }
		d.rings = append(d.rings, last)
	}
	return last, nil
}

// submitDMA makes one asynchronous operation the stream's next work, as ROCr lays it out:
// polls of its dependencies, cache flushes around the body, and the signal's decrement.
func (r *Runtime) submitDMA(s *Stream, g *ring, after []signal, body func(*sdma.Commands), ended func(sim.Span)) (signal, error) {
	if err := r.spend(r.config.Copy.Submit); err != nil {
		return signal{}, err
	}
	if r.failure == nil && !slices.Contains(g.device.rings, g) {
		return signal{}, fail(ErrContextIsDestroyed, "device %d was reset during the call", g.device.index)
	}
	// A ring runs in order, so its own earlier work needs no poll.
	for len(g.pending) > 0 && g.pending[0].done() {
		g.pending = g.pending[1:]
	}
	if n := len(g.pending); n > 0 {
		after = slices.DeleteFunc(after, func(s signal) bool { return s == g.pending[n-1] })
	}
	done, err := r.newSignal(after...)
	if err != nil {
		return signal{}, err
	}
	g.pending = append(g.pending, done)
	s.advance(done)

	packets, format := g.packets, g.device.gpu.SDMA.Format
	for _, earlier := range done.waitsFor() {
		packets.AwaitZero(earlier + cp.SignalValue)
	}
	if g.device.config.Target.Features().Runtime.FlushesHDP && !g.device.config.SharedMemory {
		packets.FlushHDP()
	}
	if format.HasGCR() {
		packets.GCR(true)
	}
	body(packets)
	if format.HasGCR() {
		packets.GCR(false)
	}
	packets.Complete(done.addr() + cp.SignalValue)
	for !packets.Empty() {
		if !g.HasRoom(packets) {
			if err := r.drive(func() bool { return g.HasRoom(packets) }, 0); err != nil {
				g.packets = sdma.NewCommands(format)
				if !r.closed {
					done.complete()
				}
				return signal{}, err
			}
		}
		g.Submit(packets, ended)
	}
	return done, nil
}

// dropCopies gives up the DMAs of a process that has failed.
func (p *process) dropCopies() {
	for _, d := range p.devices {
		for _, g := range d.rings {
			g.Close()
			for _, s := range g.pending {
				s.complete()
			}
		}
		d.rings = nil
	}
}

// closeCopies frees a context's rings and staging buffers. While the process
// lives it leaves those that a stream of another device is using.
func (d *device) closeCopies() {
	p := d.process
	d.rings = slices.DeleteFunc(d.rings, func(g *ring) bool {
		unused := p.closed || g.Idle()
		if unused {
			g.Close()
		}
		return unused
	})
	for _, pool := range d.uploads {
		pool.Close(p.space)
	}
	d.uploads = nil
	d.downloads.Close(p.space)
}

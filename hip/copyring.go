package hip

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// copyState is what a context keeps for copies.
type copyState struct {
	peers     vm.Agents // the other contexts that may access this one's memory
	rings     []*ring
	xgmiPeers []sim.Agent // in order of first use
	uploads   []*uploadPool
	downloads staging.Pool[signal]
}

// processCopyState is what all contexts of a process share for copies.
type processCopyState struct {
	peerBuffers  staging.Pool[signal]
	strategy     staging.Strategy // if set, in place of the machine's
	pageableTime sim.Time         // that the host has spent on copying and pinning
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
	*sdmapkt.Ring
	id      int
	base    memory.VAddr
	device  *device
	engine  int
	name    string // the engine's, as transfers.csv has it
	packets *sdmapkt.Commands
	pending []signal
}

// engineFor returns the SDMA engine that ROCm gives a copy between two memories.
func (d *device) engineFor(from, to sim.Agent) int {
	c := &d.config.SDMA
	if from == sim.Host {
		return c.UploadEngine % c.Engines
	}
	peer := to
	if to == d.agent {
		peer = from
	}
	if c.XGMIEngines == 0 || !d.process.node.Memory.Links.Route(d.agent, peer).XGMI {
		return (c.UploadEngine + 1) % c.Engines
	}
	if !slices.Contains(d.xgmiPeers, peer) {
		d.xgmiPeers = append(d.xgmiPeers, peer)
	}
	return c.Engines + slices.Index(d.xgmiPeers, peer)%c.XGMIEngines
}

// ring returns the ring for a stream's DMA between two memories, making it on first use.
func (d *device) ring(s *Stream, from, to sim.Agent) (*ring, error) {
	engine := d.engineFor(from, to)
	var last *ring
	skip := s.id % d.process.config.Copy.Rings
	for _, g := range d.rings {
		if g.engine != engine {
			continue
		}
		if skip == 0 {
			return g, nil
		}
		last = g
		skip--
	}
	for ; skip >= 0; skip-- {
		g, err := d.createRing(engine)
		if errors.Is(err, driver.ErrNoQueue) && last != nil {
			break
		}
		if err != nil {
			return nil, err
		}
		last = g
		d.rings = append(d.rings, g)
	}
	return last, nil
}

func (d *device) createRing(engine int) (*ring, error) {
	p := d.process
	gpu := d.agent.GPU()
	format := sdmapkt.FormatOf(d.config.Target)
	base, data, err := p.allocateRaw(sdmapkt.RingSize, sim.Host)
	if err != nil {
		return nil, err
	}
	id, err := p.kfd.CreateQueue(driver.QueueArgs{GPU: gpu, SDMA: true, Engine: engine, Ring: base, RingSize: sdmapkt.RingSize})
	if err != nil {
		p.freeRaw(base)
		return nil, err
	}
	return &ring{
		Ring: sdmapkt.NewRing(format, data), id: id, base: base, device: d, engine: engine,
		name: fmt.Sprintf("GPU[%d].SDMA[%d]", gpu, engine), packets: sdmapkt.NewCommands(format),
	}, nil
}

// read returns how far the engine has come.
func (g *ring) read() sim.Bytes {
	status, _ := g.device.process.kfd.QueueStatus(g.id) // the id is the runtime's own
	return sim.Bytes(status.Read)
}

// flush writes the ring's packets, waiting for room where it must, and rings the doorbell.
func (r *Runtime) flush(g *ring, ended func(sim.Span)) error {
	for !g.packets.Empty() {
		if position := g.RoomAt(g.packets); g.read() < position {
			if err := r.drive(driver.Wait{For: driver.QueueRead, Queue: g.id, Value: int64(position)}, 0); err != nil {
				return err
			}
		}
		end := g.Write(g.packets)
		if g.packets.Empty() {
			if err := r.label(g.id, uint64(end), driver.Label{}, ended); err != nil {
				return err
			}
		}
		if err := r.kfd.Doorbell(g.id, g.Doorbell()); err != nil {
			return err
		}
	}
	return nil
}

// submitDMA makes one asynchronous operation the stream's next work, as ROCr lays it out:
// polls of its dependencies, even those in the same ring, cache flushes around the body, and the signal's decrement.
func (r *Runtime) submitDMA(s *Stream, g *ring, after []signal, body func(*sdmapkt.Commands), ended func(sim.Span)) (signal, error) {
	if err := r.spend(r.config.Copy.Submit); err != nil {
		return signal{}, err
	}
	if r.failure == nil && !slices.Contains(g.device.rings, g) {
		return signal{}, fail(ErrContextIsDestroyed, "device %d was reset during the call", g.device.index)
	}
	for len(g.pending) > 0 && g.pending[0].done() {
		g.pending = g.pending[1:]
	}
	done, err := r.newSignal(after...)
	if err != nil {
		return signal{}, err
	}
	g.pending = append(g.pending, done)
	s.advance(done)

	packets, format := g.packets, sdmapkt.FormatOf(g.device.config.Target)
	for _, earlier := range done.waitsFor() {
		packets.AwaitZero(earlier + aql.SignalValue)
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
	packets.Complete(done.addr() + aql.SignalValue)
	if err := r.flush(g, ended); err != nil {
		g.packets = sdmapkt.NewCommands(format)
		if !r.closed {
			done.complete()
		}
		return signal{}, err
	}
	return done, nil
}

// dropCopies gives up the DMAs of a process that has failed.
func (p *process) dropCopies() {
	for _, d := range p.devices {
		for _, g := range d.rings {
			p.removeQueue(g.id, g.base)
			for _, s := range g.pending {
				s.complete()
			}
		}
		d.rings = nil
	}
}

// closeCopies frees a context's rings and staging buffers.
// It leaves those that a stream of another device is using.
func (d *device) closeCopies() {
	p := d.process
	d.rings = slices.DeleteFunc(d.rings, func(g *ring) bool {
		unused := g.read() == g.Written()
		if unused {
			p.removeQueue(g.id, g.base)
		}
		return unused
	})
	for _, pool := range d.uploads {
		pool.Close(p.space)
	}
	d.uploads = nil
	d.downloads.Close(p.space)
}

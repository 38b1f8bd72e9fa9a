//go:build linux

package amdkfd

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Packets hold no names and say nothing of calls. The records get theirs from the code objects that the runtime
// loads, and from reading each packet as its doorbell rings.

type names struct {
	kernels map[memory.VAddr]*kernel // by descriptor
	unnamed map[memory.VAddr]*kernel // those of no code object, by descriptor or, in PM4, by entry
	counted int                      // how many of those there have been
	loaded  []memory.VAddr           // the base of each code object
	loading int                      // threads that are copying one to a GPU
}

type kernel struct {
	name string // mangled
	id   int    // or 0 until it runs
}

// Loaded names the code of an ELF file that the runtime has put at an address.
func (d *Device) Loaded(base memory.VAddr, file Pointer, size int) {
	n := &d.names
	object, err := codeobject.Parse(bytes.Clone(viewOf[byte](file, size)))
	if err != nil {
		d.component.Warn(sim.WarnNotModelled, "the kernels of a code object have no names in the traces: %v", err)
		return
	}
	d.forget(base, object.ImageSize())
	for _, k := range object.Kernels {
		n.kernels[base+memory.VAddr(k.DescriptorOffset)] = &kernel{name: k.Name}
	}
	d.process.SetCode(base, kfd.Symbols(object, base), object.DebugFile(d.config.GPU.Target))
	n.loaded = append(n.loaded, base)
}

// Loading encloses the runtime's copying of code to a GPU, whose kernels get no record.
func (d *Device) Loading(begins bool) {
	d.Look()
	if begins {
		d.names.loading++
	} else {
		d.names.loading--
	}
}

func (d *Device) forgetCode(r *vm.Region) { d.forget(r.Base, r.Size) }

func (d *Device) forget(start memory.VAddr, size sim.Bytes) {
	n := &d.names
	within := func(a memory.VAddr) bool { return start <= a && a < start.Add(size) }
	maps.DeleteFunc(n.unnamed, func(a memory.VAddr, _ *kernel) bool { return within(a) })
	if !slices.ContainsFunc(n.loaded, within) {
		return
	}
	for _, base := range n.loaded {
		if within(base) {
			d.process.SetCode(base, nil, nil)
		}
	}
	n.loaded = slices.DeleteFunc(n.loaded, within)
	maps.DeleteFunc(n.kernels, func(a memory.VAddr, _ *kernel) bool { return within(a) })
}

// origin gives some work a number of its own, since the call that made it is not seen.
func (d *Device) origin() sim.Origin {
	d.host.Numbers.Calls++
	return sim.Origin{Correlation: d.host.Numbers.Calls, Process: d.process.ID}
}

// identify names a dispatch's kernel. One that is in no code object gets a number, since its address differs from run to run.
func (d *Device) identify(code memory.VAddr) (origin sim.Origin, name string, id int) {
	n := &d.names
	k := cmp.Or(n.kernels[code], n.unnamed[code])
	if k == nil {
		n.counted++
		k = &kernel{name: fmt.Sprint("unnamed kernel ", n.counted)}
		n.unnamed[code] = k
	}
	if k.id == 0 {
		d.host.Numbers.Kernels++
		k.name, k.id = codeobject.Demangle(k.name), d.host.Numbers.Kernels
	}
	return d.origin(), k.name, k.id
}

func (d *Device) packetAt(q *queue, index uint64) (p aql.Packet) {
	p.Decode((*[aql.PacketSize]byte)(d.bytes(q.ring.Add(sim.Bytes(index)*aql.PacketSize%q.ringSize), aql.PacketSize)))
	return p
}

// labelPackets names the dispatches up to an index.
func (d *Device) labelPackets(q *queue, last uint64) {
	if last-q.rung > uint64(q.ringSize/aql.PacketSize) {
		return // the doorbell is about to fault
	}
	for index := q.rung + 1; index <= last; index++ {
		p := d.packetAt(q, index)
		if p.Type != aql.KernelDispatch {
			continue
		}
		label := driver.Label{Kernel: "the runtime's copy of code", Internal: true}
		if d.names.loading == 0 || d.names.kernels[p.Descriptor] != nil {
			label.Origin, label.Kernel, label.KernelID = d.identify(p.Descriptor)
			label.Internal = false
		}
		_ = d.process.Trace(q.id, index, label) // the queue exists
	}
}

// labelCopies asks to hear of the end of the copies in an SDMA ring, up to a position.
func (d *Device) labelCopies(q *queue, end sim.Bytes) {
	format, ring := sdmapkt.FormatOf(d.config.GPU.Target), d.bytes(q.ring, q.ringSize)
	if end-sim.Bytes(q.rung) > q.ringSize {
		return // likewise
	}
	var pending sim.Copy
	var p sdmapkt.Packet
	for at := sim.Bytes(q.rung); at < end; {
		p = p[:0]
		for i := range sim.Bytes(sdmapkt.CopyDWs) {
			p = append(p, le.Uint32(ring[(at&^3+4*i)%q.ringSize:]))
		}
		at += 4 * sim.Bytes(format.Length(p))
		if from, to, size, isCopy := format.CopyOf(p); isCopy {
			pending.From, pending.To = d.homeOf(from), d.homeOf(to)
			pending.Bytes += size
		} else if pending.Bytes > 0 && p.Opcode().AwaitsData() {
			pending.Origin = d.origin()
			q.copies = append(q.copies, pending)
			_ = d.process.Trace(q.id, uint64(at), driver.Label{}) // the queue exists
			pending = sim.Copy{}
		}
	}
}

func (d *Device) homeOf(a memory.VAddr) sim.Agent {
	if r := d.process.Memory.Find(a); r != nil {
		return r.Home()
	}
	return sim.Host // the copy is about to fault
}

// copied records the oldest of a queue's copies.
func (d *Device) copied(q *queue, span sim.Span) {
	c := q.copies[0]
	q.copies = q.copies[1:]
	c.Span = span
	d.component.Emit(&sim.Transfer{
		Span: span, Origin: c.Origin, Path: sim.PathDirect, Engine: fmt.Sprintf("GPU[%d].SDMA[%d]", q.gpu, q.engine),
		Buffer: -1, From: c.From, To: c.To, Bytes: c.Bytes,
	})
	d.component.Emit(&c)
}

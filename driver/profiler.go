package driver

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Hardware knows packets and addresses, but no names. As with rocprofiler, a runtime says what code it
// has loaded and which call wrote each packet, and records get their names from those two tables.

// Symbol is a kernel or function in a process's memory.
type Symbol struct {
	Name string // mangled
	Addr memory.VAddr
	Size sim.Bytes
}

// code is a loaded code object.
type code struct {
	base    memory.VAddr
	symbols []Symbol
	lines   func() *codeobject.LineTable
	file    []byte
}

// SetCode names the code in the allocation at base. With no symbols it forgets them.
// Call it too after unloading or overwriting code, since it drops the GPUs' decoded instructions.
// The code object's file, which may be nil and must not change, gives source lines.
func (p *Process) SetCode(base memory.VAddr, symbols []Symbol, file []byte) {
	if len(symbols) > 0 {
		lines := sync.OnceValue(func() *codeobject.LineTable {
			table, _ := codeobject.ReadLines(file) // a message without its line is better than none
			return table
		})
		p.code = append(p.code, code{base, slices.Clone(symbols), lines, file})
		p.warmCode(base)
		return
	}
	p.code = slices.DeleteFunc(p.code, func(c code) bool { return c.base == base })
	for _, gpu := range p.gpus {
		gpu.ForgetCode()
	}
}

func (p *Process) symbolAt(a memory.VAddr) (Symbol, bool) {
	c, s := p.codeAt(a)
	return s, c.lines != nil
}

// sourceAt returns the source line of the instruction at an address.
func (p *Process) sourceAt(a memory.VAddr) codeobject.Position {
	c, _ := p.codeAt(a)
	if c.lines == nil {
		return codeobject.Position{}
	}
	return c.lines().At(uint64(a - c.base))
}

func (p *Process) lineAt(a memory.VAddr) (file, path string, line int) {
	at := p.sourceAt(a)
	return at.File, at.Path(), at.Line
}

func (p *Process) codeAt(a memory.VAddr) (code, Symbol) {
	for _, c := range slices.Backward(p.code) {
		for _, s := range c.symbols {
			if s.Addr <= a && a < s.Addr.Add(s.Size) {
				return c, s
			}
		}
	}
	return code{}, Symbol{}
}

func (p *Process) makerAt(a memory.VAddr) codeobject.Maker {
	c, _ := p.codeAt(a)
	return codeobject.ReadMaker(c.file)
}

// describeAddress names a code address for a diagnosis, as in "scale+0x1c" or "scale+0x1c at scale.hip:7".
func (p *Process) describeAddress(a memory.VAddr) string {
	function, source := p.locate(a)
	if source == "" {
		return function
	}
	return function + " at " + source
}

// locate gives the two parts of that.
func (p *Process) locate(a memory.VAddr) (function, source string) {
	s, ok := p.symbolAt(a)
	if !ok {
		return "", ""
	}
	return fmt.Sprintf("%s+%#x", codeobject.Demangle(s.Name), uint64(a-s.Addr)), p.sourceAt(a).String()
}

// Label is what a runtime knows of some work, beyond its packets.
type Label struct {
	Origin   sim.Origin
	Kernel   string // demangled
	KernelID int
	// Internal marks a kernel of the runtime's own, such as a copy. It gets no dispatch id and no record.
	Internal bool
	// Notify asks for a Traced event. An SDMA queue always gives one.
	Notify bool
}

// Trace labels work before its doorbell. In a compute queue, position is the index of a dispatch packet. One with no
// label is named after the symbol at its entry. In an SDMA queue, position is the bytes written up to the work's
// end, and the event's Span is from when data began to move, since the position before, to when the last arrived.
// End such work with a fence, atomic or trap, which waits for that.
func (p *Process) Trace(id int, position uint64, l Label) error {
	q, err := p.queue(id)
	switch {
	case err != nil:
		return err
	case q.sdma != nil:
		q.sdma.Mark(sim.Bytes(position))
	default:
		q.profiler.add(position, l)
	}
	return nil
}

// profiler holds the labels of a compute queue's packets in flight. It is the queue's firmware.Profiler.
type profiler struct {
	process *Process
	queue   int
	packets uint64  // that the ring holds
	traces  []trace // by packet index, modulo their number, which grows to the most packets ever in flight
}

type trace struct {
	Label
	packet     uint64
	dispatchID uint64
	timed      bool
	inFlight   bool
}

func (f *profiler) slot(packet uint64) *trace { return &f.traces[packet&uint64(len(f.traces)-1)] }

// find returns a packet's trace, or nil.
func (f *profiler) find(packet uint64) *trace {
	if len(f.traces) > 0 {
		if t := f.slot(packet); t.inFlight && t.packet == packet {
			return t
		}
	}
	return nil
}

func (f *profiler) add(packet uint64, l Label) *trace {
	for len(f.traces) == 0 || f.slot(packet).inFlight && uint64(len(f.traces)) < f.packets {
		f.grow()
	}
	d, t := f.process.driver, f.slot(packet)
	*t = trace{Label: l, packet: packet, timed: !d.node.Options.Functional, inFlight: true}
	if !l.Internal {
		d.dispatchCount++
		t.dispatchID = d.dispatchCount
		t.timed = !d.node.Options.Untimed(l.Kernel, t.dispatchID)
	}
	return t
}

func (f *profiler) grow() {
	old := f.traces
	f.traces = make([]trace, max(2*len(old), 4))
	for _, t := range old {
		if t.inFlight {
			*f.slot(t.packet) = t
		}
	}
}

func (f *profiler) Name(packet uint64) string {
	if t := f.find(packet); t != nil {
		return t.Kernel
	}
	return ""
}

func (f *profiler) Begin(packet uint64, entry memory.VAddr, record *sim.Dispatch) (emit bool) {
	t := f.find(packet)
	if t == nil {
		l := Label{Origin: sim.Origin{Process: f.process.ID}, Kernel: entry.String()}
		if s, ok := f.process.symbolAt(entry); ok {
			l.Kernel = codeobject.Demangle(s.Name)
		} else if client := f.process.queues[f.queue].client; client != nil {
			l.Origin, l.Kernel, l.KernelID = client.Identify(entry)
		}
		t = f.add(packet, l)
	}
	record.Origin, record.ID = t.Origin, t.dispatchID
	record.Kernel, record.KernelID = t.Kernel, t.KernelID
	record.Timed = t.timed
	return !t.Internal
}

func (f *profiler) End(packet uint64, span sim.Span) {
	t := f.find(packet)
	if t == nil {
		return
	}
	t.inFlight = false
	f.process.warnOfOverruns(t.Kernel)
	if t.Notify {
		f.process.raise(Event{Kind: Traced, Queue: f.queue, ID: packet, Span: span})
	}
}

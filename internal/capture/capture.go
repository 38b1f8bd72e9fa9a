// Package capture saves one dispatch of a program, with its code, arguments and memory, as a scenario.
package capture

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/base/npy"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Memory may hold pointers, so the scenario must put each allocation where it was. A program that is to be
// captured gets its memory from FirstAddress on, far from where the scenario's runtime puts its own.
const FirstAddress memory.VAddr = 0x4000_0000_0000

// Script is the scenario's name in its directory.
const Script = "capture.star"

// Request asks a runtime for a dispatch.
type Request struct {
	// Wanted is asked of each of the program's launches, in order, with its kernel's demangled name.
	Wanted func(kernel string) bool
	// Save is given one that is wanted, once the work before it on its stream has ended.
	Save func(*Dispatch)
}

// Dispatch is a launch and all that it starts with.
type Dispatch struct {
	Object *codeobject.Object
	Kernel *codeobject.Kernel
	Image  Allocation // of the Object, as loaded

	Items, Block [3]int
	Offset       [3]uint64
	Dimensions   int
	Shared       sim.Bytes // dynamic LDS
	Cooperative  bool
	Args         []codeobject.Arg // the explicit ones, or none if the kernel has no metadata
	Kernarg      []byte

	Memory []Allocation
}

// Allocation is some of the program's memory.
type Allocation struct {
	Allocator string // the function of a scenario's hip that makes its kind
	Address   memory.VAddr
	Data      []byte
	Physical  *Physical // if it is a mapping, and then it has no Allocator
}

// Physical is memory from hipMemCreate, which several mappings may share.
type Physical struct{ Size sim.Bytes }

// Source says where a dispatch came from.
type Source struct {
	Description string
	// Machine is the arguments of machine.prefer.
	Machine []string
}

// Write makes a directory with the scenario and its files.
func Write(dir string, d *Dispatch, from Source) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	w := &writer{dir: dir, memory: onPages(d.Memory)}
	w.line("%q", from.Description)
	w.line(`launches = param("launches", 1, "times to launch it; each finds memory as the one before left it", min = 1)`)
	w.line("machine.prefer(%s)", list(from.Machine, "%q"))
	w.line("\n# Memory may hold pointers, so everything goes where it was.")
	w.file("code.hsaco", d.Object.File)
	w.line(`module = hip.module("code.hsaco", address = %#x)`, uint64(d.Image.Address))
	w.allocate()
	w.line("")
	w.variables(d)
	for i, a := range w.memory {
		for _, e := range nonZero(a.Data) {
			w.upload(fmt.Sprintf("m%d + %d", i, e.Start), fmt.Sprintf("m%d-%d.npy", i, e.Start), e.Of(a.Data))
		}
	}
	w.launch(d)
	w.file(Script, w.script.Bytes()) // last, so that a capture that has one is whole
	return w.err
}

type writer struct {
	dir    string
	memory []Allocation
	script bytes.Buffer
	err    error
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.script, format+"\n", args...) }

func (w *writer) file(name string, parts ...[]byte) {
	if w.err != nil {
		return
	}
	w.err = atomicfile.Write(filepath.Join(w.dir, name), func(out io.Writer) (err error) {
		for _, part := range parts {
			_, failure := out.Write(part)
			err = cmp.Or(err, failure)
		}
		return err
	})
}

func (w *writer) upload(to, name string, data []byte) {
	w.file(name, npy.Header('u', 1, len(data)), data)
	w.line("hip.memcpy(%s, array.load_npy(%q))", to, name)
}

// allocate gives each allocation its place, and the name m0, m1 and so on.
func (w *writer) allocate() {
	var reserved memory.VAddr // the end of the last reservation
	names := map[*Physical]string{}
	for i, a := range w.memory {
		if a.Physical == nil {
			w.line("m%d = hip.%s(%d, address = %#x)", i, a.Allocator, len(a.Data), uint64(a.Address))
			continue
		}
		if a.Address >= reserved { // adjacent mappings share a reservation, so that an access may run across them
			reserved = a.Address
			for _, next := range w.memory[i:] {
				if next.Physical == nil || next.Address != reserved {
					break
				}
				reserved += memory.VAddr(len(next.Data))
			}
			w.line("hip.reserve(%d, address = %#x)", uint64(reserved-a.Address), uint64(a.Address))
		}
		if names[a.Physical] == "" {
			names[a.Physical] = fmt.Sprint("p", len(names))
			w.line("%s = hip.physical(%d)", names[a.Physical], uint64(a.Physical.Size))
		}
		w.line("m%d = hip.pointer(%#x)", i, uint64(a.Address))
		w.line("%s.map(m%d, size = %d)", names[a.Physical], i, len(a.Data))
	}
}

// onPages sorts allocations, and makes each begin on a page, as a program's registered memory need not.
func onPages(all []Allocation) (aligned []Allocation) {
	slices.SortFunc(all, func(a, b Allocation) int { return cmp.Compare(a.Address, b.Address) })
	for _, a := range all {
		start := a.Address - a.Address%memory.VAddr(memory.PageSize)
		var before []byte
		if n := len(aligned) - 1; n >= 0 && start < aligned[n].Address+memory.VAddr(len(aligned[n].Data)) { // they share one
			start = aligned[n].Address
			before = aligned[n].Data
			aligned = aligned[:n]
		}
		if start != a.Address {
			a.Data = slices.Concat(before, make([]byte, int(a.Address-start)-len(before)), a.Data)
			a.Address = start
		}
		aligned = append(aligned, a)
	}
	return aligned
}

// nonZero returns the parts of some data that are worth a file: new memory is zero already.
func nonZero(data []byte) (parts []extents.Extent) {
	const step, largest = 1 << 20, 1 << 30
	zeros := make([]byte, min(step, len(data)))
	for at := uint64(0); at < uint64(len(data)); at += step {
		e := extents.Extent{Start: at, End: min(at+step, uint64(len(data)))}
		switch last := len(parts) - 1; {
		case bytes.Equal(e.Of(data), zeros[:e.Size()]):
		case last >= 0 && parts[last].End == at && parts[last].Size() < largest:
			parts[last].End = e.End
		default:
			parts = append(parts, e)
		}
	}
	return parts
}

// variables saves the part of the module's image that has changed since it was loaded.
func (w *writer) variables(d *Dispatch) {
	now, fresh := d.Image.Data, make([]byte, len(d.Image.Data))
	w.err = cmp.Or(w.err, d.Object.WriteImage(fresh, uint64(d.Image.Address)))
	var changed extents.Extent
	for i := range now {
		if now[i] != fresh[i] {
			changed = changed.With(extents.Extent{Start: uint64(i), End: uint64(i + 1)})
		}
	}
	if changed.Size() > 0 {
		w.upload(fmt.Sprintf("hip.pointer(%#x)", uint64(d.Image.Address)+changed.Start), "variables.npy", changed.Of(now))
	}
}

func (w *writer) launch(d *Dispatch) {
	w.line("\nkernel = module.kernel(%q)", d.Kernel.Name)
	w.line("args = [")
	shared := w.arguments(d)
	w.line("]")
	options := fmt.Sprintf("items = [%s], block = [%s], shared = %d", list(d.Items[:], "%d"), list(d.Block[:], "%d"), uint64(shared))
	if d.Cooperative {
		options += ", cooperative = True"
	}
	if d.Offset != [3]uint64{} || d.Dimensions != 0 {
		options += fmt.Sprintf(", offset = [%s], dimensions = %d", list(d.Offset[:], "%d"), d.Dimensions)
	}
	w.line("for i in range(launches):")
	w.line("    start, stop = hip.event(), hip.event()")
	w.line("    hip.launch(kernel, %s, args = args, start = start, stop = stop)", options)
	w.line("    stop.synchronize()")
	w.line("    result(launch = i + 1, time_ns = hip.elapsed(start, stop))")
}

// arguments writes a line for each. It returns the dynamic LDS that is not that of a __local pointer.
func (w *writer) arguments(d *Dispatch) (shared sim.Bytes) {
	if !d.Kernel.HasMetadata && len(d.Kernarg) > 0 {
		w.line("    %s,", literal(d.Kernarg))
	}
	// A __local pointer's memory reaches to the next one's.
	static := uint64(d.Kernel.Descriptor.GroupSegmentSize)
	var starts []uint64
	for _, arg := range d.Args {
		if arg.Kind == codeobject.DynamicSharedPointer {
			starts = append(starts, number(d.Kernarg[arg.Offset:][:arg.Size]))
		}
	}
	starts = append(starts, static+uint64(d.Shared))
	shared = sim.Bytes(starts[0] - static)
	for _, arg := range d.Args {
		switch value := d.Kernarg[arg.Offset:][:arg.Size]; arg.Kind {
		case codeobject.DynamicSharedPointer:
			w.line("    hip.local(%d),", starts[1]-starts[0])
			starts = starts[1:]
		case codeobject.GlobalBuffer:
			w.line("    %s,", w.pointer(memory.VAddr(number(value))))
		default:
			w.line("    %s,", literal(value))
		}
	}
	return shared
}

func (w *writer) pointer(p memory.VAddr) string {
	for i, a := range w.memory {
		if offset := uint64(p - a.Address); offset < uint64(len(a.Data)) {
			return strings.TrimSuffix(fmt.Sprintf("m%d + %d", i, offset), " + 0")
		}
	}
	return fmt.Sprintf("hip.pointer(%#x)", uint64(p))
}

// number reads up to eight bytes.
func number(data []byte) uint64 {
	var word [8]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint64(word[:])
}

// literal returns an array with the same bytes.
func literal(data []byte) string {
	width := 1
	if len(data)%4 == 0 {
		width = 4
	}
	var elements []uint64
	for element := range slices.Chunk(data, width) {
		elements = append(elements, number(element))
	}
	return fmt.Sprintf(`array.of("u%d", [%s])`, 8*width, list(elements, "%d"))
}

func list[T string | int | uint64](values []T, format string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprintf(format, v)
	}
	return strings.Join(texts, ", ")
}

package script

import (
	"fmt"
	"runtime/metrics"
	"sync/atomic"
	"time"
	"unsafe"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/gfxsim/gfxsim/sim"
)

// maxFootprint bounds a script's lists, dicts and strings together. Starlark has no such bound,
// and Go cannot recover from running out of memory.
const maxFootprint = 512 * sim.MiB

// slotSize is what a value takes of the list that holds it.
const slotSize = sim.Bytes(unsafe.Sizeof(starlark.Value(nil)))

// About what Starlark spends on a list, a hash table and one of its entries.
const headerSize, tableSize, entrySize sim.Bytes = 48, 512, 80

// maxNesting is the most levels of values within values that can be printed.
const maxNesting = 1000

const useArrays = "; an array holds numbers in less room, and up to 16GiB"

// tally adds up the memory that values take, until that passes its limit.
type tally struct {
	total, limit sim.Bytes
	seen         map[unsafe.Pointer]bool // nil counts a value each time that it is reached, as printing does
	depth        int
	deep         []starlark.Value // put off, to spare the stack
}

// first reports whether what lies at an address is yet to be counted.
func (t *tally) first(at unsafe.Pointer) bool {
	if t.seen[at] {
		return false
	}
	if t.seen != nil {
		t.seen[at] = true
	}
	return true
}

func (t *tally) add(v starlark.Value) bool {
	t.total += slotSize
	switch v := v.(type) {
	case starlark.String:
		t.addText(string(v))
	case starlark.Bytes:
		t.addText(string(v))
	case starlark.Int:
		t.total += sim.Bytes(bitsOf(v) / 8)
	case starlark.Float:
		t.total += 8
	case *starlark.List, starlark.Tuple, *starlark.Dict, *starlark.Set, *starlarkstruct.Struct, *starlark.Function:
		t.depth++
		if t.depth > maxNesting {
			t.deep = append(t.deep, v)
		} else {
			t.addContents(v)
		}
		t.depth--
	}
	return t.total <= t.limit
}

func (t *tally) addText(text string) {
	const short = 128 // not worth remembering
	if len(text) < short || t.first(unsafe.Pointer(unsafe.StringData(text))) {
		t.total += sim.Bytes(len(text))
	}
}

func (t *tally) addContents(v starlark.Value) {
	switch v := v.(type) {
	case *starlark.List:
		if t.first(unsafe.Pointer(v)) {
			t.total += headerSize
			v.Elements()(t.add)
		}
	case starlark.Tuple:
		if len(v) <= 4 || t.first(unsafe.Pointer(unsafe.SliceData(v))) {
			t.total += headerSize
			v.Elements()(t.add)
		}
	case *starlark.Set:
		if t.first(unsafe.Pointer(v)) {
			t.total += tableSize + entrySize*sim.Bytes(v.Len())
			v.Elements()(t.add)
		}
	case *starlark.Dict:
		if t.first(unsafe.Pointer(v)) {
			t.total += tableSize + entrySize*sim.Bytes(v.Len())
			v.Entries()(func(key, value starlark.Value) bool { return t.add(key) && t.add(value) })
		}
	case *starlarkstruct.Struct:
		if t.first(unsafe.Pointer(v)) {
			t.total += headerSize + slotSize*sim.Bytes(len(v.AttrNames()))
			for _, name := range v.AttrNames() {
				field, _ := v.Attr(name) // it has just been named
				t.add(field)
			}
		}
	case *starlark.Function:
		if t.seen != nil && t.first(unsafe.Pointer(v)) {
			t.addScope(v)
		}
	}
}

func (t *tally) addScope(f *starlark.Function) {
	for i := range f.NumFreeVars() {
		_, v := f.FreeVar(i)
		t.add(v)
	}
	if t.first(unsafe.Pointer(f.Module())) {
		for _, v := range f.Globals() {
			t.add(v)
		}
	}
}

// bitsOf is 0 for an integer that fits a word.
func bitsOf(i starlark.Int) int {
	if _, small := i.Int64(); small {
		return 0
	}
	return i.BigInt().BitLen()
}

// footprint watches what a running script holds. The heap's size only says when to count,
// since the simulator and other scripts share the heap.
type footprint struct {
	due       atomic.Bool
	allocated sim.Bytes  // by the process, at the last count
	building  []building // the comprehensions in progress, whose results no variable holds yet
}

type building struct {
	plain sim.Bytes        // its numbers
	rest  []starlark.Value // its other elements
}

// check is cheap enough for every step.
func (f *footprint) check(thread *starlark.Thread) error {
	if !f.due.Load() {
		return nil
	}
	f.due.Store(false)
	time.AfterFunc(2*time.Millisecond, func() { f.due.Store(true) })
	if size, allocated := heap(); size < maxFootprint || allocated < f.allocated+maxFootprint/4 {
		return nil
	}
	t := tally{limit: maxFootprint, seen: map[unsafe.Pointer]bool{}}
	for _, b := range f.building {
		t.total += b.plain
		t.add(starlark.Tuple(b.rest))
	}
	for depth := range thread.CallStackDepth() {
		frame := thread.DebugFrame(depth)
		t.add(frame.Callable())
		for i := range frame.NumLocals() {
			_, v := frame.Local(i)
			t.add(v)
		}
	}
	for len(t.deep) > 0 && t.total <= t.limit {
		last := t.deep[len(t.deep)-1]
		t.deep = t.deep[:len(t.deep)-1]
		t.addContents(last)
	}
	_, f.allocated = heap()
	if t.total > t.limit { // counting has allocated too
		return fmt.Errorf("the script's lists, dicts and strings passed the limit of %v"+useArrays, maxFootprint)
	}
	return nil
}

// heap returns the size of the process's heap, and all that it has ever allocated.
func heap() (size, allocated sim.Bytes) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return sim.Bytes(samples[0].Value.Uint64()), sim.Bytes(samples[1].Value.Uint64())
}

// element notes a value that the innermost comprehension has made.
func (f *footprint) element(v starlark.Value) (starlark.Value, error) {
	b := &f.building[len(f.building)-1]
	switch v.(type) {
	case starlark.Int, starlark.Float, starlark.Bool, starlark.NoneType:
		b.plain += slotSize
	default:
		b.rest = append(b.rest, v)
	}
	return v, nil
}

func (f *footprint) key(v starlark.Value) (starlark.Value, error) {
	f.building[len(f.building)-1].plain += entrySize
	return f.element(v)
}

// source wraps what a comprehension's outer loop runs over, to learn when that begins and ends.
func (f *footprint) source(v starlark.Value) (starlark.Value, error) {
	if iterable, ok := v.(starlark.Iterable); ok {
		return source{iterable, f}, nil
	}
	return v, nil
}

type source struct {
	starlark.Iterable
	footprint *footprint
}

func (s source) Iterate() starlark.Iterator {
	s.footprint.building = append(s.footprint.building, building{})
	return sourceIterator{s.Iterable.Iterate(), s.footprint}
}

type sourceIterator struct {
	starlark.Iterator
	footprint *footprint
}

func (i sourceIterator) Done() {
	i.Iterator.Done()
	last := len(i.footprint.building) - 1
	i.footprint.building[last] = building{}
	i.footprint.building = i.footprint.building[:last]
}

//go:build linux

package remote

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"reflect"
	"unsafe"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Both sides are built from the same source, so plain fields cross as the bytes that they are.
// A launch sends several messages, and an encoding that describes itself would cost more than the launch.

// layout is how a type crosses: its parts in order.
type layout []part

type part struct {
	offset, size uintptr
	kind         partKind
	of           reflect.Type
}

type partKind uint8

const (
	plainPart partKind = iota
	stringPart
	errorPart
	jsonPart // anything else that holds pointers
)

func layoutOf[T any]() layout { return layout(nil).add(reflect.TypeFor[T](), 0) }

func (l layout) add(t reflect.Type, offset uintptr) layout {
	p := part{offset: offset, size: t.Size(), of: t}
	switch t.Kind() { //nolint:exhaustive // the rest are numbers
	case reflect.Struct:
		for field := range t.Fields() {
			l = l.add(field.Type, offset+field.Offset)
		}
		return l
	case reflect.String:
		p.kind = stringPart
	case reflect.Interface:
		p.kind = errorPart
	case reflect.Slice, reflect.Map, reflect.Pointer, reflect.Array:
		p.kind = jsonPart
	}
	if n := len(l); n > 0 && p.kind == plainPart && l[n-1].kind == plainPart {
		l[n-1].size = offset + p.size - l[n-1].offset
		return l
	}
	return append(l, p)
}

func appendText[T string | []byte](message []byte, text T) []byte {
	return append(binary.LittleEndian.AppendUint32(message, uint32(len(text))), text...)
}

func (l layout) append(message []byte, value unsafe.Pointer) []byte {
	for _, p := range l {
		switch at := unsafe.Add(value, p.offset); p.kind {
		case plainPart:
			message = append(message, unsafe.Slice((*byte)(at), p.size)...)
		case stringPart:
			message = appendText(message, *(*string)(at))
		case errorPart:
			message = appendError(message, *(*error)(at))
		case jsonPart:
			text, _ := json.Marshal(reflect.NewAt(p.of, at).Interface()) // these types are all data
			message = appendText(message, text)
		}
	}
	return message
}

// reader takes values from a message. It panics on one that is damaged.
type reader struct {
	rest  []byte
	known map[string]string // saves an allocation for each name of a kernel or function
}

func (r *reader) take(n int) []byte {
	taken := r.rest[:n:len(r.rest)]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) uint32() uint32 { return binary.LittleEndian.Uint32(r.take(4)) }

func (r *reader) bytes() []byte { return r.take(int(r.uint32())) }

func (r *reader) string() string {
	const mostKnown = 1 << 14
	text := r.bytes()
	s, ok := r.known[string(text)]
	if !ok {
		if r.known == nil || len(r.known) > mostKnown {
			r.known = map[string]string{}
		}
		s = string(text)
		r.known[s] = s
	}
	return s
}

func (l layout) read(r *reader, value unsafe.Pointer) {
	for _, p := range l {
		switch at := unsafe.Add(value, p.offset); p.kind {
		case plainPart:
			copy(unsafe.Slice((*byte)(at), p.size), r.take(int(p.size)))
		case stringPart:
			*(*string)(at) = r.string()
		case errorPart:
			*(*error)(at) = r.error()
		case jsonPart:
			into := reflect.NewAt(p.of, at)
			into.Elem().SetZero()
			if err := json.Unmarshal(r.bytes(), into.Interface()); err != nil {
				panic(err)
			}
		}
	}
}

// causes are what callers look for in an error. The last stands for any page fault.
var causes = []error{
	sim.ErrIdle, sim.ErrTimeLimit, sim.ErrInterrupted, sim.ErrExtension, driver.ErrInvalid, driver.ErrNoQueue, driver.ErrNoRoom, driver.ErrReset,
	memory.ErrOutOfMemory, vm.ErrOverlap, vm.ErrNotShared, &vm.PageFault{},
}

// crossedError has the text and the causes of an error in the other process.
type crossedError struct {
	text   string
	causes []error
}

func (e *crossedError) Error() string   { return e.text }
func (e *crossedError) Unwrap() []error { return e.causes }

const isError = 1 << 31

func appendError(message []byte, err error) []byte {
	if err == nil {
		return binary.LittleEndian.AppendUint32(message, 0)
	}
	bits := uint32(isError)
	_, isFault := errors.AsType[*vm.PageFault](err)
	for i, cause := range causes {
		if errors.Is(err, cause) || isFault && i == len(causes)-1 {
			bits |= 1 << i
		}
	}
	return appendText(binary.LittleEndian.AppendUint32(message, bits), err.Error())
}

func (r *reader) error() error {
	bits := r.uint32()
	if bits == 0 {
		return nil
	}
	e := &crossedError{text: string(r.bytes())}
	for i, cause := range causes {
		if bits&(1<<i) != 0 {
			e.causes = append(e.causes, cause)
		}
	}
	return e
}

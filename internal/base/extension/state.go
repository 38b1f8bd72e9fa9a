package extension

import (
	"bytes"
	"reflect"
	"unsafe"
)

// mostWatched is the size of the largest struct that is worth comparing after each call.
const mostWatched = 256

// State notices when an instance's fields change, so that the model need not ask it the same questions again.
type State struct {
	// IsWhole says that the instance has no state that Changed could miss, such as a map's.
	IsWhole bool

	fields, last []byte
}

// WatchState starts to watch an instance of a registered struct.
func (in *Instance) WatchState() State {
	model := reflect.ValueOf(in.Model)
	size := model.Type().Elem().Size()
	if size > mostWatched {
		return State{}
	}
	fields := unsafe.Slice((*byte)(model.UnsafePointer()), size)
	return State{IsWhole: isFlat(model.Type().Elem()), fields: fields, last: bytes.Clone(fields)}
}

// Changed reports whether the struct's own bytes differ from those at the last call.
func (s *State) Changed() bool {
	if bytes.Equal(s.fields, s.last) {
		return false
	}
	copy(s.last, s.fields)
	return true
}

// isFlat reports whether a type is made of numbers and truth values alone.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isFlat(field.Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
	}
}

//go:build linux && cgo

package main

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// C's types, under the names that the generated adaptors know.
type (
	ptr    = hip.Ptr
	sizeT  = sim.Bytes
	dim3   struct{ x, y, z uint32 }
	extent struct {
		width         sizeT
		height, depth int
	}
	pitchedPtr struct {
		ptr          ptr
		pitch, xsize sizeT
		ysize        int
	}
)

// entry is an exported function.
type entry struct {
	name      string
	threaded  bool                   // it uses the simulation, and appears in the trace
	perThread bool                   // its null stream is the thread's own
	failure   func(hip.Code) uintptr // its C result if it fails
	call      func(*thread, unsafe.Pointer) (uintptr, error)
}

// What a function returns if it fails, by the type of its result.
func failsWithCode(code hip.Code) uintptr { return uintptr(code) }
func failsAsRTC(hip.Code) uintptr         { return uintptr(rtcInternalError) }
func failsWithText(hip.Code) uintptr      { return uintptr(cString("unknown")) }
func failsWithMinusOne(hip.Code) uintptr  { return math.MaxUint }
func failsWithZero(hip.Code) uintptr      { return 0 }

var (
	errNull  = hip.ErrInvalidValue.Because("a pointer argument is null")
	errFlags = hip.ErrInvalidValue.Because("the flags must be 0")
)

// unsupported serves each symbol that has no function.
func unsupported(*thread, unsafe.Pointer) (uintptr, error) {
	return 0, hip.ErrNotSupported.Because("it returns an error and does nothing")
}

// recode gives an error another code, where one function of ROCm differs from the others that do the same.
func recode(err error, from, to hip.Code) error {
	if e, ok := errors.AsType[*hip.Error](err); ok && e.Code == from {
		return &hip.Error{Code: to, Err: e.Err}
	}
	return err
}

// serve runs an entry for the C thread whose twin is named, and returns its C result.
func (e *entry) serve(twin *handle, args unsafe.Pointer) (result uintptr) {
	defer func() {
		if cause := recover(); cause != nil {
			result = e.failure(e.recovered(cause))
		}
	}()
	var err error
	if e.threaded {
		result, err = e.simulate(twin, args)
	} else {
		current.Load().queue()
		result, err = e.call(nil, args)
	}
	if err == nil {
		return result
	}
	if s := current.Load(); s != nil && s.interrupted.Load() {
		time.Sleep(time.Minute) // the signal is about to end the process; the program should not see its call fail first
	}
	code := hip.CodeOf(err)
	switch {
	case hip.Stopped(err):
		stopped(err)
	case code == hip.ErrNotSupported:
		current.Load().MarkUnsupported(e.name)
	case code == hip.ErrNotInitialized: // there is no run to warn in
		warnOnce(err.Error())
	}
	return e.failure(code)
}

func (e *entry) simulate(twin *handle, args unsafe.Pointer) (result uintptr, err error) {
	t, err := threadOf(twin)
	if err != nil {
		return 0, err
	}
	perThread := t.PerThreadDefault
	t.PerThreadDefault = e.perThread
	t.begin()
	defer func() {
		t.PerThreadDefault = perThread
		leave()
	}()
	err = t.Call(e.name, func() (err error) {
		result, err = e.call(t, args)
		return err
	})
	return result, err
}

// recovered reports a panic. The usual cause is a wild pointer from the program.
func (e *entry) recovered(cause any) hip.Code {
	code := hip.ErrUnknown
	err := fmt.Errorf("%s: internal error: %v", e.name, cause)
	stack := "\n" + string(debug.Stack())
	if wild := wildPointer(cause); wild != nil {
		code = hip.ErrInvalidValue
		err = fmt.Errorf("%s: %w", e.name, wild)
		stack = ""
	}
	warnOnce(err.Error() + stack)
	if s := current.Load(); s != nil { // the call was left half done
		s.Blame(err)
	}
	return code
}

// wildPointer explains a panic that an access to the program's memory has caused. For any other it returns nil.
func wildPointer(cause any) error {
	fault, ok := cause.(interface {
		runtime.Error
		Addr() uintptr
	})
	if !ok {
		return nil
	}
	return fmt.Errorf("the program's address %#x is not mapped, or is read-only", fault.Addr())
}

// failsRun makes an error, if there is one, the cause of the run's failure.
func failsRun(err error) error {
	if err != nil && !hip.Stopped(err) { // stopped reports those
		current.Load().Blame(err)
	}
	return err
}

var warned sync.Map

func warnOnce(message string) {
	if _, again := warned.LoadOrStore(message, true); !again {
		_, _ = fmt.Fprintln(stderr, "gfxsim:", message)
	}
}

// store writes a result that the caller may not want.
func store[T any](to *T, value T) {
	if to != nil {
		*to = value
	}
}

// put writes a result that the caller must take.
func put[T any](to *T, value T) error {
	if to == nil {
		return errNull
	}
	*to = value
	return nil
}

func flag(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// bytesAt views the program's own memory.
func bytesAt(p ptr, n sizeT) []byte { return unsafe.Slice((*byte)(unsafe.Add(nil, p)), n) }

// putString writes as much of a string as fits before a terminator.
func putString(dst []byte, text string) {
	if len(dst) > 0 {
		dst[copy(dst[:len(dst)-1], text)] = 0
	}
}

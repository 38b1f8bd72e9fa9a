//go:build linux && cgo

// Command shim is the shared library that `gfxsim exec` puts in the place of libamdhip64, and names as
// the only OpenCL driver. It only translates the C ABI onto packages hip and, in the files cl_*, opencl.
//
// A function here that is named in symbols.txt serves that symbol; internal/entries
// checks its signature and generates the C entry point. This file holds all that crosses between C and Go.
package main

/*
#cgo LDFLAGS: -ldl -Wl,-wrap,mmap -Wl,-wrap,pthread_create
#include <stdlib.h>
#include "turn.h"
extern char **environ;
*/
import "C"

import (
	"math"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/x448/float16"

	"github.com/gfxsim/gfxsim/internal/base/heap"
	"github.com/gfxsim/gfxsim/internal/run/turns"
)

//go:generate go run ./internal/entries

func main() {}

func init() { heap.DelayFirstCollection() }

// sharedState mirrors gfxsim_shared.
type sharedState struct {
	activity, processorOrigin  atomic.Int64
	calls, exitStatus, unsaved atomic.Int32
	timedOwnCode, keepsErrors  atomic.Int32
	migrates                   atomic.Int32
}

var shared = (*sharedState)(unsafe.Pointer(&C.gfxsim_state))

//export gfxsimEnter
func gfxsimEnter(self *C.gfxsim_thread, id C.int, args unsafe.Pointer) C.word {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // any entry may run the node, which touches the program's memory
	twin := (*handle)(unsafe.Pointer(&self.id))
	switch id {
	case C.GFXSIM_CATCH_UP:
		catchUp(*twin)
	case C.GFXSIM_SERVE:
		current.Load().serve()
	case C.GFXSIM_KFD:
		return C.word(serveKFD((*kfdRequest)(args)))
	case C.GFXSIM_THREAD_EXIT:
		endThread(twin)
	case C.GFXSIM_PROCESS_EXIT:
		if s := current.Load(); s != nil {
			s.exited(shared.exitStatus.Load())
		}
	default:
		if id >= C.GFXSIM_OPENCL {
			return C.word(clEntries[id-C.GFXSIM_OPENCL].serve(twin, args))
		}
		return C.word(entries[id].serve(twin, args))
	}
	return 0
}

//export gfxsimHalfToFloat
func gfxsimHalfToFloat(half uint16) uint32 { return math.Float32bits(float16.Frombits(half).Float32()) }

//export gfxsimFloatToHalf
func gfxsimFloatToHalf(bits uint32) uint16 {
	return float16.Fromfloat32(math.Float32frombits(bits)).Bits()
}

// callC calls one of the program's functions, with up to four words. The simulation's lock must not be held.
func callC(function uintptr, args ...uintptr) {
	var a [4]uintptr
	copy(a[:], args)
	C.gfxsim_callback(C.word(function), C.word(a[0]), C.word(a[1]), C.word(a[2]), C.word(a[3]))
}

func goString(text *byte) string { return C.GoString((*C.char)(unsafe.Pointer(text))) }

var cStrings sync.Map

// cString returns a copy of a string for C, which lasts as long as the process.
func cString(text string) unsafe.Pointer {
	p, ok := cStrings.Load(text)
	if !ok {
		p, _ = cStrings.LoadOrStore(text, unsafe.Pointer(C.CString(text)))
	}
	return p.(unsafe.Pointer)
}

// getenv sees the program's own setenv calls, which os.Getenv does not.
func getenv(name string) string { return C.GoString(C.getenv((*C.char)(cString(name)))) }

// environ lists the variables that getenv sees.
func environ() (all []string) {
	for next := C.environ; next != nil && *next != nil; next = (**C.char)(unsafe.Add(unsafe.Pointer(next), unsafe.Sizeof(next))) {
		all = append(all, C.GoString(*next))
	}
	return all
}

// exported returns the address of one of this library's symbols, or nil.
func exported(name string) unsafe.Pointer { return C.gfxsim_exported((*C.char)(cString(name))) }

// stdio writes to C's stdout (0) or stderr (1).
type stdio int

const stdout, stderr stdio = 0, 1

func (s stdio) Write(text []byte) (int, error) {
	progress.Hide()
	C.gfxsim_write(C.int(s), unsafe.Pointer(unsafe.SliceData(text)), C.size_t(len(text)))
	return len(text), nil
}

// flushOutput is for the service thread, which otherwise never leaves Go.
func (s *simulation) flushOutput() {
	if C.gfxsim_has_output() != 0 {
		callC(uintptr(C.gfxsim_flush_output))
		s.queue()
	}
}

// watchExit has the run finished when the program exits, and save called if it dies instead.
func watchExit(save func()) {
	C.gfxsim_watch_exit()
	shared.unsaved.Store(1)
	go func() {
		C.gfxsim_await_death()
		save()
		shared.unsaved.Store(0)
	}()
}

// withPrivateFiles puts the files that open leaves open at descriptors that the program cannot close.
func withPrivateFiles(open func()) {
	C.gfxsim_occupy_low_descriptors()
	defer C.gfxsim_release_low_descriptors()
	open()
}

func init() {
	time.Sleep(time.Nanosecond) // the first timer opens the descriptors of Go's poller, which the constructor makes private
	C.gfxsim_go_has_started()
}

// noteInput tells a sweep of a file that Go reads for the program.
func noteInput(path *byte) { C.gfxsim_opened((*C.char)(unsafe.Pointer(path)), 0) }

// turnTable returns the run's table of turns. A program that `gfxsim exec` did not start makes its own.
func turnTable(chargesHost bool) (*turns.Table, error) {
	if turns.Size != C.sizeof_gfxsim_table {
		panic("turn.h and package turns disagree")
	}
	if path := getenv(turns.Variable); path != "" || C.gfxsim_turns != nil {
		return turns.TableAt(unsafe.Pointer(C.gfxsim_turns))
	}
	table, err := turns.NewTable(chargesHost)
	if err == nil {
		C.gfxsim_use_table(table.Address())
	}
	return table, err
}

func startService() error {
	if errno := C.gfxsim_start_service(); errno != 0 {
		return syscall.Errno(errno)
	}
	return nil
}

// watch says that the program can see the GPU's progress without making a call, so that it may spin on that.
func (*simulation) watch() { C.gfxsim_mark(C.WATCHING) }

// expectCallback says that a thread may block until the GPU has had a function called.
func (*simulation) expectCallback() { C.gfxsim_mark(C.CALLBACKS) }

func goCatches(s syscall.Signal) { C.gfxsim_go_catches(C.int(s)) }

func signalIsDefault(s syscall.Signal) bool { return C.gfxsim_signal_is_default(C.int(s)) != 0 }

// linkedVersion is the major version of HIP that the program was built for, which decides enums and structs.
// One that only opens the library is taken for 6.
var linkedVersion = sync.OnceValue(func() int {
	for _, version := range []int{7, 5} {
		if C.gfxsim_links((*C.char)(cString("libamdhip64.so."+strconv.Itoa(version)))) != 0 {
			return version
		}
	}
	return 6
})

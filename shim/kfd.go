//go:build linux && cgo

package main

// #include "kfd.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/amdkfd"
	"github.com/gfxsim/gfxsim/internal/amdkfd/rdtsc"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// kfdRequest is the arguments of gfxsim_kfd_call.
type kfdRequest struct {
	kind uintptr
	args [5]uint64
}

// opensDevice says that the program uses AMD's runtime, whichever HIP it was given.
var opensDevice atomic.Bool

// openDevice returns nil, and says why, if the process cannot have /dev/kfd.
var openDevice = sync.OnceValue(func() *amdkfd.Device {
	const kHz = 1000
	opensDevice.Store(true)
	s, err := start()
	var device *amdkfd.Device
	var root string
	if refusal, ok := errors.AsType[*hip.Error](err); ok && refusal.Code == hip.ErrNotInitialized { // OpenMP would go on without a GPU
		warnOnce(refusal.Err.Error())
		os.Exit(session.ExitBadInput)
	}
	if err == nil {
		withPrivateFiles(func() { device, root, err = s.OpenDevice(stopped) })
	}
	if err != nil {
		err = fmt.Errorf("/dev/kfd cannot be opened: %w", err)
		warnOnce(err.Error())
		if s != nil {
			s.MarkUnsupported("/dev/kfd")
			s.deviceRefusal.Store(&err)
		}
		return nil
	}
	c := &s.Runtime.Node().Config
	major, _, _ := c.GPU.Target.Version()
	C.gfxsim_kfd = C.gfxsim_device{
		root: (*C.char)(cString(root)), product: (*C.char)(cString(c.GPU.Product)), descriptor: C.int(device.Descriptor()),
		gpus: C.int(c.GPUs), family: drmFamilies[major], counter_khz: C.int(c.GPU.CU.RealTimeClock / kHz),
	}
	return device
})

// drmFamilies has AMDGPU_FAMILY_* by major version.
var drmFamilies = map[int]C.int{9: 141, 10: 143, 11: 145, 12: 152}

// exitSpin reports whether the exiting thread spins, once the process is exiting.
var exitSpin = func() bool { return false }

var errLost = errors.New("the program has closed or replaced the descriptor of /dev/kfd that AMD's runtime needs, so it is ended. " +
	"Close descriptors before the runtime starts, which is before main if there is a __managed__ variable")

func serveKFD(r *kfdRequest) uintptr {
	shared.calls.Add(1)
	defer leave()
	device := openDevice()
	if r.kind == C.KFD_OPEN {
		return uintptr(flag(device != nil))
	}
	s := current.Load()
	if r.kind == C.KFD_LOST && !s.ending.Load() {
		s.Blame(errLost)
		s.abort(errLost.Error())
	}
	result, err := s.onDevice(device, r)
	switch {
	case err == nil:
		return result
	case s.ending.Load(), errors.Is(err, sim.ErrInterrupted) && s.interrupted.Load():
		select {} // another thread is ending the process
	}
	stopped(err) // the runtime has no way to return the time limit or a deadlock
	s.abort("AMD's runtime cannot be told of that, so the program is ended")
	return uintptr(syscall.EIO)
}

func (s *simulation) onDevice(d *amdkfd.Device, r *kfdRequest) (result uintptr, err error) {
	defer session.Recover(&err)
	defer func() { // as when the program unmaps memory that a kernel uses
		if cause := recover(); cause != nil {
			if err = wildPointer(cause); err == nil {
				panic(cause)
			}
		}
	}()
	s.queue()
	s.Link.Threads.Enter(nil)
	defer s.Link.Threads.Leave()
	if s.ending.Load() {
		return 0, sim.ErrInterrupted
	}
	if err := d.WorkUntil(s.Table.Clock()); err != nil {
		return 0, err
	}
	switch a := &r.args; r.kind {
	case C.KFD_IOCTL:
		errno, err := d.Ioctl(uint32(a[0]), amdkfd.Pointer(a[1]))
		return uintptr(errno), err
	case C.KFD_WAIT:
		return 0, d.AwaitSignal(signalWait(a))
	case C.KFD_SUBMIT:
		after, err := d.Submitting(amdkfd.Pointer(a[0]), a[1])
		return uintptr(after), err
	case C.KFD_COPY:
		return 0, d.Copying()
	case C.KFD_COPIED:
		return 0, d.Copied(amdkfd.Pointer(a[0]), amdkfd.Pointer(a[1]), sim.Bytes(a[2]))
	case C.KFD_UNLOCKED:
		return 0, d.Unlocked(amdkfd.Pointer(a[0]))
	case C.KFD_UNMAPPED:
		d.Unmapped(amdkfd.Pointer(a[0]), sim.Bytes(a[1]))
	case C.KFD_LOADED:
		d.Loaded(memory.VAddr(a[0]), amdkfd.Pointer(a[1]), int(a[2]))
	case C.KFD_LOADING:
		d.Loading(a[0] != 0)
	case C.KFD_EXITING:
		exitSpin = s.ExpectSpin()
	}
	return 0, nil
}

// signalWait drops the time limit of HIP's thread for printf, which would keep a deadlocked run going.
// That thread wakes only to see whether the process is exiting, for which HIP spins.
func signalWait(a *[5]uint64) amdkfd.SignalWait {
	const shortestIdling = uint64(sim.Millisecond / sim.Nanosecond)
	w := amdkfd.SignalWait{Signal: amdkfd.Pointer(a[0]), Condition: aql.Condition(a[1]), Value: int64(a[2]), Timeout: a[3]}
	if byRuntime := a[4] != 0; byRuntime && w.Timeout >= shortestIdling && w.Timeout < math.MaxInt64 {
		w.Timeout = math.MaxUint64
		w.Cancelled = func() bool { return exitSpin() }
	}
	return w
}

//export gfxsimReplaceCounterReads
func gfxsimReplaceCounterReads(code *C.char, size C.size_t, target C.word) {
	start := unsafe.Pointer(code)
	rdtsc.ReplaceReads(unsafe.Slice((*byte)(start), size), int(target)-int(uintptr(start)))
}

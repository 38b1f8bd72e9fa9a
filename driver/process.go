package driver

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

// What the errors of calls and of Fault events may wrap, besides those of package memory.
var (
	// ErrInvalid is a bad argument: the driver's EINVAL.
	ErrInvalid = errors.New("invalid argument")
	// ErrNoQueue means that all of an SDMA engine's queues are in use.
	ErrNoQueue = sdma.ErrNoQueue
	// ErrNoRoom is the Fault of a kernel that needs more than a compute unit or the GPU has.
	ErrNoRoom = cp.ErrNoRoom
	// ErrReset is the Fault of work that a GPU reset has ended.
	ErrReset = cp.ErrReset

	errClosed = fmt.Errorf("%w: the process is closed", ErrInvalid)
)

// Process is a process's handle on the driver, like its descriptor of /dev/kfd.
type Process struct {
	// ID counts from 1. Records and events carry it.
	ID int
	// Memory is where the process reads and writes its allocations.
	Memory *vm.Space

	driver *Driver
	gpus   []firmware.Process
	svm    *svm.Process
	queues map[int]*queue
	alarms map[uint64]*wordAlarm
	code   []code
	// held counts the queues that use each region.
	held map[*vm.Region]int
	// overruns has those that have been warned of.
	overruns map[overrunKind]bool

	checked *check.Host // or nil

	halted bool
	halts  int // how often it has been halted or closed
	closed bool
}

// Open starts a process, with an empty address space that all GPUs share.
func (d *Driver) Open() *Process {
	d.processCount++
	p := &Process{
		ID: d.processCount, Memory: d.pages.NewSpace(d.node.Memory), driver: d,
		queues: map[int]*queue{}, alarms: map[uint64]*wordAlarm{}, held: map[*vm.Region]int{},
		overruns: map[overrunKind]bool{},
	}
	p.checked = d.node.GPUs[0].CP.Checker.Watch(p.Memory)
	p.svm = d.svm.NewProcess(p.ID, p.Memory, (*svmOwner)(p))
	for _, gpu := range d.node.GPUs {
		p.gpus = append(p.gpus, gpu.CP.NewProcess(firmware.ProcessOptions{
			ID: p.ID, Space: p.Memory, OnFault: p.Halt, OnInterrupt: p.interrupt, Symbol: p.describeAddress, Source: p.lineAt, Locate: p.locate,
			Maker: p.makerAt,
		}))
	}
	return p
}

// Close ends the process. It drops unfinished work, lets time pass until the last wave has stopped, and frees all memory.
func (p *Process) Close() {
	if p.closed {
		return
	}
	p.closed = true
	p.svm.Close()
	p.halts++
	for id := range p.alarms {
		p.SetAlarm(id, 0, sim.Forever)
	}
	for _, q := range p.queuesInOrder() {
		p.destroy(q)
	}
	for _, gpu := range p.gpus {
		gpu.Close()
	}
	p.Memory.Close()
}

func (p *Process) queuesInOrder() []*queue {
	return slices.SortedFunc(maps.Values(p.queues), func(a, b *queue) int { return a.id - b.id })
}

// Halt stops all the process's queues, as a fault does, and raises a Fault event with the cause.
// It does nothing to a process that is halted already.
func (p *Process) Halt(cause error) {
	if p.halted || p.closed {
		return
	}
	p.halted = true
	p.halts++
	for _, gpu := range p.gpus {
		gpu.Halt(cause)
	}
	for _, q := range p.queuesInOrder() {
		if q.sdma != nil {
			q.sdma.Halt()
		}
		if q.client != nil {
			q.client.OnFault(cause)
		}
	}
	p.raise(Event{Kind: Fault, Err: cause})
	p.driver.attention.By(p.driver.Now())
}

func (p *Process) stopped() bool {
	return !slices.ContainsFunc(p.gpus, func(gpu firmware.Process) bool { return !gpu.Stopped() })
}

// Recover drops the unfinished packets of the process's compute queues, completes their signals, and makes
// those queues usable again. SDMA queues stay stopped: destroy them. Wait for Stopped first.
func (p *Process) Recover() error {
	if !p.stopped() {
		return fmt.Errorf("%w: the process has not stopped", ErrInvalid)
	}
	for _, gpu := range p.gpus {
		gpu.Recover()
	}
	p.halted = false
	return nil
}

func (p *Process) checkGPU(gpu int) error {
	if p.closed {
		return errClosed
	}
	if gpu < 0 || gpu >= len(p.gpus) {
		return fmt.Errorf("%w: there is no GPU %d; the GPUs are 0 to %d", ErrInvalid, gpu, len(p.gpus)-1)
	}
	return nil
}

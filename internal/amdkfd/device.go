//go:build linux

package amdkfd

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Host is what a Device needs of the run.
type Host struct {
	Await driver.Host
	// BootTime is what CLOCK_BOOTTIME read at time 0, in nanoseconds.
	BootTime int64
	Numbers  *kfd.Numbers
	// Unsupported is told of each ioctl that is refused because it is not modelled.
	Unsupported func(name string)
	// Faulted is told when the process's queues have stopped.
	Faulted func(error)
}

// Device is one process's /dev/kfd and render nodes. One thread at a time may call it.
type Device struct {
	host      Host
	node      *machine.Node
	config    *machine.Config
	process   *driver.Process
	component *sim.Component
	// attention does nothing. Hardware that runs on within one event must stop for it, and so a wait can end.
	attention *sim.Event
	client    firmware.Client
	failure   error // the fault that has stopped the queues

	file     *os.File
	fileSize sim.Bytes
	objects  map[handle]*object
	handles  handle // given out so far
	exports  map[inode]*object
	holds    map[hold]int

	doorbells []byte   // those of all GPUs
	queues    []*queue // by id; nil where one is free

	events eventTable
	names  names
	xnack  bool
	warned bool // of the host's time
}

// Open starts a process's device.
func Open(node *machine.Node, process *driver.Process, host Host) (*Device, error) {
	target := node.Config.GPU.Target
	if !target.Features().Runtime.WideDoorbells {
		return nil, fmt.Errorf("it is modelled from gfx900 on, and the machine has %v", target)
	}
	fd, err := unix.MemfdCreate("gfxsim-kfd", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	d := &Device{
		host: host, node: node, config: &node.Config, process: process, component: node.Engine.NewComponent("KFD"),
		file: os.NewFile(uintptr(fd), "gfxsim-kfd"), fileSize: firstObject, objects: map[handle]*object{},
		exports: map[inode]*object{}, holds: map[hold]int{},
		names:  names{kernels: map[memory.VAddr]*kernel{}, unnamed: map[memory.VAddr]*kernel{}},
		events: eventTable{byID: map[uint32]*event{}},
	}
	d.attention = d.component.NewEvent(func() {})
	d.client = firmware.Client{Clock: d.config.GPU.CU.RealTimeClock, OnInterrupt: d.interrupt, OnFault: d.faulted, Identify: d.identify}
	if err = d.file.Truncate(int64(d.fileSize)); err == nil {
		d.doorbells, err = d.view(firstDoorbell, sim.Bytes(d.config.GPUs)*doorbellPage)
	}
	if err == nil {
		err = d.beginSVM(d.config.Runtime.XNACK && d.canRetry())
	}
	if err != nil {
		return nil, errors.Join(err, d.file.Close())
	}
	return d, nil
}

// Descriptor is that of the file which stands for /dev/kfd and for each render node.
func (d *Device) Descriptor() int { return int(d.file.Fd()) }

// Look takes in what the host has stored: doorbells, and words that the hardware waits on.
// Call it before time moves, so that each store has its exact instant.
func (d *Device) Look() {
	for _, q := range d.queues {
		if q != nil {
			d.readDoorbell(q)
		}
	}
	d.process.Memory.WakeChanged()
}

func (d *Device) now() sim.Time { return d.node.Engine.Now() }

func never() bool { return false }

// WorkUntil lets time pass while the calling thread computes.
func (d *Device) WorkUntil(t sim.Time) error {
	if t <= d.now() {
		return nil
	}
	return d.await(never, t, false)
}

func (d *Device) spend(t sim.Time) error { return d.WorkUntil(d.now() + t) }

// await explains a wait that cannot end.
func (d *Device) await(over func() bool, until sim.Time, yield bool) error {
	err := d.host.Await(over, until, yield)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%w at %s", err, d.now().Rounded())
	if waits := d.node.Diagnose(); waits != "" {
		err = fmt.Errorf("%w\n%s", err, waits)
	}
	return err
}

// sleep waits until a condition holds or a time comes. A thread that had to wait for the condition takes a while to wake.
func (d *Device) sleep(over func() bool, until sim.Time) error {
	if over() || until <= d.now() {
		return nil
	}
	if err := d.await(over, until, true); err != nil || !over() {
		return err
	}
	return d.await(never, d.now()+d.config.Host.Wake, true)
}

// after returns the end of a time limit, or sim.Forever for one so long that it stands for none.
func (d *Device) after(count uint64, unit sim.Time) sim.Time {
	const longest = 24 * 3600 * sim.Second
	if count > uint64(longest/unit) {
		return sim.Forever
	}
	return d.now() + sim.Time(count)*unit
}

// gpuID is what amdkfd calls a GPU.
type gpuID uint32

const firstGPUID = 1000

func idOf(gpu int) gpuID { return gpuID(firstGPUID + gpu) }

func (d *Device) gpuOf(id gpuID) (int, error) {
	if id < firstGPUID || id >= idOf(d.config.GPUs) {
		return 0, unix.EINVAL
	}
	return int(id - firstGPUID), nil
}

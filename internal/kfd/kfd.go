// Package kfd is what a runtime needs of the kernel driver, whether the node is in its own OS process or in another.
package kfd

import (
	"sync"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Link is a runtime's way to a node.
type Link struct {
	Driver  Driver
	Threads Threads
	CPU     staging.Processor
	// Numbers is shared by the runtimes of all OS processes.
	Numbers *Numbers
	// Opened, if set, is given each process that the runtime opens.
	Opened func(Process)
}

// Numbers holds the last that was given out of each kind.
type Numbers struct {
	Calls   uint64
	Kernels int
	// Threads numbers those of all processes in one series, as Linux does, if ThreadsApart is set.
	Threads      int
	ThreadsApart bool
}

// Driver has the methods of [driver.Driver], and a look at the node's memory.
type Driver interface {
	Now() sim.Time
	Busy() bool
	NextEvent() (driver.Event, bool)
	WorkUntil(sim.Time) (done bool, err error)
	Open() (p Process, id int, memory *vm.Space)
	Capacity(sim.Agent) (free, total sim.Bytes)
}

// Process has the methods of [driver.Process].
type Process interface {
	Close()
	Halt(cause error)
	Recover() error
	Allocate(sim.Bytes, sim.Agent) (memory.VAddr, error)
	Free(memory.VAddr) error
	CreateQueue(driver.QueueArgs) (int, error)
	DestroyQueue(id int) error
	UpdateQueue(id int, u driver.QueueUpdate) error
	QueueStatus(id int) (driver.QueueStatus, error)
	SavedWaves(id int) ([]driver.SavedWave, error)
	Scheduling(gpu int) (driver.Scheduling, error)
	SetScheduling(gpu int, s driver.Scheduling) error
	Doorbell(id int, value uint64) error
	Trace(id int, position uint64, l driver.Label) error
	SetCode(memory.VAddr, []driver.Symbol, []byte)
	SetAlarm(id uint64, word memory.VAddr, delay sim.Time)
	SVM(svm.Request) (svm.Reply, error)
	Accessed(vm.HostAccess) (isChecked bool)
	Wait(driver.Wait) (met bool, err error)
}

// Threads lets one host thread at a time use the driver, between Enter and Leave.
type Threads interface {
	// Add tells of a new thread. One that is beside runs at the same time as others; the rest are the first of their processes.
	Add(beside bool) *Thread
	Remove(*Thread)
	// Enter with nil takes no turn, for what neither waits nor depends on time.
	Enter(*Thread)
	Leave()
}

// ForGoroutines starts the driver of a node whose host threads are goroutines.
func ForGoroutines(node *machine.Node) Link {
	d := driver.New(node)
	return Link{Driver: Local(d, node), Threads: newGoroutines(d, node.Engine), CPU: node.CPU, Numbers: &Numbers{}}
}

// Local adapts a driver of this OS process.
func Local(d *driver.Driver, node *machine.Node) Driver { return local{d, node} }

type local struct {
	*driver.Driver
	node *machine.Node
}

func (l local) Open() (Process, int, *vm.Space) {
	p := l.Driver.Open()
	return p, p.ID, p.Memory
}

func (l local) Capacity(a sim.Agent) (free, total sim.Bytes) { return l.node.Memory.Capacity(a) }

// Locked is the Threads of a program whose threads are ordered by other means.
func Locked(lock sync.Locker) Threads { return locked{lock} }

type locked struct{ sync.Locker }

func (locked) Add(bool) *Thread { return nil }
func (locked) Remove(*Thread)   {}
func (l locked) Enter(*Thread)  { l.Lock() }
func (l locked) Leave()         { l.Unlock() }

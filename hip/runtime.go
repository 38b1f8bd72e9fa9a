package hip

import (
	"cmp"
	"io"
	"os"
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/capture"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Options adjusts a process. The zero value is ready to use.
type Options struct {
	// Debug selects the decisions that are explained on Log.
	Debug Debug
	// Log takes debug lines and what kernels write to standard error. It defaults to os.Stderr.
	Log io.Writer
	// Stdout takes what kernels print. It defaults to os.Stdout.
	Stdout io.Writer
	// Visible lists the GPUs that the process sees, in the order of their device numbers. Nil means all.
	Visible []int
	// CUMasks restricts the CUs of all the process's streams.
	CUMasks CUMasks
	// Priority is what the queues of the process's normal streams get. It is clamped as a stream's is.
	Priority Priority
	// Native is for a program written in C. Host-accessible memory gets the host's own addresses,
	// and a Ptr that no allocation holds is taken to point at the program's pageable memory.
	Native bool
	// ErrorsChecked says that the caller lets no error pass unseen, so that a failed call gives no warning.
	ErrorsChecked bool
	// Snapshot is how the command's --capture gets its dispatch.
	Snapshot *capture.Request
	// Link is for `gfxsim exec`, whose threads are the operating system's and whose node may be in another process.
	Link kfd.Link
}

// Runtime is one host thread of a process on a node. Like a thread, it has a current device.
// Give each goroutine its own, from [Runtime.NewThread].
type Runtime struct {
	// CaptureMode says which captures forbid this thread's unsafe calls: see hipThreadExchangeStreamCaptureMode.
	CaptureMode CaptureMode
	// PerThreadDefault makes a nil stream mean StreamPerThread, as -fgpu-default-stream=per-thread does.
	PerThreadDefault bool

	*process
	threadState
	thread  int
	first   bool // of its process
	turn    *kfd.Thread
	current *device
	call    sim.APICall // in progress

	launched bool     // a kernel, since the thread last waited
	inChain  bool     // it is launching a graph without branches
	depth    int      // of calls within it
	owed     sim.Time // host time that the call has yet to spend
	ended    bool
	kernarg  []byte // reused by Launch
}

// process is what the threads of a program share.
type process struct {
	placeAt memory.VAddr // see PlaceAt

	*system
	processCopyState
	id       int
	options  Options
	kfd      kfd.Process
	space    *vm.Space
	handlers handlers
	devices  []*device
	closed   bool
	// failure is why the process's queues have stopped. Waits and submissions return it until a reset.
	failure error
	// recoveries counts the failures that were cleared, and recovered is the last of them.
	recoveries int
	recovered  error

	xnack       bool // its GPUs retry page faults
	hostFaults  hostFaults
	hostTouches hostTouches

	allocations allocations
	signals     signalPool
	resources   resourceCache
	modules     []*Module
	captures    []*recording // in progress
	streamCount int
	threadCount int

	failedCalls map[failedCall]bool // that have been warned of

	printfHeld, printfAllocated int
	asserted                    bool // a kernel has printed a failed assertion, so its trap is that
}

// Open starts a machine, given a preset's name or a file's path and settings
// such as "gpus=2". Closing the runtime releases the machine.
func Open(nameOrFile string, settings ...string) (*Runtime, error) {
	config, err := machine.Load(nameOrFile, settings...)
	if err != nil {
		return nil, err
	}
	node, err := machine.New(config, machine.Options{})
	if err != nil {
		return nil, err
	}
	s := newSystem(node, kfd.Link{})
	s.ownsNode = true
	return s.firstProcess(Options{})
}

// New starts the first process of a node, which stays the caller's to close.
// Further ones come from [Runtime.NewProcess].
func New(node *machine.Node, options Options) (*Runtime, error) {
	return newSystem(node, options.Link).firstProcess(options)
}

func (s *system) firstProcess(o Options) (*Runtime, error) {
	r, err := s.newProcess(o)
	if err != nil {
		return nil, err
	}
	s.link.Threads.Enter(nil)
	defer s.link.Threads.Leave()
	return r, r.begin()
}

func (s *system) newProcess(o Options) (*Runtime, error) {
	o.Log, o.Stdout = cmp.Or[io.Writer](o.Log, os.Stderr), cmp.Or[io.Writer](o.Stdout, os.Stdout)
	if o.Visible == nil {
		for i := range s.node.Config.GPUs {
			o.Visible = append(o.Visible, i)
		}
	}
	if len(o.Visible) == 0 {
		return nil, fail(ErrNoDevice, "the list of visible GPUs is empty")
	}
	for i, gpu := range o.Visible {
		if gpu < 0 || gpu >= s.node.Config.GPUs || slices.Contains(o.Visible[:i], gpu) {
			return nil, fail(ErrInvalidDevice, "the visible GPUs are %v, but each must be from 0 to %d and appear once", o.Visible, s.node.Config.GPUs-1)
		}
	}
	p := &process{system: s, options: o, handlers: newHandlers()}
	p.kfd, p.id, p.space = s.driver.Open()
	if s.link.Opened != nil {
		s.link.Opened(p.kfd)
	}
	s.processes[p.id] = p
	for i, gpu := range o.Visible {
		p.devices = append(p.devices, p.newDevice(i, gpu))
	}
	p.allocations.physical = map[*PhysicalMemory]bool{}
	p.hostFaults.away = map[memory.VAddr]*allocation{}
	return p.newThread(true), nil
}

// begin makes a new process's first requests of the driver, which need the lock.
func (p *process) begin() error {
	p.hostTouches = hostTouches{isWanted: p.kfd.Accessed(vm.HostAccess{}), watched: map[memory.VAddr]*allocation{}}
	return p.beginSVM()
}

func (p *process) newThread(first bool) *Runtime {
	count := p.threadsSoFar()
	*count++
	return &Runtime{process: p, thread: *count, first: first, turn: p.link.Threads.Add(!first), current: p.devices[0]}
}

func (p *process) threadsSoFar() *int {
	if p.link.Numbers.ThreadsApart {
		return &p.link.Numbers.Threads
	}
	return &p.threadCount
}

// NewProcess starts another process on the node, with its own address space and
// queues and this one's options. One goroutine may take turns with several processes.
func (r *Runtime) NewProcess() (*Runtime, error) {
	r.lock()
	defer r.unlock()
	if r.closed {
		return nil, errClosed()
	}
	other, err := r.newProcess(r.options)
	if err != nil {
		return nil, err
	}
	return other, other.begin()
}

// NewThread returns another thread of this process, for another goroutine, which closes it when done.
// Threads take turns in simulated time, in the same order on every run.
func (r *Runtime) NewThread() *Runtime {
	r.lock()
	defer r.unlock()
	r.extraThreads++
	return r.newThread(false)
}

// Close ends a thread that came from NewThread. On a process's first thread it
// ends the process, dropping unfinished work and freeing all its memory.
func (r *Runtime) Close() {
	r.lock()
	defer r.unlock()
	if r.ended {
		return
	}
	r.ended = true
	defer r.link.Threads.Remove(r.turn)
	if !r.first {
		r.destroyOwnStreams()
		r.extraThreads--
		if count := r.threadsSoFar(); *count == r.thread && r.call.Correlation == 0 {
			*count-- // no record has its number
		}
		return
	}
	r.closed, r.failure = true, errClosed()
	r.handleEvents()
	delete(r.processes, r.id)
	for m := range r.allocations.physical {
		m.backing.Release()
	}
	r.kfd.Close()
	r.handleEvents()
	if len(r.processes) == 0 && r.ownsNode {
		r.node.Close()
	}
}

// Halt makes all later calls of the process fail, and runs f while no thread is in one. Unlike
// Close it leaves memory mapped, for a program that is exiting but may still touch it.
func (r *Runtime) Halt(f func()) {
	r.lock()
	defer r.unlock()
	r.closed, r.failure = true, errClosed()
	f()
}

func errClosed() error { return fail(ErrDeinitialized, "the runtime is closed") }

// Node returns the hardware, to read its configuration or observe its engine.
func (r *Runtime) Node() *machine.Node { return r.node }

// Now returns the simulated time.
func (r *Runtime) Now() sim.Time {
	r.lock()
	defer r.unlock()
	_ = r.serveHostFaults() // the next wait meets the same failure
	return r.driver.Now()
}

// Sleep lets d pass on the host while the GPUs go on.
func (r *Runtime) Sleep(d sim.Time) error {
	r.lock()
	defer r.unlock()
	if d < 0 {
		return fail(ErrInvalidValue, "cannot sleep for %v", d)
	}
	if err := r.serveHostFaults(); err != nil {
		return err
	}
	return r.sleepUntil(r.driver.Now() + min(d, sim.Forever))
}

// lastWaking leaves room below sim.Forever for any work that follows a sleep.
const lastWaking = 30 * 24 * 3600 * sim.Second

// SleepUntil is Sleep up to an instant, which may have passed.
func (r *Runtime) SleepUntil(t sim.Time) error {
	r.lock()
	defer r.unlock()
	if err := r.serveHostFaults(); err != nil {
		return err
	}
	return r.sleepUntil(t)
}

func (r *Runtime) sleepUntil(t sim.Time) error {
	if r.closed {
		return errClosed()
	}
	if t > lastWaking {
		return fail(ErrInvalidValue, "the sleep would pass the limit of 30 days of simulated time")
	}
	return r.drive(driver.Wait{For: driver.Slept, Time: t}, yielding|despiteFailure)
}

// Busy reports whether anything in the node will happen without a further call.
func (r *Runtime) Busy() bool {
	r.lock()
	defer r.unlock()
	return len(r.tasks) > 0 || r.driver.Busy()
}

// Err returns the fault that has stopped the process's queues, or nil. DeviceReset clears it.
func (r *Runtime) Err() error {
	r.lock()
	defer r.unlock()
	r.handleEvents()
	return r.failure
}

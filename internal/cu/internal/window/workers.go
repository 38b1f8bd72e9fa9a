package window

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// parallelLoad is the instructions and lines in a window below which waking other threads costs more than it saves.
	parallelLoad = 1000
	// loadMemory is the number of windows over which the load is averaged.
	loadMemory = 8

	// spinsBeforeSleeping is how many times an idle thread looks for the next window:
	// about a millisecond, which outlasts a shared step.
	spinsBeforeSleeping = 2_000_000
	spinsBeforeYielding = spinsBeforeSleeping / 16
	spinsBeforeHelping  = spinsBeforeSleeping / 1024

	// responderThread is the one that answers messages between private steps.
	responderThread = 1
)

// privateWork and answeringWork are what the threads do: a Stepper's and its responder's.
type (
	privateWork interface {
		submit(p *pipeline, cluster int, step Step)
		flush(p *pipeline, step Step)
	}
	answeringWork interface {
		behind() bool
		work()
	}
)

// workers runs the private step on several threads. The caller is thread 0, and
// never waits for a thread that has taken no work, so a busy host costs little.
type workers struct {
	private   privateWork
	responder answeringWork
	threads   []thread
	_         cacheLinePad

	eager                 bool
	started               bool
	governor, jobGovernor governor // of windows, and of Share
	// The load of the last window, and a running mean: a cluster's state is dear to move, so sharing should not flicker.
	load, usualLoad uint64
	windows         uint64
	// The window that is open.
	ready []int
	step  Step

	_       cacheLinePad
	open    atomic.Uint64 // the number of the window that is running, or 0
	inside  atomic.Int32
	failure atomic.Pointer[string]
	_       cacheLinePad
}

type thread struct {
	wake     chan struct{}
	pipeline pipeline
	// Each thread has a share of the ready clusters, the same from window to window
	// so that they stay in its core's cache. When it runs out it takes others', from their far end.
	taken, stolen atomic.Int32
	_             cacheLinePad
}

func newWorkers(c Config, private privateWork, responder answeringWork) *workers {
	p := &workers{private: private, responder: responder, threads: make([]thread, c.Threads), eager: c.Eager}
	for i := range p.threads {
		p.threads[i].pipeline = emptyPipeline
	}
	return p
}

func (p *workers) noteLoad(load uint64) {
	p.load = load
	p.usualLoad = ((loadMemory-1)*p.usualLoad + load) / loadMemory
}

func (p *workers) worthSharing(clusters int) bool {
	if len(p.threads) == 1 || clusters < 2 || p.usualLoad < parallelLoad {
		p.governor.skip()
		return false
	}
	return p.governor.parallel(time.Now(), p.load)
}

// run is the private step. It reports whether it was shared among the threads.
func (p *workers) run(ready []int, step Step) bool {
	if !p.eager && !p.worthSharing(len(ready)) {
		own := &p.threads[0].pipeline
		for _, cluster := range ready {
			p.private.submit(own, cluster, step)
		}
		p.private.flush(own, step)
		return false
	}
	p.share(ready, step)
	return true
}

// share opens a window to all threads, and waits until it is done.
func (p *workers) share(ready []int, step Step) {
	if !p.started {
		p.start()
	}
	p.ready, p.step = ready, step
	for i := range p.threads {
		p.threads[i].taken.Store(0)
		p.threads[i].stolen.Store(0)
	}
	p.windows++
	p.open.Store(p.windows)
	for i := 1; i < len(p.threads); i++ {
		select {
		case p.threads[i].wake <- struct{}{}:
		default:
		}
	}
	p.work(0)
	p.open.Store(0)
	for spins := 0; p.inside.Load() != 0; spins++ {
		if spins > spinsBeforeYielding {
			runtime.Gosched()
		}
	}
	p.rethrow()
}

// rethrow raises another thread's panic on the caller's goroutine, where it can be reported.
func (p *workers) rethrow() {
	if failure := p.failure.Load(); failure != nil {
		panic(*failure)
	}
}

func (p *workers) start() {
	p.started = true
	for i := 1; i < len(p.threads); i++ {
		p.threads[i].wake = make(chan struct{}, 1)
		go p.serve(i, p.threads[i].wake)
	}
}

func (p *workers) close() {
	if p.started {
		p.started = false
		for i := 1; i < len(p.threads); i++ {
			close(p.threads[i].wake)
		}
	}
}

func (p *workers) serve(me int, wake <-chan struct{}) {
	debug.SetPanicOnFault(true) // a program may unmap memory that its kernel uses
	var last uint64
	for range wake {
		for spins := 0; spins < spinsBeforeSleeping; spins++ {
			if me == responderThread && p.responder.behind() {
				spins = 0
				p.respond()
			}
			if window := p.open.Load(); window != 0 && window != last {
				last = window
				spins = 0
				p.join(me)
			}
		}
	}
}

func (p *workers) catch() {
	if r := recover(); r != nil {
		p.failure.Store(new(fmt.Sprintf("%v\n%s", r, debug.Stack())))
	}
}

func (p *workers) respond() {
	defer p.catch()
	p.responder.work()
}

func (p *workers) join(me int) {
	p.inside.Add(1)
	defer p.inside.Add(-1)
	defer p.catch()
	if p.open.Load() != 0 {
		p.work(me)
	}
}

// work runs a thread's own share of the open window, and then what is left of the others'.
func (p *workers) work(me int) {
	threads := len(p.threads)
	own := &p.threads[me].pipeline
	step := p.step
	step.Thread = me
	for i := range threads {
		owner := (me + i) % threads
		share := p.ready[len(p.ready)*owner/threads : len(p.ready)*(owner+1)/threads]
		for t, k := &p.threads[owner], 0; int(t.taken.Load()) < len(share); k++ {
			left := len(share) - int(t.taken.Add(1))
			if left < 0 {
				break
			}
			if owner != me {
				k = len(share) - int(t.stolen.Add(1))
			}
			p.private.submit(own, share[k], step)
			// Near the end it holds back no cluster that another thread could be running.
			if left < ClusterStages {
				p.private.flush(own, step)
			}
		}
	}
	p.private.flush(own, step)
}

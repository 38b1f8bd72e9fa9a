package cu

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

const (
	// parallelLoad is the instructions and lines in a window below which waking other threads costs more than it saves.
	parallelLoad = 1000
	// patience is how many times an idle thread looks for the next window before it sleeps:
	// about a millisecond, which outlasts a shared step.
	patience = 2_000_000
)

// workers runs the private step on several threads. The caller is thread 0, and
// never waits for a thread that has taken no work, so a busy host costs little.
type workers struct {
	array    *Array
	threads  []thread
	_        [64]byte
	eager    bool
	started  bool
	governor governor
	// The load of the last window, and a running mean: a group's state is dear to move, so sharing should not flicker.
	load, usualLoad uint64
	windows         uint64

	_       [64]byte
	open    atomic.Uint64 // the number of the window that is running, or 0
	inside  atomic.Int32
	failure atomic.Pointer[string]
	_       [64]byte
}

type thread struct {
	index   int
	env     *shader.Env
	profile profile // nil unless asked for
	wake    chan struct{}
	ahead   lookahead
	// Each thread has a share of the ready groups, the same from window to window
	// so that they stay in its core's cache. When it runs out it takes others', from their far end.
	taken, stolen atomic.Int32
	_             [64]byte
}

func newWorkers(a *Array, o Options) *workers {
	p := &workers{array: a, threads: make([]thread, max(o.Threads, 1)), eager: o.Eager}
	p.threads[0].env = a.newEnv()
	for i := 0; o.Profile && i < len(p.threads); i++ {
		p.threads[i].profile = profile{}
	}
	return p
}

// env returns the calling thread's.
func (p *workers) env() *shader.Env { return p.threads[0].env }

// ran notes a window's load.
func (p *workers) ran(load uint64) { p.load, p.usualLoad = load, (7*p.usualLoad+load)/8 }

func (p *workers) worthSharing() bool {
	if len(p.threads) == 1 || len(p.array.ready) < 2 || p.usualLoad < parallelLoad {
		p.governor.skip()
		return false
	}
	return p.governor.parallel(time.Now(), p.load)
}

// run is the private step. It reports whether it was shared among the threads.
func (p *workers) run() bool {
	a := p.array
	if !p.eager && !p.worthSharing() {
		for _, i := range a.ready {
			a.step(&p.threads[0], a.groups[i])
		}
		a.finish(&p.threads[0])
		return false
	}
	if !p.started {
		p.start()
	}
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
		if spins > patience/16 {
			runtime.Gosched()
		}
	}
	p.rethrow()
	return true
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
		p.threads[i].index, p.threads[i].env, p.threads[i].wake = i, p.array.newEnv(), make(chan struct{}, 1)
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
	var last uint64
	for range wake {
		for spins := 0; spins < patience; spins++ {
			if me == 1 && p.array.courier.behind() {
				spins = 0
				p.carry()
			}
			if window := p.open.Load(); window != 0 && window != last {
				last, spins = window, 0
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

func (p *workers) carry() {
	defer p.catch()
	p.array.courier.carry()
}

func (p *workers) join(me int) {
	p.inside.Add(1)
	defer p.inside.Add(-1)
	defer p.catch()
	if p.open.Load() != 0 {
		p.work(me)
	}
}

func (p *workers) work(me int) {
	a, n, self := p.array, len(p.threads), &p.threads[me]
	for i := range n {
		owner := (me + i) % n
		share := a.ready[len(a.ready)*owner/n : len(a.ready)*(owner+1)/n]
		for t, k := &p.threads[owner], 0; int(t.taken.Load()) < len(share); k++ {
			left := len(share) - int(t.taken.Add(1))
			if left < 0 {
				break
			}
			if owner != me {
				k = len(share) - int(t.stolen.Add(1))
			}
			// Near the end it holds back no group that another thread could be running.
			if a.step(self, a.groups[share[k]]); left < len(self.ahead.groups) {
				a.finish(self)
			}
		}
	}
	a.finish(self)
}

package kfd

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	// quantum is how long a thread may keep the turn by making calls that do not wait.
	quantum = 20 * sim.Microsecond
	// mostEntries does the same for calls that take no time.
	mostEntries = 1 << 12
	// patience is how long, in real time, the node waits for a goroutine that makes no call.
	patience = 30 * time.Second
	// spinStep is how far the node runs at a time once it has stopped waiting for one.
	spinStep = 20 * sim.Microsecond
)

// Thread is a host thread's place in the order.
type Thread struct {
	rank   int // orders those that arrive together
	beside bool
	bound  bool // its goroutine is known
	woken  sync.Cond

	// While it is parked:
	over  func() bool // nil if it only wants to enter
	until sim.Time
	err   error
}

// goroutines orders host threads that are goroutines, in the same way on every run.
//
// One has the turn. It passes only when every other goroutine of the program is blocked or
// parked here, and then to the thread that has been ready for longest. So no race can decide it.
type goroutines struct {
	mutex      sync.Mutex
	contenders atomic.Int32 // goroutines that are blocked on the mutex
	driver     *driver.Driver
	engine     *sim.Engine
	component  *sim.Component
	program    program

	threads, beside, ranks int
	holder                 *Thread
	waking                 bool     // it has yet to notice
	began                  sim.Time // its turn
	entries                int      // in its turn
	arrivals               []*Thread
	queue                  []*Thread // oldest first
	dispatcher             *Thread   // the parked thread that will pass the turn
	parkings               chan struct{}
	gaveUp                 bool // on waiting for a goroutine that never blocks
}

func newGoroutines(d *driver.Driver, engine *sim.Engine) *goroutines {
	return &goroutines{driver: d, engine: engine, component: engine.NewComponent("Threads"), parkings: make(chan struct{}, 1)}
}

func (g *goroutines) Add(beside bool) *Thread {
	g.threads++
	g.ranks++
	t := &Thread{rank: g.ranks, beside: beside}
	t.woken.L = &g.mutex
	if beside {
		g.beside++
		g.program.includeCaller()
		g.driver.SetHost(g.await)
	}
	return t
}

func (g *goroutines) Remove(t *Thread) {
	g.threads--
	if t.beside {
		g.beside--
	}
	g.signal()
}

func (g *goroutines) isOrdering() bool { return g.beside > 0 || len(g.queue)+len(g.arrivals) > 0 }

func (g *goroutines) Enter(t *Thread) {
	if !g.mutex.TryLock() {
		g.contenders.Add(1)
		g.mutex.Lock()
		g.contenders.Add(-1)
	}
	if t == nil {
		return
	}
	if !g.isOrdering() {
		g.hold(t)
		return
	}
	if !t.bound {
		t.bound = true
		g.program.includeCaller()
	}
	g.entries++
	t.over, t.until = nil, 0
	if g.holder != t {
		g.arrivals = append(g.arrivals, t)
		g.park(t)
	} else if g.engine.Now() > g.began+quantum || g.entries > mostEntries || slices.ContainsFunc(g.queue, g.hasWoken) {
		g.holder = nil
		g.queue = append(g.queue, t)
		g.park(t)
	}
}

func (g *goroutines) Leave() { g.mutex.Unlock() }

func (g *goroutines) hold(t *Thread) { g.holder, g.began, g.entries = t, g.engine.Now(), 0 }

func (g *goroutines) hasWoken(t *Thread) bool {
	return t.over != nil && (t.until < g.engine.Now() || t.over())
}

// await is the driver's Host.
func (g *goroutines) await(over func() bool, until sim.Time, yield bool) error {
	if !yield || !g.isOrdering() {
		return g.engine.RunUntilOr(over, until)
	}
	t := g.holder
	t.over = over
	t.until = until
	t.err = nil
	g.holder = nil
	g.queue = append(g.queue, t)
	g.park(t)
	return t.err
}

func (g *goroutines) signal() {
	select {
	case g.parkings <- struct{}{}:
	default:
	}
}

// park returns when a thread has the turn. Meanwhile one of the parked threads passes it among the others.
func (g *goroutines) park(t *Thread) {
	for g.holder != t {
		if g.dispatcher != nil {
			g.signal()
			t.woken.Wait()
			continue
		}
		g.dispatcher = t
		g.dispatch()
		g.dispatcher = nil
	}
	g.waking = false
	// Someone must notice if this thread blocks.
	if g.dispatcher == nil && len(g.queue) > 0 {
		g.queue[0].woken.Signal()
	}
}

// dispatch passes the turn once.
func (g *goroutines) dispatch() {
	for idleSince := time.Now(); ; {
		g.settle()
		slices.SortFunc(g.arrivals, func(a, b *Thread) int { return cmp.Compare(a.rank, b.rank) })
		g.queue = append(g.queue, g.arrivals...)
		g.arrivals = nil
		g.holder = nil
		next := g.advance()
		if next == nil && g.isIdle() {
			if !g.allParked() && time.Since(idleSince) < patience {
				g.nap(patience / 100) // a goroutine may be woken from outside the program
				continue
			}
			next = g.queue[0]
			next.err = sim.ErrIdle
		}
		if next != nil {
			g.queue = slices.DeleteFunc(g.queue, func(t *Thread) bool { return t == next })
			g.hold(next)
			g.waking = true
			next.woken.Signal()
			return
		}
	}
}

func (g *goroutines) allParked() bool { return len(g.queue)+len(g.arrivals) >= g.threads }

func (g *goroutines) isIdle() bool {
	return g.engine.NextEvent() == sim.Forever && !slices.ContainsFunc(g.queue, func(t *Thread) bool { return t.until < sim.Forever })
}

// advance returns the first thread that is ready, if need be after running the node.
func (g *goroutines) advance() *Thread {
	var next *Thread
	due := slices.MinFunc(g.queue, func(a, b *Thread) int { return cmp.Compare(a.until, b.until) })
	deadline := due.until
	if g.gaveUp && !g.allParked() {
		deadline = min(deadline, g.engine.NextEvent()+spinStep)
	}
	err := g.engine.RunUntilOr(func() bool {
		for _, t := range g.queue {
			if t.over == nil || t.until < g.engine.Now() || t.over() {
				next = t
				return true
			}
		}
		return due.until >= sim.Forever && g.engine.NextEvent() == sim.Forever
	}, deadline)
	switch {
	case err != nil:
		g.queue[0].err = err
		return g.queue[0]
	case next == nil && g.engine.Now() >= due.until:
		return due
	}
	return next
}

// settle waits until no goroutine of the program can do anything more.
func (g *goroutines) settle() {
	const yields, longestNap = 200, 2 * time.Millisecond
	since, entries := time.Now(), g.entries
	for try := 0; !g.allParked(); try++ {
		if !g.waking && g.program.isBlocked(try > yields) && g.contenders.Load() == 0 {
			return
		}
		if g.entries != entries {
			since, entries = time.Now(), g.entries
		}
		switch waited := time.Since(since); {
		case waited > patience || g.gaveUp && waited > longestNap:
			g.gaveUp = true
			g.component.Warn(sim.WarnNotReproducible, "a goroutine neither made a call nor blocked for %v, so time passed without it and another run may give other times", patience)
			return
		case try < yields:
			g.mutex.Unlock()
			runtime.Gosched()
			g.mutex.Lock()
		default:
			g.nap(min(waited/4+20*time.Microsecond, 10*longestNap))
		}
	}
}

// nap lets other threads enter, until one parks or some time has passed.
func (g *goroutines) nap(limit time.Duration) {
	g.mutex.Unlock()
	defer g.mutex.Lock()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-g.parkings:
	case <-timer.C:
	}
}

package check

import (
	"math"
	"slices"
	"sort"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Work in one queue is in order. Between queues, and with the host, order comes only from signals.
// Nobody can see which signals the host has read, so a signal counts as known to whatever is
// submitted after it has completed, and to a queue that passes a wait after that.

// moment counts the events that can order work.
type moment uint64

const never = moment(math.MaxUint64)

// order is the work that could still race with other work.
type order struct {
	now        moment
	works      []*Work // by serial
	queues     []*Queue
	nextSerial uint64
	// released is the latest afterHost that a wait may have passed on.
	released moment
	copying  bool // a copy engine is writing
}

func (o *order) tick() moment {
	o.now++
	return o.now
}

// Queue is a compute queue or a copy engine's. Without --check it is nil, and its methods do nothing.
type Queue struct {
	checker     *Checker
	agent       sim.Agent
	doorbells   []doorbell // of the packets that have not begun
	knows       moment     // what was signalled by then comes before its later work
	afterHost   moment     // what the host did by then comes before its later work
	starting    bool       // a packet has begun, but not yet its work
	unsignalled []*Work
	horizon     uint64
	copy        *Work // the last, which later ones join until it is signalled
}

type doorbell struct {
	end uint64 // the position after its packets
	at  moment
}

// Launch describes a dispatch.
type Launch struct {
	Kernel   string
	Dispatch uint64
	Stream   int
	Program  *shader.Program
	Locator  Locator
	Maker    MakerAt

	Grid       [3]uint32 // in work-items
	Workgroup  [3]uint16
	LDS        sim.Bytes
	Scratch    sim.Bytes // of a work-item
	SetSGPRs   int       // how many the launch sets at most
	SetVGPRs   int
	ScratchMap *vm.Region
}

// Work is a dispatch, some copies or a write by the host.
type Work struct {
	Launch
	queue   *Queue
	program *program
	// Its workgroups have serial numbers from first on. All that is below horizon comes before it.
	first, horizon uint64

	began, ended, signalled moment
	knows, afterHost        moment
	running                 map[uint64]*group   // that are running, by serial
	lastGroup               *group              // that began
	releases                map[uint64]*release // by serial
	isBlit                  bool                // it is a copy or a fill by the runtime, which may move anything
	isInferred              bool                // it is stores by the host, which were found afterwards
	hasPolled               bool
	copier                  *wave // stands for a copy's accesses
}

// NewQueue starts to follow a queue.
func (c *Checker) NewQueue(agent sim.Agent) *Queue {
	if c == nil {
		return nil
	}
	q := &Queue{checker: c, agent: agent}
	c.queues = append(c.queues, q)
	return q
}

// Doorbell notes that the packets before a position have been submitted.
func (q *Queue) Doorbell(end uint64) {
	if q != nil {
		q.doorbells = append(q.doorbells, doorbell{end, q.checker.now})
		q.checker.tick()
	}
}

// Reached notes that the packet between two positions begins.
func (q *Queue) Reached(position, end uint64) {
	if q == nil {
		return
	}
	q.starting = true
	for len(q.doorbells) > 0 && q.doorbells[0].end <= position {
		q.doorbells = q.doorbells[1:]
	}
	if len(q.doorbells) > 0 {
		q.knows = max(q.knows, q.doorbells[0].at)
		q.afterHost = max(q.afterHost, q.doorbells[0].at)
		if q.doorbells[0].end <= end {
			q.doorbells = q.doorbells[1:]
		}
	}
}

// Waited notes that the queue has passed a wait for signals.
func (q *Queue) Waited() {
	if q != nil {
		q.knows = q.checker.now
		q.afterHost = max(q.afterHost, q.checker.released)
	}
}

// Signal notes that the queue has told others that its work so far has ended.
func (q *Queue) Signal() {
	if q == nil {
		return
	}
	now := q.checker.tick()
	q.copy, q.starting = nil, false
	q.checker.released = max(q.checker.released, q.afterHost)
	q.unsignalled = slices.DeleteFunc(q.unsignalled, func(w *Work) bool {
		if w.ended != never {
			w.signalled = now
		}
		return w.ended != never
	})
}

// Close follows the queue's last use.
func (q *Queue) Close() {
	if q != nil {
		q.Signal()
		q.checker.queues = slices.DeleteFunc(q.checker.queues, func(other *Queue) bool { return other == q })
	}
}

// mostWorkgroups is how many of a dispatch's get serial numbers of their own.
const mostWorkgroups = 1 << 32

var blitKernel = lazy.Regexp(`^(blit_(copy|fill)|__amd_rocclr_)\w*$`)

// Begin notes that a dispatch starts.
func (q *Queue) Begin(l Launch) *Work {
	c := q.checker
	w := q.begin(l, min(l.groups(0)*l.groups(1)*l.groups(2), mostWorkgroups))
	w.program = c.programs[l.Program]
	if w.program == nil {
		w.program = &program{Program: l.Program, checker: c, has: l.Program.Target.Features(), locator: l.Locator, maker: l.Maker, insts: map[*shader.Op]*inst{}}
		w.program.segments = map[*shader.Op]*segment{}
		w.program.forget()
		c.programs[l.Program] = w.program
	}
	w.isBlit = blitKernel().MatchString(l.Kernel)
	w.running = map[uint64]*group{}
	return w
}

func (q *Queue) begin(l Launch, serials uint64) *Work {
	c := q.checker
	c.dropOldWork()
	q.starting = false
	w := &Work{Launch: l, queue: q, first: c.nextSerial, began: c.tick(), ended: never, signalled: never, knows: q.knows, afterHost: q.afterHost}
	c.nextSerial += max(serials, 1)
	c.works = append(c.works, w)
	q.unsignalled = append(q.unsignalled, w)
	for _, earlier := range c.works[max(c.indexOf(q.horizon), 0):] {
		q.horizon = earlier.first
		if !earlier.precedes(w, w.knows) {
			break
		}
	}
	w.horizon = q.horizon
	return w
}

// End notes that a dispatch's last wave has ended, or that it has been abandoned.
func (w *Work) End() {
	if w == nil || w.ended != never {
		return
	}
	c := w.queue.checker
	w.ended = c.tick()
	for _, g := range w.running {
		c.endGroup(g)
	}
	w.running, w.lastGroup = nil, nil
	c.give()
}

// precedes reports whether all of some work comes before an access of other work, which knows of a moment.
func (w *Work) precedes(later *Work, knows moment) bool {
	return w.signalled <= knows || w.queue == later.queue && w.ended < later.began
}

// indexOf returns the place in works of a serial number, or -1 if its work has been dropped.
func (o *order) indexOf(serial uint64) int {
	return sort.Search(len(o.works), func(i int) bool { return o.works[i].first > serial }) - 1
}

// mostWorks bounds what is remembered of a program that never waits.
const mostWorks = 4096

// dropOldWork forgets what comes before all work that is running or yet to run.
func (o *order) dropOldWork() {
	known := o.now
	for _, q := range o.queues {
		if q.starting {
			known = min(known, q.knows)
		}
		if len(q.doorbells) > 0 {
			known = min(known, max(q.knows, q.doorbells[0].at))
		}
		if n := len(q.unsignalled); n > 0 && q.unsignalled[n-1].ended == never {
			known = min(known, q.unsignalled[n-1].knows)
		}
		if len(q.unsignalled) > 2*mostWorks {
			q.unsignalled = q.unsignalled[mostWorks:]
		}
	}
	for len(o.works) > 0 && (o.works[0].signalled <= known || len(o.works) > mostWorks && o.works[0].ended != never) {
		o.works[0] = nil
		o.works = o.works[1:]
	}
}

// Copied checks a copy engine's burst, in place of Space.Wrote. A fill has no source.
func (q *Queue) Copied(space *vm.Space, dst, src *vm.Region, to, from memory.VAddr, n sim.Bytes) {
	if q == nil {
		space.Wrote(to, n)
		return
	}
	c := q.checker
	if q.copy == nil || q.copy.knows != q.knows {
		q.copy = q.beginCopy("(a copy)")
	}
	if src != nil {
		c.copied(q.copy, src, from, n, shader.Load)
	}
	c.copied(q.copy, dst, to, n, shader.Store)
	c.copying = true
	space.Wrote(to, n)
	c.copying = false
}

func (q *Queue) beginCopy(name string) *Work {
	w := q.begin(Launch{Kernel: name}, 1)
	w.ended = w.began // a queue's copies are in order
	w.copier = &wave{group: &group{work: w, serial: w.first}, key: keyOf(w.first, 0)}
	return w
}

// groups returns how many workgroups there are in a dimension.
func (l *Launch) groups(d int) uint64 {
	size := max(uint64(l.Workgroup[d]), 1)
	return max((uint64(l.Grid[d])+size-1)/size, 1)
}

func (w *Work) serialOf(id [3]uint32) uint64 {
	return w.first + (uint64(id[0])+w.groups(0)*(uint64(id[1])+w.groups(1)*uint64(id[2])))%mostWorkgroups
}

func (w *Work) idOf(serial uint64) [3]uint32 {
	n := serial - w.first
	row := n / w.groups(0)
	return [3]uint32{uint32(n % w.groups(0)), uint32(row % w.groups(1)), uint32(row / w.groups(1))}
}

// workItem returns the id, within its workgroup, of a wave's lane.
func (l *Launch) workItem(group [3]uint32, wave, lane int) (id [3]uint32) {
	n := uint32(wave*l.Program.WaveSize + lane)
	for d := range id {
		whole := uint32(l.Workgroup[d])
		size := min(whole, l.Grid[d]-group[d]*whole)
		id[d] = n % size
		n /= size
	}
	return id
}

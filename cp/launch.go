package cp

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// MaxWorkgroup is the most work-items in a workgroup.
const MaxWorkgroup = 1024

// kernel is a descriptor that has been read, and the code that it leads to.
type kernel struct {
	codeobject.Descriptor
	raw     [codeobject.DescriptorSize]byte
	program *shader.Program
	entry   memory.VAddr
	start   *shader.Op
}

// kernel reads a descriptor. It also returns where that is.
func (pr *process) kernel(a memory.VAddr) (*kernel, memory.PAddr, error) {
	data, pa, err := pr.bytes(a, codeobject.DescriptorSize, false)
	if err != nil {
		return nil, 0, fmt.Errorf("reading the kernel descriptor: %w", err)
	}
	return pr.kernelOf(a, pa, [codeobject.DescriptorSize]byte(data))
}

// readKernel finds the kernel of a dispatch packet, or of the registers that PM4 has set.
func (j *job) readKernel() (*kernel, memory.PAddr, error) {
	pr, a := j.queue.process, j.packet.Descriptor
	if j.vendor == nil {
		return pr.kernel(a)
	}
	_, pa, err := pr.bytes(a, 4, false)
	if err != nil {
		return nil, 0, err
	}
	return pr.kernelOf(a, pa, j.queue.direct)
}

func (pr *process) kernelOf(a memory.VAddr, pa memory.PAddr, raw [codeobject.DescriptorSize]byte) (_ *kernel, _ memory.PAddr, err error) {
	target := pr.cp.gpu.Target
	if k := pr.kernels[a]; k != nil && k.raw == raw {
		return k, pa, nil
	}
	k := &kernel{Descriptor: codeobject.ParseDescriptor(raw), raw: raw}
	if !target.HasWaveSize(k.WaveSize()) {
		return nil, 0, fmt.Errorf("%w: the kernel has waves of 32, which %v lacks", ErrBadPacket, target)
	}
	k.entry = a + memory.VAddr(k.StartOffset())
	if _, _, err := pr.bytes(k.entry, 4, false); err != nil {
		return nil, 0, fmt.Errorf("fetching the kernel's first instruction: %w", err)
	}
	k.program, err = pr.program(shader.Kernel{Target: target, WaveSize: k.WaveSize(), Mode: k.launchMode(target.Features()),
		Registers: k.AccumOffset(target) + k.AGPRs(target), AccumOffset: k.AccumOffset(target)})
	if err != nil {
		return nil, 0, err
	}
	k.start = k.program.At(k.entry)
	pr.kernels[a] = k
	return k, pa, nil
}

// launch is the part of a job that runs a kernel.
type launch struct {
	dispatch cu.Dispatch
	kernel   *kernel
	abi      abi
	log      *shader.AccessLog // or nil

	count        [3]uint64 // workgroups
	total, ended uint64
	destinations []destination // by workgroup, if an extension places them
	// shapes is indexed by a bit for each dimension in which a workgroup is cut short.
	shapes  [8]*shape
	partial [3]uint32 // the id that is cut short in each dimension, or none

	// groups has the workgroups that are launched and not ended, indexed by tag.
	// A tag is also a place in scratch, so there are at most maxGroups.
	groups    []workgroup
	freeTags  []int
	maxGroups int
	scratch   *vm.Region
}

const noID = math.MaxUint32

type workgroupState uint8

const (
	vacant    workgroupState = iota
	started                  // on a unit
	stopping                 // and told to stop
	stopped                  // and at rest; it may be on its way to memory
	saved                    // only in the save area
	restoring                // it has a unit, and is on its way from memory
)

// workgroup is a workgroup from its launch to its end, through any preemptions.
type workgroup struct {
	state  workgroupState
	placed *cu.Workgroup
	shape  *shape
	id     [3]uint32
	// context is where it was last saved, or nil if it never was.
	context *context
	// restoredWaves is the context's waves as they were when it took its unit.
	restoredWaves []uint8
	stoppedAt     sim.Time
	switching     bool // it is being stopped only to go to or from the timing model
}

// prepare checks a dispatch packet and sets up its kernel. It returns when the descriptor has been read.
func (j *job) prepare() (sim.Time, error) {
	q := j.queue
	p := j.queue.cp
	packet := &j.packet
	j.groups = j.groups[:0]
	j.freeTags = j.freeTags[:0]
	j.ended = 0
	k, descriptor, err := j.readKernel()
	if err != nil {
		return 0, err
	}
	j.kernel = k
	j.emits = q.profiler.Begin(j.index, k.entry, &j.record)
	if err := j.divideGrid(); err != nil {
		return 0, err
	}
	j.noteProgress()
	target := p.gpu.Target
	j.dispatch = cu.Dispatch{
		Demand: cu.Demand{WaveSize: k.WaveSize(), Registers: k.program.Registers, SGPRs: k.SGPRs(target), LDS: sim.Bytes(packet.LDS),
			WGPMode: k.WGPMode && target.Features().WGP},
		Name: j.record.Kernel, ID: j.record.ID, Process: q.process.id, Program: k.program, Entry: k.entry, Priority: levelOf(q.priority), Functional: !j.record.Timed, Owner: j,
	}
	if q.client != nil { // the built-in runtime watches memory instead
		j.dispatch.Interrupt = q.client.OnInterrupt
	}
	waves := len(j.shapes[0].waves)
	perUnit, limit := p.gpu.Occupancy(j.dispatch.Demand, waves)
	if perUnit == 0 {
		return 0, fmt.Errorf("%w: a workgroup of %d waves, with %d VGPRs and %d bytes of LDS, needs more %s than a compute unit has",
			ErrNoRoom, waves, k.program.Registers, packet.LDS, limit)
	}
	r := &j.record
	r.WavesPerCU, r.OccupancyLimit = perUnit*waves/p.gpu.Units[0].CUs, string(limit)
	r.Grid = packet.Grid
	r.LDS = sim.Bytes(packet.LDS)
	r.Scratch = sim.Bytes(packet.Scratch)
	r.VGPRs = k.AccumOffset(target)
	r.AGPRs = k.AGPRs(target)
	r.SGPRs = k.SGPRs(target)
	for i, n := range packet.Workgroup {
		r.Workgroup[i] = uint32(n)
	}
	if err := j.provideScratch(int(min(j.total, uint64(perUnit*len(p.gpu.Units))))); err != nil {
		return 0, err
	}
	ready := p.system.Read(p.Now(), p.agent, descriptor, codeobject.DescriptorSize)
	preloaded, err := j.prepareABI()
	return max(ready, preloaded), err
}

// divideGrid counts the workgroups and finds the shapes that they have.
func (j *job) divideGrid() error {
	packet := &j.packet
	size := packet.Workgroup
	if items := uint64(size[0]) * uint64(size[1]) * uint64(size[2]); items == 0 || items > MaxWorkgroup {
		return fmt.Errorf("%w: its workgroup is %v, but must have 1 to %d work-items", ErrBadPacket, size, MaxWorkgroup)
	}
	var rest [3]uint16
	cut := 0
	j.total = 1
	for i, n := range packet.Grid {
		j.count[i], j.partial[i] = (uint64(n)+uint64(size[i])-1)/uint64(size[i]), noID
		rest[i] = uint16(n % uint32(size[i]))
		if rest[i] != 0 {
			j.partial[i], cut = uint32(j.count[i]-1), cut|1<<i
		}
		over, total := bits.Mul64(j.total, j.count[i])
		if over != 0 || total > math.MaxInt64 {
			return fmt.Errorf("%w: its grid %v has more than 2^63 workgroups", ErrBadPacket, packet.Grid)
		}
		j.total = total
	}
	for which := range j.shapes {
		if which&^cut != 0 {
			continue
		}
		key := shapeKey{size: size, waveSize: uint8(j.kernel.WaveSize()), dimensions: uint8(j.kernel.WorkitemIDs)}
		for i := range size {
			if which>>i&1 != 0 {
				key.size[i] = rest[i]
			}
		}
		j.shapes[which] = j.queue.cp.shape(key)
	}
	return nil
}

// locate returns the id and the shape of the nth workgroup.
func (l *launch) locate(n uint64) (id [3]uint32, s *shape) {
	if n < l.count[0] {
		id[0] = uint32(n)
	} else {
		row := n / l.count[0]
		id = [3]uint32{uint32(n - row*l.count[0]), uint32(row % l.count[1]), uint32(row / l.count[1])}
	}
	which := 0
	for i := range id {
		if id[i] == l.partial[i] {
			which |= 1 << i
		}
	}
	return id, l.shapes[which]
}

func (l *launch) hasTag() bool { return len(l.freeTags) > 0 || len(l.groups) < l.maxGroups }

func (l *launch) takeTag() int {
	if tag, ok := pool.Pop(&l.freeTags); ok {
		return tag
	}
	l.groups = append(l.groups, workgroup{})
	return len(l.groups) - 1
}

// Init sets up a wave, from the kernel's ABI or from the save area.
func (j *job) Init(placed *cu.Workgroup, i int, w *shader.Wave) {
	w.Accesses = j.log
	if g := &j.groups[placed.Tag]; g.context != nil {
		g.context.load(j, i, w)
	} else {
		j.abi.start(j.kernel, placed, g.shape, i, w)
	}
	if j.checked != nil {
		j.attachChecker(placed, i, w)
	}
}

// Source gives a profile the line of an instruction.
func (j *job) Source(a memory.VAddr) (file, path string, line int) { return j.queue.process.source(a) }

// Freed offers the room that a wave has left.
func (j *job) Freed(u *cu.Unit) { j.queue.cp.offer(u) }

// Ended notes that a workgroup is over, and after the last one the kernel.
func (j *job) Ended(placed *cu.Workgroup) {
	q, p := j.queue, j.queue.cp
	g := &j.groups[placed.Tag]
	wasStopping, starved := g.state == stopping, !j.hasTag()
	j.oneRests()
	*g = workgroup{}
	j.freeTags = append(j.freeTags, placed.Tag)
	j.ended++
	if j.ended == j.total && j.stage == running {
		j.finish()
	}
	j.noteProgress()
	q.left(wasStopping)
	if starved && q.job == j { // for scratch, so it may be waiting for any unit
		q.deal()
	}
	p.offer(placed.Unit)
}

func (j *job) finish() {
	p := j.queue.cp
	j.activity = activity{}
	j.checked.End()
	j.endJournal()
	p.scheduler.kernelChanged()
	j.takeCounters()
	j.returnScratch()
	j.returnGWS()
	j.release(p.Now() + p.config.CompletionLatency)
}

// Stopped notes that a workgroup is at rest.
func (j *job) Stopped(placed *cu.Workgroup) {
	g := &j.groups[placed.Tag]
	switching := g.switching
	if g.switching = false; switching && g.state == started {
		j.restart(placed)
		return
	}
	g.state, g.stoppedAt = stopped, j.queue.cp.Now()
	j.oneRests()
	j.queue.oneStopped()
}

// Faulted halts the process.
func (j *job) Faulted(placed *cu.Workgroup, i int, err error) {
	q, g := j.queue, &j.groups[placed.Tag]
	if g.state == started {
		g.state = stopping
		q.stopping++
	}
	if j.stage == abandoned {
		return
	}
	j.record.Cut = sim.CutFaulted
	f := j.fault(err)
	f.InWave = true
	f.Workgroup = g.id
	f.Wave = g.waveIndex(i)
	f.Unit = describeUnit(placed.Unit)
	f.PC = placed.Wave(i).PC.Addr
	f.Where = q.process.describePC(j.kernel, f.PC)
	q.process.halt(f)
}

// waveIndex returns the number that wave i had at launch; a restore leaves out those that have ended.
func (g *workgroup) waveIndex(i int) int {
	if g.restoredWaves != nil {
		return int(g.restoredWaves[i])
	}
	return i
}

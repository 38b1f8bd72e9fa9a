package micro

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

var pointerChase = &Benchmark{
	Name: "pointer-chase", Description: "time of a dependent load, over 128-byte blocks in a random cyclic order",
	Params: []Param{
		number("working_set", 1<<20, chaseBlock, 4<<30, "bytes"),
		choice("path", "vector coherent scalar lds", "kind of load; coherent ones bypass L1, and lds ignores the working set"),
	},
	Units: append([]Unit{Cycles}, times[:3]...), module: "latency", run: chase,
}

// Each lap of the chain takes the next slot of every block.
const (
	chaseBlock = 128
	slots      = chaseBlock / 8
	unrolled   = 32 // loads in a round of the kernels
)

// chain is a buffer of blocks, and the order in which a lap visits them.
type chain struct {
	*rig
	base, end hip.Ptr
	order     []uint32
}

func chase(r *rig) Result {
	blocks := r.int("working_set") / chaseBlock
	c := chain{rig: r, base: r.alloc(blocks * chaseBlock), end: r.alloc(8)}
	if r.err != nil {
		return Result{}
	}
	c.order = make([]uint32, blocks)
	random := rand.New(rand.NewPCG(1, 0))
	for i := range c.order {
		j := random.IntN(i + 1)
		c.order[i], c.order[j] = c.order[j], uint32(i)
	}

	// A launch drops the caches nearest the wave, so a chain that might fit in one runs whole, within a launch.
	if near := max(r.gpu.CU.L1.Size, r.gpu.CU.Scalar.Size, r.gpu.Memory.GL1.Size); blocks*chaseBlock <= 2*int(near) {
		n := roundUp(slots*blocks, unrolled)
		c.link(0, slots*blocks)
		c.follow(0, n)
		return Result{Time: (c.follow(0, 2*n) - c.follow(0, n)) / sim.Time(n)}
	}

	// Otherwise the start of a lap stands for it. If a block has several lines, one lap in so many turns
	// to a line that has lain unused for longer; it is sampled apart, after a lap on each line.
	sample := min(blocks/unrolled*unrolled, 2048)
	lines := max(chaseBlock/int(r.gpu.Memory.L2.Line), 1)
	c.link(0, sample)
	c.link(blocks, sample)
	c.follow(0, 0)
	launch := c.follow(0, 0)
	for line := range lines {
		c.visit(line*slots/lines, 0)
	}
	load := (c.follow(0, sample) - launch) / sim.Time(sample)
	if lines > 1 {
		c.visit(0, sample)
		again := (c.follow(blocks, sample) - launch) / sim.Time(sample)
		load = again + scaled(load-again, lines, slots)
	}
	return Result{Time: load}
}

// address returns where the chain's nth link is.
func (c chain) address(n int) hip.Ptr {
	blocks := len(c.order)
	return c.base + hip.Ptr(c.order[n%blocks])*chaseBlock + hip.Ptr(n/blocks%slots*8)
}

// link writes n links. Only those that are followed need to exist.
func (c chain) link(first, n int) {
	for i := first; i < first+n; i++ {
		c.do(func() error {
			return c.rt.Poke(c.address(i), binary.LittleEndian.AppendUint64(nil, uint64(c.address(i+1))))
		})
	}
}

// follow returns the time of a kernel that follows n links.
func (c chain) follow(first, n int) sim.Time {
	c.launch("chase_"+c.values["path"], grid(1, 1), uint64(c.address(first)), n/unrolled, c.end)
	c.await(func() {}) // the launches stand for laps of one kernel, so no fence may empty L2 between them
	if c.err != nil {
		return 0
	}
	span, want := c.dispatches[len(c.dispatches)-1], c.address(first+n)
	if c.values["path"] == "lds" {
		want = c.address(first)
	}
	c.do(func() error {
		data, err := c.rt.Peek(c.end, 8)
		if err == nil && hip.Ptr(binary.LittleEndian.Uint64(data)) != want {
			return fmt.Errorf("the chain ended at %#x instead of %v", binary.LittleEndian.Uint64(data), want)
		}
		return err
	})
	return span.End - span.Start
}

// visit leaves the caches as the rest of a lap would, from a block on. It loads many blocks at
// once. Of a lap that is long enough to replace all their lines it takes only the end.
func (c chain) visit(slot, from int) {
	blocks := len(c.order)
	from = max(from, blocks-c.flushing()/int(c.gpu.Memory.L2.Line))
	if from >= blocks {
		return
	}
	addresses := make([]hip.Ptr, blocks-from)
	for i := range addresses {
		addresses[i] = c.address(slot*blocks + from + i)
	}
	// The list is in host memory, which the GPU does not keep in L2.
	list := own(c.rig, func() (hip.Ptr, error) { return c.rt.HostMalloc(hip.SizeOf[hip.Ptr](len(addresses)), 0) }, c.rt.Free)
	copy(get(c.rig, func() ([]hip.Ptr, error) { return hip.Slice[hip.Ptr](c.rt, list, len(addresses)) }), addresses)
	c.launch("visit", grid(1, 64), list, len(addresses), c.end)
}

var coldWalk = &Benchmark{
	Name: "cold-walk", Description: "kernel time of one wave that waits for a load from every 64 bytes, with cold caches",
	Params: []Param{
		number("steps", 1024, 0, 1<<15, "loads"),
		number("before", 0, 0, 1<<15, "loads of an earlier pass, which the steps then find in L2"),
	},
	Units: times, module: "latency",
	run: func(r *rig) Result {
		r.launch("walk", grid(1, 64), r.alloc(2<<20), r.int("before"), r.int("steps"))
		span := r.last(0)
		return Result{Time: span.End - span.Start}
	},
}

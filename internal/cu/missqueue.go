package cu

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// missQueue is a CU's requests that are on their way to L2 and back, oldest first.
type missQueue struct {
	ring       []miss // its length is a power of two
	head, tail uint32
	lines      int // that they take together
}

type miss struct {
	done  sim.Cycles
	lines int
}

func (q *missQueue) at(i uint32) *miss { return &q.ring[i&uint32(len(q.ring)-1)] }

// push adds a request whose end is unknown, and returns its number.
func (q *missQueue) push(lines int) uint32 {
	const shortestRing = 4
	if int(q.tail-q.head) == len(q.ring) {
		old := *q
		q.ring = make([]miss, max(2*len(old.ring), shortestRing))
		for i := q.head; i != q.tail; i++ {
			*q.at(i) = *old.at(i)
		}
	}
	*q.at(q.tail) = miss{done: unknown, lines: lines}
	q.lines += lines
	q.tail++
	return q.tail - 1
}

// retire drops the requests at its head that are done.
func (q *missQueue) retire(now sim.Cycles) {
	for ; q.head != q.tail && q.at(q.head).done <= now; q.head++ {
		q.lines -= q.at(q.head).lines
	}
}

// missQueueShare returns how much of the miss queue some lines take. Each tag bank has an equal
// part of it, so lines that all fall in one bank fill it as soon as four times as many would.
func (c *cluster) missQueueShare(lines []shader.Line) int {
	if len(lines) <= shader.TagBanks {
		return len(lines)
	}
	var inBank [shader.TagBanks]int
	for _, line := range lines {
		inBank[line.Addr>>(c.l1Banks.LineShift%64)%shader.TagBanks]++
	}
	return shader.TagBanks * slices.Max(inBank[:])
}

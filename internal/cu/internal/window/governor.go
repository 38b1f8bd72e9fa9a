package window

import "time"

const (
	trialLength               = 4 * time.Millisecond
	shortestStay, longestStay = 20 * time.Millisecond, 3 * time.Second
)

// governor decides whether more threads pay. On a busy host, or with little work in a window, they
// cost time, and no result depends on them. So now and then it tries the other way for a stretch of
// windows. It changes over if that beats the stretches on both sides, as a kernel's phases differ too.
type governor struct {
	serial bool
	stage  stage
	stay   time.Duration

	last         time.Time // when the previous window began; zero if it was not one to judge by
	spent        time.Duration
	load         uint64
	usual, other float64 // rates
}

type stage uint8

const (
	staying stage = iota
	timingBefore
	timingOther
	timingAfter
)

// skip notes a window that is too small to share.
func (g *governor) skip() { g.last = time.Time{} }

// parallel is told of a window that begins, and of the previous one's load.
func (g *governor) parallel(now time.Time, load uint64) bool {
	if !g.last.IsZero() {
		g.spent += now.Sub(g.last)
		g.load += load
	}
	g.last = now
	if g.spent < trialLength || g.stage == staying && g.spent < g.stay {
		return !g.serial
	}
	switch rate := float64(g.load) / g.spent.Seconds(); {
	case g.stage == staying:
		g.stage = timingBefore
	case g.stage == timingBefore:
		g.stage, g.usual = timingOther, rate
		g.change()
	case g.stage == timingOther:
		g.stage, g.other = timingAfter, rate
		g.change()
	case g.other > max(g.usual, rate):
		g.stage, g.stay = staying, shortestStay
		g.change()
	default:
		g.stage, g.stay = staying, min(max(4*g.stay, 4*shortestStay), longestStay)
	}
	g.spent, g.load = 0, 0
	return !g.serial
}

// change does not judge by the next window, in which clusters move between cores.
func (g *governor) change() {
	g.serial = !g.serial
	g.skip()
}

package cu

import "time"

const (
	trialLength               = 12 * time.Millisecond
	shortestStay, longestStay = 100 * time.Millisecond, 3 * time.Second
)

// governor decides whether more threads pay. On a busy host, or with little work in a
// window, they cost time, and no result depends on them. So now and then it times a
// stretch of windows each way, and stays with the faster for ever longer.
type governor struct {
	serial bool
	stage  stage
	stay   time.Duration

	last         time.Time // when the previous window began; zero if it was not one to judge by
	spent        time.Duration
	instructions uint64
	usualRate    float64
}

type stage uint8

const (
	staying stage = iota
	timingUsual
	timingOther
)

// skip notes a window that is too small to share.
func (g *governor) skip() { g.last = time.Time{} }

// parallel is told of a window that begins, and how many instructions the previous one had.
func (g *governor) parallel(now time.Time, instructions uint64) bool {
	if !g.last.IsZero() {
		g.spent += now.Sub(g.last)
		g.instructions += instructions
	}
	g.last = now
	if g.spent < trialLength || g.stage == staying && g.spent < g.stay {
		return !g.serial
	}
	switch rate := float64(g.instructions) / g.spent.Seconds(); {
	case g.stage == staying:
		g.stage = timingUsual
	case g.stage == timingUsual:
		g.stage, g.usualRate, g.serial = timingOther, rate, !g.serial
	case rate > g.usualRate:
		g.stage, g.stay = staying, shortestStay
	default:
		g.stage, g.stay, g.serial = staying, min(max(4*g.stay, 2*shortestStay), longestStay), !g.serial
	}
	g.spent, g.instructions = 0, 0
	return !g.serial
}

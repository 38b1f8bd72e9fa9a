package kfd

import (
	"bytes"
	"regexp"
	"runtime"
	"runtime/metrics"
)

// program is the goroutines that may make calls: those that have done so, and those that they have started.
type program struct {
	members map[string]bool // by id
	counts  []metrics.Sample
	// inSystemCalls is how many goroutines of others stay in one, as that of package os/signal does.
	inSystemCalls uint64
	stacks        []byte
}

var (
	goroutineHead = regexp.MustCompile(`^goroutine (\d+) \[([^\]]*)`)
	blockedStatus = regexp.MustCompile(`^(chan |select|sync\.|sleep|IO wait|coroutine)`)
)

func (p *program) includeCaller() {
	if p.members == nil {
		p.members = map[string]bool{}
		p.counts = []metrics.Sample{
			{Name: "/sched/goroutines/running:goroutines"},
			{Name: "/sched/goroutines/runnable:goroutines"},
			{Name: "/sched/goroutines/not-in-go:goroutines"},
		}
	}
	var head [64]byte
	p.members[string(goroutineHead.FindSubmatch(head[:runtime.Stack(head[:], false)])[1])] = true
}

// isBlocked reports whether all members but the caller are blocked. It is quick when no other goroutine
// at all is running. Otherwise it answers no, unless it is to look closely, which stops the world.
func (p *program) isBlocked(closely bool) bool {
	metrics.Read(p.counts)
	running := p.counts[0].Value.Uint64()
	runnable := p.counts[1].Value.Uint64()
	inSystemCalls := p.counts[2].Value.Uint64()
	if running+runnable == 1 && inSystemCalls <= p.inSystemCalls {
		return true
	}
	if !closely {
		return false
	}
	blocked := true
	p.inSystemCalls = 0
	for _, stack := range bytes.Split(p.allStacks(), []byte("\n\n"))[1:] { // the first is the caller's
		head := goroutineHead.FindSubmatch(stack)
		switch {
		case head == nil:
		case p.includes(string(head[1]), stack):
			// One that waits for the threads of another node would wait for this one in turn.
			blocked = blocked && (blockedStatus.Match(head[2]) || bytes.Contains(stack, []byte("kfd.(*goroutines).settle(")))
		case bytes.Contains(stack, []byte("os/signal.signal_recv(")):
			p.inSystemCalls++
		}
	}
	return blocked
}

func (p *program) includes(id string, stack []byte) bool {
	const created = " in goroutine "
	if at := bytes.LastIndex(stack, []byte(created)); at >= 0 && !p.members[id] && !bytes.Contains(stack, []byte("os/signal.loop(")) {
		parent, _, _ := bytes.Cut(stack[at+len(created):], []byte("\n"))
		if p.members[string(parent)] {
			p.members[id] = true
		}
	}
	return p.members[id]
}

func (p *program) allStacks() []byte {
	for {
		if n := runtime.Stack(p.stacks, true); n < len(p.stacks) {
			return p.stacks[:n]
		}
		p.stacks = make([]byte, max(2*len(p.stacks), 64<<10))
	}
}

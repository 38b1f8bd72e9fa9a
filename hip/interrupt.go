package hip

import (
	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// handlers is what a process does when the driver has an event for it. A handler runs at the
// instant of its event, on whichever thread is waiting then, and must itself not wait.
type handlers struct {
	traced     map[int]map[uint64]func(sim.Span) // by queue, then position
	alarms     map[uint64]func()
	alarmCount uint64
}

func newHandlers() handlers {
	return handlers{traced: map[int]map[uint64]func(sim.Span){}, alarms: map[uint64]func(){}}
}

// handleEvents does the job of ROCr's handler threads, for all processes.
func (s *system) handleEvents() {
	for {
		e, ok := s.driver.NextEvent()
		if !ok {
			return
		}
		if p := s.processes[e.Process]; p != nil {
			p.handle(e)
		}
	}
}

func (p *process) handle(e driver.Event) {
	switch e.Kind {
	case driver.Fault:
		p.faulted(e.Err)
	case driver.Interrupt:
		p.signals.interrupted(e.ID)
	case driver.Alarm:
		if ring, ok := take(p.handlers.alarms, e.ID); ok {
			ring()
		}
	case driver.PagesMoved:
		p.moved = append(p.moved, p)
	case driver.Traced:
		if ended, ok := take(p.handlers.traced[e.Queue], e.ID); ok {
			ended(e.Span)
		}
	}
}

func take[F func() | func(sim.Span)](from map[uint64]F, id uint64) (F, bool) {
	f, ok := from[id]
	delete(from, id)
	return f, ok
}

// label tells the driver's profiler of work that is about to be submitted. ended, unless nil, gets its span.
func (p *process) label(queue int, position uint64, l driver.Label, ended func(sim.Span)) error {
	if ended != nil {
		l.Notify = true
		if p.handlers.traced[queue] == nil {
			p.handlers.traced[queue] = map[uint64]func(sim.Span){}
		}
		p.handlers.traced[queue][position] = ended
	}
	return p.kfd.Trace(queue, position, l)
}

// wake calls f once, when a host thread that sleeps on a word would wake; for address 0, one that is woken now.
// It returns the alarm's id.
func (p *process) wake(word memory.VAddr, f func()) uint64 {
	return p.alarm(word, p.node.Config.Host.Wake, f)
}

// alarm is wake with any delay.
func (p *process) alarm(word memory.VAddr, delay sim.Time, f func()) uint64 {
	h := &p.handlers
	h.alarmCount++
	h.alarms[h.alarmCount] = f
	p.kfd.SetAlarm(h.alarmCount, word, delay)
	return h.alarmCount
}

func (p *process) cancelAlarm(id uint64) {
	delete(p.handlers.alarms, id)
	p.kfd.SetAlarm(id, 0, sim.Forever)
}

package report

import "github.com/gfxsim/gfxsim/sim"

// recentCalls is how many calls may pass between one and its work for an arrow still to join them.
const recentCalls = 1 << 17

// flows draws the timeline's arrows from a call to its work. Either may be recorded first.
type flows struct {
	calls   []call              // a ring, by correlation id
	waiting map[uint64][]anchor // work whose call has not returned
	count   uint64
}

// anchor is one end of an arrow.
type anchor struct {
	place
	at sim.Time
}

type call struct {
	anchor
	correlation      uint64
	returned, copied bool
}

// find returns a call's entry, or nil if a later call has taken it.
func (f *flows) find(correlation uint64) *call {
	i := int(correlation % recentCalls)
	if i >= len(f.calls) {
		f.calls = append(f.calls, make([]call, i+1-len(f.calls))...)
	}
	c := &f.calls[i]
	if c.correlation < correlation {
		*c = call{correlation: correlation}
	}
	if c.correlation != correlation || correlation == 0 {
		return nil
	}
	return c
}

// called notes where a call is drawn, and joins to it the work that was recorded first.
func (t *timeline) called(correlation uint64, from anchor) {
	if c := t.flows.find(correlation); c != nil {
		c.anchor, c.returned = from, true
	}
	for _, to := range t.flows.waiting[correlation] {
		t.arrow(from, to)
	}
	delete(t.flows.waiting, correlation)
}

// caused joins work to its call. A copy gets one arrow, however many transfers it has.
func (t *timeline) caused(correlation uint64, to anchor, transfer bool) {
	c := t.flows.find(correlation)
	if c == nil || transfer && c.copied {
		return
	}
	c.copied = c.copied || transfer
	if c.returned {
		t.arrow(c.anchor, to)
		return
	}
	if t.flows.waiting == nil {
		t.flows.waiting = map[uint64][]anchor{}
	}
	t.flows.waiting[correlation] = append(t.flows.waiting[correlation], to)
}

func (t *timeline) arrow(from, to anchor) {
	t.flows.count++
	e := event(t.file.buf)
	e = e.number(`,{"ph":"s","cat":"flow","name":"call","id":`, t.flows.count).at(from.place, from.at).raw("}\n")
	e = e.number(`,{"ph":"f","bp":"e","cat":"flow","name":"call","id":`, t.flows.count).at(to.place, to.at).raw("}\n")
	t.file.put(row(e))
}

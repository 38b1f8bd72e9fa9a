package ext_test

import (
	"errors"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// These extensions keep state, so that any change in the order of calls would show. The key fault makes each misbehave.

func init() {
	ext.Register("busiest", "", busiest{})
	ext.Register("scatter", "", scatter{Stride: 1})
	ext.Register("picky", "", picky{Every: 3})
	ext.Register("ahead", "", ahead{Lines: 1})
	ext.Register("one-bank", "", oneBank{})
	ext.Register("fixed", "", fixed{Latency: sim.Microsecond})
	memory.RegisterPolicy("past-the-end", func(_, ways int) memory.Policy { return pastTheEnd(ways) })
}

// Fault is the key that all of them have.
type Fault struct {
	Fault string `yaml:"fault"`
}

// bad panics if that is asked for, and otherwise reports whether to answer nonsense.
func (f Fault) bad() bool {
	if f.Fault == "panic" {
		var none []int
		_ = none[len(f.Fault)]
	}
	return f.Fault == "nonsense"
}

type busiest struct {
	Fault `yaml:",inline"`
	Seen  ext.Counter `counter:"seen"`
	shift uint64
}

func (s *busiest) Issued(w *ext.Wave) {
	s.Seen++
	s.shift = (s.shift + w.Arrival) % 3
}

func (s *busiest) Before(a, b *ext.Wave) bool {
	if s.Fault.Fault == "count" {
		s.Seen++
	}
	if s.Fault.Fault == "change" {
		s.shift++
	}
	return s.bad() || a.Issued>>s.shift > b.Issued>>s.shift
}

type scatter struct {
	Fault  `yaml:",inline"`
	Stride int         `yaml:"stride" range:"0..64"`
	Placed ext.Counter `counter:"placed"`
}

func (s *scatter) Place(w *ext.Workgroup) {
	s.Placed++
	w.XCD = w.Index * s.Stride % w.XCDs
	w.Unit = w.Index / 2 * s.Stride % w.Units
	w.Order = -w.Index
	if s.bad() {
		w.XCD = w.XCDs
	}
}

type picky struct {
	Fault   `yaml:",inline"`
	Every   int         `yaml:"every" range:"1..9"`
	Loads   ext.Counter `counter:"loads"`
	Hits    ext.Counter `counter:"hits"`
	Vecadd  ext.Counter `counter:"vecadd"`
	Victims ext.Counter `counter:"victims"`
	ways, n int
}

func (p *picky) Init(s ext.Site) { p.ways = s.Cache.Ways }

func (p *picky) Validate() error {
	if p.Every == 7 {
		return errors.New("seven is unlucky")
	}
	return nil
}

func (p *picky) Insert(a *ext.Access) ext.Insertion {
	if a.Operation == ext.Load {
		p.Loads++
		if a.Hit {
			p.Hits++
		}
		if a.Kernel == "vecadd" && a.Process == 1 && a.Offset > 0 && a.Offset < 512 {
			p.Vecadd++
		}
	}
	p.n++
	switch {
	case p.bad():
		return 9
	case p.n%p.Every == 0:
		return ext.Bypass
	}
	return ext.AsUsual
}

func (p *picky) Touch(int, int, memory.PAddr, bool) {}

func (p *picky) Victim(int) int {
	p.Victims++
	return p.n % p.ways
}

type pastTheEnd int

func (pastTheEnd) Touch(int, int, memory.PAddr, bool) {}
func (p pastTheEnd) Victim(int) int                   { return int(p) }

type ahead struct {
	Fault `yaml:",inline"`
	Lines int `yaml:"lines" range:"1..64"`
	line  memory.PAddr
}

func (p *ahead) Init(s ext.Site) { p.line = memory.PAddr(s.Cache.Line) }

func (p *ahead) Prefetch(a *ext.Access, lines []memory.PAddr) []memory.PAddr {
	if p.bad() {
		return make([]memory.PAddr, 100)
	}
	if a.Operation != ext.Load {
		return lines
	}
	return append(lines, a.Addr+memory.PAddr(p.Lines)*p.line, 1<<63)
}

// oneBank gives each line a row of its own, all in one bank.
type oneBank struct {
	Fault `yaml:",inline"`
}

func (m oneBank) Map(offset uint64) ext.Location {
	if m.bad() {
		return ext.Location{Channel: -1}
	}
	return ext.Location{Row: offset / 128}
}

type fixed struct {
	Fault   `yaml:",inline"`
	Latency sim.Time    `yaml:"latency" range:"0..1ms"`
	Read    ext.Counter `counter:"read"`
}

func (m *fixed) Serve(r ext.Request) sim.Time {
	if !r.Write {
		m.Read += ext.Counter(r.Bytes)
	}
	if m.bad() {
		return 0
	}
	return r.At + m.Latency
}

func init() {
	ext.Register("moody", "", moody{})
	ext.Register("moody-behind-pointer", "", moodyBehindPointer{})
}

// moody turns its order round now and then. All its state is in its own fields.
type moody struct{ youngestFirst bool }

func (s *moody) Issued(w *ext.Wave) { s.youngestFirst = s.youngestFirst != (w.Issued%16 == 0) }

func (s *moody) Before(a, b *ext.Wave) bool { return s.youngestFirst && a.Arrival > b.Arrival }

type moodyBehindPointer struct{ *moody }

func (s *moodyBehindPointer) Init(ext.Site) { s.moody = &moody{} }

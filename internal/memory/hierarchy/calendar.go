package hierarchy

import (
	"maps"
	"math/bits"

	"github.com/gfxsim/gfxsim/sim"
)

// Calendar is a resource that serves one request at a time, such as a channel
// or a link. Unlike a next-free time it fills gaps, so a booking far ahead
// delays nothing that comes earlier.
//
// Time is cut into pages, each counting how much of it is booked. Throughput is
// exact; a request's wait is right to within one page.
type Calendar struct {
	pages []page // a ring, indexed by page number
	// backlog is a run of pages that are known to be full, so that a saturated resource is booked as quickly as an idle one.
	backlog, backlogEnd int64
	shift               uint8 // log2 of a page's length
	far                 *sparsePages
}

// sparsePages takes the ring's place while a few bookings span a long time, as behind a very slow
// resource. A ring would grow with that time, and this grows only with the bookings.
type sparsePages struct {
	pages map[int64]*page
	sweep int // the size at which to drop the pages that have passed
}

type page struct {
	number int64
	booked int32
	skip   int32 // if full: how far ahead the next page that may have room is
}

// NewCalendar returns a free calendar whose usual booking lasts service.
func NewCalendar(service sim.Time) Calendar {
	const bookingsPerPage, shortest, longest = 4, 11, 24
	return Calendar{shift: uint8(min(max(bits.Len64(uint64(service*bookingsPerPage)), shortest), longest))}
}

// Reserve books d of service, none of it before at, and returns when the last
// of it ends. No later call may ask for a time before now.
func (c *Calendar) Reserve(now, at, d sim.Time) sim.Time {
	shift := c.shift & 63
	n := int64(at) >> shift
	if uint64(n-c.backlog) < uint64(c.backlogEnd-c.backlog) {
		n = c.backlogEnd
	}
	if i := uint64(n) & uint64(len(c.pages)-1); i < uint64(len(c.pages)) {
		// Whether the slot's page has passed is a toss-up, so it is a mask and not a branch.
		p := &c.pages[i]
		passed := (p.number - int64(now)>>shift) >> 63
		if booked := sim.Time(int64(p.booked)&^passed) + d; (p.number^n)&^passed == 0 && booked < 1<<shift {
			*p = page{number: n, booked: int32(booked)}
			return max(at+d, sim.Time(n<<shift)+booked)
		}
	}
	return c.spill(int64(now)>>shift, n, at, d)
}

// spill books a request that does not fit in page n, the first that may have room for it.
func (c *Calendar) spill(oldest, n int64, at, d sim.Time) sim.Time {
	length, first := sim.Time(1)<<c.shift, n
	for left := d; ; n++ {
		n = c.firstWithRoom(oldest, n)
		p := c.page(oldest, n)
		take := min(left, length-sim.Time(p.booked))
		p.booked += int32(take)
		if sim.Time(p.booked) == length {
			p.skip = 1
		}
		left -= take
		if left == 0 {
			c.noteFull(first, n+int64(p.skip))
			return max(at+d, sim.Time(n)*length+sim.Time(p.booked))
		}
	}
}

// noteFull adds a run of full pages to the backlog if the two meet, and otherwise puts it in the backlog's place.
func (c *Calendar) noteFull(first, end int64) {
	if first <= c.backlogEnd && c.backlog <= end {
		first, end = min(first, c.backlog), max(end, c.backlogEnd)
	}
	if first < end {
		c.backlog, c.backlogEnd = first, end
	}
}

// firstWithRoom crosses a backlog, halving the path as it goes so that a long queue stays cheap.
func (c *Calendar) firstWithRoom(oldest, n int64) int64 {
	var previous *page
	for p := c.page(oldest, n); p.skip != 0; p = c.page(oldest, n) {
		n += int64(p.skip)
		if previous == nil {
			previous = p
		} else {
			previous.skip += p.skip
			previous = nil
		}
	}
	return n
}

// page returns page n, reusing the slot of one that has passed or growing the ring.
func (c *Calendar) page(oldest, n int64) *page {
	for c.far == nil {
		if len(c.pages) > 0 {
			p := &c.pages[n&int64(len(c.pages)-1)]
			if p.number != n && (p.number < oldest || p.booked == 0) {
				*p = page{number: n}
			}
			if p.number == n {
				return p
			}
		}
		c.grow(oldest)
	}
	f := c.far
	if p := f.pages[n]; p != nil {
		return p
	}
	if len(f.pages) >= f.sweep {
		maps.DeleteFunc(f.pages, func(number int64, _ *page) bool { return number < oldest })
		f.sweep = 2*len(f.pages) + 64
		if len(f.pages) == 0 {
			c.far = nil
			return c.page(oldest, n)
		}
	}
	f.pages[n] = &page{number: n}
	return f.pages[n]
}

// grow doubles the ring, or gives it up if it is large and nearly empty.
func (c *Calendar) grow(oldest int64) {
	const large, sparse = 1 << 13, 16
	old, live := c.pages, c.pages[:0]
	for _, p := range old {
		if p.booked != 0 && p.number >= oldest {
			live = append(live, p)
		}
	}
	if len(old) >= large && len(live) < len(old)/sparse {
		c.pages, c.far = nil, &sparsePages{pages: map[int64]*page{}}
		for _, p := range live {
			c.far.pages[p.number] = &p
		}
		return
	}
	c.pages = make([]page, max(2*len(old), 4))
	for _, p := range live {
		c.pages[p.number&int64(len(c.pages)-1)] = p
	}
}

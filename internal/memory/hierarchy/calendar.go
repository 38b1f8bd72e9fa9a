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
	shift               uint8  // log2 of a page's length
	latest              uint32 // the place in the ring that was booked last; only prefetching uses it
	far                 *sparsePages
}

// sparsePages takes the ring's place while a few bookings span a long time, as behind a very slow
// resource. A ring would grow with that time, and this grows only with the bookings.
type sparsePages struct {
	pages map[int64]*page
	sweep int // the size at which to drop the pages that have passed
}

// page packs its number, a bit that says whether it is full, and as many bits as its length needs.
// Those hold how much is booked or, if it is full, how far ahead the next page that may have room is.
type page uint64

func (c *Calendar) freePage(n int64) page { return page(n) << (c.shift & 63) << 1 }

func (c *Calendar) numberOf(p page) int64 { return int64(p >> (c.shift & 63) >> 1) }

// booked is at least a page's length if it is full.
func (c *Calendar) booked(p page) sim.Time { return sim.Time(p & (2<<(c.shift&63) - 1)) }

// skip is 0 if a page is not full.
func (c *Calendar) skip(p page) int64 { return max(int64(c.booked(p))-1<<(c.shift&63), 0) }

// fullPage returns page n, with a skip of as much as it can hold.
func (c *Calendar) fullPage(n, skip int64) page {
	length := int64(1) << (c.shift & 63)
	return c.freePage(n) + page(length+min(skip, length-1))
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
		p, free := c.pages[i], c.freePage(n)
		passed := (c.numberOf(p) - int64(now)>>shift) >> 63
		// If it is another page's, this is more than a page's length.
		if booked := uint64(p^free)&^uint64(passed) + uint64(d); booked < 1<<shift {
			c.pages[i], c.latest = free+page(booked), uint32(i)
			return max(at+d, sim.Time(n<<shift)+sim.Time(booked))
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
		take := min(left, length-c.booked(*p))
		*p += page(take)
		booked := c.booked(*p)
		if booked == length {
			*p = c.fullPage(n, 1)
		}
		left -= take
		if left == 0 {
			c.noteFull(first, n+c.skip(*p))
			c.latest = uint32(n) & uint32(len(c.pages)-1)
			return max(at+d, sim.Time(n)*length+booked)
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
	for p := c.page(oldest, n); c.skip(*p) != 0; p = c.page(oldest, n) {
		n += c.skip(*p)
		if previous == nil {
			previous = p
		} else {
			from := c.numberOf(*previous)
			*previous = c.fullPage(from, n-from)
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
			if held := c.numberOf(*p); held != n && (held < oldest || c.booked(*p) == 0) {
				*p = c.freePage(n)
			}
			if c.numberOf(*p) == n {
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
	f.pages[n] = new(c.freePage(n))
	return f.pages[n]
}

// grow doubles the ring, or gives it up if it is large and nearly empty.
func (c *Calendar) grow(oldest int64) {
	const large, sparse = 1 << 13, 16
	old, live := c.pages, c.pages[:0]
	for _, p := range old {
		if c.booked(p) != 0 && c.numberOf(p) >= oldest {
			live = append(live, p)
		}
	}
	if len(old) >= large && len(live) < len(old)/sparse {
		c.pages, c.far = nil, &sparsePages{pages: map[int64]*page{}}
		for _, p := range live {
			c.far.pages[c.numberOf(p)] = &p
		}
		return
	}
	c.pages = make([]page, max(2*len(old), 4))
	for _, p := range live {
		c.pages[c.numberOf(p)&int64(len(c.pages)-1)] = p
	}
}

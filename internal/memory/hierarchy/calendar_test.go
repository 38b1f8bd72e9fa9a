package hierarchy

import (
	"runtime"
	"testing"

	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestABacklogIsServedAtExactlyTheServiceRate(t *testing.T) {
	const service = 3 * sim.Nanosecond
	c := NewCalendar(service)
	for i := range sim.Time(10_000) {
		require.Equal(t, (i+1)*service, c.Reserve(0, 0, service))
	}
}

func TestABookingFarAheadDelaysNothingEarlier(t *testing.T) {
	c := NewCalendar(sim.Nanosecond)
	assert.Equal(t, 2*sim.Millisecond, c.Reserve(0, sim.Millisecond, sim.Millisecond))
	assert.Equal(t, 6*sim.Nanosecond, c.Reserve(0, 5*sim.Nanosecond, sim.Nanosecond))
	assert.InDelta(t, 2*sim.Millisecond.Seconds(), c.Reserve(0, 1500*sim.Microsecond, sim.Nanosecond).Seconds(), 10e-9)
}

// A queue that serves in arrival order is the independent reference.
func TestRequestsInOrderWaitAsInAQueueToWithinAPage(t *testing.T) {
	const service, page = sim.Nanosecond, 4096 * sim.Picosecond
	rapid.Check(t, func(t *rapid.T) {
		c := NewCalendar(service)
		var now, free sim.Time
		for range 200 {
			now += sim.Time(rapid.IntRange(0, 9000).Draw(t, "gap"))
			d := sim.Time(rapid.IntRange(1, 9000).Draw(t, "length"))
			free = max(free, now) + d
			end := c.Reserve(now, now, d)
			require.GreaterOrEqual(t, end, now+d)
			require.LessOrEqual(t, end, free)
			require.Greater(t, end, free-page)
		}
	})
}

func BenchmarkReserve(b *testing.B) {
	c := NewCalendar(sim.Nanosecond)
	for i := range sim.Time(b.N) {
		now := i * sim.Nanosecond
		c.Reserve(now, now+i%64*sim.Nanosecond, sim.Nanosecond)
	}
}

func TestBookingsFarApartCostMemoryOnlyForThemselves(t *testing.T) {
	const bookings, apart = 20_000, 1 << 23 * sim.Picosecond // a ring would need 40 million pages
	c := NewCalendar(100 * sim.Picosecond)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for round := range sim.Time(2) {
		for i := range sim.Time(bookings) {
			require.Equal(t, i*apart+(round+1)*sim.Nanosecond, c.Reserve(0, i*apart, sim.Nanosecond))
		}
	}
	runtime.ReadMemStats(&after)
	assert.Less(t, sim.Bytes(after.TotalAlloc-before.TotalAlloc), 16*sim.MiB)
	for i := range sim.Time(4 * bookings) { // until all those have passed, and the ring is back
		now := sim.Second + i*apart
		require.Equal(t, now+sim.Nanosecond, c.Reserve(now, now, sim.Nanosecond))
	}
}

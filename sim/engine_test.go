package sim_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/gfxsim/gfxsim/sim"
	akita "github.com/sarchlab/akita/v3/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
)

func TestEventsFireByTimeThenComponentThenSequence(t *testing.T) {
	type key struct {
		at                  sim.Time
		component, sequence int
	}
	rapid.Check(t, func(t *rapid.T) {
		e := sim.NewEngine()
		components := []*sim.Component{e.NewComponent("A"), e.NewComponent("B"), e.NewComponent("C")}
		var fired []key
		events, pending := make([]*sim.Event, 12), map[int]key{}
		for i := range events {
			events[i] = components[i%3].NewEvent(func() { fired = append(fired, key{e.Now(), i % 3, pending[i].sequence}) })
		}
		for sequence, i := range rapid.SliceOf(rapid.IntRange(0, 11)).Draw(t, "events") {
			if at := rapid.IntRange(-1, 4).Draw(t, "at"); at < 0 {
				events[i].Cancel()
				delete(pending, i)
			} else {
				events[i].At(sim.Time(at))
				pending[i] = key{sim.Time(at), i % 3, sequence}
			}
		}
		require.NoError(t, e.Run())
		var want []key
		for _, k := range pending {
			want = append(want, k)
		}
		slices.SortFunc(want, func(a, b key) int {
			return cmp.Or(cmp.Compare(a.at, b.at), a.component-b.component, a.sequence-b.sequence)
		})
		require.Equal(t, want, fired)
	})
}

// ticker counts an event every nanosecond, without end.
func ticker(e *sim.Engine) *int {
	ticks := new(int)
	var ev *sim.Event
	ev = e.NewComponent("Ticker").NewEvent(func() { *ticks++; ev.After(sim.Nanosecond) })
	ev.After(sim.Nanosecond)
	return ticks
}

func TestAWaitEndsAtItsConditionOrDeadline(t *testing.T) {
	e := sim.NewEngine()
	ticks := ticker(e)
	require.NoError(t, e.RunUntil(func() bool { return *ticks == 5 }))
	assert.Equal(t, 5*sim.Nanosecond, e.Now())
	require.NoError(t, e.RunFor(2500*sim.Picosecond))
	assert.Equal(t, 7500*sim.Picosecond, e.Now())
	assert.Equal(t, 7, *ticks)
}

func TestAWaitThatCannotEndSaysWhy(t *testing.T) {
	forever := func() bool { return false }
	e := sim.NewEngine()
	require.ErrorIs(t, e.RunUntil(forever), sim.ErrIdle)

	ticker(e)
	e.SetTimeLimit(10 * sim.Nanosecond)
	require.ErrorIs(t, e.RunUntil(forever), sim.ErrTimeLimit)
	assert.Equal(t, 10*sim.Nanosecond, e.Now())

	e.Interrupt()
	require.ErrorIs(t, e.RunUntil(forever), sim.ErrInterrupted)
}

func TestContinueYieldsToEarlierEventsAndTheDeadline(t *testing.T) {
	e := sim.NewEngine()
	var log []sim.Time
	var fast *sim.Event
	fast = e.NewComponent("Fast").NewEvent(func() {
		for log = append(log, e.Now()); fast.Continue(e.Now() + 10); {
			log = append(log, e.Now())
		}
	})
	fast.At(0)
	e.NewComponent("Slow").NewEvent(func() { log = append(log, -e.Now()) }).At(20)
	require.NoError(t, e.RunFor(35))
	assert.Equal(t, []sim.Time{0, 10, 20, -20, 30}, log)
}

type akitaHandler func(akita.Event)

func (h akitaHandler) Handle(e akita.Event) error { h(e); return nil }

func TestAkitaComponentsShareTheTimeline(t *testing.T) {
	e := sim.NewEngine()
	ticks, seen := ticker(e), -1
	var foreign akita.Engine = e
	foreign.Schedule(akita.NewEventBase(3.5e-9, akitaHandler(func(akita.Event) {
		seen = *ticks
		assert.InDelta(t, 3.5e-9, float64(foreign.CurrentTime()), 1e-13)
	})))
	require.NoError(t, e.RunFor(10*sim.Nanosecond))
	assert.Equal(t, 3, seen)
}

func TestObserversHearEveryComponent(t *testing.T) {
	e := sim.NewEngine()
	early := e.NewComponent("Early")
	assert.False(t, early.Observed())
	var heard []string
	e.Observe(sim.Observer(func(r sim.Record) { heard = append(heard, r.(*sim.APICall).Function) }))
	early.Emit(&sim.APICall{Function: "early"})
	e.NewComponent("Late").Emit(&sim.APICall{Function: "late"})
	assert.Equal(t, []string{"early", "late"}, heard)
}

func BenchmarkEvent(b *testing.B) {
	e := sim.NewEngine()
	ticker(e)
	b.ReportAllocs()
	require.NoError(b, e.RunFor(sim.Time(b.N)*sim.Nanosecond))
}

func TestAWaitAfterAPanicFailsAndDoesNotHang(t *testing.T) {
	e := sim.NewEngine()
	c := e.NewComponent("Block")
	c.NewEvent(func() { panic("bug") }).At(1)
	c.NewEvent(func() {}).At(2)
	require.Panics(t, func() { _ = e.Run() })
	assert.ErrorContains(t, e.Run(), "has panicked")
}

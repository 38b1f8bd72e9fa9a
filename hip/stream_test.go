package hip_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func TestNullStreamRules(t *testing.T) {
	for _, profile := range []string{"rocm-6", "hcc-2016"} {
		for _, c := range []struct {
			name          string
			first, second int // null, blocking, another blocking, non-blocking
			want          int
		}{
			{"one stream is in order", 1, 1, 12},
			{"null follows blocking", 1, 0, 12},
			{"blocking follows null", 0, 1, 12},
			{"two blocking streams overlap", 1, 2, 21},
			{"null overtakes non-blocking", 3, 0, 21},
			{"non-blocking overtakes null", 0, 3, 21},
		} {
			t.Run(profile+"/"+c.name, func(t *testing.T) {
				r := newRig(t, "mi210", "runtime.profile="+profile)
				r.ok(r.StreamSynchronize(nil))
				streams := []*hip.Stream{nil, r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{NonBlocking: true})}
				log := r.digitLog()
				log.append(streams[c.first], 1, slow)
				log.append(streams[c.second], 2, quick)
				assert.Equal(t, c.want, log.read())
			})
		}
	}
}

func TestStreamsBeyondTheLimitShareQueues(t *testing.T) {
	for _, c := range []struct {
		third hip.StreamOptions
		want  int
	}{{hip.StreamOptions{}, 12}, {hip.StreamOptions{Priority: hip.PriorityHigh}, 21}, {hip.StreamOptions{CUMask: []uint32{0xff}}, 21}} {
		r := newRig(t, "mi210", "runtime.hardware_queues=2")
		first, _, third := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.stream(c.third)
		log := r.digitLog()
		log.append(first, 1, slow)
		log.append(third, 2, quick)
		assert.Equal(t, c.want, log.read(), "%+v", c.third)
	}
}

func TestEventsOrderAndTimeWork(t *testing.T) {
	r := newRig(t, "mi210")
	var kernels []sim.Span
	r.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
		if d, ok := record.(*sim.Dispatch); ok {
			kernels = append(kernels, d.Span)
		}
	}))
	a, b, start, stop, log := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.event(), r.event(), r.digitLog()
	_, err := r.EventElapsed(start, stop)
	require.ErrorIs(t, err, hip.ErrInvalidHandle)
	r.ok(r.EventRecord(start, a))
	log.append(a, 1, slow)
	r.ok(r.EventRecord(stop, a))
	r.ok(r.StreamWaitEvent(b, stop))
	log.append(b, 2, quick)
	_, err = r.EventElapsed(start, stop)
	require.ErrorIs(t, err, hip.ErrNotReady)
	for done := false; !done; {
		done, err = r.EventQuery(stop)
		r.ok(err)
	}
	assert.Equal(t, 12, log.read())
	elapsed, err := r.EventElapsed(start, stop)
	r.ok(err)
	assert.Greater(t, elapsed, kernels[0].Duration())
	assert.Less(t, elapsed, kernels[0].Duration()+10*sim.Microsecond)

	config := single(a)
	config.Start, config.Stop = start, stop
	r.ok(r.Launch(r.kernel("basic", "empty"), config))
	r.ok(r.EventSynchronize(stop))
	elapsed, err = r.EventElapsed(start, stop)
	r.ok(err)
	assert.Equal(t, kernels[2].Duration(), elapsed)
}

func TestHostFunctionRunsBetweenKernels(t *testing.T) {
	r := newRig(t, "mi210")
	log := r.digitLog()
	log.append(nil, 1, slow)
	r.ok(r.LaunchHostFunc(nil, func() { log.value[0] = log.value[0]*10 + 2 }))
	log.append(nil, 3, quick)
	assert.Equal(t, 123, log.read())
}

func TestStreamWaitsForAValue(t *testing.T) {
	r := newRig(t, "mi210")
	a, b, log := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.digitLog()
	flag, _ := pinned[uint32](r, 1)
	word := flag
	r.ok(r.StreamWaitValue(a, word, 4, hip.Equal, 0x5, 0xf))
	log.append(a, 2, quick)
	r.ok(r.StreamWriteValue(b, word, 4, 0x16))
	log.append(b, 1, slow)
	r.ok(r.StreamWriteValue(b, word, 4, 0x15))
	assert.Equal(t, 12, log.read())
}

func TestOneThreadReleasesAnotherThatWaits(t *testing.T) {
	r := newRig(t, "mi210")
	a, b := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{})
	flag, _ := pinned[uint64](r, 1)
	appendDigit, waiting := r.kernel("basic", "append"), make(chan struct{})
	r.ok(r.LaunchHostFunc(a, func() { close(waiting) }))
	r.ok(r.Launch(r.kernel("basic", "await"), single(a), flag))
	var threads sync.WaitGroup
	other := r.NewThread()
	threads.Go(func() {
		defer other.Close()
		<-waiting
		assert.NoError(t, other.Launch(appendDigit, single(b), flag, 1, quick))
		assert.NoError(t, other.StreamSynchronize(b))
	})
	r.ok(r.StreamSynchronize(a))
	threads.Wait()
}

func TestThreadsWorkSideBySide(t *testing.T) {
	r := newRig(t, "mi210")
	out, got := pinned[uint64](r, 4)
	appendDigit := r.kernel("basic", "append")
	var threads sync.WaitGroup
	for i := range got {
		thread, s := r.NewThread(), r.stream(hip.StreamOptions{})
		threads.Go(func() {
			defer thread.Close()
			for range 9 {
				assert.NoError(t, thread.Launch(appendDigit, single(s), out.Add(hip.SizeOf[uint64](i)), i+1, 1))
				assert.NoError(t, thread.StreamSynchronize(s))
			}
		})
	}
	threads.Wait()
	assert.Equal(t, []uint64{111111111, 222222222, 333333333, 444444444}, got)
}

func TestThreadsTakeTurnsInOneOrderHoweverSlowTheHost(t *testing.T) {
	order := func(slow int) (turns []int, end sim.Time) {
		r := newRig(t, "mi210")
		out, _ := pinned[uint64](r, 1)
		appendDigit := r.kernel("basic", "append")
		var threads sync.WaitGroup
		var mutex sync.Mutex
		for i := range 4 {
			thread, s := r.NewThread(), r.stream(hip.StreamOptions{})
			threads.Go(func() {
				defer thread.Close()
				for range 5 {
					for began := time.Now(); i == slow && time.Since(began) < time.Millisecond; {
						runtime.Gosched()
					}
					assert.NoError(t, thread.Launch(appendDigit, single(s), out, 1, 1+i))
					assert.NoError(t, thread.StreamSynchronize(s))
					mutex.Lock()
					turns = append(turns, i)
					mutex.Unlock()
				}
			})
		}
		threads.Wait()
		return turns, r.Now()
	}
	want, wantEnd := order(-1)
	for slow := range 4 {
		got, end := order(slow)
		assert.Equal(t, want, got)
		assert.Equal(t, wantEnd, end)
	}
}

func TestTimeLimitNamesTheKernel(t *testing.T) {
	r := newRig(t, "mi210")
	r.Node().Engine.SetTimeLimit(200 * sim.Microsecond)
	flag, _ := pinned[uint32](r, 1)
	r.ok(r.Launch(r.kernel("basic", "await"), single(nil), flag))
	err := r.DeviceSynchronize()
	require.ErrorIs(t, err, sim.ErrTimeLimit)
	assert.ErrorContains(t, err, "await")
	assert.True(t, hip.Stopped(err))
}

func TestStaleHandlesAreRefused(t *testing.T) {
	r := newRig(t, "mi210")
	s, e, k := r.stream(hip.StreamOptions{}), r.event(), r.kernel("basic", "empty")
	other, err := r.NewProcess()
	r.ok(err)
	require.ErrorIs(t, other.StreamSynchronize(s), hip.ErrInvalidHandle)
	require.ErrorIs(t, other.Launch(k, single(nil)), hip.ErrInvalidDeviceFunction)
	other.Close()
	require.ErrorIs(t, other.DeviceSynchronize(), hip.ErrDeinitialized)
	r.ok(r.StreamDestroy(s))
	r.ok(r.EventDestroy(e))
	r.ok(r.UnloadModule(r.module("basic")))
	require.ErrorIs(t, r.StreamSynchronize(s), hip.ErrContextIsDestroyed)
	require.ErrorIs(t, r.EventRecord(e, nil), hip.ErrInvalidHandle)
	require.ErrorIs(t, r.Launch(k, single(nil)), hip.ErrInvalidDeviceFunction)
	_, err = r.StreamCreate(hip.StreamOptions{CUMask: []uint32{0}})
	require.ErrorIs(t, err, hip.ErrInvalidValue)
}

// BenchmarkManyStreams must give the same ns/stream for both counts.
func BenchmarkManyStreams(b *testing.B) {
	for _, n := range []int{10_000, 40_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			r := newRig(b, "mi210")
			r.Node().Engine.SetTimeLimit(sim.Forever)
			k, streams := r.kernel("basic", "empty"), make([]*hip.Stream, n)
			for b.Loop() {
				var err error
				for i := range streams {
					streams[i], err = r.StreamCreate(hip.StreamOptions{})
					require.NoError(b, errors.Join(err, r.Launch(k, single(streams[i])), r.Launch(k, single(nil))))
				}
				for _, s := range streams {
					require.NoError(b, errors.Join(r.StreamSynchronize(s), r.DeviceSynchronize(), r.StreamDestroy(s)))
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/stream")
		})
	}
}

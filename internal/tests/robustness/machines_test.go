package robustness

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// ends returns the two ends of a key's range, or all its choices.
func ends(k machine.Key) []string {
	if low, high, ranged := strings.Cut(strings.TrimSuffix(k.Allowed, " cycles"), " to "); ranged {
		return []string{low, high}
	}
	if k.Allowed == "text" {
		return nil
	}
	return strings.Split(k.Allowed, ", ")
}

// anyValue returns an end, or a value between them that may or may not be a power of two.
func anyValue(d dice, k machine.Key) string {
	values := ends(k)
	if !strings.Contains(k.Allowed, " to ") || d.oneIn(2) {
		return pick(d, values...)
	}
	var c machine.Config
	field := k.Value(&c)
	number := func(text string) float64 {
		if u, ok := field.Addr().Interface().(interface{ UnmarshalText([]byte) error }); ok {
			_ = u.UnmarshalText([]byte(text)) // the key's own range
		} else {
			_, _ = fmt.Sscan(text, field.Addr().Interface())
		}
		return field.Convert(reflect.TypeFor[float64]()).Float()
	}
	low, high := number(values[0]), number(values[1])
	v := math.Exp(math.Log(low+1)+d.Float64()*math.Log((high+1)/(low+1))) - 1
	if d.oneIn(2) {
		v = math.Exp2(math.Round(math.Log2(v)))
	}
	field.Set(reflect.ValueOf(min(max(v, low), high)).Convert(field.Type()))
	return k.Get(&c)
}

// exercise uses every block of a machine, and returns what a kernel made of the words.
func exercise(r *hip.Runtime, words []uint32, block int) []uint32 {
	size := hip.SizeOf[uint32](len(words))
	_, mix, err := load(r, soakCode, "mix")
	do(err)
	x, y, pinned := get(hip.ToDevice(r, words)), get(r.Malloc(size)), get(r.HostMalloc(size, 0))
	s := get(r.StreamCreate(hip.StreamOptions{}))
	do(r.Memset(y, 1, size))
	do(r.Launch(mix, hip.LaunchConfig{Grid: hip.Dim3{X: len(words) / block}, Block: hip.Dim3{X: block}, Stream: s}, y, x, 3, 4))
	for wait := sim.Nanosecond; ; wait += wait / 4 {
		if status := get(r.QueueStatus(s)); status.Waves > 0 || status.Unfinished == 0 || r.Err() != nil {
			break
		}
		do(r.Sleep(wait))
	}
	do(r.QueueDequeue(s))
	do(r.QueueRequeue(s))
	do(r.Memcpy(pinned, y, size, hip.MemcpyDefault))
	do(r.SetDevice(r.DeviceCount() - 1))
	z := get(r.Malloc(size))
	do(r.Memcpy(z, y, size, hip.MemcpyDefault))
	do(r.Memcpy(z, pinned, size/2, hip.MemcpyDefault))
	return get(hip.FromDevice[uint32](r, z, len(words)))
}

// checkMachine wants a machine to be refused, to refuse the program for want of some resource, or to run it rightly.
func checkMachine(t *testing.T, preset string, settings ...string) {
	const block, mostHeap, hung = 128, sim.GiB, time.Minute
	what := preset + " " + strings.Join(settings, " ")
	config, err := machine.Load(preset, settings...)
	if err != nil {
		require.Regexp(t, `must|need|do not divide|is not set|a pair is`, err.Error(), what)
		return
	}
	passed := false
	defer func() {
		if !passed {
			t.Log(what)
		}
	}()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	node, err := machine.New(config, machine.Options{})
	require.NoError(t, err)
	defer node.Close()
	defer time.AfterFunc(hung, node.Engine.Interrupt).Stop()
	r, err := hip.New(node, hip.Options{})
	require.NoError(t, err)
	defer r.Close()

	words := make([]uint32, 8*block)
	for i := range words {
		words[i] = uint32(i)
	}
	want := slices.Repeat([]uint32{0x01010101}, len(words))
	mixed(want, words, block, 3)
	err = attempt(func() { require.True(t, slices.Equal(want, exercise(r, words, block)), "the result is wrong") })
	if _, reset := errors.AsType[*cp.Reset](err); err != nil && !reset {
		require.Regexp(t, `out of memory|fits no compute unit|needs links.large_bar|No(Binary|Room)`, err.Error())
	}
	runtime.ReadMemStats(&after)
	require.Less(t, sim.Bytes(after.TotalAlloc-before.TotalAlloc), mostHeap)
	passed = true
}

func TestEveryValueAtEachEndOfItsRange(t *testing.T) {
	if !testenv.CI() {
		t.Skip("it runs in CI; FuzzMachineValues samples the same values")
	}
	for _, k := range machine.Keys() {
		for _, value := range ends(k) {
			preset := "mi300x"
			if strings.Contains(k.Name, "gl1") {
				preset = "rx6900xt"
			}
			checkMachine(t, preset, "gpus=2", "gpu.xcds=2", k.Name+"="+value)
		}
	}
}

func TestAClockOfAFewHertzIsRefused(t *testing.T) {
	_, err := machine.Load("rx6900xt", "gpu.l3_clock=16Hz")
	require.ErrorContains(t, err, "at least 1MHz")
}

func FuzzMachineValues(f *testing.F) {
	keys := slices.DeleteFunc(machine.Keys(), func(k machine.Key) bool { return ends(k) == nil })
	addSeeds(f, 15)
	f.Fuzz(func(t *testing.T, seed uint64) {
		d := newDice(seed)
		preset, settings := pick(d, machine.Presets()...), []string{"gpus=2"}
		for range pick(d, 4, 15, 60) {
			k := pick(d, keys...)
			more := append(settings, k.Name+"="+anyValue(d, k))
			if _, err := machine.Load(preset, more...); err == nil {
				settings = more
			}
		}
		checkMachine(t, preset, settings...)
	})
}

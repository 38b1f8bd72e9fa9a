package hip_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	xnack   = "runtime.xnack=true"
	granule = 64 * sim.KiB
	gpu0    = sim.Agent(1)
	gpu1    = sim.Agent(2)
)

// pagingRig has one managed buffer of ones, and keeps the driver's records.
type pagingRig struct {
	*rig
	x           hip.Ptr
	view        []float32
	records     []sim.Migration
	preemptions []sim.Preemption
}

// move is a record without its times, and with an offset in the buffer.
type move struct {
	cause        string
	offset, size sim.Bytes
	from, to     sim.Agent
}

func newPagingRig(t testing.TB, size sim.Bytes, name string, settings ...string) *pagingRig {
	settings = append([]string{"gpu.xcds=1", "gpu.cus=4", "gpu.shader_engines=2", "paging.granularity=64KiB"}, settings...)
	p := &pagingRig{rig: newRig(t, name, settings...)}
	p.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
		switch r := record.(type) {
		case *sim.Migration:
			p.records = append(p.records, *r)
		case *sim.Preemption:
			p.preemptions = append(p.preemptions, *r)
		}
	}))
	var err error
	p.x, err = p.MallocManaged(size)
	p.ok(err)
	p.view, err = hip.Slice[float32](p.Runtime, p.x, int(size/4))
	p.ok(err)
	for i := range p.view {
		p.view[i] = 1
	}
	return p
}

// double has a device double the floats of some bytes.
func (p *pagingRig) double(device int, offset, size sim.Bytes) {
	p.t.Helper()
	n := int(size / 4)
	p.ok(p.SetDevice(device))
	p.ok(p.Launch(p.kernel("basic", "scale"), hip.LaunchConfig{Grid: hip.Dim3{X: (n + 63) / 64}, Block: hip.Dim3{X: 64}}, p.x.Add(offset), float32(2), n))
	p.ok(p.DeviceSynchronize())
}

// moves returns those since it was last called.
func (p *pagingRig) moves() (moves []move) {
	p.Now() // the host's faults are served
	for _, r := range p.records {
		moves = append(moves, move{r.Cause, sim.Bytes(hip.Ptr(r.Address) - p.x), r.Size, r.From, r.To})
	}
	p.records = nil
	return moves
}

// leaveRoom fills device 0 but for some bytes.
func (p *pagingRig) leaveRoom(room sim.Bytes) {
	other, err := p.Malloc(4)
	p.ok(err)
	p.ok(p.Launch(p.kernel("basic", "scale"), single(nil), other, float32(1), 1)) // the runtime takes its own memory
	p.ok(p.DeviceSynchronize())
	free, _, err := p.MemGetInfo()
	p.ok(err)
	_, err = p.Malloc(free/(2*sim.MiB)*2*sim.MiB - room)
	p.ok(err)
	_, err = p.Malloc(free % (2 * sim.MiB))
	p.ok(err)
}

func seesHostAccesses(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows which pages the program has touched")
	}
}

func TestAPrefetchMovesExactlyItsPages(t *testing.T) {
	const page = 4 * sim.KiB
	p := newPagingRig(t, sim.MiB, "mi210")
	p.ok(p.MemPrefetchAsync(p.x.Add(page+1), 2*page, 0, nil))
	assert.Equal(t, []move{{"prefetch", page, 3 * page, sim.Host, gpu0}}, p.moves())
	p.ok(p.MemPrefetchAsync(p.x, 5*page, 0, nil))
	assert.Equal(t, []move{{"prefetch", 0, page, sim.Host, gpu0}, {"prefetch", 4 * page, page, sim.Host, gpu0}}, p.moves())
	p.double(0, 0, sim.MiB)
	assert.Empty(t, p.moves(), "with XNACK off a kernel reaches the rest over the link")
}

func TestAPrefetchTakesACopyAndTheDriversWork(t *testing.T) {
	const size = 16 * sim.MiB
	p := newPagingRig(t, size, "mi210", xnack)
	pinned, _ := pinned[byte](p.rig, int(size))
	device, err := p.Malloc(size)
	p.ok(err)
	took := func(work func() error) sim.Time {
		began := p.Now()
		p.ok(work())
		p.ok(p.DeviceSynchronize())
		return p.Now() - began
	}
	other := p.stream(hip.StreamOptions{NonBlocking: true})
	upload := func() error { return p.MemcpyAsync(device, pinned, size, hip.MemcpyDefault, other) }
	c, alone := p.Node().Config.Paging, took(upload)
	prefetch := took(func() error { return p.MemPrefetchAsync(p.x, size, 0, nil) })
	assert.InEpsilon(t, float64(alone+c.Service+4096*c.Page+c.Map), float64(prefetch), 0.03)

	p.ok(p.MemPrefetchAsync(p.x, size, hip.HostDevice, nil))
	both := took(func() error {
		p.ok(upload())
		return p.MemPrefetchAsync(p.x, size, 0, nil)
	})
	assert.Greater(t, both, 2*alone*95/100, "they share the link")
}

func TestAMigrationWithXNACKOffPreemptsTheProcess(t *testing.T) {
	for _, setting := range []string{"runtime.xnack=false", xnack} {
		p := newPagingRig(t, granule, "mi210", setting)
		log := p.digitLog()
		log.append(p.stream(hip.StreamOptions{NonBlocking: true}), 7, 100)
		p.ok(p.MemPrefetchAsync(p.x, granule, 0, nil))
		assert.Equal(t, 7, log.read())
		if setting == xnack {
			assert.Empty(t, p.preemptions)
			continue
		}
		require.Len(t, p.preemptions, 1)
		got := p.preemptions[0]
		assert.Equal(t, []any{"migration", 1}, []any{got.Reason, got.Waves})
		assert.Less(t, got.Saved, p.records[0].End)
		assert.GreaterOrEqual(t, got.Restore-got.Request, p.Node().Config.Paging.RestoreDelay)
	}
}

func TestFaultsMoveGranulesToWhoeverTouchesThem(t *testing.T) {
	seesHostAccesses(t)
	p := newPagingRig(t, 4*granule, "mi250x", xnack, "gpus=2")
	p.double(0, granule+256, 4)
	assert.Equal(t, []move{{"gpu-fault", granule, granule, sim.Host, gpu0}}, p.moves())
	p.double(0, granule, granule)
	assert.Empty(t, p.moves())
	p.double(1, granule+256, 4)
	assert.Equal(t, []move{{"gpu-fault", granule, granule, gpu0, sim.Host}, {"gpu-fault", granule, granule, sim.Host, gpu1}}, p.moves())

	assert.EqualValues(t, 2, p.view[granule/4-1]+p.view[2*granule/4])
	assert.Empty(t, p.moves(), "its neighbours never left")
	assert.EqualValues(t, 8, p.view[(granule+256)/4])
	assert.Equal(t, []move{{"host-fault", granule, granule, gpu1, sim.Host}}, p.moves())
}

func TestTheHostsTouchBringsBackPrefetchedPages(t *testing.T) {
	seesHostAccesses(t)
	const size = granule + 8*sim.KiB
	p := newPagingRig(t, 4*granule, "mi210")
	p.ok(p.MemPrefetchAsync(p.x, size, 0, nil))
	p.moves()
	assert.EqualValues(t, 1, p.view[size/4])
	assert.Empty(t, p.moves())
	p.view[size/4-1] = 3
	assert.Equal(t, []move{{"host-fault", granule, 8 * sim.KiB, gpu0, sim.Host}}, p.moves(), "the granule ends where the prefetch did")
	got, err := hip.FromDevice[float32](p.Runtime, p.x, 1)
	p.ok(err)
	assert.Equal(t, []float32{1}, got)
	assert.Equal(t, []move{{"host-fault", 0, granule, gpu0, sim.Host}}, p.moves(), "the CPU makes that copy")
}

func TestAdviceAndPoliciesDecideWhatAFaultDoes(t *testing.T) {
	fault := func(size sim.Bytes, to sim.Agent) []move { return []move{{"gpu-fault", 0, size, sim.Host, to}} }
	for name, c := range map[string]struct {
		set    string
		advice hip.Advice
		device int
		want   []move
	}{
		"preferred on the host":  {advice: hip.SetPreferredLocation, device: hip.HostDevice, want: fault(granule, sim.Host)},
		"preferred on a peer":    {advice: hip.SetPreferredLocation, device: 1, want: fault(granule, gpu1)},
		"on a peer with no xGMI": {set: "links.hive=1", advice: hip.SetPreferredLocation, device: 1, want: fault(granule, gpu0)},
		"accessed by it":         {advice: hip.SetAccessedBy, want: fault(granule, sim.Host)},
		"accessed by another":    {advice: hip.SetAccessedBy, device: 1, want: fault(granule, gpu0)},
		"read mostly":            {advice: hip.SetReadMostly, want: fault(granule, gpu0)},
		"in place":               {set: "paging.migration=in-place", advice: hip.UnsetReadMostly, want: fault(granule, sim.Host)},
		"the whole range":        {set: "paging.prefetcher=range", advice: hip.SetReadMostly, want: fault(3*granule, gpu0)},
	} {
		t.Run(name, func(t *testing.T) {
			settings := []string{xnack, "gpus=2"}
			if c.set != "" {
				settings = append(settings, c.set)
			}
			p := newPagingRig(t, 4*granule, "mi300x", settings...)
			p.ok(p.MemAdvise(p.x, 3*granule, c.advice, c.device))
			p.double(0, 0, 4)
			assert.Equal(t, c.want, p.moves())
		})
	}
}

func TestAnAPUMapsAndCopiesNothing(t *testing.T) {
	p := newPagingRig(t, 2*granule, "mi300a", xnack)
	p.ok(p.MemPrefetchAsync(p.x, granule, 0, nil))
	p.double(0, 0, 2*granule)
	assert.EqualValues(t, 2, p.view[0])
	assert.ElementsMatch(t, []move{{"gpu-fault", 0, granule, gpu0, gpu0}, {"gpu-fault", granule, granule, gpu0, gpu0}}, p.moves(), "amdkfd's prefetch does nothing there")
}

func TestACopyEngineRetriesToo(t *testing.T) {
	p := newPagingRig(t, 2*granule, "mi210", xnack, "gpu.sdma.engines=1")
	device, err := p.Malloc(2 * granule)
	p.ok(err)
	p.ok(p.Memcpy(device, p.x, 2*granule, hip.MemcpyDefault))
	assert.Len(t, p.moves(), 2)
	got, err := hip.FromDevice[float32](p.Runtime, device.Add(2*granule-4), 1)
	p.ok(err)
	assert.Equal(t, []float32{1}, got)
}

func TestAFullGPUEvicts(t *testing.T) {
	const block = 2 * sim.MiB
	p := newPagingRig(t, 4*block, "mi210", xnack, "paging.granularity=2MiB", "gpu.dram.size=64MiB")
	p.leaveRoom(2 * block)
	var evicted []sim.Bytes
	note := func() {
		for _, m := range p.moves() {
			if m.cause == "eviction" {
				evicted = append(evicted, m.offset/block)
			}
		}
	}
	for i := range sim.Bytes(4) {
		p.double(0, i*block, 4)
	}
	note()
	require.NotEmpty(t, evicted)
	assert.Equal(t, sim.Bytes(0), evicted[0], "the oldest goes first")

	_, err := p.Malloc(2 * block)
	p.ok(err)
	p.ok(p.Sleep(sim.Millisecond))
	note()
	assert.Equal(t, []sim.Bytes{0, 1, 2, 3}, evicted, "hipMalloc pushes out the rest")
}

func TestAnInstructionThatNeedsMoreThanFitsStillEnds(t *testing.T) {
	const block = 2 * sim.MiB
	p := newPagingRig(t, 2*block, "mi210", xnack, "paging.granularity=2MiB", "gpu.dram.size=64MiB")
	p.leaveRoom(block)
	p.double(0, block-128, 256)
	assert.EqualValues(t, 4, p.view[block/4-1]+p.view[block/4])
	require.Len(t, p.Node().Engine.Warnings(), 1)
	assert.Contains(t, p.Node().Engine.Warnings()[0].Text, "kept losing the pages")
}

// BenchmarkAMillionFaults has one lane touch each of 2^20 pages, which each move on their own.
func BenchmarkAMillionFaults(b *testing.B) {
	const pages, page = 1 << 20, 4 * sim.KiB
	before := cpuSeconds(b)
	for b.Loop() {
		r := newRig(b, "mi210", xnack, "paging.granularity=4KiB")
		r.Node().Engine.SetTimeLimit(sim.Forever)
		moves := 0
		r.Node().Engine.Observe(sim.Observer(func(record sim.Record) {
			if _, ok := record.(*sim.Migration); ok {
				moves++
			}
		}))
		x, err := r.MallocManaged(pages / rounds * page)
		r.ok(err)
		for range rounds {
			r.ok(r.Launch(r.kernel("basic", "touch"), hip.LaunchConfig{Grid: hip.Dim3{X: pages / rounds}, Block: hip.Dim3{X: 1}}, x))
			r.ok(r.MemPrefetchAsync(x, pages/rounds*page, hip.HostDevice, nil))
		}
		require.GreaterOrEqual(b, moves, pages)
	}
	b.ReportMetric((cpuSeconds(b)-before)/float64(b.N), "cpu-s/op")
}

// rounds keeps that benchmark's buffer to 256 MiB.
const rounds = 16

package vm

import (
	"testing"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func used(s *hierarchy.System, a sim.Agent) sim.Bytes {
	free, total := s.Capacity(a)
	return total - free
}

func TestTwoSpacesMapTheSameBytesAndFrames(t *testing.T) {
	g := oneGPU(memory.DefaultConfig(), 1)
	one, two := NewSpace(g.System()), NewSpace(g.System())
	whole := must(one.Alloc(3*memory.PageSize, g.Agent, Simulated))
	whole.Data[memory.PageSize+1] = 7
	pages := must(one.Share(whole))
	part := must(two.Map(Mapping{Size: 2 * memory.PageSize, Backing: pages, Offset: memory.PageSize, At: 0x7000_0000}))
	assert.Equal(t, memory.VAddr(0x7000_0000), part.Base)
	assert.EqualValues(t, 7, part.Data[1])
	part.Data[2] = 9
	assert.EqualValues(t, 9, whole.Data[memory.PageSize+2])
	assert.Equal(t, 3*memory.PageSize, used(g.System(), g.Agent))

	// As another OS process would.
	outside := must(unix.Mmap(int(pages.File().Fd()), 0, int(3*memory.PageSize), unix.PROT_READ, unix.MAP_SHARED))
	assert.EqualValues(t, 9, outside[memory.PageSize+2])
	require.NoError(t, unix.Munmap(outside))

	woken := false
	watch := Watch{Wake: func() { woken = true }}
	watch.Start(two, part.Base+8)
	one.Wrote(whole.Base+8, 8)
	assert.False(t, woken)
	one.Wrote(whole.Base.Add(memory.PageSize+8), 8)
	assert.True(t, woken)

	require.NoError(t, two.Migrate(part.Base, 1, sim.Host))
	assert.Equal(t, sim.Host, whole.Physical(whole.Base.Add(memory.PageSize)).Home())
	assert.Equal(t, part.Physical(part.Base+5), whole.Physical(whole.Base.Add(memory.PageSize+5)))

	one.Close()
	pages.Release()
	assert.EqualValues(t, 9, part.Data[2], "the pages outlive the region that made them")
	two.Close()
	assert.Zero(t, used(g.System(), g.Agent)+used(g.System(), sim.Host))
	_, err := two.Map(Mapping{Size: 1, Backing: pages})
	assert.ErrorContains(t, err, "released")
}

func TestABadMappingIsRefusedAndCostsNothing(t *testing.T) {
	system := oneGPU(memory.DefaultConfig(), 1).System()
	s := NewSpace(system)
	defer s.Close()
	chosen := must(s.Map(Mapping{Size: 2 * memory.PageSize, Shareable: true}))
	placed := must(s.Map(Mapping{Size: 2 * memory.PageSize, At: 0x10000}))
	pages := must(s.Share(chosen))
	defer pages.Release()
	for _, c := range []struct {
		want string
		Mapping
	}{
		{"overlaps", Mapping{Size: 1, At: chosen.Base.Add(memory.PageSize)}},
		{"overlaps", Mapping{Size: 1, At: placed.Base.Add(memory.PageSize)}},
		{"overlaps", Mapping{Size: sim.MiB, At: 0x1000}},
		{"multiples", Mapping{Size: 1, At: 0x20010}},
		{"beyond the last address", Mapping{Size: 1, At: 1 << 47}},
		{"overrun", Mapping{Size: memory.PageSize + 1, Backing: pages, Offset: memory.PageSize}},
		{"out of memory", Mapping{Size: 1024 * sim.GiB}},
	} {
		_, err := s.Map(c.Mapping)
		assert.ErrorContains(t, err, c.want)
	}
	assert.Equal(t, 4*memory.PageSize, used(system, sim.Host))
	assert.Same(t, placed, s.Find(0x11fff))
}

func TestAnAccessRunsAcrossNeighboursInAReservation(t *testing.T) {
	for _, how := range []Addressing{Simulated, Native} {
		g := oneGPU(memory.DefaultConfig(), 1)
		s := NewSpace(g.System())
		v := must(s.Reserve(3*memory.PageSize, 64*sim.MiB, how))
		assert.Zero(t, v.Base%memory.VAddr(64*sim.MiB))
		assert.Nil(t, s.Find(v.Base))
		pages := must(s.NewBacking(memory.PageSize, g.Agent))
		mapAt := func(page sim.Bytes) (*Region, error) {
			return s.Map(Mapping{Size: memory.PageSize, Backing: pages, Within: v, At: v.Base.Add(page * memory.PageSize)})
		}
		first, second := must(mapAt(0)), must(mapAt(1))
		assert.Equal(t, how == Native, first.Base == addressOf(first.Data))
		_, err := mapAt(1)
		require.ErrorIs(t, err, ErrOverlap)
		_, err = mapAt(3)
		require.ErrorContains(t, err, "not within")

		across := second.Base - 2
		copy(must(s.Resolve(g.Agent, across, 4, true)).Bytes(across, 4), "abcd")
		assert.Equal(t, "cd", string(first.Data[:2]), "the same page is mapped twice")
		second.ReadOnly = true
		_, err = s.Resolve(g.Agent, across, 4, true)
		require.ErrorContains(t, err, "read-only")
		s.Free(second)
		_, err = s.Resolve(g.Agent, across, 4, false)
		require.ErrorContains(t, err, second.Base.String())
		assert.Equal(t, "cd", string(must(mapAt(1)).Data[:2]))

		require.ErrorContains(t, s.Unreserve(v), "still mapped")
		pages.Release()
		s.Close()
		assert.Zero(t, used(g.System(), g.Agent))
	}
}

// The reference is a list with the home of each page, and whether it is present.
func TestEachPageResidesAndIsPresentWhereItWasLastPut(t *testing.T) {
	const pages = 12
	rapid.Check(t, func(t *rapid.T) {
		g := oneGPU(memory.DefaultConfig(), 1)
		s := NewSpace(g.System())
		r := must(s.Alloc(pages*memory.PageSize, sim.Host, Simulated))
		var homes [pages]sim.Agent
		var absent [pages]bool
		for range 20 {
			first := rapid.IntRange(0, pages-1).Draw(t, "first")
			end := rapid.IntRange(first+1, pages).Draw(t, "end")
			a, n := r.Base.Add(sim.Bytes(first)*memory.PageSize), sim.Bytes(end-first)*memory.PageSize
			to := sim.Agent(rapid.IntRange(0, 1).Draw(t, "to"))
			action := rapid.IntRange(0, 2).Draw(t, "action")
			switch action {
			case 0:
				require.NoError(t, s.SetPresent(a, n, Only(g.Agent), to == g.Agent))
			default:
				require.NoError(t, s.Migrate(a, n, to))
			}
			for page := first; page < end; page++ {
				if action == 0 {
					absent[page] = to != g.Agent
				} else {
					homes[page] = to
				}
			}
			checkPages(t, s, r, homes[:], absent[:])
		}
		s.Close()
		require.Zero(t, used(g.System(), g.Agent)+used(g.System(), sim.Host))
	})
}

func checkPages(t *rapid.T, s *Space, r *Region, homes []sim.Agent, absent []bool) {
	const gpu = sim.Agent(1)
	frames, onGPU := map[memory.PAddr]bool{}, sim.Bytes(0)
	for page, home := range homes {
		a := r.Base.Add(sim.Bytes(page) * memory.PageSize)
		require.Equal(t, home, r.Physical(a).Home())
		frames[r.Physical(a)] = true
		if home == gpu {
			onGPU += memory.PageSize
		}
		if _, err := s.Reach(gpu, a, 4, false); absent[page] {
			require.Equal(t, &PageFault{Addr: a, Reason: "not present on this device", Retry: true}, err)
		} else {
			require.NoError(t, err)
		}
		if page > 0 {
			origin, ok := r.Run(gpu, a-1, 2, false)
			require.Equal(t, !absent[page] && !absent[page-1] && r.Physical(a) == r.Physical(a-1)+1, ok)
			require.True(t, !ok || origin+memory.PAddr(a-r.Base) == r.Physical(a))
		}
	}
	require.Len(t, frames, len(homes))
	require.Equal(t, onGPU, used(s.system, gpu))
}

func TestTLBsKnowPagesByProcessAndForgetThemAtAShootdown(t *testing.T) {
	g := oneGPU(memory.DefaultConfig(), 1)
	port := g.NewPort(0, 0)
	walks := func(r *Region, offset sim.Bytes) uint64 {
		var count sim.Counters
		line := hierarchy.Request{Addr: r.Physical(r.Base.Add(offset)), Page: r.Page(uint64(offset))}
		port.Send(0, &hierarchy.Access{Lines: []hierarchy.Request{line}, LineSize: 128}, &count)
		return count[sim.TLBMisses]
	}
	one, two := NewSpace(g.System()), NewSpace(g.System())
	defer one.Close()
	defer two.Close()
	large := must(one.Map(Mapping{Size: 4 * sim.MiB, Home: g.Agent, Shareable: true}))
	pages := must(one.Share(large))
	defer pages.Release()
	alias := must(two.Map(Mapping{Size: 4 * sim.MiB, Backing: pages}))

	assert.EqualValues(t, 1, walks(large, 0))
	assert.EqualValues(t, 0, walks(large, 2*sim.MiB-128))
	assert.EqualValues(t, 1, walks(large, 2*sim.MiB))
	assert.EqualValues(t, 1, walks(alias, 0), "the same frame, but another process")
	one.Shootdown()
	assert.EqualValues(t, 1, walks(large, 0))
	assert.EqualValues(t, 0, walks(alias, 0))
	require.NoError(t, one.Migrate(large.Base.Add(3*sim.MiB), 1, sim.Host))
	assert.EqualValues(t, 2, walks(large, 0)+walks(alias, 0), "a migration reaches every process that maps the page")

	var small uint64
	for range 512 {
		small += walks(must(one.Map(Mapping{Size: 100, Home: g.Agent, Slack: 64 * sim.KiB, How: Native})), 0)
	}
	assert.EqualValues(t, 1, small, "small allocations share a block")
}

func BenchmarkAFaultMigratesAPage(b *testing.B) {
	g := oneGPU(memory.DefaultConfig(), 1)
	s := NewSpace(g.System())
	defer s.Close()
	r := must(s.Alloc(sim.Bytes(b.N)*memory.PageSize, sim.Host, Simulated))
	require.NoError(b, s.SetPresent(r.Base, r.Size, Only(g.Agent), false))
	for page := range sim.Bytes(b.N) {
		a := r.Base.Add(page * memory.PageSize)
		require.NoError(b, s.Migrate(a, 1, g.Agent))
		require.NoError(b, s.SetPresent(a, 1, Only(g.Agent), true))
	}
}

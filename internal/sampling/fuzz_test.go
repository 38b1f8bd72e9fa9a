package sampling_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// FuzzReplay repeats a few launches until they are replayed, and now and then changes memory behind their back in each way
// that a program can. After every round the memory must be functional mode's.
func FuzzReplay(f *testing.F) {
	for seed := range uint64(6) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		dice := rand.New(rand.NewPCG(seed, 1))
		s, plain := sampled, functional
		s.preset, s.native = pick(dice, "mi210", "mi300x", "rx7900xtx", "rx9070xt"), dice.IntN(2) == 0
		s.sampler.Saved = pick(dice, sim.GiB, sim.GiB, 6*sim.KiB)
		plain.preset, plain.native = s.preset, s.native
		want, got := newMeddler(plain.open(t), seed), newMeddler(s.open(t), seed)
		for round := range 40 {
			want.round()
			got.round()
			if round%3 == 0 {
				for i, b := range got.buffers {
					require.Equal(t, want.read(want.buffers[i].ptr, want.words), got.read(b.ptr, got.words), "%s memory in round %d, after %v", b.kind, round, got.log)
				}
			}
		}
		t.Log(got.count(sim.Replayed), "of", len(got.dispatches), "launches were replayed")
	})
}

func pick[T any](dice *rand.Rand, from ...T) T { return from[dice.IntN(len(from))] }

// meddler is one run of such a program.
type meddler struct {
	*rig
	dice        *rand.Rand
	words       int // of each buffer
	buffers     []*meddled
	loop        []func()
	main, other *hip.Stream
	log         []string
}

type meddled struct {
	kind  string
	ptr   hip.Ptr
	view  []uint32 // if the host can store to it
	alias hip.Ptr  // of a mapping: a second address of its pages, or 0
}

func newMeddler(r *rig, seed uint64) *meddler {
	m := &meddler{rig: r, dice: rand.New(rand.NewPCG(seed, 0)), main: r.stream(), other: r.stream()}
	m.words = pick(m.dice, 1024, 1024, 1024, 20*1024) // the pages of the larger are watched, and not hashed again
	for range 3 {
		b := &meddled{kind: pick(m.dice, "device", "device", "device", "pinned", "registered", "managed", "pool", "mapped")}
		m.allocate(b)
		m.buffers = append(m.buffers, b)
	}
	for range 1 + m.dice.IntN(3) {
		m.loop = append(m.loop, m.launcher()...)
	}
	return m
}

func (m *meddler) size() sim.Bytes { return hip.SizeOf[uint32](m.words) }

func (m *meddler) ptr(p hip.Ptr, err error) hip.Ptr {
	m.must(err)
	return p
}

func (m *meddler) allocate(b *meddled) {
	var err error
	switch b.kind {
	case "device":
		b.ptr = m.ptr(m.Malloc(m.size()))
	case "pinned":
		b.ptr = m.ptr(m.HostMalloc(m.size(), pick(m.dice, 0, hip.HostNonCoherent)))
		b.view, err = hip.Slice[uint32](m.Runtime, b.ptr, m.words)
	case "registered":
		b.view = make([]uint32, m.words+3)[3:]
		b.ptr = m.ptr(m.HostRegister(hip.HostOf(b.view), pick(m.dice, 0, hip.HostCoarseGrained)))
	case "managed":
		b.ptr = m.ptr(m.MallocManaged(m.size()))
	case "pool":
		b.ptr = m.ptr(m.MallocAsync(m.size(), nil, m.main))
	case "mapped":
		b.ptr = m.ptr(m.MemAddressReserve(m.size(), 0))
		m.mapPages(b)
	}
	m.must(err)
	m.must(m.MemcpyWithStream(b.ptr, hip.HostOf(pattern(m.words)), m.size(), hip.MemcpyDefault, m.main))
}

func (m *meddler) mapPages(b *meddled) {
	physical, err := m.MemCreate(m.size(), 0)
	m.must(err)
	addresses := []hip.Ptr{b.ptr}
	b.alias = 0
	if m.dice.IntN(2) == 0 {
		b.alias = m.ptr(m.MemAddressReserve(m.size(), 0))
		addresses = append(addresses, b.alias)
	}
	for _, at := range addresses {
		m.must(m.MemMap(at, m.size(), physical))
		m.must(m.MemSetAccess(at, m.size(), 0, hip.ReadWrite))
	}
	m.must(m.MemRelease(physical))
}

// launcher returns a launch, and perhaps before it a fill of its output.
func (m *meddler) launcher() (steps []func()) {
	order := m.dice.Perm(len(m.buffers))
	out, in, k := m.buffers[order[0]], m.buffers[order[1]], m.dice.IntN(9)
	name := pick(m.dice, "scale", "scale", "accumulate", "bytes", "some", "gather", "histogram", "table")
	n := block * (1 + m.dice.IntN(3))
	if name == "table" {
		k = min(k, m.words/block)
	} else if m.dice.IntN(2) == 0 {
		n = m.words
	}
	if m.dice.IntN(2) == 0 || name == "accumulate" || name == "histogram" {
		steps = append(steps, func() { m.must(m.MemsetAsync(out.ptr, byte(k), m.size(), m.main)) })
	}
	inGraph := m.dice.IntN(4) == 0
	return append(steps, func() {
		if !inGraph {
			m.launchOn(m.main, name, n, out.ptr, in.ptr, k)
			return
		}
		m.must(m.BeginCapture(m.main))
		m.launchOn(m.main, name, n, out.ptr, in.ptr, k)
		graph, err := m.EndCapture(m.main)
		m.must(err)
		m.must(m.Enqueue(hip.Work{Child: graph}, m.main))
	})
}

func (m *meddler) round() {
	for _, step := range m.loop {
		step()
		if m.dice.IntN(8*len(m.loop)) == 0 {
			m.meddle(pick(m.dice, m.buffers...))
		}
	}
}

// meddle changes a word or so of a buffer, perhaps to a value that it has had before.
func (m *meddler) meddle(b *meddled) {
	word, value := m.dice.IntN(pick(m.dice, 4, block, m.words)), m.dice.Uint32N(3)
	at := b.ptr
	if b.alias != 0 && m.dice.IntN(2) == 0 {
		at = b.alias
	}
	at = at.Add(hip.SizeOf[uint32](word))
	how := pick(m.dice, "upload", "fill", "dma", "write value", "host store", "host function", "other stream", "renew", "move")
	m.log = append(m.log, how+" of "+b.kind)
	switch how {
	case "upload":
		m.must(m.MemcpyWithStream(at, hip.HostOf([]uint32{value}), 4, hip.MemcpyDefault, m.main))
	case "fill":
		m.must(m.MemsetAsync(at+1, byte(value), 1, m.main))
	case "dma":
		if from := pick(m.dice, m.buffers...); from != b {
			m.must(m.MemcpyAsync(at, from.ptr, 4, hip.MemcpyDeviceToDeviceNoCU, m.main))
		}
	case "write value":
		m.must(m.StreamWriteValue(m.main, at, 4, uint64(value)))
	case "host store":
		m.sync()
		m.store(b, word, value)
	case "host function":
		if view := b.view; view != nil {
			m.must(m.LaunchHostFunc(m.main, func() { view[word] = value }))
		}
	case "other stream":
		m.sync()
		m.launchOn(m.other, "accumulate", block, at-hip.Ptr(4*word), b.ptr, int(value))
		m.sync()
	case "renew":
		m.renew(b)
	case "move":
		if b.kind == "managed" {
			m.must(m.MemPrefetchAsync(b.ptr, m.size(), pick(m.dice, 0, 0, hip.HostDevice), m.main))
		}
	}
}

func (m *meddler) store(b *meddled, word int, value uint32) {
	view := b.view
	if b.kind == "managed" {
		var err error
		view, err = hip.Slice[uint32](m.Runtime, b.ptr, m.words)
		m.must(err)
	}
	if view != nil {
		view[word] = value
	}
}

// renew frees a buffer and allocates it again. A pool and a mapping give the same address.
func (m *meddler) renew(b *meddled) {
	switch b.kind {
	case "pool":
		m.must(m.FreeAsync(b.ptr, m.main))
	case "mapped":
		m.sync()
		m.must(m.MemUnmap(b.ptr, m.size()))
		m.mapPages(b)
		return
	case "registered":
		m.must(m.HostUnregister(b.ptr))
	default:
		m.must(m.Free(b.ptr))
	}
	m.allocate(b)
}

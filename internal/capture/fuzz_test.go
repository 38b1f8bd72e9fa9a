package capture_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/npy"
	"github.com/gfxsim/gfxsim/internal/capture"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios"
	"github.com/gfxsim/gfxsim/sim"
)

// FuzzCapture captures a random launch on every kind of memory. Its scenario must leave the bytes that the program's launch did.
func FuzzCapture(f *testing.F) {
	for seed := range uint64(12) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		p := &randomProgram{t: t, Rand: rand.New(rand.NewPCG(seed, 0)), dir: filepath.Join(t.TempDir(), "capture")}
		p.open()
		for range 1 + p.IntN(6) {
			p.allocate()
		}
		p.launch()
		script := filepath.Join(p.dir, capture.Script)
		text, err := os.ReadFile(script)
		require.NoError(t, err)
		var options scenarios.Options
		options.Out, options.Mode, options.Set = filepath.Join(p.dir, "out"), "functional", smallGPU
		run(t, script, string(text)+p.checks(), options)
	})
}

var smallGPU = []string{"gpu.cus=4", "gpu.shader_engines=2", "gpu.arrays=1"}

type randomProgram struct {
	*hip.Runtime
	*rand.Rand
	t       *testing.T
	dir     string
	stream  *hip.Stream
	buffers []buffer
	heap    hip.Host // what is left of the program's own memory
}

type buffer struct {
	ptr   hip.Ptr
	words int
	kind  string
}

func (p *randomProgram) must(err error) { require.NoError(p.t, err) }

func (p *randomProgram) ptr(ptr hip.Ptr, err error) hip.Ptr {
	p.must(err)
	return ptr
}

func pick[T any](p *randomProgram, from ...T) T { return from[p.IntN(len(from))] }

func (p *randomProgram) open() {
	preset := pick(p, "mi210", "mi300x", "mi300a", "rx7900xtx", "rx9070xt")
	node := simtest.Node(p.t, machine.Options{Functional: true}, preset, smallGPU...)
	p.Runtime = simtest.Runtime(p.t, node, hip.Options{Native: p.IntN(2) == 0, Snapshot: &capture.Request{
		Wanted: func(kernel string) bool { return kernel == "stir" },
		Save: func(d *capture.Dispatch) {
			p.must(capture.Write(p.dir, d, capture.Source{Description: "\"a\"\n\\ é \x00", Machine: []string{preset}}))
		},
	}})
	var err error
	p.stream, err = p.StreamCreate(hip.StreamOptions{})
	p.must(err)
	p.heap = make(hip.Host, 16<<20)
}

func (p *randomProgram) allocate() {
	b := buffer{words: 1 + p.IntN(pick(p, 10, 1024, 3000, 400_000))}
	b.kind = pick(p, "device", "fine", "pinned", "managed", "registered", "registered", "pool", "mapped", "aliased")
	size := hip.SizeOf[uint32](b.words)
	switch b.kind {
	case "device":
		b.ptr = p.ptr(p.Malloc(size))
	case "fine":
		b.ptr = p.ptr(p.MallocFineGrained(size))
	case "pinned":
		b.ptr = p.ptr(p.HostMalloc(size, 0))
	case "managed":
		b.ptr = p.ptr(p.MallocManaged(size))
	case "registered":
		p.heap = p.heap[4*p.IntN(pick(p, 1, 2000)):]
		b.ptr = p.ptr(p.HostRegister(p.heap[:size], 0))
		p.heap = p.heap[size:]
	case "pool":
		p.must(p.FreeAsync(p.ptr(p.MallocAsync(size+sim.Bytes(p.IntN(2)*64), nil, p.stream)), p.stream))
		b.ptr = p.ptr(p.MallocAsync(size, nil, p.stream))
	default:
		b = p.mapped(b)
	}
	words := make([]uint32, p.IntN(b.words+1)) // the rest stays zero
	for i := range words {
		words[i] = p.Uint32()
	}
	p.must(p.MemcpyWithStream(b.ptr, hip.HostOf(words), hip.SizeOf[uint32](len(words)), hip.MemcpyDefault, p.stream))
	p.buffers = append(p.buffers, b)
}

// mapped gives a buffer two adjacent mappings. If it is aliased, a second buffer has the same pages.
func (p *randomProgram) mapped(b buffer) buffer {
	half := (hip.SizeOf[uint32](b.words)/2/hip.Granularity + 1) * hip.Granularity
	b.ptr = p.ptr(p.MemAddressReserve(2*half, 0))
	for i := range sim.Bytes(2) {
		physical, err := p.MemCreate(half, 0)
		p.must(err)
		p.must(p.MemMap(b.ptr.Add(i*half), half, physical))
		if b.kind == "aliased" && i == 0 {
			alias := p.ptr(p.MemAddressReserve(half, 0))
			p.must(p.MemMap(alias, half, physical))
			p.must(p.MemSetAccess(alias, half, 0, hip.ReadWrite))
			p.buffers = append(p.buffers, buffer{alias, int(half / 4), "alias"})
		}
	}
	p.must(p.MemSetAccess(b.ptr, 2*half, 0, hip.ReadWrite))
	return b
}

// described is a buffer as the kernel's struct.
func (p *randomProgram) described(b buffer) []byte {
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint32(le.AppendUint64(nil, uint64(b.ptr)), uint32(b.words)), uint32(p.IntN(4)))
}

func (p *randomProgram) launch() {
	module, err := p.LoadModuleFile("testdata/stir.hsaco")
	p.must(err)
	count, err := module.Kernel("count")
	p.must(err)
	stir, err := module.Kernel("stir")
	p.must(err)
	p.must(p.Launch(count, hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 1}, Stream: p.stream}, p.Uint32()))

	var table []byte
	for _, b := range p.buffers {
		table = append(table, p.described(b)...)
	}
	c := hip.LaunchConfig{
		Grid: hip.Dim3{X: 1 + p.IntN(6), Y: 1 + p.IntN(3), Z: 1 + p.IntN(2)}, Block: hip.Dim3{X: 1 + p.IntN(32), Y: 1 + p.IntN(4), Z: 1 + p.IntN(2)},
		Shared: pick[sim.Bytes](p, 0, 0, 3, 1000), Stream: p.stream, Dimensions: pick(p, 0, 3),
	}
	if p.IntN(2) == 0 {
		c.Offset = [3]uint64{p.Uint64N(100), p.Uint64N(100), p.Uint64N(100)}
	}
	args := []any{
		int8(p.Uint32()), p.ptr(hip.ToDevice(p.Runtime, table)), hip.LocalMemory(1024 + p.IntN(9)), int16(p.Uint32()), [16]byte(p.described(pick(p, p.buffers...))),
		hip.LocalMemory(2048), pick(p, 0, pick(p, p.buffers...).ptr), len(p.buffers),
	}
	queue := func(s *hip.Stream) error {
		c.Stream = s
		return p.Launch(stir, c, args...)
	}
	if p.IntN(3) == 0 {
		work, err := p.Record(queue)
		p.must(err)
		p.must(p.Enqueue(work, p.stream))
	} else {
		p.must(queue(p.stream))
	}
	p.must(p.DeviceSynchronize())
}

// checks returns the lines of a scenario that compare each buffer with the program's.
func (p *randomProgram) checks() string {
	var lines strings.Builder
	for i, b := range p.buffers {
		want, err := hip.FromDevice[byte](p.Runtime, b.ptr, 4*b.words)
		p.must(err)
		name := fmt.Sprintf("want%d.npy", i)
		p.must(os.WriteFile(filepath.Join(p.dir, name), slices.Concat(npy.Header('u', 4, b.words), want), 0o666))
		fmt.Fprintf(&lines, "check_equal(hip.download(hip.pointer(%d), 'u32', %d), array.load_npy(%q), %q)\n", uint64(b.ptr), b.words, name, b.kind)
	}
	return lines.String()
}

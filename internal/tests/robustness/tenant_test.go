package robustness

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// tenant is a process that makes random calls, and keeps what a sequential program would have in memory.
type tenant struct {
	*hip.Runtime
	*soak
	id      int
	exit    func()
	killed  bool
	module  *hip.Module
	mix     *hip.Kernel
	event   *hip.Event
	buffers []*buffer
	streams []*hip.Stream
	peers   map[[2]int]bool // by the device that has access, then the owner
}

type buffer struct {
	ptr     hip.Ptr
	kind    hip.MemoryKind
	device  int
	want    []uint32
	last    *hip.Stream // that may still be using it
	host    []uint32    // if it is registered
	private bool        // peer access does not reach it
	release func()      // if it is a mapping
}

func (b *buffer) at(i int) hip.Ptr { return b.ptr.Add(sim.Bytes(4 * i)) }

// failure carries a call's error out of the step that made it.
type failure struct{ error }

func do(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func get[T any](value T, err error) T {
	do(err)
	return value
}

func attempt(step func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			f, ok := r.(failure)
			if !ok {
				panic(r)
			}
			err = f.error
		}
	}()
	step()
	return nil
}

// run takes a step. Only a GPU reset may fail it, and then the process has lost its unfinished work and nothing else.
func (p *tenant) run(name string, step func()) {
	if p.killed {
		return
	}
	p.note("process %d: %s", p.id, name)
	for err := attempt(step); err != nil; err = attempt(p.rewrite) {
		if p.killed {
			return
		}
		reset := errors.Is(err, cp.ErrReset)
		require.True(p.t, reset && p.mayReset, "%v", err)
		p.note("  reset")
		p.resets++
	}
}

// rewrite gives known values to the buffers that dropped work may have changed.
func (p *tenant) rewrite() {
	for _, b := range p.buffers {
		if b.last != nil {
			do(p.Memcpy(b.ptr, hip.HostOf(b.want), hip.SizeOf[uint32](len(b.want)), hip.MemcpyDefault))
			do(p.StreamSynchronize(nil))
			b.last = nil
		}
	}
}

func (p *tenant) random(n int) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = p.Uint32()
	}
	return words
}

func (p *tenant) anyDevice() int {
	device := p.IntN(p.DeviceCount())
	do(p.SetDevice(device))
	return device
}

func (p *tenant) allocate() {
	n := 1 + p.IntN(pick(p.dice, 100, 3000, 3000, 20000))
	b := &buffer{device: p.anyDevice(), want: make([]uint32, n), kind: pick(p.dice, hip.Device, hip.Device, hip.Device, hip.Pinned, hip.Managed, hip.Registered)}
	if p.paging && !p.oneIn(4) {
		b.kind = hip.Managed
	}
	switch size := sim.Bytes(4 * n); b.kind {
	case hip.Device:
		b.ptr = get(p.Malloc(size))
	case hip.Pinned:
		b.ptr = get(p.HostMalloc(size, 0))
	case hip.Managed:
		b.ptr = get(p.MallocManaged(size))
	default:
		b.host = p.hostMemory(n)
		b.ptr = get(p.HostRegister(hip.HostOf(b.host), 0))
	}
	p.buffers = append(p.buffers, b)
}

func (p *tenant) anyBuffer() *buffer {
	for len(p.buffers) < 3 {
		p.allocate()
	}
	return pick(p.dice, p.buffers...)
}

func (p *tenant) createStream() {
	p.anyDevice()
	p.streams = append(p.streams, get(p.StreamCreate(hip.StreamOptions{
		NonBlocking: p.oneIn(2), OwnQueue: p.oneIn(2), Priority: hip.Priority(p.IntN(3) - 1)})))
}

func (p *tenant) anyStream() *hip.Stream {
	for len(p.streams) < 2 {
		p.createStream()
	}
	return pick(p.dice, p.streams...)
}

// use makes a stream's next work follow all that earlier used the buffers.
func (p *tenant) use(s *hip.Stream, buffers ...*buffer) {
	for _, b := range buffers {
		if b.last != nil && b.last != s {
			do(p.EventRecord(p.event, b.last))
			do(p.StreamWaitEvent(s, p.event))
		}
		b.last = s
	}
}

func (p *tenant) reaches(s *hip.Stream, b *buffer) bool {
	device := p.deviceOf(s)
	return b.kind != hip.Device || b.device == device || !b.private && p.peers[[2]int{device, b.device}]
}

func (p *tenant) deviceOf(s *hip.Stream) int {
	device, _, err := p.StreamInfo(s)
	do(err)
	return device
}

func (p *tenant) launch() {
	s, dst, src := p.anyStream(), p.anyBuffer(), p.anyBuffer()
	if !p.reaches(s, dst) || !p.reaches(s, src) {
		return
	}
	p.use(s, dst, src)
	p.queueMix(s, dst, src)()
}

// queueMix launches a kernel, and returns what does the same to the expected memory.
func (p *tenant) queueMix(s *hip.Stream, dst, src *buffer) func() {
	n, block, k := min(len(dst.want), len(src.want), 4000), pick(p.dice, 40, 64, 200, 256), p.Uint32()
	n = max(n/block*block, min(n, block))
	block = min(block, n)
	config := hip.LaunchConfig{Grid: hip.Dim3{X: n / block}, Block: hip.Dim3{X: block}, Shared: pick[sim.Bytes](p.dice, 0, 0, 20*sim.KiB), Stream: s}
	do(p.Launch(p.mix, config, dst.ptr, src.ptr, k, pick(p.dice, 0, 5, 30)))
	return func() { mixed(dst.want[:n], src.want[:n], block, k) }
}

// span returns n words of a buffer, and where they start.
func (p *tenant) span(b *buffer, n int) ([]uint32, hip.Ptr) {
	first := p.IntN(len(b.want) - n + 1)
	return b.want[first:][:n], b.at(first)
}

func (p *tenant) copy() {
	s, dst, src := p.anyStream(), p.anyBuffer(), p.anyBuffer()
	if dst == src {
		return
	}
	p.use(s, dst, src)
	p.queueCopy(s, dst, src)()
}

func (p *tenant) queueCopy(s *hip.Stream, dst, src *buffer) func() {
	n := 1 + p.IntN(min(len(dst.want), len(src.want)))
	to, dstPtr := p.span(dst, n)
	from, srcPtr := p.span(src, n)
	do(p.MemcpyAsync(dstPtr, srcPtr, sim.Bytes(4*n), pick(p.dice, hip.MemcpyDefault, hip.MemcpyDeviceToDeviceNoCU), s))
	return func() { copy(to, from) }
}

func (p *tenant) upload() {
	s, b := p.anyStream(), p.anyBuffer()
	p.use(s, b)
	words := p.random(1 + p.IntN(len(b.want)))
	to, ptr := p.span(b, len(words))
	do(p.MemcpyAsync(ptr, hip.HostOf(words), sim.Bytes(4*len(words)), hip.MemcpyDefault, s))
	copy(to, words)
	clear(words)
}

func (p *tenant) fill() {
	s, b := p.anyStream(), p.anyBuffer()
	p.use(s, b)
	p.queueFill(s, b)()
}

func (p *tenant) queueFill(s *hip.Stream, b *buffer) func() {
	value := p.Uint32()
	to, ptr := p.span(b, 1+p.IntN(len(b.want)))
	do(p.Memset3DAsync(hip.LinearFill(ptr, value, 4, len(to)), s))
	return func() {
		for i := range to {
			to[i] = value
		}
	}
}

func (p *tenant) prefetch() {
	if s, b := p.anyStream(), p.anyBuffer(); b.kind == hip.Managed {
		p.use(s, b)
		do(p.MemPrefetchAsync(b.ptr, sim.Bytes(4*len(b.want)), p.IntN(p.DeviceCount()+1)-1, s))
	}
}

func (p *tenant) verify(b *buffer) {
	s, got := p.anyStream(), make([]uint32, len(b.want))
	p.use(s, b)
	do(p.MemcpyWithStream(hip.HostOf(got), b.ptr, sim.Bytes(4*len(got)), hip.MemcpyDefault, s))
	b.last = nil
	p.verified++
	for i := range got {
		if got[i] != b.want[i] {
			require.Failf(p.t, "wrong memory", "word %d of %d in %v memory of device %d is %#x, not %#x", i, len(got), b.kind, b.device, got[i], b.want[i])
		}
	}
}

// free releases a buffer while work may be using it.
func (p *tenant) free() {
	switch b := p.anyBuffer(); {
	case b.kind == hip.Registered:
		do(p.HostUnregister(b.ptr))
		p.buffers = without(p.buffers, b)
		require.True(p.t, slices.Equal(b.want, b.host), "unregistering did not wait for the work")
	case b.release != nil:
		p.synchronize()
		p.buffers = without(p.buffers, b)
		b.release()
	case b.last != nil && p.oneIn(2):
		do(p.FreeAsync(b.ptr, b.last))
		p.buffers = without(p.buffers, b)
	default:
		do(p.Free(b.ptr))
		p.buffers = without(p.buffers, b)
	}
}

func (p *tenant) destroyStream() {
	s := p.anyStream()
	do(p.StreamDestroy(s))
	p.forget(s)
}

func (p *tenant) forget(s *hip.Stream) {
	p.streams = without(p.streams, s)
	for _, b := range p.buffers {
		if b.last == s {
			b.last = nil
		}
	}
}

func (p *tenant) reload() {
	old := p.module
	module, mix, err := load(p.Runtime, soakCode, "mix")
	do(err)
	if p.module, p.mix = module, mix; old != nil {
		do(p.UnloadModule(old))
	}
}

func (p *tenant) togglePeer() {
	pair := [2]int{p.anyDevice(), p.IntN(p.DeviceCount())}
	switch {
	case p.peers[pair]:
		do(p.DeviceDisablePeerAccess(pair[1]))
		delete(p.peers, pair)
	case get(p.DeviceCanAccessPeer(pair[0], pair[1])):
		do(p.DeviceEnablePeerAccess(pair[1], 0))
		p.peers[pair] = true
	}
}

func (p *tenant) nap() { do(p.Sleep(sim.Time(p.IntN(20_000)) * sim.Nanosecond)) }

// dequeued runs f with a queue off the GPU.
func (p *tenant) dequeued(s *hip.Stream, f func()) {
	defer func() {
		for err := p.QueueRequeue(s); err != nil && !p.killed; err = p.QueueRequeue(s) {
			defer do(err) // a reset, which the call has now reported
		}
	}()
	do(p.QueueDequeue(s))
	f()
}

func (p *tenant) preempt() {
	switch s := p.anyStream(); p.IntN(3) {
	case 0:
		p.dequeued(s, p.nap)
	case 1:
		do(p.QueueSetPriority(s, cp.Priority(p.IntN(16))))
	default:
		do(p.QueueSetCUMask(s, pick(p.dice, nil, cp.CUMask{p.Uint32() | 1})))
	}
}

// fault uses memory after freeing it, while other work is under way, and then resets a device.
func (p *tenant) fault() {
	s, stale := p.anyStream(), get(p.Malloc(4096))
	do(p.Free(stale))
	p.keepFree(stale)
	for range p.IntN(4) {
		pick(p.dice, p.launch, p.copy, p.upload)()
	}
	err := attempt(func() {
		do(p.Launch(p.mix, hip.LaunchConfig{Grid: hip.Dim3{X: 4}, Block: hip.Dim3{X: 256}, Stream: s}, stale, stale, 0, 0))
		p.keepFree(stale) // if other devices were using it, only the launch has unmapped it
		for range p.IntN(4) {
			pick(p.dice, p.launch, p.copy, p.upload)()
		}
		do(p.StreamSynchronize(s))
	})
	if errors.Is(err, cp.ErrReset) || p.killed {
		do(err)
	}
	_, ok := errors.AsType[*vm.PageFault](err)
	require.True(p.t, ok, "want a page fault, got %v", err)
	require.ErrorContains(p.t, err, fmt.Sprintf("address %#x", uint64(stale)/4096)) // the digits of its page
	if err := p.DeviceSynchronize(); !p.killed {
		require.ErrorIs(p.t, err, hip.ErrIllegalAddress, "the fault is sticky")
	}
	p.faults++
	p.resetDevice()
	p.rewrite()
}

func (p *tenant) resetDevice() {
	device, faulted := p.anyDevice(), p.Err() != nil
	if !faulted { // a reset waits only for its own device, and others may be using its memory
		p.synchronize()
	}
	do(p.SetDevice(device))
	do(p.DeviceReset())
	p.buffers = slices.DeleteFunc(p.buffers, func(b *buffer) bool { return b.device == device })
	p.streams = slices.DeleteFunc(p.streams, func(s *hip.Stream) bool {
		_, _, destroyed := p.StreamInfo(s)
		return destroyed != nil
	})
	maps.DeleteFunc(p.peers, func(pair [2]int, _ bool) bool { return pair[1] == device })
}

func (p *tenant) synchronize() {
	for device := range p.DeviceCount() {
		do(p.SetDevice(device))
		do(p.DeviceSynchronize())
	}
	for _, b := range p.buffers {
		b.last = nil
	}
}

// hang runs an endless kernel where waves cannot be saved, and asks for its queue back.
func (p *tenant) hang() {
	if !p.mayReset {
		return
	}
	s := p.anyStream()
	_, endless, err := loadShader(p.Runtime, "infinite_loop")
	do(err)
	do(p.Launch(endless, hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 64}, Stream: s}))
	for range 1000 {
		p.dequeued(s, func() {})
		do(p.Sleep(sim.Time(p.IntN(500)) * sim.Microsecond))
	}
	require.Fail(p.t, "the GPU was never reset", p.Node().Diagnose())
}

// checkSignals wants every signal of the pool to be free, so that as many can be in flight again without it growing.
func (p *tenant) checkSignals() {
	p.synchronize()
	s := get(p.StreamCreate(hip.StreamOptions{NonBlocking: true, OwnQueue: true}))
	pooled := p.Usage().Signals
	p.dequeued(s, func() {
		for range pooled {
			do(p.EventRecord(p.event, s))
		}
	})
	require.Equal(p.t, pooled, p.Usage().Signals, "a signal has leaked")
}

func (p *tenant) step() {
	if p.paging && p.oneIn(5) {
		p.run("page", p.page)
		return
	}
	steps := []struct {
		weight int
		name   string
		run    func()
	}{
		{24, "launch", p.launch}, {12, "copy", p.copy}, {8, "upload", p.upload}, {4, "fill", p.fill}, {3, "prefetch", p.prefetch},
		{6, "verify", func() { p.verify(p.anyBuffer()) }}, {12, "preempt", p.preempt}, {6, "nap", p.nap},
		{4, "allocate", p.allocate}, {3, "free", p.free}, {3, "create a stream", p.createStream}, {2, "destroy a stream", p.destroyStream},
		{4, "toggle a peer", p.togglePeer}, {1, "reload", p.reload}, {2, "fault", p.fault}, {1, "reset", p.resetDevice}, {1, "hang", p.hang},
		{4, "allocate from a pool", p.allocateFromPool}, {2, "map", p.mapMemory}, {4, "graph", p.graph}, {3, "repeat", p.repeat}, {2, "import", p.importMemory},
	}
	for {
		if s := pick(p.dice, steps...); p.IntN(steps[0].weight) < s.weight {
			p.run(s.name, s.run)
			return
		}
	}
}

func without[T comparable](all []T, x T) []T {
	return slices.DeleteFunc(all, func(y T) bool { return x == y })
}

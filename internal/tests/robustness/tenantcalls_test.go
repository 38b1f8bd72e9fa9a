package robustness

import (
	"errors"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// These are a tenant's steps with pools, mappings, graphs and other processes' memory.

func (p *tenant) allocateFromPool() {
	s, n := p.anyStream(), pick(p.dice, 100, 1000, 1050, 5000)
	b := &buffer{kind: hip.Device, device: p.deviceOf(s), want: make([]uint32, n), last: s, private: true}
	b.ptr = get(p.MallocAsync(hip.SizeOf[uint32](n), nil, s))
	p.buffers = append(p.buffers, b)
	do(p.MemsetAsync(b.ptr, 0, hip.SizeOf[uint32](n), s)) // reused memory keeps its bytes
}

// mapMemory makes one buffer of several adjacent mappings.
func (p *tenant) mapMemory() {
	device, pieces, piece := p.anyDevice(), sim.Bytes(1+p.IntN(3)), hip.Granularity*sim.Bytes(1+p.IntN(3))
	size := pieces * piece
	ptr := get(p.MemAddressReserve(size, 0))
	for i := range pieces {
		physical := get(p.MemCreate(piece, device))
		do(p.MemMap(ptr.Add(i*piece), piece, physical))
		do(p.MemRelease(physical))
	}
	do(p.MemSetAccess(ptr, size, device, hip.ReadWrite))
	p.buffers = append(p.buffers, &buffer{ptr: ptr, kind: hip.Device, device: device, want: make([]uint32, size/4), private: true, release: func() {
		do(p.MemUnmap(ptr, size))
		do(p.MemAddressFree(ptr))
	}})
}

// graph captures work on two streams, which fork and join wherever they share a buffer, and launches it a few times.
func (p *tenant) graph() {
	origin, side := p.anyStream(), p.anyStream()
	buffers := []*buffer{p.anyBuffer(), p.anyBuffer(), p.anyBuffer(), p.anyBuffer()}
	p.use(origin, buffers...)
	event := get(p.EventCreate(0))
	follow := func(later, earlier *hip.Stream) {
		do(p.EventRecord(event, earlier))
		do(p.StreamWaitEvent(later, event))
	}
	var effects []func()
	do(p.BeginCapture(origin))
	captured := attempt(func() {
		follow(side, origin)
		last := map[*buffer]*hip.Stream{}
		for range 1 + p.IntN(6) {
			s, dst, src := pick(p.dice, origin, side), pick(p.dice, buffers...), pick(p.dice, buffers...)
			for _, b := range []*buffer{dst, src} {
				if last[b] != nil && last[b] != s {
					follow(s, last[b])
				}
				last[b] = s
			}
			effects = append(effects, p.queueAny(s, dst, src))
		}
		follow(origin, side)
	})
	graph, err := p.EndCapture(origin)
	do(errors.Join(captured, err))
	executable := get(graph.Instantiate())
	do(p.GraphDestroy(graph))
	for range 1 + p.IntN(3) {
		do(p.GraphLaunch(executable, origin))
		for _, effect := range effects {
			effect()
		}
	}
	do(p.GraphExecDestroy(executable))
	do(p.EventDestroy(event))
	p.graphs++
}

func (p *tenant) queueAny(s *hip.Stream, dst, src *buffer) func() {
	switch {
	case p.reaches(s, dst) && p.reaches(s, src) && !p.oneIn(3):
		return p.queueMix(s, dst, src)
	case dst != src:
		return p.queueCopy(s, dst, src)
	}
	return p.queueFill(s, dst)
}

// repeat runs the same work on the same bytes, which sampled mode replays.
func (p *tenant) repeat() {
	s, dst, src := p.anyStream(), p.anyBuffer(), p.anyBuffer()
	if !p.reaches(s, dst) || !p.reaches(s, src) || min(len(dst.want), len(src.want)) < 64 {
		return
	}
	p.use(s, dst, src)
	for range 8 {
		do(p.Launch(p.mix, hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 64}, Stream: s}, dst.ptr, src.ptr, 0, 0))
		mixed(dst.want[:64], src.want[:64], 64, 0)
	}
}

// importMemory writes to another tenant's buffer. That one may have freed it meanwhile.
func (p *tenant) importMemory() {
	owner := pick(p.dice, p.tenants...)
	if owner == p || owner.killed {
		return
	}
	b, handle := p.exportFrom(owner)
	if b == nil {
		return
	}
	do(p.SetDevice(b.device))
	ptr, err := p.IPCOpenMemHandle(handle)
	do(err)
	freed := p.oneIn(3)
	if freed {
		owner.buffers = without(owner.buffers, b)
		owner.run("free what is shared", func() { do(owner.Free(b.ptr)) })
	}
	imported := &buffer{ptr: ptr, kind: hip.Device, device: b.device, want: b.want, private: true}
	p.verify(imported)
	// If this process is killed or reset now, the owner cannot know what was written.
	owner.buffers = without(owner.buffers, b)
	s := p.anyStream()
	p.use(s, imported)
	p.queueFill(s, imported)()
	p.verify(imported)
	do(p.IPCCloseMemHandle(ptr))
	if !freed {
		owner.buffers = append(owner.buffers, b)
	}
	p.imports++
}

// exportFrom returns an idle buffer of another tenant and its handle, or nil.
func (p *tenant) exportFrom(owner *tenant) (b *buffer, handle hip.IPCHandle) {
	i := slices.IndexFunc(owner.buffers, func(b *buffer) bool { return b.kind == hip.Device && !b.private })
	if i < 0 {
		return nil, handle
	}
	owner.run("export", func() {
		owner.synchronize()
		handle, b = get(owner.IPCGetMemHandle(owner.buffers[i].ptr)), owner.buffers[i]
		_, err := owner.IPCOpenMemHandle(handle)
		require.Error(p.t, err, "a process opens its own handle")
	})
	if owner.killed {
		return nil, handle
	}
	return b, handle
}

package cp_test

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Any packet and kernel descriptor must complete, fault or wait, survive a preemption, and leave the queue usable.
// Addresses in the packet that are below 256 count 64-byte slots of one region: the descriptor, the code, and signals.
func FuzzPacket(f *testing.F) {
	const codeAt, nop, sleep, end = 256, 0xbf800000, 0xbf8e0020, 0xbf810000
	var packet [aql.PacketSize]byte
	descriptor := make([]byte, codeobject.DescriptorSize)
	binary.LittleEndian.PutUint64(descriptor[16:], codeAt-64)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 120 {
		p := aql.Packet{Type: aql.KernelDispatch, Dimensions: 3, Workgroup: [3]uint16{30, 3, 2}, Grid: [3]uint32{100, 7, 5}, Scratch: 16, LDS: 100,
			Descriptor: 1, Kernarg: 100, Completion: 200}
		if i%8 == 7 {
			p = aql.Packet{Type: aql.BarrierAnd + aql.PacketType(i>>2&2), Depends: [5]memory.VAddr{0, 200, 1}, Completion: 201}
		}
		p.Encode(&packet)
		spoiled := append(packet[:], descriptor...)
		for range i % 5 {
			spoiled[random.IntN(aql.PacketSize)] = byte(random.Uint32())
		}
		for range i % 7 { // the resource registers and properties
			spoiled[aql.PacketSize+44+random.IntN(16)] = byte(random.Uint32())
		}
		f.Add(uint8(i), spoiled)
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		data = append(data, make([]byte, aql.PacketSize+codeobject.DescriptorSize)...)
		node := simtest.Node(t, machine.Options{Functional: choice%3 == 0}, generations[int(choice)/3%len(generations)],
			"gpu.xcds=1", "gpu.cus=2", "gpu.shader_engines=1", "gpu.arrays=1")
		b := bareOn(t, node)
		region := b.alloc(256 * 64)
		copy(region.Data[64:], data[aql.PacketSize:][:codeobject.DescriptorSize])
		code := []uint32{sleep, end}
		if node.Config.GPU.Target.Major() >= 11 {
			code = []uint32{nop | 3<<16 | 0x20, nop | 0x30<<16}
		}
		for at := codeAt; at < 2048; at += 4 {
			binary.LittleEndian.PutUint32(region.Data[at:], code[at/4%2])
		}
		var p aql.Packet
		p.Decode((*[aql.PacketSize]byte)(data))
		for _, a := range []*memory.VAddr{&p.Descriptor, &p.Kernarg, &p.Completion, &p.Depends[0], &p.Depends[1], &p.Depends[2], &p.Depends[3], &p.Depends[4]} {
			if *a != 0 && *a < 256 {
				*a = region.Base + *a*64
			}
		}
		b.write(&p)
		require.NoError(t, b.engine.RunFor(4*us))
		b.update(firmware.Dequeue)
		require.NoError(t, b.engine.RunUntil(func() bool { return !b.cp.Queues()[0].Leaving() }))
		b.cp.Diagnose()
		b.update(firmware.Requeue)
		require.NoError(t, b.engine.RunFor(20*us))
		b.cp.Diagnose()

		b.process.Halt(sim.ErrInterrupted)
		b.settle()
		require.NoError(t, b.process.Recover())
		require.EqualValues(t, 1, b.ring.Read())
		after := b.submit(aql.Packet{Type: aql.BarrierAnd})
		b.settle()
		require.Zero(t, after.Load())
		b.process.Close()
		free, total := node.Memory.Capacity(sim.GPUAgent(0))
		require.Equal(t, total, free)
	})
}

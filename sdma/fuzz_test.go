package sdma_test

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// Any DWs must run, wait or stop their queue with a message, and write only what is mapped for the engine.
// The data is the first allocation after the ring, so its address is the same in every run.
func FuzzPackets(f *testing.F) {
	const data, size = 0x2000_0000_3000, 64 * sim.KiB
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 200 {
		dws := [][]uint32{
			{1, 999, 0, 0x3000, 0x2000, 0x5000, 0x2000},
			{1 | 4<<8 | 2<<29, 0x3000, 0x2000, 1 | 1<<16, 15 << 13, 255, 0x9000, 0x2000, 0, 15 << 13, 255, 7 | 3<<16, 2},
			{11 | 2<<30, 0x3000, 0x2000, 7, 400}, {2, 0x3000, 0x2000, 1, 5, 0}, {5, 0x3010, 0x2000, 1}, {6, 1}, {0 | 2<<16, 0, 0},
			{8 | 3<<28 | 1<<31, 0x3000, 0x2000, 1, 1, 4 | 3<<16}, {10 | 47<<25, 0x3000, 0x2000, 1, 0, 0, 0, 0},
			{13 | 2<<8, 0x3020, 0x2000}, {17 | 1<<8, 0, 1 << 30, 0, 0},
		}
		var seed []byte
		for range 3 {
			seed, _ = binary.Append(seed, binary.LittleEndian, dws[random.IntN(len(dws))])
		}
		for range i % 4 {
			seed[random.IntN(len(seed))] = byte(random.Uint32())
		}
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, format uint8, packets []byte) {
		g := newRig(t, []isa.Target{gfx701, gfx803, gfx900, gfx90a, gfx1100}[format%5])
		require.EqualValues(t, data, g.alloc(size, gpu).Base)
		hidden, constant := g.alloc(size, gpu), g.alloc(size, gpu)
		hidden.Visible, constant.ReadOnly = vm.Only(sim.Host), true
		for packets = packets[:min(len(packets), 512)]; len(packets) >= 4; packets = packets[4:] {
			g.Raw(binary.LittleEndian.Uint32(packets))
		}
		g.submit(g.queue, new(sim.Span))
		require.NoError(t, g.engine.RunFor(100*sim.Microsecond))
		if !g.queue.idle() && g.queue.fault == nil {
			require.NotEmpty(t, g.engines[0].Diagnose())
		}
		require.Equal(t, make([]byte, 2*size), append(hidden.Data[:size:size], constant.Data...))

		g.queue.Destroy()
		g.queue = g.newQueue(0)
		out := g.alloc(8, gpu)
		g.Fill(out.Base, 1, 4)
		g.run()
		require.EqualValues(t, 1, out.Data[0], "the engine works again")
	})
}

//go:build linux

package amdkfd_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/amdkfd"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// The device trusts the program's pointers as Linux does, so a random one could overwrite the test itself.
// An input's bytes therefore choose from values that mean something.

func openSmall(t *testing.T, functional bool) *client {
	return openOn(t, machine.Options{Functional: functional}, "mi210", "gpu.cus=8", "gpu.dram.size=64MiB", "host.dram.size=64MiB")
}

// spoil adds a valid input, and seeded copies of it with a few bytes changed.
func spoil(f *testing.F, copies int, valid []byte) {
	random := rand.New(rand.NewPCG(1, uint64(len(valid))))
	for i := range copies {
		input := append([]byte(nil), valid...)
		for range i % 4 {
			input[random.IntN(len(input))] = byte(random.Uint32())
		}
		f.Add(input)
	}
}

// Any requests get an errno or a wait that cannot end, and leave the device usable.
// A request is its number, its size in words, and a choice for each half of those.
func FuzzIoctl(f *testing.F) {
	spoil(f, 100, []byte{
		allocate, 5, 0, 9, 7, 0, 0, 0, 0, 0, 6, 13, // a page of GTT
		mapMemory, 3, 5, 0, 15, 16, 1, 0,
		createQueue, 7, 11, 0, 0, 0, 10, 0, 0, 0, 7, 6, 2, 8, 1, 0, // AQL
		createQueue, 7, 11, 0, 0, 0, 10, 0, 0, 0, 7, 6, 1, 8, 1, 0, // SDMA
		0x1a, 2, 0, 14, 15, 16, // SET_CU_MASK
		updateQueue, 3, 11, 0, 0, 7, 0, 1,
		getWaveState, 3, 15, 16, 0, 0, 0, 0,
		createEvent, 4, 0, 0, 0, 0, 1, 0, 0, 0,
		waitEvents, 3, 15, 16, 0, 0, 1, 0,
		0x14, 2, 15, 16, 1, 0, // GET_PROCESS_APERTURES_NEW
		0x03, 1, 0, 0, // DESTROY_QUEUE
		free, 1, 5, 0,
	})
	spoil(f, 50, []byte{
		allocate, 5, 0, 9, 7, 0, 0, 0, 0, 0, 6, 1, // a page of VRAM
		exportBuffer, 2, 5, 0, 0, 0,
		describeBuffer, 4, 0, 0, 0, 0, 0, 0, 0, 17,
		importBuffer, 3, 0, 8, 0, 0, 6, 17,
		free, 1, 5, 0,
		svmIoctl, 5, 15, 16, 7, 0, 0, 2, 2, 6, 1, 6, // access, and a prefetch
		svmIoctl, 4, 15, 16, 7, 0, 1, 1, 2, 6,
		availableMemory, 2, 0, 0, 6, 0,
		setXNACK, 1, 1, 0,
	})
	f.Fuzz(func(t *testing.T, input []byte) {
		c := openSmall(t, true)
		c.firstEvent()
		c.pm4Queue(dataAt)
		own := c.put(list, gpu)
		halves := []uint64{0, 1, 2, 3, 8, 4, gpu, page, 100, 1 << 12, dataAt + 128, ringAt, 1<<32 - 1, gtt | canWrite, 32, own & (1<<32 - 1), own >> 32, 0}
		exported := &halves[len(halves)-1] // the last descriptor
		for len(input) >= 2 {
			number, words := int(input[0]%0x28), make([]uint64, min(int(input[1]%13), (len(input)-2)/2))
			for i := range words {
				low, high := halves[int(input[2+2*i])%len(halves)], halves[int(input[3+2*i])%len(halves)]
				if high == own>>32 {
					low = own & (1<<32 - 1)
				}
				words[i] = pair(low, high)
			}
			input = input[2+2*len(words):]
			if number == exportBuffer {
				words = append(words, 0, 0) // room for the descriptor, which must be closed
			}
			errno, err := c.Ioctl(request(number, len(words)), amdkfd.Pointer(c.put(arguments, words...)))
			if err != nil {
				require.ErrorIs(t, err, sim.ErrIdle)
			} else if number == exportBuffer && errno == 0 {
				fd := le.Uint32(c.own[12:])
				*exported = uint64(fd)
				t.Cleanup(func() { require.NoError(t, unix.Close(int(fd))) })
			}
		}
		require.Equal(t, pair(1, 14), c.do(0x01, 0)[0], "the version")
	})
}

// Any PM4 completes, faults, or goes on with a diagnosis. It then survives a preemption and the end of its queue.
func FuzzPM4(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 150 {
		var changes []byte
		for range i % 4 {
			changes = append(changes, byte(random.Uint32()), 1<<random.IntN(8), byte(random.Uint32()))
		}
		f.Add(changes)
	}
	f.Fuzz(func(t *testing.T, changes []byte) {
		functional := len(changes) > 0 && changes[0]%2 == 1
		c := openSmall(t, functional)
		data, submit := c.pm4Queue(dataAt)
		dws := append(c.dispatch([]uint32{0xbf810000}, 3, 100, 0, 0), // s_endpgm
			0xc0033700, 5<<8, dataAt+256, 0, 0xffff1000, // WRITE_DATA, of a NOP
			0xc0023f00, dataAt+256, 0, 1<<23|1, // INDIRECT_BUFFER
			0xc0055800, 0, 0, 0, 0, 0, 0, // ACQUIRE_MEM
			0xc0064900, 0x514, 2<<29|2<<24, dataAt, 0, 9, 0, 0, // RELEASE_MEM
			0xc0053c00, 0x13, dataAt, 0, 9, 0xff, 4) // WAIT_REG_MEM
		for ; len(changes) >= 3; changes = changes[3:] { // a DW, the bits to flip, and their byte
			dws[int(changes[0])%len(dws)] ^= uint32(changes[1]) << (8 * (changes[2] % 4))
		}
		const gridAt, largest = 18, 31
		if functional { // it would get through millions of workgroups
			for i := range 3 {
				dws[gridAt+i] &= largest
			}
		}
		submit(dws...)
		require.NoError(t, c.WorkUntil(c.engine.Now()+60*sim.Microsecond))
		consumed := le.Uint32(data[64:]) == uint32(len(dws))
		require.True(t, consumed || c.fault != nil || c.node.Diagnose() != "")
		c.setPercentage(0)
		c.setPercentage(100)
		c.do(destroyQueue, 0)
		require.NoError(t, c.WorkUntil(c.engine.Now()+10*sim.Microsecond))
	})
}

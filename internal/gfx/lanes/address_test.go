package lanes

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func addressMask(r *rand.Rand) Mask {
	masks := []uint64{^uint64(0), 1<<32 - 1, r.Uint64(), r.Uint64() >> 32, r.Uint64() << 32, ^uint64(0) >> r.IntN(64) << r.IntN(64), 1 << r.IntN(64)}
	return Mask(masks[r.IntN(len(masks))])
}

func addressNoise(r *rand.Rand) (reg Reg) {
	for l := range reg {
		reg[l] = r.Uint32()
	}
	return reg
}

// addressRuns returns offsets below 4096 in runs that are adjacent, repeated or scattered.
func addressRuns(r *rand.Rand, size uint32) (reg Reg) {
	length := 1 << r.IntN(7)
	for first := 0; first < Max; first += length {
		start, step := r.Uint32N(1024), []uint32{size, size, 0, r.Uint32N(40)}[r.IntN(4)]
		for i := range length {
			reg[first+i] = start + uint32(i)*step
		}
	}
	return reg
}

func TestOffsetsMatchTheirDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	memory := make([]byte, 4200)
	for i := range memory {
		memory[i] = byte(r.Uint32())
	}
	for range 4000 {
		n := []int{1, 2, 4, 8, 12, 16}[r.IntN(6)]
		mask, src, add := addressMask(r), addressRuns(r, uint32(n)), r.Uint32N(1<<31)
		var o Offsets
		o.Scan(&src, add, mask, uint32(n))
		want := Offsets{Mask: mask, Size: uint32(n)}
		scanGo(&want, &src, add)
		want.Next, want.Same = want.Next&mask&(mask<<1), want.Same&mask&(mask<<1)
		require.Equal(t, want, o)

		regs := []Reg{addressNoise(r), addressNoise(r), addressNoise(r), addressNoise(r)}
		stored, wantStored := slices.Clone(memory), slices.Clone(memory)
		o.Scatter(stored[8:], regs, n)
		scatterGo(&o, wantStored[8:], regs, n)
		require.Equal(t, wantStored, stored, "scatter of %d bytes", n)

		wantRegs := slices.Clone(regs)
		o.Gather(regs, memory, n)
		gatherGo(&o, wantRegs, memory, n)
		require.True(t, slices.Equal(wantRegs, regs), "gather of %d bytes under %#x", n, mask)
	}
}

func TestRunsDoNotWrapAround(t *testing.T) {
	var src Reg
	for l := range src {
		src[l] = 4 * uint32(l)
	}
	var o Offsets
	o.Scan(&src, 1<<32-8, ^Mask(0), 4)
	require.Equal(t, ^Mask(0), o.Heads())
	require.EqualValues(t, 1<<32, o.Extent())
}

func TestGatherChecksItsBounds(t *testing.T) {
	var o Offsets
	o.Scan(&Reg{1: 8}, 0, 3, 4)
	require.NotPanics(t, func() { o.Gather(make([]Reg, 1), make([]byte, 12), 4) })
	require.Panics(t, func() { o.Gather(make([]Reg, 1), make([]byte, 11), 4) })
	require.Panics(t, func() { o.Scatter(make([]byte, 11), make([]Reg, 1), 4) })
}

func TestShiftedMoveAndPullMatchTheirDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		mask, a, b, by := addressMask(r), addressNoise(r), Reg{}, r.Uint32()
		for l := range b {
			b[l] = a[l] - by
		}
		odd := r.IntN(Max)
		b[odd] ^= 1 << r.IntN(32)
		require.Equal(t, mask>>odd&1 == 0, Shifted(&a, &b, by, mask))
		require.Equal(t, mask>>odd&1 == 0, shiftedGo(&a, &b, by, mask))

		f := Field{uint8(8 * r.IntN(4)), uint8(8 * r.IntN(4)), []uint32{0, 0xffff, 0xffff0000}[r.IntN(3)]}
		got, want := b, b
		f.Move(&got, &a, mask)
		moveFieldGo(&want, &a, mask, f)
		require.Equal(t, want, got)

		reach := []uint32{31, 63}[r.IntN(2)]
		Pull(&got, &a, &b, by, reach, mask)
		pullGo(&want, &a, &b, by, reach, mask)
		require.True(t, shiftedGo(&got, &want, 0, mask))
	}
}

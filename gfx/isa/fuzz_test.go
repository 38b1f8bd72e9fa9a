package isa

import (
	"errors"
	"math/rand/v2"
	"testing"
)

// checkDecode checks what must hold for any bytes. It avoids testify, which would be most of its time.
func checkDecode(t *testing.T, target Target, waveSize int, code []byte) {
	in, err := Decode(target, waveSize, code)
	if err != nil {
		if errors.Is(err, ErrUnknown) == errors.Is(err, ErrTruncated) {
			t.Fatalf("% x on %v: %v", code, target, err)
		}
		return
	}
	again, err := Decode(target, waveSize, code[:in.Size])
	if err != nil || again.String() != in.String() {
		t.Fatalf("% x on %v: %v depends on bytes past its size (%v)", code, target, in, err)
	}
	for half := &in; half != nil; half = half.Y {
		for r := range toSampler {
			o := half.operand(r)
			end := int(o.Reg) + int(o.Count)
			if o.Present() && o.Count == 0 || o.IsVector() && end > 256 || o.Kind == SGPR && o.Reg != Null && end > ScalarRegs {
				t.Fatalf("% x on %v: %v has the operand %+v", code, target, in, *o)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range cases(f) {
		f.Add(uint8(c.target), uint8(c.waveSize), c.code)
	}
	f.Fuzz(func(t *testing.T, target, waveSize uint8, code []byte) {
		checkDecode(t, Target(target), int(waveSize), code)
	})
}

func TestRandomBytesDecodeSafely(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 0))
	for _, target := range Targets() {
		for range 20000 {
			// The high bits choose among the rarer formats, and sparse modifiers are more often valid.
			first := r.Uint32() | uint32(r.IntN(4))<<30
			code := dwords(first, r.Uint32()&r.Uint32(), r.Uint32(), r.Uint32(), r.Uint32())
			checkDecode(t, target, target.DefaultWaveSize(), code)
		}
	}
}

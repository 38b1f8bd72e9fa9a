package shader

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// Registers is a set of a wave's vector registers, but for those that an instruction names indirectly.
// A bit stands for several if the kernel has more than 64.
type Registers uint64

// registersPerBit returns its log2.
func (k *Kernel) registersPerBit() int { return bits.Len(uint(max(k.Registers, 1)-1) / 64) }

// registers returns the set of n of them.
func (k *Kernel) registers(first, n int) Registers {
	shift := k.registersPerBit()
	return 2<<((first+n-1)>>shift) - 1<<(first>>shift)
}

func (p *Program) registersOf(in *isa.Inst) (set Registers) {
	if in == nil {
		return 0
	}
	for _, o := range [...]isa.Operand{in.Dst, in.Src[0], in.Src[1], in.Src[2], in.Addr, in.Data, in.Data1} {
		if first, ok := p.vectorDst(o); ok && o.IsVector() && o.Count > 0 {
			set |= p.registers(first, int(o.Count))
		}
	}
	return set | p.registersOf(in.Y)
}

// lookAhead turns each Op's own registers into Op.Ahead: those up to the next instruction that
// cannot be put off, and on from there to a wait, a barrier or a branch. It also sets Op.Deferrable and Op.Straight.
func lookAhead(ops []Op) {
	var beforePause Registers
	for i, op := range slices.Backward(ops) {
		follows := i+1 < len(ops) && op.Next == &ops[i+1]
		if !follows || op.Kind == Waitcnt || op.Kind == Barrier || op.Kind == Branch {
			beforePause = 0
		}
		beforePause |= op.Ahead
		if op.Kind >= Branch {
			ops[i].Ahead = beforePause
		} else if follows {
			ops[i].Ahead |= op.Next.Ahead
			ops[i].Deferrable = min(op.Next.Deferrable, math.MaxUint8-1) + 1
			if op.Kind == VALU || op.Kind == SALU || op.Kind == Nop {
				ops[i].Straight = min(op.Next.Straight, math.MaxUint8-1) + 1
			}
		}
	}
}

// Prefetch starts to bring some of the wave's registers into the host's cache.
func (w *Wave) Prefetch(set Registers) {
	n := 1 << w.Program.registersPerBit()
	prefetch.Rows(w.V, uint64(set), n, uintptr(n-1)*unsafe.Sizeof(lanes.Reg{})+4*uintptr(w.Program.WaveSize))
}

package shader

import (
	"math/bits"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// lane is what a routine sees of a lane besides its sources.
type lane struct {
	mode    uint32
	in, out bool // a carry, a condition or a comparison's result
}

// routine is a vector operation stripped of encodings, modifiers, denormal modes and EXEC.
type routine struct {
	// each is the definition, for one lane. Sources narrower than a register have arbitrary
	// upper bits; a result has none.
	each func(x *lane, a, b, c uint64) uint64
	// fast is the same for many lanes, when rounding is to nearest. If each is nil, it is all there is.
	fast lanes.Func
	name string // of fast, in package lanes

	dst      number
	src      [3]number
	maskIn   bool     // reads lane.in: from the last operand, or from VCC if there are three others
	denormal bool     // treats denormals alike in every mode
	clamped  *routine // what an integer operation does under the clamp bit
	cost     Cost
	flops    int
}

func newRoutine(each func(x *lane, a, b, c uint64) uint64, dst number, src ...number) *routine {
	r := &routine{each: each, dst: dst}
	copy(r.src[:], src)
	for _, n := range append(src, dst) {
		switch n {
		case f64:
			r.cost = CostAdd64
		case b64:
			r.cost = max(r.cost, CostInt64)
		}
	}
	return r
}

func (r *routine) costs(c Cost) *routine  { r.cost = c; return r }
func (r *routine) counts(n int) *routine  { r.flops = n; return r }
func (r *routine) withMask() *routine     { r.maskIn = true; return r }
func (r *routine) ignoringMode() *routine { r.denormal = true; return r }

// named attaches the AVX2 form that package lanes has under a name, if any.
func (r *routine) named(name string) *routine {
	if r.fast == nil {
		r.fast, r.name = lanes.Fast(name), name
	}
	if r.clamped != nil {
		r.clamped.named(name + "_clamp")
	}
	return r
}

// plain runs the definition in the lanes of exec. It is the only loop over lanes that most instructions have.
func (r *routine) plain(x *lane, d, a, b, c *lanes.Reg, exec, in lanes.Mask) (out lanes.Mask) {
	high := func(r *lanes.Reg, n number) *lanes.Reg {
		if n.bits < 64 {
			return &noBits
		}
		return &r.Span(2)[1]
	}
	aHi := high(a, r.src[0])
	bHi := high(b, r.src[1])
	cHi := high(c, r.src[2])
	dHi := high(d, r.dst)
	for ; exec != 0; exec &= exec - 1 {
		i := bits.TrailingZeros64(uint64(exec)) % lanes.Max
		x.in, x.out = in>>i&1 != 0, false
		v := r.each(x, join(a[i], aHi[i]), join(b[i], bHi[i]), join(c[i], cHi[i]))
		out |= lanes.Mask(bit(x.out)) << i
		if r.dst.bits > 0 {
			d[i] = uint32(v)
		}
		if r.dst.bits == 64 {
			dHi[i] = uint32(v >> 32)
		}
	}
	return out
}

// finish is plain, but works only once if all the lanes have the same operands. Those that a fast
// form leaves often do: a fresh buffer is all zeros, and 0/0 then fills a register with one NaN.
func (r *routine) finish(x *lane, d, a, b, c *lanes.Reg, exec, in lanes.Mask) (out lanes.Mask) {
	alike := !single(exec) && (in&exec == 0 || in&exec == exec) &&
		uniform(a, r.src[0], exec) && uniform(b, r.src[1], exec) && uniform(c, r.src[2], exec)
	if !alike {
		return r.plain(x, d, a, b, c, exec, in)
	}
	first := firstLane(exec)
	if r.plain(x, d, a, b, c, 1<<first, in) != 0 {
		out = exec
	}
	for i := range (r.dst.bits + 31) / 32 {
		result := &d.Span(i + 1)[i]
		result.Fill(result[first], exec)
	}
	return out
}

// uniform reports whether an operand has one value in all the lanes of exec.
func uniform(operand *lanes.Reg, n number, exec lanes.Mask) bool {
	for i := range (n.bits + 31) / 32 {
		if r := &operand.Span(i + 1)[i]; !r.Holds(r[firstLane(exec)], exec) {
			return false
		}
	}
	return true
}

var noBits lanes.Reg

func join(lo, hi uint32) uint64 { return uint64(lo) | uint64(hi)<<32 }

// lower applies the routine to an instruction's operands.
func (r *routine) lower(p *planner) {
	var sources []ref
	for i, n := range r.src {
		if n.bits > 0 {
			sources = append(sources, p.source(i, n))
		}
	}
	if r.maskIn {
		mask := isa.Operand{Kind: isa.SGPR, Reg: isa.VCC, Count: 2}
		if len(sources) < 3 {
			mask = p.in.Src[2]
		}
		p.plan.in = p.scalar(mask)
	}
	p.result(p.apply(r.under(p.in.Clamp), sources...), r.dst)
}

// under returns the routine that runs with or without the clamp bit.
func (r *routine) under(clamp bool) *routine {
	if clamp && r.clamped != nil {
		return r.clamped
	}
	return r
}

type integer interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | int64
}

func widthOf[T integer]() int { return 8 * int(unsafe.Sizeof(T(0))) }

func numberOf[T integer]() number { return number{bits: widthOf[T]()} }

func isSigned[T integer]() bool { return T(0)-1 < 0 }

// bitsOf zero-extends v.
func bitsOf[T integer](v T) uint64 { return uint64(v) & (1<<widthOf[T]() - 1) }

// limits returns the range of a type of up to 32 bits.
func limits[T integer]() (least, most int64) {
	if isSigned[T]() {
		return -1 << (widthOf[T]() - 1), 1<<(widthOf[T]()-1) - 1
	}
	return 0, 1<<widthOf[T]() - 1
}

func saturate[T integer](v int64) T {
	least, most := limits[T]()
	return T(max(least, min(v, most)))
}

// int1, int2 and int3 make a routine of a function on integers, whose types give the operands' widths.

func int1[A, D integer](f func(A) D) *routine {
	return newRoutine(func(_ *lane, a, _, _ uint64) uint64 { return bitsOf(f(A(a))) }, numberOf[D](), numberOf[A]())
}

func int2[A, B, D integer](f func(A, B) D) *routine {
	return newRoutine(func(_ *lane, a, b, _ uint64) uint64 { return bitsOf(f(A(a), B(b))) },
		numberOf[D](), numberOf[A](), numberOf[B]())
}

func int3[A, B, C, D integer](f func(A, B, C) D) *routine {
	return newRoutine(func(_ *lane, a, b, c uint64) uint64 { return bitsOf(f(A(a), B(b), C(c))) },
		numberOf[D](), numberOf[A](), numberOf[B](), numberOf[C]())
}

// clampable makes a routine of an exact result, which wraps or, under the clamp bit, saturates.
func clampable[D integer](exact func(x *lane, a, b, c uint64) int64, src ...number) *routine {
	r := newRoutine(func(x *lane, a, b, c uint64) uint64 { return bitsOf(D(exact(x, a, b, c))) }, numberOf[D](), src...)
	r.clamped = newRoutine(func(x *lane, a, b, c uint64) uint64 { return bitsOf(saturate[D](exact(x, a, b, c))) }, r.dst, src...)
	return r
}

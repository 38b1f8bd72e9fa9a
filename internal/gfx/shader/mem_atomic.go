package shader

import (
	"encoding/binary"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/x448/float16"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// atomicFunc returns the new value of a word, from its old one, a lane's operands and the MODE register.
type atomicFunc func(old, x, y uint64, mode uint32) uint64

// atomicOp is a read-modify-write, shared by memory and LDS.
type atomicOp struct {
	size, operands uint8
	adds           *atomicFloat // if it is a floating-point sum
	fn             atomicFunc
	reach          atomicReach
}

// operandsOf returns a lane's operands.
func (op *atomicOp) operandsOf(operands []lanes.Reg, lane int) (x, y uint64) {
	var dwords [4]uint64
	for i := range op.size / 4 * op.operands {
		dwords[i&3] = uint64(operands[i][lane])
	}
	if op.size == 4 {
		return dwords[0], dwords[1]
	}
	return dwords[0] | dwords[1]<<32, dwords[2] | dwords[3]<<32
}

// apply updates the word at the start of mem for one lane. old may be operands.
func (op *atomicOp) apply(mem []byte, old, operands []lanes.Reg, lane int, mode uint32) {
	x, y := op.operandsOf(operands, lane)
	if op.size == 4 {
		old[0][lane] = binary.LittleEndian.Uint32(mem)
		binary.LittleEndian.PutUint32(mem, uint32(op.fn(uint64(old[0][lane]), x, y, mode)))
		return
	}
	word := binary.LittleEndian.Uint64(mem)
	binary.LittleEndian.PutUint64(mem, op.fn(word, x, y, mode))
	old[0][lane], old[1][lane] = uint32(word), uint32(word>>32)
}

// applyAll is apply for each lane in turn. mem starts at the lowest word.
func (op *atomicOp) applyAll(mem []byte, o *lanes.Offsets, old, operands []lanes.Reg, mode uint32) {
	const cached = 1 << 20 // bytes, beyond which lanes are likely to miss the host's cache
	if o.Extent() > cached {
		for m := o.Mask; m != 0; m &= m - 1 {
			prefetch.Line(&mem[o.At[firstLane(m)]-o.Min])
		}
	}
	switch {
	case op.size == 4:
		op.applyToDwords(mem, o, &old[0], operands, mode)
	case op.operands == 1:
		op.applyToPairs(mem, o, (*[2]lanes.Reg)(old), (*[2]lanes.Reg)(operands), mode)
	default:
		for m := o.Mask; m != 0; m &= m - 1 {
			l := firstLane(m)
			op.apply(mem[o.At[l]-o.Min:], old, operands, l, mode)
		}
	}
}

// applyToDwords is applyAll for words of 4 bytes. The commonest sums need no call.
func (op *atomicOp) applyToDwords(mem []byte, o *lanes.Offsets, old *lanes.Reg, operands []lanes.Reg, mode uint32) {
	x, y := &operands[0], &operands[op.operands-1]
	addsIntegers, addsFloats := op == atomicAdd32, op.adds == &atomicF32
	for m := o.Mask; m != 0; m &= m - 1 {
		l := firstLane(m)
		at := (*[4]byte)(mem[o.At[l]-o.Min:])
		word := binary.LittleEndian.Uint32(at[:])
		value, done := word+x[l], addsIntegers
		if addsFloats {
			sum := sumF32(uint64(word), uint64(x[l]))
			value, done = uint32(sum), isOrdinarySum(sum)
		}
		if !done {
			value = uint32(op.fn(uint64(word), uint64(x[l]), uint64(y[l]), mode))
		}
		binary.LittleEndian.PutUint32(at[:], value)
		old[l] = word
	}
}

// applyToPairs is the same for one operand of 8 bytes.
func (op *atomicOp) applyToPairs(mem []byte, o *lanes.Offsets, old, operand *[2]lanes.Reg, mode uint32) {
	addsFloats := op.adds == &atomicF64
	for m := o.Mask; m != 0; m &= m - 1 {
		l := firstLane(m)
		at := (*[8]byte)(mem[o.At[l]-o.Min:])
		word, x := binary.LittleEndian.Uint64(at[:]), join(operand[0][l], operand[1][l])
		var value uint64
		if addsFloats {
			value = sumF64(word, x)
		}
		if !addsFloats || atomicF64.isNaN(value) {
			value = op.fn(word, x, 0, mode)
		}
		binary.LittleEndian.PutUint64(at[:], value)
		old[0][l], old[1][l] = uint32(word), uint32(word>>32)
	}
}

// applyShared is apply, atomic with respect to the host's threads too.
func (op *atomicOp) applyShared(mem []byte, old, operands []lanes.Reg, lane int, mode uint32) {
	at := unsafe.Pointer(&mem[:op.size:len(mem)][0])
	if uintptr(at)%uintptr(op.size) != 0 { // pinned bytes that the host could not use as a word either
		op.apply(mem, old, operands, lane, mode)
		return
	}
	x, y := op.operandsOf(operands, lane)
	for done := false; !done; {
		if op.size == 4 {
			word := atomic.LoadUint32((*uint32)(at))
			old[0][lane], done = word, atomic.CompareAndSwapUint32((*uint32)(at), word, uint32(op.fn(uint64(word), x, y, mode)))
		} else {
			word := atomic.LoadUint64((*uint64)(at))
			old[0][lane] = uint32(word)
			old[1][lane] = uint32(word >> 32)
			done = atomic.CompareAndSwapUint64((*uint64)(at), word, op.fn(word, x, y, mode))
		}
	}
}

func choose(condition bool, yes, no uint64) uint64 {
	if condition {
		return yes
	}
	return no
}

// atomicsOfSize has each operation on words of 4 or 8 bytes. Operands arrive zero-extended.
func atomicsOfSize(size uint8, f *atomicFloat) map[string]*atomicOp {
	unused := 64 - 8*size
	less := func(a, b uint64) bool { return int64(a<<unused) < int64(b<<unused) }
	one := func(fn atomicFunc) *atomicOp { return &atomicOp{size: size, operands: 1, fn: fn} }
	two := func(fn atomicFunc) *atomicOp { return &atomicOp{size: size, operands: 2, fn: fn} }
	ops := map[string]*atomicOp{
		"swap":     one(func(_, x, _ uint64, _ uint32) uint64 { return x }),
		"add":      one(func(old, x, _ uint64, _ uint32) uint64 { return old + x }),
		"sub":      one(func(old, x, _ uint64, _ uint32) uint64 { return old - x }),
		"rsub":     one(func(old, x, _ uint64, _ uint32) uint64 { return x - old }),
		"csub":     one(func(old, x, _ uint64, _ uint32) uint64 { return old - min(old, x) }),
		"cond_sub": one(func(old, x, _ uint64, _ uint32) uint64 { return choose(old >= x, old-x, old) }),
		"smin":     one(func(old, x, _ uint64, _ uint32) uint64 { return choose(less(x, old), x, old) }),
		"smax":     one(func(old, x, _ uint64, _ uint32) uint64 { return choose(less(old, x), x, old) }),
		"umin":     one(func(old, x, _ uint64, _ uint32) uint64 { return min(old, x) }),
		"umax":     one(func(old, x, _ uint64, _ uint32) uint64 { return max(old, x) }),
		"and":      one(func(old, x, _ uint64, _ uint32) uint64 { return old & x }),
		"or":       one(func(old, x, _ uint64, _ uint32) uint64 { return old | x }),
		"xor":      one(func(old, x, _ uint64, _ uint32) uint64 { return old ^ x }),
		"inc":      one(func(old, x, _ uint64, _ uint32) uint64 { return choose(old >= x, 0, old+1) }),
		"dec":      one(func(old, x, _ uint64, _ uint32) uint64 { return choose(old == 0 || old > x, x, old-1) }),
		"cmpswap":  two(func(old, x, y uint64, _ uint32) uint64 { return choose(old == y, x, old) }),
		"mskor":    two(func(old, x, y uint64, _ uint32) uint64 { return old&^x | y }),
		"wrap":     two(func(old, x, y uint64, _ uint32) uint64 { return choose(old >= x, old-x, old+y) }),
		"fmin":     one(func(old, x, _ uint64, mode uint32) uint64 { return f.extreme(old, x, mode, -1) }),
		"fmax":     one(func(old, x, _ uint64, mode uint32) uint64 { return f.extreme(old, x, mode, 1) }),
		"min_num":  one(func(old, x, _ uint64, mode uint32) uint64 { return f.numberExtreme(old, x, mode, -1) }),
		"max_num":  one(func(old, x, _ uint64, mode uint32) uint64 { return f.numberExtreme(old, x, mode, 1) }),
		"fcmpswap": two(f.compareSwap),
		"fadd":     {size: size, operands: 1, adds: f, fn: f.add},
	}
	for _, name := range []string{"swap", "cmpswap", "add"} {
		ops[name].reach = reachesPCIe
	}
	for _, name := range []string{"fmin", "fmax", "fcmpswap", "fadd"} {
		ops[name].reach = reachesL2
	}
	return ops
}

var (
	atomics32 = atomicsOfSize(4, &atomicF32)
	atomics64 = atomicsOfSize(8, &atomicF64)

	atomicAdd32 = atomics32["add"] // the commonest by far, which applyAll does without a call

	atomicPackedF16  = packedAtomicAdd(&atomicF16)
	atomicPackedBF16 = packedAtomicAdd(&atomicBF16)

	// atomicConditionalExchange stores each dword whose top bit is set, less that bit.
	atomicConditionalExchange = &atomicOp{size: 8, operands: 1, fn: func(old, x, _ uint64, _ uint32) uint64 {
		const tops = 1<<63 | 1<<31
		stored := x & tops >> 31 * math.MaxUint32
		return old&^stored | x&stored&^tops
	}}

	// atomicOrderedAdd adds to the high dword and counts up the low one, if that is the turn which the lane names.
	atomicOrderedAdd = &atomicOp{size: 8, operands: 1, fn: func(old, x, _ uint64, _ uint32) uint64 {
		const lastTurn = 0xfff
		return choose(uint32(old) == uint32(x), (old>>32+x>>32)<<32|(old+1)&lastTurn, old)
	}}
)

// memoryAtomics has the atomics outside LDS, by what follows "atomic_" in their mnemonics.
var memoryAtomics = func() map[string]*atomicOp {
	ops := map[string]*atomicOp{
		"csub": atomics32["csub"], "add_f32": atomics32["fadd"], "pk_add_f16": atomicPackedF16, "pk_add_bf16": atomicPackedBF16,
		"add_f64": atomics64["fadd"], "min_f64": atomics64["fmin"], "max_f64": atomics64["fmax"],
		"cond_sub_u32": atomics32["cond_sub"], "min_num_f32": atomics32["min_num"], "max_num_f32": atomics32["max_num"],
		"ordered_add_b64": atomicOrderedAdd,
	}
	for _, name := range []string{"swap", "cmpswap", "add", "sub", "smin", "umin", "smax", "umax", "and", "or", "xor",
		"inc", "dec", "fcmpswap", "fmin", "fmax"} {
		ops[name], ops[name+"_x2"] = atomics32[name], atomics64[name]
	}
	return ops
}()

// The bits of MODE that keep denormals. Of each pair, the lower is for inputs.
const atomicKeep32, atomicKeep64 = 3 << 4, 3 << 6

// denormals returns the bits of MODE that the operation takes as set, and as clear, outside LDS.
func (op *atomicOp) denormals(has *isa.Features) (set, cleared uint32) {
	switch {
	case has.Memory.AtomicsNeverFlush:
		return atomicKeep32 | atomicKeep64, 0
	case op.adds == &atomicF32:
		return 0, atomicKeep32
	case op.adds != nil, has.Memory.AtomicsKeepDenormals:
		return atomicKeep64, 0
	}
	return 0, 0
}

// atomicFloat is a floating-point format. Atomics have their own rules for NaNs, and always round to nearest.
type atomicFloat struct {
	sign, infinity, quiet uint64
	keepInput             uint32 // the bit of MODE; the next is for results
	sum                   func(a, b uint64) uint64
}

var (
	atomicF64 = atomicFloat{1 << 63, 0x7ff << 52, 1 << 51, 1 << 6, sumF64}
	atomicF32 = atomicFloat{1 << 31, 0xff << 23, 1 << 22, 1 << 4, sumF32}
	// Rounding a sum to 24 bits first does not change how it rounds to 11 or 8.
	atomicF16 = atomicFloat{1 << 15, 0x1f << 10, 1 << 9, 1 << 6, func(a, b uint64) uint64 {
		return uint64(float16.Fromfloat32(float16.Float16(a).Float32() + float16.Float16(b).Float32()))
	}}
	atomicBF16 = atomicFloat{1 << 15, 0xff << 7, 1 << 6, 1 << 6, func(a, b uint64) uint64 {
		sum := sumF32(a<<16, b<<16)
		return (sum + 0x7fff + sum>>16&1) >> 16
	}}
)

func sumF32(a, b uint64) uint64 {
	return uint64(math.Float32bits(math.Float32frombits(uint32(a)) + math.Float32frombits(uint32(b))))
}

func sumF64(a, b uint64) uint64 {
	return math.Float64bits(math.Float64frombits(a) + math.Float64frombits(b))
}

// isOrdinarySum reports whether an f32 is finite, and so large that it is the same whether or not a denormal went into it.
func isOrdinarySum(sum uint64) bool { return sum>>23&0xff-32 < 0xff-32 }

func (f *atomicFloat) isNaN(x uint64) bool { return x&^f.sign > f.infinity }

func (f *atomicFloat) flushed(x uint64, keep uint32) uint64 {
	if keep == 0 && x&f.infinity == 0 {
		return x & f.sign
	}
	return x
}

func (f *atomicFloat) add(old, x, _ uint64, mode uint32) uint64 {
	switch f {
	case &atomicF32:
		if sum := sumF32(old, x); isOrdinarySum(sum) {
			return sum
		}
	case &atomicF64:
		mode = atomicKeep64 // even in LDS
	}
	sum := f.sum(f.flushed(old, mode&f.keepInput), f.flushed(x, mode&f.keepInput))
	switch {
	case !f.isNaN(sum):
		return f.flushed(sum, mode&(f.keepInput<<1))
	case f.isNaN(old):
		return old | f.quiet
	case f.isNaN(x):
		return x | f.quiet
	}
	return f.sign | f.infinity | f.quiet
}

// extreme returns the larger value if direction is 1, and the smaller if it is -1.
func (f *atomicFloat) extreme(old, x uint64, mode uint32, direction int64) uint64 {
	rank := func(v uint64) int64 {
		v = f.flushed(v, mode&f.keepInput)
		return direction * int64(choose(v&f.sign != 0, ^(v&^f.sign), v))
	}
	switch {
	case f.isNaN(old) && old&f.quiet == 0:
		return old | f.quiet
	case f.isNaN(x):
		return choose(x&f.quiet == 0, x|f.quiet, old)
	}
	return choose(f.isNaN(old) || rank(x) > rank(old), x, old)
}

// numberExtreme is extreme, except that a signalling NaN loses too.
func (f *atomicFloat) numberExtreme(old, x uint64, mode uint32, direction int64) uint64 {
	switch {
	case f.isNaN(old) && f.isNaN(x):
		return x | f.quiet
	case f.isNaN(old), f.isNaN(x):
		return choose(f.isNaN(x), old, x)
	}
	return f.flushed(f.extreme(old, x, mode, direction), mode&f.keepInput)
}

func (f *atomicFloat) compareSwap(old, x, y uint64, mode uint32) uint64 {
	keep := mode & f.keepInput
	old, y = f.flushed(old, keep), f.flushed(y, keep)
	return choose(old == y && !f.isNaN(old) || (old|y)&^f.sign == 0, f.flushed(x, keep), old)
}

func packedAtomicAdd(f *atomicFloat) *atomicOp {
	return &atomicOp{size: 4, operands: 1, adds: f, reach: reachesL2, fn: func(old, x, _ uint64, mode uint32) uint64 {
		return f.add(old&lowHalf, x&lowHalf, 0, mode) | f.add(old>>16, x>>16, 0, mode)<<16
	}}
}

package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

func defineScalar(t table) {
	defineScalarArithmetic(t)
	defineScalarBits[uint32](t, "_b32")
	defineScalarBits[uint64](t, "_b64")
	defineScalarFields(t)
	defineScalarCompare[int32](t, "_i32")
	defineScalarCompare[uint32](t, "_u32")
	t.add(comparing(func(a, b uint64) bool { return a == b }), "s_cmp_eq_u64")
	t.add(comparing(func(a, b uint64) bool { return a != b }), "s_cmp_lg_u64")
	defineScalarMoves(t)
}

// salu resolves the operands of an ordinary scalar instruction.
func (b *binder) salu() (d scalarDst, x, y scalar) {
	b.op.Kind = SALU
	return b.scalarDst(b.in.Dst), b.scalar(b.in.Src[0]), b.scalar(b.in.Src[1])
}

// withSCC is an operation that reads and sets SCC as it likes.
//
//go:noinline
func withSCC[T integer](f func(a, b T, scc bool) (T, bool)) definition {
	return func(b *binder) {
		d, x, y := b.salu()
		b.op.Run = func(w *Wave, _ *Op) {
			var v T
			v, w.SCC = f(T(x.get64(w)), T(y.get64(w)), w.SCC)
			d.set(w, uint64(v))
		}
	}
}

// nonzero is an operation that sets SCC if its result is not zero.
//
//go:noinline
func nonzero[T integer](f func(a, b T) T) definition {
	return func(b *binder) {
		d, x, y := b.salu()
		b.op.Run = func(w *Wave, _ *Op) {
			v := f(T(x.get64(w)), T(y.get64(w)))
			w.SCC = v != 0
			d.set(w, uint64(v))
		}
	}
}

// quiet is an operation that leaves SCC alone.
//
//go:noinline
func quiet[T integer](f func(a, b T) T) definition {
	return func(b *binder) {
		d, x, y := b.salu()
		b.op.Run = func(w *Wave, _ *Op) { d.set(w, uint64(f(T(x.get64(w)), T(y.get64(w))))) }
	}
}

// comparing is an operation whose only result is SCC.
//
//go:noinline
func comparing[T integer](f func(a, b T) bool) definition {
	return func(b *binder) {
		_, x, y := b.salu()
		b.op.Run = func(w *Wave, _ *Op) { w.SCC = f(T(x.get64(w)), T(y.get64(w))) }
	}
}

// immediate gives a definition the 16-bit immediate as its next source.
func immediate(d definition) definition {
	return func(b *binder) {
		b.in.Src[bit(b.in.Src[0].Present())] = isa.Operand{Kind: isa.Literal, Count: 1, Value: uint64(b.in.Imm)}
		d(b)
	}
}

// updating gives a definition the destination's old value as its second source.
func updating(d definition) definition {
	return func(b *binder) {
		b.in.Src[1] = b.in.Dst
		d(b)
	}
}

func defineScalarArithmetic(t table) {
	unsigned := func(exact func(a, b, carry int64) int64) definition {
		return withSCC(func(a, b uint32, scc bool) (uint32, bool) {
			v := exact(int64(a), int64(b), int64(bit(scc)))
			return uint32(v), v>>32 != 0
		})
	}
	t.add(withSCC(func(a, b uint32, _ bool) (uint32, bool) { return a + b, a+b < a }), "s_add_u32")
	t.add(withSCC(func(a, b uint32, _ bool) (uint32, bool) { return a - b, b > a }), "s_sub_u32")
	t.add(unsigned(func(a, b, carry int64) int64 { return a + b + carry }), "s_addc_u32")
	t.add(unsigned(func(a, b, borrow int64) int64 { return a - b - borrow }), "s_subb_u32")
	for i, name := range []string{"s_lshl1_add_u32", "s_lshl2_add_u32", "s_lshl3_add_u32", "s_lshl4_add_u32"} {
		t.add(unsigned(func(a, b, _ int64) int64 { return a<<(i+1) + b }), name)
	}
	t.add(withSCC(func(a, b int32, _ bool) (int32, bool) { return a + b, a+b < a != (b < 0) }), "s_add_i32")
	t.add(withSCC(func(a, b int32, _ bool) (int32, bool) { return a - b, a-b > a != (b < 0) }), "s_sub_i32")
	t.add(quiet(func(a, b uint64) uint64 { return a + b }), "s_add_nc_u64")
	t.add(quiet(func(a, b uint64) uint64 { return a - b }), "s_sub_nc_u64")
	t.add(quiet(func(a, b uint64) uint64 { return a * b }), "s_mul_u64")
	t.add(quiet(func(a, b int32) int32 { return a * b }), "s_mul_i32")
	t.add(quiet(func(a, b uint64) uint64 { return a * b >> 32 }), "s_mul_hi_u32")
	t.add(quiet(func(a, b int32) int32 { return int32(int64(a) * int64(b) >> 32) }), "s_mul_hi_i32")
	t.add(immediate(updating(t["s_add_i32"])), "s_addk_i32")
	t.add(immediate(updating(t["s_mul_i32"])), "s_mulk_i32")
	t.add(nonzero(func(a, _ int32) int32 { return max(a, -a) }), "s_abs_i32")
	t.add(nonzero(func(a, b int32) int32 { return max(a-b, b-a) }), "s_absdiff_i32")
}

// defineScalarCompare defines s_cmp_*, s_cmpk_*, s_min and s_max for a type.
func defineScalarCompare[T integer](t table, suffix string) {
	for name, holds := range map[string]func(a, b T) bool{
		"eq": func(a, b T) bool { return a == b },
		"lg": func(a, b T) bool { return a != b },
		"lt": func(a, b T) bool { return a < b },
		"le": func(a, b T) bool { return a <= b },
		"gt": func(a, b T) bool { return a > b },
		"ge": func(a, b T) bool { return a >= b },
	} {
		t.add(comparing(holds), "s_cmp_"+name+suffix)
		t.add(immediate(comparing(holds)), "s_cmpk_"+name+suffix)
	}
	t.add(withSCC(func(a, b T, _ bool) (T, bool) { return min(a, b), a < b }), "s_min"+suffix)
	t.add(func(b *binder) {
		atEquality := b.has().ALU.MaxSetsSCCIfEqual
		withSCC(func(a, b T, _ bool) (T, bool) { return max(a, b), a > b || a == b && atEquality })(b)
	}, "s_max"+suffix)
}

// defineScalarBits defines what exists for both 32 and 64 bits.
func defineScalarBits[T uint32 | uint64](t table, suffix string) {
	// Each is also s_*_saveexec. Those that invert their first operand are only that.
	for name, f := range map[string]func(a, b T) T{
		"s_and":   func(a, b T) T { return a & b },
		"s_or":    func(a, b T) T { return a | b },
		"s_xor":   func(a, b T) T { return a ^ b },
		"s_nand":  func(a, b T) T { return ^(a & b) },
		"s_nor":   func(a, b T) T { return ^(a | b) },
		"s_xnor":  func(a, b T) T { return ^(a ^ b) },
		"s_andn2": func(a, b T) T { return a &^ b },
		"s_orn2":  func(a, b T) T { return a | ^b },
		"s_andn1": func(a, b T) T { return b &^ a },
		"s_orn1":  func(a, b T) T { return b | ^a },
	} {
		t.add(onExec(f, true), name+"_saveexec"+suffix)
		if name != "s_andn1" && name != "s_orn1" {
			t.add(nonzero(f), name+suffix)
		}
		if name == "s_andn1" || name == "s_andn2" {
			t.add(onExec(f, false), name+"_wrexec"+suffix)
		}
	}
	t.add(nonzero(func(a, _ T) T { return ^a }), "s_not"+suffix)
	t.add(nonzero(func(a, n T) T { return a << shiftCount(n) }), "s_lshl"+suffix)
	t.add(nonzero(func(a, n T) T { return a >> shiftCount(n) }), "s_lshr"+suffix)
	t.add(quiet(fieldMask[T]), "s_bfm"+suffix)
	t.add(quiet(func(a, _ T) T { return T(bits.Reverse64(uint64(a)) >> (64 - widthOf[T]())) }), "s_brev"+suffix)
	t.add(nonzero(func(a, _ T) T { return T(bits.OnesCount64(uint64(^a))) }), "s_bcnt0_i32"+suffix)
	t.add(nonzero(func(a, _ T) T { return T(bits.OnesCount64(uint64(a))) }), "s_bcnt1_i32"+suffix)
	t.add(quiet(func(a, _ T) T { return lowestOne(^a) }), "s_ff0_i32"+suffix)
	t.add(quiet(func(a, _ T) T { return lowestOne(a) }), "s_ff1_i32"+suffix)
	t.add(quiet(func(a, _ T) T { return leadingBits(a) }), "s_flbit_i32"+suffix)
	t.add(updating(quiet(func(n, d T) T { return d &^ (1 << shiftCount(n)) })), "s_bitset0"+suffix)
	t.add(updating(quiet(func(n, d T) T { return d | 1<<shiftCount(n) })), "s_bitset1"+suffix)
	t.add(comparing(func(a, n T) bool { return a>>shiftCount(n)&1 == 0 }), "s_bitcmp0"+suffix)
	t.add(comparing(func(a, n T) bool { return a>>shiftCount(n)&1 == 1 }), "s_bitcmp1"+suffix)
	t.add(nonzero(func(a, _ T) T { return T(regroup(uint64(a), 4, 4)) }), "s_wqm"+suffix)
	t.add(nonzero(func(a, _ T) T { return T(regroup(uint64(a), 4, 1)) }), "s_quadmask"+suffix)
}

// regroup turns each group of bits into a group of another size, which is all ones if it had any.
func regroup(a uint64, from, to int) (d uint64) {
	for i := 0; a != 0; i, a = i+1, a>>from {
		if a&(1<<from-1) != 0 {
			d |= (1<<to - 1) << (i * to)
		}
	}
	return d
}

// onExec combines a source with EXEC, and gives the destination the old or the new mask.
//
//go:noinline
func onExec[T integer](f func(a, exec T) T, save bool) definition {
	return func(b *binder) {
		exec := isa.Operand{Kind: isa.SGPR, Reg: isa.Exec, Count: uint8(widthOf[T]() / 32)}
		b.in.Src[1] = exec
		d, x, y := b.salu()
		mask := b.scalarDst(exec)
		b.op.Cost = CostSlowScalar
		b.op.Run = func(w *Wave, _ *Op) {
			result := y.get64(w)
			v := uint64(f(T(x.get64(w)), T(result)))
			if !save {
				result = v
			}
			d.set(w, result)
			mask.set(w, v)
			w.SCC = v != 0
		}
	}
}

func scalarField[T integer](a, where T) T { return field(a, shiftCount(where), uint32(where)>>16&0x7f) }

func defineScalarFields(t table) {
	t.add(nonzero(func(a, n int32) int32 { return a >> (n & 31) }), "s_ashr_i32")
	t.add(nonzero(func(a, n int64) int64 { return a >> (n & 63) }), "s_ashr_i64")
	t.add(nonzero(scalarField[uint32]), "s_bfe_u32")
	t.add(nonzero(scalarField[int32]), "s_bfe_i32")
	t.add(nonzero(scalarField[uint64]), "s_bfe_u64")
	t.add(nonzero(scalarField[int64]), "s_bfe_i64")
	t.add(quiet(func(a, _ int32) int32 { return leadingBits(a) }), "s_flbit_i32")
	t.add(quiet(func(a, _ int64) int64 { return leadingBits(a) }), "s_flbit_i32_i64")
	t.add(quiet(func(a, _ int32) int32 { return int32(int8(a)) }), "s_sext_i32_i8")
	t.add(quiet(func(a, _ int32) int32 { return int32(int16(a)) }), "s_sext_i32_i16")
	t.add(quiet(func(a, _ uint64) uint64 { return regroup(a, 1, 2) }), "s_bitreplicate_b64_b32")
	t.add(quiet(func(a, b uint32) uint32 { return a&0xffff | b<<16 }), "s_pack_ll_b32_b16")
	t.add(quiet(func(a, b uint32) uint32 { return a&0xffff | b&^0xffff }), "s_pack_lh_b32_b16")
	t.add(quiet(func(a, b uint32) uint32 { return a>>16 | b<<16 }), "s_pack_hl_b32_b16")
	t.add(quiet(func(a, b uint32) uint32 { return a>>16 | b&^0xffff }), "s_pack_hh_b32_b16")
}

func defineScalarMoves(t table) {
	move := func(b *binder) {
		d, x, _ := b.salu()
		b.op.Run = func(w *Wave, _ *Op) { d.set(w, x.get64(w)) }
	}
	t.add(move, "s_mov_b32", "s_mov_b64")
	t.add(immediate(move), "s_movk_i32")
	conditional := withSCC(func(a, b uint64, scc bool) (uint64, bool) {
		if scc {
			return a, scc
		}
		return b, scc
	})
	t.add(conditional, "s_cselect_b32", "s_cselect_b64")
	t.add(updating(conditional), "s_cmov_b32", "s_cmov_b64")
	t.add(immediate(updating(conditional)), "s_cmovk_i32")
	t.add(scalarRelative(lowIndex, noIndex), "s_movrels_b32", "s_movrels_b64")
	t.add(scalarRelative(noIndex, lowIndex), "s_movreld_b32", "s_movreld_b64")
	t.add(scalarRelative(lowIndex, highIndex), "s_movrelsd_2_b32")
}

// scalarRelative is a move between registers offset by M0. Past the last SGPR, it reads s0 and writes nothing.
func scalarRelative(source, destination indexField) definition {
	return func(b *binder) {
		d, x, _ := b.salu()
		last := uint32(b.has().Registers.SGPRs) - uint32(b.in.Dst.Count)
		b.op.Run = func(w *Wave, _ *Op) {
			d, x := d, x
			if by := source.of(w.S[M0]); by != 0 {
				from := (uint32(x.reg) + by) & 0x3ff
				x.reg = uint8(from * bit(from <= last))
			}
			if by := destination.of(w.S[M0]); by != 0 {
				to := (uint32(d.lo) + by) & 0x3ff
				if to > last {
					return
				}
				d.lo = uint8(to)
				if d.hi != spare {
					d.hi = d.lo + 1
				}
			}
			d.set(w, x.get64(w))
		}
	}
}

package oracles

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A random kernel has one right result on any conforming device. It has no undefined behaviour
// and no race; its floats pass through tame, so none is zero, denormal, infinite or NaN; it uses
// only operations that round exactly; and the atomics that work-items share commute.
const (
	inputWords   = 256
	sharedWords  = 32 // of the output, for the atomics of all work-items
	wordsPerItem = 16
	groups       = 3
)

const kernelText = `
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define GROUP %d
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
float tamef(float x) { return fabs(x) > 0x1p-20f && fabs(x) < 0x1p20f ? x : 1.375f; }
double tamed(double x) { return fabs(x) > 0x1p-20 && fabs(x) < 0x1p20 ? x : -2.625; }
__attribute__((noinline)) uint called(uint a, ulong b, private uint *p) { p[a & 7] += b >> 29; return p[b & 7] ^ a; }

kernel void random(global const uint *restrict in, global uint *restrict out) {
  local uint words[GROUP], own[GROUP], tally[8];
  local ulong longs[GROUP];
  local uchar bytes[GROUP];
  const uint id = get_global_id(0), lid = get_local_id(0), group = get_group_id(0);
  global uint *mine = out + 32 + 16 * id;
  uint u0 = in[id & 255], u1 = in[id * 7 & 255], u2 = id, u3 = in[group], sum = 0, p[8];
  ulong l0 = upsample(u0, u3), l1 = (long)(int)u1;
  float f0 = tamef((int)u0 * 0x1p-24f), f1 = tamef(u1 * 0x1p-28f);
  double d0 = tamed((long)l0 * 0x1p-56);
  short q[16];
  for (int i = 0; i < 8; i++) p[i] = in[lid + i & 255], q[i] = p[i], q[i + 8] = p[i] >> 16;
  own[lid] = u1;
  if (lid < 8) tally[lid] = in[lid];
  SYNC;
%s
  SYNC;
  for (int i = 0; i < 8; i++) sum = sum * 31 + p[i] + q[i] + 3 * q[i + 8] + tally[i];
  vstore4((uint4)(u0, u1, u2, u3), 0, mine);
  vstore4(as_uint4((ulong2)(l0, l1)), 1, mine);
  vstore4((uint4)(as_uint(f0), as_uint(f1), as_uint2(d0)), 2, mine);
  mine[12] = sum, mine[13] = own[lid];
}
`

// grammar gives each $symbol its forms. In lower case, a symbol of a value is a leaf of its type.
// Two faults of clang 19, which docs/opencl.md shows, are avoided: unsigned dividends are mixed
// with the input, and there is no add_sat of uint.
var grammar = map[string][]string{
	"u": {"u0", "u1", "u2", "u3", "u0", "u1", "$n", "lid", "group", "in[group + 9]"},
	"l": {"l0", "l1", "upsample($n, $n)"},
	"f": {"f0", "f1", "0.5f", "(-4.0f)", "3.14159f"},
	"d": {"d0", "1.0", "(-0.3)"},
	"U": {"($U + $U)", "($U - $U)", "($U * $U)", "(($U ^ in[1]) / ($U | 1))", "(($U ^ in[1]) % ($U >> 20 | 1))", "($U ^ $U)", "($U & ~$U)", "($U | $U)", "($U << $U)", "($U >> $U)",
		"(uint)((int)$U >> $U)", "(uint)((int)$U / (int)($U >> 9 | 1))", "(uint)((int)$U % 37)", "rotate($U, $U)", "mul_hi($U, $U)", "(uint)mul_hi((int)$U, (int)$U)",
		"mad24($U & 0xffff, $U >> 17, $U)", "clz($U)", "popcount($U)", "min($U, $U)", "(uint)max((int)$U, (int)$U)", "as_uint(add_sat(as_ushort2($U), as_ushort2($U)))",
		"(uint)sub_sat((int)$U, (int)$U)", "rhadd($U, $U)", "abs_diff($U, $U)", "bitselect($U, $U, $U)", "($U >> 5 & 0x7ff)", "(uint)(char)$U", "(uint)(short)$U",
		"as_uint(as_uchar4($U) + as_uchar4($U).wzyx)", "as_uint(as_ushort2($U) * as_ushort2($U))", "as_uint(max(as_short2($U), as_short2($U).yx))",
		"as_uint(as_short2($U) >> as_short2($U))", "as_uint(add_sat(as_char4($U), as_char4($U)))", "(uint)convert_uchar_sat((int)$U >> 22)",
		"($C ? $U : $U)", "(uint)$C", "p[$U & 7]", "(uint)q[$U & 15]", "in[$U & 255]", "(uint)((global const char *)in)[$U & 1023]",
		"(uint)((global const ushort *)in)[$U & 511]", "(uint)$L", "(uint)($L >> 32)", "as_uint($F)", "(uint)(int)$F", "(uint)convert_int_rte($D)", "(uint)fabs($F)"},
	"L": {"($L + $L)", "($L - $L)", "($L * $L)", "($L ^ $L)", "($L << $U)", "($L >> $U)", "(ulong)((long)$L >> $U)", "(($L ^ upsample(in[1], in[2])) / ($L >> 13 | 1))", "mul_hi($L, $L)",
		"((ulong)$U * $U + $L)", "(ulong)((long)(int)$U * (int)$U)", "min($L, $L)", "clz($L)", "popcount($L)", "upsample($U, $U)", "as_ulong($D)", "(ulong)(long)$D", "($C ? $L : $L)"},
	"F": {"tamef($F + $F)", "tamef($F - $F)", "tamef($F * $F)", "tamef($F / $F)", "tamef(fma($F, $F, -$F))", "sqrt(fabs($F))", "fmin($F, $F)", "fmax($F, $F)", "(-$F)",
		"copysign($F, $F)", "tamef(floor($F))", "tamef(ceil($F))", "tamef(rint($F))", "tamef(trunc($F))", "tamef((int)$U * 0x1p-20f)", "tamef($L * 0x1p-50f)",
		"tamef((float)$D)", "tamef(ldexp($F, (int)($U & 7)))", "tamef((uchar)$U)", "($C ? $F : $F)"},
	"D": {"tamed($D + $D)", "tamed($D - $D)", "tamed($D * $D)", "tamed($D / $D)", "tamed(fma($D, $D, $D))", "fmin($D, $D)", "fmax($D, $D)", "tamed(floor($D))",
		"tamed(rint($D))", "(double)$F", "tamed($U * 0x1p-18)", "tamed((long)$L * 0x1p-50)", "($C ? $D : -$D)"},
	"c": {"(lid & 1)", "(lid < 40)", "(u0 > u1)", "(group == 1)"},
	"C": {"($U < $U)", "((int)$U >= (int)$U)", "(($U & 3) == ($U & 3))", "(($U & 7) <= ($U & 7))", "($L > $L)", "((long)$L <= (long)$L)", "($F < $F)", "($F >= $F)",
		"($D > $D)", "((short)$U < (short)$U)", "($C && $C)", "($C || !$C)"},
	"v": {"u0", "u1", "u2", "u3"},
	// Statements, which may run under divergent control.
	"s": {"$v += $U;", "$v ^= $U;", "u0 = $U + id;", "l0 += $L;", "l1 ^= $L;", "f0 = $F;", "f1 = $F;", "d0 = $D;", "p[$U & 7] = $U;", "q[$U & 15] = $U;",
		"sum = sum * 33 + as_uint($F);", "sum ^= $U;", "$t", "$t"},
	"t": {"{ uint a = $U; ulong b = $L; a = called(a, b, p); $v += a; }",
		"atomic_add(out, $U);", "atomic_xor(out + 1, $U);", "atomic_max(out + 2, $U);", "atomic_min((global int *)out + 3, (int)$U);", "atomic_inc(out + 8 + ($U & 7));",
		"atomic_or(out + 4, 1u << $U);", "atom_add((global ulong *)out + 8, $L);", "atom_max((global ulong *)out + 9, $L);",
		"atomic_sub(tally + ($U & 3), $U);", "atomic_and(tally + 4, $U | $U | $U);", "atomic_min(tally + 5, $U);", "atomic_max((local int *)tally + 6, (int)$U);",
		"sum += atomic_add(mine + 14, $U);", "sum += atomic_xchg(mine + 15, $U);", "sum += atomic_cmpxchg(mine + 15, $U & 1, $U & 1);",
		"sum += atomic_xor(own + lid, $U);", "sum += atomic_cmpxchg(own + lid, u1, $U);"},
	"S": {"$s", "$s\n$S", "if ($C) {\n$S\n$S\n}", "if ($C) {\n$S\n} else {\n$S\n}",
		"for (uint i = 0, n = $U & 3; i <= n; i++) {\n$S\nif ($C) break;\n$s\nu2 += i;\n}", "for (uint i = $U & 3; i < 4; i++) {\nif ($C) continue;\n$S\n}",
		"switch ($U & 3) {\ncase 0: $s\ncase 1: $S\nbreak;\ncase 2: $s\n}"},
	// Exchanges through LDS, which all work-items reach.
	"X": {"words[lid] = $U; SYNC; $v += words[$U % GROUP]; SYNC;", "longs[GROUP - 1 - lid] = $L; SYNC; l0 ^= longs[$U % GROUP]; SYNC;",
		"bytes[lid] = $U; words[lid] = $U; SYNC; $v ^= (char)bytes[$U % GROUP] + words[(lid + 1) % GROUP] - words[0]; SYNC;",
		"words[lid] = $U;\nfor (uint step = 32; step; step >>= 1) { SYNC; if (lid < step) words[lid] += words[lid + step]; }\nSYNC; $v += words[0]; SYNC;"},
}

var (
	symbol    = regexp.MustCompile(`\$[A-Za-z]`)
	edgeWords = []uint32{0, 1, 2, 31, 32, 64, 0xff, 0x8000, 0xffff, 0x7fffffff, 0x80000000, 0xfffffff0, 0xffffffff}
)

type generator struct{ *rand.Rand }

func (g generator) word() uint32 {
	if g.IntN(4) == 0 {
		return edgeWords[g.IntN(len(edgeWords))]
	}
	return g.Uint32()
}

// expand replaces each symbol by one of its forms. Depth bounds the nesting of statements, and anew that of each value.
func (g generator) expand(text string, depth int) string {
	const valueDepth = 3
	return symbol.ReplaceAllStringFunc(text, func(s string) string {
		name, below := s[1:], depth-1
		if name == "n" {
			return strconv.FormatUint(uint64(g.word()), 10) + "u"
		}
		if name != "X" && (depth <= 0 || name != "S" && g.IntN(5) == 0) {
			name = strings.ToLower(name)
		}
		if slices.Contains([]string{"s", "t", "X"}, name) {
			below = valueDepth - 1
		}
		forms := grammar[name]
		return g.expand(forms[g.IntN(len(forms))], below)
	})
}

type randomKernel struct {
	source string
	group  int
	input  []uint32
}

func generate(seed uint64) randomKernel {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	k := randomKernel{group: []int{64, 96, 128, 200}[g.IntN(4)], input: make([]uint32, inputWords)}
	for i := range k.input {
		k.input[i] = g.word()
	}
	k.source = fmt.Sprintf(kernelText, k.group, g.expand(strings.Repeat("$S\n$s\n$S\n$t\n$X\n", 3)+"$S", 3))
	return k
}

func (k randomKernel) outputWords() int { return sharedWords + wordsPerItem*groups*k.group }

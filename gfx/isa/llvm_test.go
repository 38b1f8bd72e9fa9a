package isa

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
	"github.com/gfxsim/gfxsim/gfx/isa/internal/llvmmc"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

var seed = flag.Uint64("seed", 1, "seed of the encodings that are compared with LLVM")

// report groups disagreements, so that a systematic one does not hide the others.
type report map[string][]string

func (r report) add(kind string, s sample, format string, args ...any) {
	family, _, _ := strings.Cut(s.form, " ")
	kind = strings.TrimSpace(family + " " + kind)
	r[kind] = append(r[kind], fmt.Sprintf("%08x ", s.code)+fmt.Sprintf(format, args...))
}

func (r report) fail(t *testing.T) {
	for _, kind := range slices.Sorted(maps.Keys(r)) {
		list := r[kind]
		t.Errorf("%s, %d times, from\n%s\nto\n%s", kind, len(list), list[0], list[len(list)-1])
	}
}

// requireProved reports the forms for which no sample was confirmed.
func (r report) requireProved(all []sample, proved map[string]bool) {
	for _, s := range all {
		if !proved[s.form] {
			r.add("was never confirmed", s, "%s", s.form)
			proved[s.form] = true
		}
	}
}

func eachWaveSize(t *testing.T, targets []Target, test func(*testing.T, Target, llvmmc.Tool)) {
	testenv.Tool(t, llvmmc.Program)
	for _, target := range targets {
		for _, waveSize := range []int{32, 64} {
			if target.HasWaveSize(waveSize) {
				t.Run(fmt.Sprint(target, "/wave", waveSize), func(t *testing.T) {
					t.Parallel()
					test(t, target, llvmmc.Tool{Target: target.String(), WaveSize: waveSize, Halves: target.Major() >= 11})
				})
			}
		}
	}
}

// LLVM disassembles from gfx8 on.
var gfx7Targets, laterTargets = Targets()[:2], Targets()[2:]

// losesDPPControl matches the texts in which LLVM has taken the DPP control for the code of a constant.
var losesDPPControl = regexp.MustCompile(`Invalid dpp_ctrl|^v_(cvt_pk_(fp|bf)8|fma_mix)\w*_e64_dpp`)

// misaligned is LLVM's remark on a tuple of vector registers that starts at an odd one, which Decode accepts.
var misaligned = regexp.MustCompile(`/\*Invalid register, operand has '\w+_Align2' register class\*/`)

// asksForLiteral reports whether a refused encoding has the code of a literal in a source that cannot be one.
func asksForLiteral(target Target, code []uint32) bool {
	var w encoding.Words
	copy(w[:], code)
	generation := target.info().generation
	l := generation.Set().Identify(&w)
	return l != nil && (!generation.AllowsLiteral(l) || l.Format == encoding.SOP1) && slices.ContainsFunc(
		[]encoding.Field{encoding.Src0, encoding.Src1, encoding.Src2, encoding.SOffset},
		func(f encoding.Field) bool { return l.Get(&w, f) == encoding.SrcLiteral })
}

func TestDisassemblyMatchesLLVM(t *testing.T) {
	eachWaveSize(t, laterTargets, func(t *testing.T, target Target, tool llvmmc.Tool) {
		all := samples(target, tool.WaveSize, *seed)
		codes, ours, errs := make([][]uint32, len(all)), make([]Inst, len(all)), make([]error, len(all))
		for i, s := range all {
			switch ours[i], errs[i] = Decode(target, tool.WaveSize, llvmmc.Bytes(s.code)); {
			case errs[i] == nil:
				codes[i] = s.code[:ours[i].Size/4]
			case strings.Contains(errs[i].Error(), "reserved SDWA"), strings.Contains(errs[i].Error(), "dst_unused"):
				// These crash LLVM.
			case strings.Contains(errs[i].Error(), "read-only"), strings.Contains(errs[i].Error(), "no room for a literal"):
				// LLVM lets src_scc and the like be any register, and lets a few DPP forms have a literal.
			case asksForLiteral(target, s.code):
				// So does a literal that has no room.
			default:
				codes[i] = s.code
			}
		}
		answers, err := tool.Disassemble(codes)
		require.NoError(t, err)

		problems, proved, agreed := report{}, map[string]bool{}, 0
		var doubts []int
		var doubtTexts []string
		for i, lines := range answers {
			in, theirs := ours[i], misaligned.ReplaceAllString(strings.Join(lines, "; "), "")
			valid := len(lines) > 0 && !strings.Contains(lines[0], "/*")
			switch {
			case errs[i] == nil && theirs == in.String():
				proved[all[i].form] = true
				agreed++
			case valid && (errs[i] != nil || in.Format == MIMG || in.Format == VSAMPLE):
				doubts, doubtTexts = append(doubts, i), append(doubtTexts, lines[0])
			case errs[i] != nil:
			case !valid && in.Op.Is(Graphics) && (in.Data1.Present() || target.Major() >= 12) && strings.Contains(in.String(), "MSAA"):
				// Nothing samples a multisampled image, so LLVM lacks some of these address counts.
			case !valid && in.Format == SMEM && !in.dataOperand().Present() && in.field(encoding.Data) > 7:
				// LLVM refuses bits of a probe or a prefetch that the manual says are ignored.
			case !valid && target.Features().Registers.Unified && in.Op.Is(Atomic) && in.Dst.Reg%2 != 0:
				// LLVM refuses some misaligned tuples instead of remarking on them.
			case strings.HasPrefix(theirs, "v_cndmask_b32_dpp") && in.Src[1].Abs:
				// LLVM puts vcc between the bars.
			case in.Ext == DPP8 && in.modifier(encoding.DPPLanes)>>7 == 1,
				in.DPP.Ctrl>>7 == 1 && losesDPPControl.MatchString(theirs):
				// LLVM takes these lanes for the code of a constant.
			case strings.Contains(theirs, "_XEXEC"), strings.Contains(theirs, "_XM0"):
				// The compiler keeps exec and m0 out of some operands; the manual does not.
			default:
				problems.add("prints differently", all[i], "\nours %v\nLLVM %s", in, theirs)
			}
		}

		// LLVM disassembles some encodings that mean nothing, and then guesses the size of an image
		// operand. Its text counts only if it assembles back to the same encoding.
		assembled, err := tool.Assemble(doubtTexts)
		require.NoError(t, err)
		for n, a := range assembled {
			if i := doubts[n]; a.Code != nil && slices.Equal(a.Code, all[i].code[:len(a.Code)]) {
				problems.add("is refused or misprinted", all[i], "\nours %v (%v)\nLLVM %s", ours[i], errs[i], a.Text)
			}
		}
		problems.requireProved(all, proved)
		problems.fail(t)
		t.Logf("%d forms of %d opcodes; %d of %d encodings decode and print alike",
			len(proved), len(Opcodes(target)), agreed, len(all))
	})
}

// wideDPP is what LLVM prints even for targets that have no DPP of 64 bits.
var wideDPP = regexp.MustCompile(`^v_\w*f64\w*_dpp `)

var ignoreSrc0 = []string{"v_nop", "v_clrexcp", "v_pipeflush"}

func TestLLVMKnowsNoOtherOpcode(t *testing.T) {
	eachWaveSize(t, laterTargets, func(t *testing.T, target Target, tool llvmmc.Tool) {
		all := strangers(target, *seed)
		codes := make([][]uint32, len(all))
		for i, s := range all {
			codes[i] = append(s.code, nop)
		}
		answers, err := tool.Disassemble(codes)
		require.NoError(t, err)
		problems := report{}
		for i, lines := range answers {
			// An opcode without operands ignores the src0 that asks for a variant.
			if len(lines) > 0 && !strings.Contains(lines[0], "/*") && !slices.Contains(ignoreSrc0, lines[0]) && !wideDPP.MatchString(lines[0]) {
				problems.add(strings.Fields(lines[0])[0]+" is missing", all[i], "%s", lines[0])
			}
		}
		problems.fail(t)
	})
}

// LLVM must print each of our texts unchanged, and encode it as something that decodes to the same
// text. It may reject a text that breaks a rule between operands.
func TestGFX7TextAssemblesToItsEncoding(t *testing.T) {
	eachWaveSize(t, gfx7Targets, func(t *testing.T, target Target, tool llvmmc.Tool) {
		var all []sample
		var insts []Inst
		var texts []string
		for _, s := range samples(target, tool.WaveSize, *seed) {
			if in, err := Decode(target, tool.WaveSize, llvmmc.Bytes(s.code)); err == nil {
				s.code = s.code[:in.Size/4]
				all, insts, texts = append(all, s), append(insts, in), append(texts, in.String())
			}
		}
		assembled, err := tool.Assemble(texts)
		require.NoError(t, err)
		problems, proved, agreed := report{}, map[string]bool{}, 0
		for i, a := range assembled {
			back, _ := Decode(target, tool.WaveSize, llvmmc.Bytes(a.Code))
			switch in := insts[i]; {
			case a.Code == nil:
			case a.Text == texts[i] && back.String() == texts[i] && lostNothing(in, back):
				proved[all[i].form] = true
				agreed++
			case in.Op.Name == "ds_swizzle_b32", in.Op.Name == "s_setreg_imm32_b32" && strings.Contains(texts[i], "."),
				in.Src[0].Type == F64 && in.Src[0].Kind == Literal && in.literal <= 64,
				in.Format == EXP && in.flag(encoding.Compr), strings.Contains(a.Text, "_XEXEC"):
				// LLVM does not keep its own text for these: swizzles with idle bits, literals that it
				// misreads, half of a compressed pair, and exec as a carry.
			default:
				problems.add("assembles differently", all[i], "%s\n%08x %s", texts[i], a.Code, a.Text)
			}
		}
		problems.requireProved(all, proved)
		problems.fail(t)
		assert.Greater(t, agreed, len(all)*9/10)
		t.Logf("%d opcodes; %d of %d texts assemble and decode to themselves", len(Opcodes(target)), agreed, len(all))
	})
}

// lostNothing reports whether an instruction kept its opcode, modifiers and literal on its way
// through text. The assembler may drop a literal that fits in the instruction.
func lostNothing(in, back Inst) bool {
	if back.Size < in.Size {
		return back.Op == in.Op && back.Offset == in.Offset
	}
	if in.Src[0].Type.is16() {
		in.literal &= 0xffff
	}
	return back.Op == in.Op && back.modifiers == in.modifiers && back.literal == in.literal
}

func TestGFX7HasEachMnemonicThatLLVMAssembles(t *testing.T) {
	eachWaveSize(t, gfx7Targets[:1], func(t *testing.T, target Target, tool llvmmc.Tool) {
		var everywhere, ours []string
		for _, op := range opcodes[1:] {
			everywhere = append(everywhere, op.Name)
		}
		for _, op := range Opcodes(target) {
			ours = append(ours, op.Name)
		}
		theirs, err := tool.Known(slices.Compact(everywhere))
		require.NoError(t, err)
		aliases := []string{"v_add_co_u32", "v_sub_co_u32", "v_subrev_co_u32"}
		assert.ElementsMatch(t, theirs, append(ours, aliases...))
	})
}

func TestSwizzlesPrintAsLLVMDoes(t *testing.T) {
	eachWaveSize(t, []Target{GFX942}, func(t *testing.T, target Target, tool llvmmc.Tool) {
		const swizzle = 0xd87a0000
		var codes [][]uint32
		for xorMask := range uint32(32) {
			codes = append(codes, []uint32{swizzle | xorMask<<10 | 31, 0}, []uint32{swizzle | xorMask<<5 | 24, 0})
		}
		for _, pattern := range every(1<<16, 37) {
			codes = append(codes, []uint32{swizzle | pattern, 0})
		}
		answers, err := tool.Disassemble(codes)
		require.NoError(t, err)
		for i, code := range codes {
			in, err := Decode(target, tool.WaveSize, llvmmc.Bytes(code))
			require.NoError(t, err)
			require.Equal(t, answers[i], []string{in.String()})
		}
	})
}

func TestScaledProductsPrintAsLLVMDoes(t *testing.T) {
	eachWaveSize(t, []Target{GFX950}, func(t *testing.T, target Target, tool llvmmc.Tool) {
		var texts []string
		registers := []int{8, 8, 6, 6, 4}
		for n := range 100 {
			a, b, bytes := n%5, n/5%5, n%16
			shape, sums := []string{"16x16x128", "32x32x64"}[n/50], []string{"v[0:3]", "a[0:15]"}[n/50]
			texts = append(texts, fmt.Sprintf(
				"v_mfma_scale_f32_%s_f8f6f4 %s, a[32:%d], v[48:%d], %[2]s, v%[5]d, v7 op_sel:[%d,%d,0] op_sel_hi:[%d,%d,0] cbsz:%d blgp:%d",
				shape, sums, 31+registers[a], 47+registers[b], n, bytes&1, bytes>>1&1, bytes>>2&1, bytes>>3, a, b))
		}
		assembled, err := tool.Assemble(texts)
		require.NoError(t, err)
		for i, a := range assembled {
			in, err := Decode(target, tool.WaveSize, llvmmc.Bytes(a.Code))
			require.NoError(t, err, texts[i])
			assert.Equal(t, a.Text, in.String())
			assert.Equal(t, 16, in.Size)
		}
	})
}

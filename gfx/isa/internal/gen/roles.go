package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

var (
	readsRegister = regexp.MustCompile(`^s_(cmpk_|setreg_|waitcnt_|cbranch_i_fork)`)
	sendsData     = regexp.MustCompile(`_(store|atomic)(_|$)`)
)

var memoryRoles = map[encoding.Field]string{encoding.Addr: "toAddr", encoding.Data: "toData", encoding.Data1: "toData1",
	encoding.Base: "toBase", encoding.SOffset: "toSOffset", encoding.Sampler: "toSampler"}

// roles says which member of isa.Inst receives each operand.
func (f *form) roles(semantic string) []string {
	roles := make([]string, len(f.operands))
	sources := 0
	format := f.layout.Format
	for i, o := range f.operands {
		switch {
		case o.syntax != "asRegister" && o.syntax != "asVCC" && o.syntax != "asLiteral":
			roles[i] = "toImm"
		case o.field == encoding.SDst, o.syntax == "asVCC" && sources == 0,
			o.field == encoding.Dst && strings.HasPrefix(semantic, "v_cmp"):
			roles[i] = "toSDst"
		case o.field == encoding.Dst && !readsRegister.MatchString(semantic),
			o.field == encoding.Data && format != encoding.DS && !sendsData.MatchString(semantic):
			roles[i] = "toDst"
		case strings.HasPrefix(semantic, "ds_gws_"):
			roles[i] = "toData"
		case memoryRoles[o.field] != "":
			roles[i] = memoryRoles[o.field]
		default:
			roles[i] = fmt.Sprint("toSrc", sources)
			sources++
		}
	}
	return roles
}

var typeToken = regexp.MustCompile(`(?:_|x\d+)(bf|fp|[biuf])(16|24|32|64|4|6|8)`)

// irregularTypes has the sources whose type is not the last one in the mnemonic; "" leaves that default.
var irregularTypes = []struct {
	pattern *regexp.Regexp
	sources [3]string
}{
	{regexp.MustCompile(`^v_(ldexp|cmpx?_class)_f16$`), [3]string{1: "B16"}},
	{regexp.MustCompile(`^v_(ldexp|trig_preop|cmpx?_class|cvt_pkaccum_u8|cvt_sr_..8)_`), [3]string{1: "B32"}},
	{regexp.MustCompile(`^v_cvt_sr_b?f16_f32$`), [3]string{1: "B32"}},
	{regexp.MustCompile(`^v_cvt_scalef32_sr_`), [3]string{1: "B32", 2: "F32"}},
	{regexp.MustCompile(`^v_cvt_scalef32_.*pk.*_f16$`), [3]string{"PackedF16", "F32"}},
	{regexp.MustCompile(`^v_cvt_scalef32_.*pk.*_bf16$`), [3]string{"PackedBF16", "F32"}},
	{regexp.MustCompile(`^v_cvt_scalef32_`), [3]string{1: "F32"}},
	{regexp.MustCompile(`^v_cvt_pk_u8_f32$`), [3]string{1: "B32", 2: "B32"}},
	{regexp.MustCompile(`^v_(mad_[iu]32_[iu]16|smfmac_.*|swmmac_.*)$`), [3]string{2: "B32"}},
	{regexp.MustCompile(`^v_(sad_u16|sat_pk_u8_i16|cvt_f32_ubyte.)$`), [3]string{"B32", "B32", "B32"}},
	{regexp.MustCompile(`^v_mad_i64_i32$`), [3]string{2: "I64"}},
	{regexp.MustCompile(`^v_pk_mov_b32$`), [3]string{"PackedF32", "PackedF32"}},
	{regexp.MustCompile(`^v_(mad|fma)_mix`), [3]string{"F16", "F16", "F16"}},
}

var irregularResults = map[string]string{"v_sat_pk_u8_i16": "B16", "v_sad_u16": "B32", "v_ashr_pk_i8_i32": "B16", "v_ashr_pk_u8_i32": "B16"}

// typeOf gives an ALU operand's type from its width and the types in the mnemonic, of which the
// first is the result's and the last is the sources'.
func (f *form) typeOf(semantic, role string, o operand) string {
	vector := strings.HasPrefix(semantic, "v_")
	if role == "toSDst" || role == "toSrc2" && vector && o.count == 2 && o.accepts&(encoding.AcceptVGPR|encoding.AcceptAGPR) == 0 {
		return "Mask"
	}
	tokens := typeToken.FindAllStringSubmatch(semantic, -1)
	if f.layout.Format == encoding.SMEM || f.layout.Format >= encoding.DS && f.layout.Format < encoding.VINTRP {
		return "B32"
	}
	if len(tokens) == 0 {
		tokens = [][]string{{"", "b", "32"}}
	}
	dot, matrix := strings.HasPrefix(semantic, "v_dot"), strings.Contains(flagsOf(semantic), "Matrix")
	result := role == "toDst" || role == "toSrc2" && (dot || matrix)
	token := tokens[len(tokens)-1]
	if result {
		token = tokens[0]
	} else if source, ok := strings.CutPrefix(role, "toSrc"); ok {
		for _, t := range irregularTypes {
			if typ := t.sources[source[0]-'0']; typ != "" && t.pattern.MatchString(semantic) {
				return typ
			}
		}
	}
	if typ := irregularResults[semantic]; result && typ != "" {
		return typ
	}
	kind, bits := token[1], token[2]
	packed := strings.HasPrefix(semantic, "v_pk_") || matrix || dot && !result ||
		result && (strings.HasPrefix(semantic, "v_cvt_pk") || strings.HasPrefix(semantic, "v_cvt_scalef32_pk") || strings.HasPrefix(semantic, "v_pack_"))
	prefix := ""
	if packed {
		prefix = "Packed"
	}
	switch {
	case !vector && kind == "f" && bits == "16" && !strings.HasPrefix(semantic, "s_cvt_hi_") && !strings.HasPrefix(semantic, "s_cvt_pk"):
		return "F16"
	case !vector && o.count == 1:
		return "B32"
	case kind == "f" && bits == "32" && o.count == 2 && packed && !matrix:
		return "PackedF32"
	case kind == "f" && bits == "32":
		return "F32"
	case kind == "f" && bits == "64" && o.count > 1:
		return "F64"
	case bits == "16" && (kind == "f" || kind == "bf") && vector:
		return prefix + strings.ToUpper(kind) + "16"
	case o.count == 2 && !matrix && kind == "i" && bits == "64":
		return "I64"
	case o.count == 2 && !matrix:
		return "B64"
	case o.accepts&encoding.NamesHalf != 0:
		return "B16"
	case bits == "16" && vector:
		return prefix + "B16"
	}
	return "B32"
}

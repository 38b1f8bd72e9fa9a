package main

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

type rewrite struct {
	pattern *regexp.Regexp
	to      string
}

func rule(pattern, to string) rewrite { return rewrite{regexp.MustCompile(pattern), to} }

func (r rewrite) apply(name string) (string, bool) {
	return r.pattern.ReplaceAllString(name, r.to), r.pattern.MatchString(name)
}

// semantics maps each target's mnemonics to the names that are common to all.
type semantics struct {
	// renamed has, by target and mnemonic, the same instruction's name on a neighbouring target.
	renamed map[[2]string]string
}

func newSemantics() *semantics { return &semantics{renamed: map[[2]string]string{}} }

// learnRenames uses the assembler's aliases: given an older mnemonic, it prints the newer one.
func (s *semantics) learnRenames(older, newer *target) error {
	kept := map[string]bool{}
	for _, f := range newer.forms {
		kept[f.text.name] = true
	}
	var names, lines []string
	for _, f := range older.forms {
		if f.layout.Variant == encoding.Plain && !kept[f.text.name] {
			names, lines = append(names, f.text.name), append(lines, f.sample(f.text.name, nil))
		}
	}
	tool := newer.tool(64)
	tool.Halves = false // the samples name whole registers
	assembled, err := tool.Assemble(lines)
	for name := range kept { // a name that an earlier target changed
		if first, ok := s.renamed[[2]string{older.name, name}]; ok {
			s.renamed[[2]string{newer.name, name}] = first
		}
	}
	for i, a := range assembled {
		switch name := parse(a.Text).name; {
		case a.Code == nil:
		case strings.Contains(name, "_iu"), strings.Contains(name, "_num_"): // the alias does not do quite the same
		case newer.generation == encoding.GFX942:
			s.renamed[[2]string{older.name, names[i]}] = name
			s.renamed[[2]string{"gfx908", names[i]}] = name
		default:
			s.renamed[[2]string{newer.name, name}] = cmp.Or(s.renamed[[2]string{older.name, names[i]}], names[i])
		}
	}
	return err
}

var (
	// Before gfx9 every integer add wrote a carry, and the 16-bit multiply-adds were what gfx9 calls legacy.
	earlyRules = []rewrite{
		rule(`^v_(add|sub|subrev)_[iu]32$`, "v_${1}_co_u32"),
		rule(`^v_(addc|subb|subbrev)_u32$`, "v_${1}_co_u32"),
		rule(`^v_(mad|fma|div_fixup)_([fiu]16)$`, "v_${1}_legacy_$2"),
	}
	rdnaRules = []rewrite{
		rule(`^v_(add|sub|subrev)_nc_`, "v_${1}_"),
		rule(`^v_add_co_ci_u32$`, "v_addc_co_u32"),
		rule(`^v_sub(rev)?_co_ci_u32$`, "v_subb${1}_co_u32"),
		rule(`^(s_load|s_buffer_load)_b96$`, "${1}_dwordx3"),
		rule(`^(s_load|s_buffer_load)_u8$`, "${1}_ubyte"),
		rule(`^(s_load|s_buffer_load)_i8$`, "${1}_sbyte"),
		rule(`^(s_load|s_buffer_load)_u16$`, "${1}_ushort"),
		rule(`^(s_load|s_buffer_load)_i16$`, "${1}_sshort"),
		rule(`_atomic_sub_clamp_u32$`, "_atomic_csub"),
		rule(`^v_mad_co_`, "v_mad_"),
		rule(`^v_dot2acc_`, "v_dot2c_"),
	}
	commonRules = []rewrite{
		rule(`^(flat|global|buffer)_atomic_f(min|max)_x2$`, "${1}_atomic_${2}_f64"),
	}
)

func (s *semantics) of(t *target, name string) string {
	name = strings.Replace(name, "v_dual_", "v_", 1)
	if other, ok := s.renamed[[2]string{t.name, name}]; ok {
		name = other
	}
	var rules []rewrite
	if t.generation <= encoding.GFX8 {
		rules = earlyRules
	} else if t.generation >= encoding.GFX10 {
		rules = rdnaRules
	}
	for _, list := range [][]rewrite{rules, commonRules} {
		for _, r := range list {
			name, _ = r.apply(name)
		}
	}
	return name
}

// flagPatterns gives an opcode's flags from its semantic name.
var flagPatterns = []struct {
	flag    string
	pattern *regexp.Regexp
}{
	{"Branch", regexp.MustCompile(`^s_(branch|call_b64|subvector_loop_.*|cbranch_(scc|vcc|exec|cdbg|i_fork).*)$`)},
	{"Graphics", regexp.MustCompile(`^(image_|exp$|export$|v_interp_|lds_|ds_(param|direct)_load)`)},
	{"Atomic", regexp.MustCompile(`_atomic_`)},
	{"Matrix", regexp.MustCompile(`^v_(mfma|smfmac|wmma|swmmac)_[fib]`)},
	{"TwoOffsets", regexp.MustCompile(`^ds_(read|write|wrxchg)2`)},
	{"Accumulates", regexp.MustCompile(`^[sv]_(mac|fmac|pk_fmac|dot\dc)_`)},
	{"Mixed", regexp.MustCompile(`^v_(mad|fma)_mix`)},
	{"WritesExec", regexp.MustCompile(`^v_cmps?x_`)},
}

func flagsOf(semantic string) string {
	var flags []string
	for _, p := range flagPatterns {
		if p.pattern.MatchString(semantic) {
			flags = append(flags, p.flag)
		}
	}
	if flags == nil {
		return "0"
	}
	return strings.Join(flags, " | ")
}

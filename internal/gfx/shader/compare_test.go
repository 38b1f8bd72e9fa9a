package shader

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/x448/float16"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// outcomes lists when each condition holds: less, equal, greater or unordered.
var outcomes = map[string]string{
	"f": "", "lt": "<", "eq": "=", "le": "<=", "gt": ">", "lg": "<>", "ne": "<>", "ge": ">=", "o": "<=>", "t": "<=>",
	"u": "?", "nge": "<?", "nlg": "=?", "ngt": "<=?", "nle": ">?", "neq": "<>?", "nlt": ">=?", "tru": "<=>?",
}

var comparisonName = regexp.MustCompile(`^([sv])_cmp(k?)s?(x?)_([a-z]+)_([iuf])(16|32|64)$`)

// ladder returns values of a type in rising order, and their ranks. A NaN has rank -1.
func ladder(kind, width string) (values []uint64, ranks []int) {
	top := map[string]uint64{"16": 1 << 15, "32": 1 << 31, "64": 1 << 63}[width]
	switch kind {
	case "u":
		return []uint64{0, 1, top / 2, top - 1, top, top + 1, 2*top - 2, 2*top - 1}, []int{0, 1, 2, 3, 4, 5, 6, 7}
	case "i":
		return []uint64{top, top + 1, 2*top - 2, 2*top - 1, 0, 1, top / 2, top - 1}, []int{0, 1, 2, 3, 4, 5, 6, 7}
	}
	for _, v := range []float64{math.Inf(-1), -2, -1, math.Copysign(0, -1), 0, 1, math.Inf(1), math.NaN()} {
		values = append(values, map[string]uint64{
			"16": uint64(float16.Fromfloat32(float32(v)).Bits()), "32": uint64(math.Float32bits(float32(v))), "64": math.Float64bits(v),
		}[width])
	}
	return values, []int{0, 1, 2, 3, 3, 4, 5, -1}
}

func holds(condition string, a, b int) bool {
	outcome := "?"
	if a >= 0 && b >= 0 {
		outcome = "<=>"[1+max(-1, min(a-b, 1)):][:1]
	}
	return strings.Contains(outcomes[condition], outcome)
}

// runComparisons tries each on every pair from a ladder, equal ones included, and returns their names.
func runComparisons(t *testing.T) (names []string) {
	r := newRig(t)
	for _, v := range []variant{gfx900, {isa.GFX700, 64}, gfx1200} {
		for _, op := range isa.Opcodes(v.target) {
			part := comparisonName.FindStringSubmatch(op.Semantic)
			if part == nil || slices.Contains(names, op.Semantic) {
				continue
			}
			names = append(names, op.Semantic)
			if part[1] == "s" {
				r.checkScalarComparison(v, op.Name, part[2] == "k", part[4], part[5], part[6])
			} else {
				bothWays(func() { r.checkVectorComparison(v, op.Name, part[3] == "x", part[4], part[5], part[6]) })
			}
		}
	}
	return names
}

func (r *rig) checkScalarComparison(v variant, name string, immediate bool, condition, kind, width string) {
	values, ranks := ladder(kind, width)
	operands := map[string]string{"16": " s2, s4", "32": " s2, s4", "64": " s[2:3], s[4:5]"}[width]
	if immediate {
		operands = " s2, 1"
	}
	r.load(v, name+operands)
	for i, a := range values {
		for j, b := range values {
			if immediate && b != 1 {
				continue
			}
			r.S[2], r.S[3], r.S[4], r.S[5] = uint32(a), uint32(a>>32), uint32(b), uint32(b>>32)
			r.run()
			assert.Equal(r, holds(condition, ranks[i], ranks[j]), r.SCC, "%s %#x, %#x", name, a, b)
		}
	}
}

func (r *rig) checkVectorComparison(v variant, name string, toExec bool, condition, kind, width string) {
	values, ranks := ladder(kind, width)
	operands := " vcc, v2, v4"
	if width == "64" {
		operands = " vcc, v[2:3], v[4:5]"
	}
	if condition == "class" {
		operands = strings.Replace(operands, "v[4:5]", "v4", 1)
	}
	r.load(v, name+operands)
	var want lanes.Mask
	for lane := range 64 {
		a, b, outcome := values[lane/8], values[lane%8], holds(condition, ranks[lane/8], ranks[lane%8])
		if condition == "class" {
			// In the order of the classes: signalling and quiet NaN, then from -infinity to +infinity.
			sign, inf, one := values[3], values[6], values[5]
			a = []uint64{inf + 1, values[7], sign | inf, sign | one, sign | 1, sign, 0, 1, one, inf}[lane%10]
			b = 0x2a5 >> (lane / 10) << (lane / 40)
			outcome = b>>(lane%10)&1 != 0
		}
		r.V[2][lane], r.V[3][lane], r.V[4][lane], r.V[5][lane] = uint32(a), uint32(a>>32), uint32(b), uint32(b>>32)
		want |= lanes.Mask(bit(outcome)) << lane
	}
	for _, exec := range []lanes.Mask{1<<64 - 1, 0x0ff0_00ff_f0f0_5555} {
		r.activate(exec)
		r.S[VCC], r.S[VCC+1] = 0xffffffff, 0xffffffff
		r.run()
		assert.Equal(r, want&exec, r.vcc(), name)
		if toExec {
			exec &= want
		}
		assert.Equal(r, exec, r.Exec(), name)
	}
}

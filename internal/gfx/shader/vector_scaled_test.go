package shader

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// smallValues lists the finite numbers of a format that have no sign, by their codes, from table 30 of the CDNA4 manual.
func smallValues(format string) (values []float64) {
	f := map[string]struct{ mantissa, bias, count int }{
		"fp8": {3, 7, 0x7f}, "bf8": {2, 15, 0x7c}, "fp6": {3, 1, 32}, "bf6": {2, 3, 32}, "fp4": {1, 1, 8},
	}[format]
	for code := range f.count {
		exponent, fraction := code>>f.mantissa, math.Ldexp(float64(code%(1<<f.mantissa)), -f.mantissa)
		if exponent > 0 {
			fraction++
		}
		values = append(values, math.Ldexp(fraction, max(exponent, 1)-f.bias))
	}
	return values
}

var scaledName = regexp.MustCompile(`^v_cvt_scalef32_(sr_)?(pk_|pk32_|2xpk16_)?([a-z]+\d+)_([a-z]+\d+)$`)

// scaledCase is a v_cvt_scalef32 instruction, as its name describes it.
type scaledCase struct {
	name, small, wide          string
	items                      int
	widens, stochastic, paired bool
}

const scaledSource, scaledSecond, scaledScale, scaledResult = 0, 32, 48, 64

func newScaledCase(name string) scaledCase {
	part := scaledName.FindStringSubmatch(name)
	c := scaledCase{name: name, small: part[3], wide: part[4], stochastic: part[1] != "",
		items: map[string]int{"": 1, "pk_": 2, "pk32_": 32, "2xpk16_": 32}[part[2]]}
	if c.widens = elementBits[c.small] > 8; c.widens {
		c.small, c.wide = c.wide, c.small
	}
	c.paired = !c.widens && !c.stochastic && c.wide == "f32"
	return c
}

func (c scaledCase) text() string {
	span := func(first, items int, format string) string {
		return memRange("v", first, (items*elementBits[format]+31)/32)
	}
	operands := []string{span(scaledResult, c.items, c.small), span(scaledSource, c.items, c.wide)}
	switch {
	case c.widens:
		operands = []string{span(scaledResult, c.items, c.wide), span(scaledSource, c.items, c.small)}
	case c.paired:
		operands = append(operands[:1], span(scaledSource, c.items/2, c.wide), span(scaledSecond, c.items/2, c.wide))
	case c.stochastic:
		operands = append(operands, fmt.Sprint("v", scaledSecond))
	}
	return fmt.Sprint(c.name, " ", strings.Join(operands, ", "), ", v", scaledScale)
}

// check gives each lane its own scale, and each item a value some quarters of the way from one code to the next.
func (c scaledCase) check(r *rig) {
	r.load(gfx950, c.text())
	random, values, bits := seeded(), smallValues(c.small), elementBits[c.small]
	want := Wave{V: slices.Clone(r.V)}
	for lane := range r.lanes {
		exponent, noise := random.IntN(3)-2, random.Uint32()
		r.V[scaledScale][lane] = uint32(127+exponent)<<23 | noise>>9 // of which only the exponent counts
		if c.stochastic {
			r.V[scaledSecond][lane] = noise
		}
		for i := range c.items {
			code, negative, quarters := random.IntN(len(values)-1), random.IntN(2), random.IntN(4)
			scale := math.Ldexp(float64(1-2*negative), exponent)
			if c.widens {
				putBits(r.Wave, scaledSource, i, lane, bits, uint64(code|negative<<(bits-1)))
				putItem(&want, scaledResult, i, lane, c.wide, values[code]*scale)
				continue
			}
			v := (values[code] + (values[code+1]-values[code])*float64(quarters)/4) * scale
			if c.paired {
				putItem(r.Wave, []int{scaledSource, scaledSecond}[i%2], i/2, lane, c.wide, v)
			} else {
				putItem(r.Wave, scaledSource, i, lane, c.wide, v)
			}
			if c.stochastic {
				code += (quarters + int(noise>>30)) / 4
				noise = noise<<1 ^ 197*(noise>>31)
			} else if quarters == 3 || quarters == 2 && code%2 == 1 {
				code++
			}
			putBits(&want, scaledResult, i, lane, bits, uint64(code|negative<<(bits-1)))
		}
	}
	r.run()
	assert.NoError(r, r.Fault, c.name)
	assert.True(r, slices.Equal(want.V[scaledResult:], r.V[scaledResult:]), c.name)
}

// runScaledConversions returns the names of the instructions that it ran.
func runScaledConversions(t *testing.T) (names []string) {
	r := newMatrixRig(t)
	for _, op := range isa.Opcodes(isa.GFX950) {
		if scaledName.MatchString(op.Name) {
			bothWays(func() { newScaledCase(op.Name).check(r) })
			names = append(names, op.Semantic)
		}
	}
	return names
}

func TestBitop3FollowsEveryTruthTable(t *testing.T) {
	r := newRig(t)
	code, end := gfx950.assemble(t, "v_bitop3_b32 v0, v2, v4, v6"), gfx950.assemble(t, "s_endpgm")
	for table := range uint32(256) {
		// The table lies in omod, abs and neg. With these sources, each bit of a byte is one of its rows.
		code[1], code[7] = byte(table>>3&7), code[7]&7|byte(table>>6<<3|table<<5)
		r.loadCode(gfx950, slices.Concat(code, end))
		r.V[2][9], r.V[4][9], r.V[6][9] = 0xf0f0f0f0, 0xcccccccc, 0xaaaaaaaa
		r.run()
		assert.Equal(t, table*0x01010101, r.V[0][9])
	}
}

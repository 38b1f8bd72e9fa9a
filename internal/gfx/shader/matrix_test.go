package shader

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
	"gonum.org/v1/gonum/mat"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// The test places matrices in registers by the formulas of the CDNA and RDNA manuals, which go
// from an element to its lane, where the product goes the other way. gonum multiplies.

var elementBits = map[string]int{"f64": 64, "f32": 32, "xf32": 32, "i32": 32, "f16": 16, "bf16": 16, "i8": 8, "iu8": 8, "fp8": 8, "bf8": 8, "iu4": 4,
	"fp8_fnuz": 8, "bf8_fnuz": 8, "fp6": 6, "bf6": 6, "fp4": 4}

// encodeElement is exact for the small integers that the test uses.
func encodeElement(format string, v float64) uint64 {
	switch format {
	case "f64":
		return math.Float64bits(v)
	case "f32", "xf32":
		return uint64(math.Float32bits(float32(v)))
	case "bf16":
		return uint64(math.Float32bits(float32(v)) >> 16)
	case "f16":
		return uint64(float16.Fromfloat32(float32(v)).Bits())
	case "fp8_fnuz":
		return []uint64{0, 0x40, 0x48, 0x4c}[int(math.Abs(v))] | uint64(bit(v < 0))<<7
	case "fp8", "bf8", "fp6", "bf6", "fp4":
		return uint64(slices.Index(smallValues(format), math.Abs(v))) | uint64(bit(v < 0))<<(elementBits[format]-1)
	case "bf8_fnuz":
		return []uint64{0, 0x40, 0x44, 0x46}[int(math.Abs(v))] | uint64(bit(v < 0))<<7
	}
	return uint64(int64(v)) & (1<<elementBits[format] - 1)
}

// putItem writes an item of a lane, counting from a register.
func putItem(w *Wave, register, item, lane int, format string, v float64) {
	putBits(w, register, item, lane, elementBits[format], encodeElement(format, v))
}

func putBits(w *Wave, register, item, lane, width int, x uint64) {
	for i := range width {
		at := item*width + i
		word := &w.V[register+at/32][lane]
		*word = *word&^(1<<(at%32)) | uint32(x>>i&1)<<(at%32)
	}
}

type matrixCase struct {
	variant
	name, modifiers string
	kind, out, a, b string
	m, k, blocks    int
}

var matrixCaseName = regexp.MustCompile(`^v_(mfma|smfmac|wmma|swmmac)(?:_scale)?_(\w+?)_(\d+)x\d+x(\d+)(?:_(\d+)b)?_?([a-z]+\d+)_?(\w*)$`)

func newMatrixCase(v variant, op *isa.Opcode, modifiers string) matrixCase {
	part := matrixCaseName.FindStringSubmatch(op.Semantic)
	number := func(i int) int { n, _ := strconv.Atoi(part[i]); return n }
	c := matrixCase{v, op.Name, modifiers, part[1], part[2], part[6], part[7], number(3), number(4), max(number(5), 1)}
	if c.b == "" {
		c.b = c.a
	}
	if v == gfx942 && (c.a == "fp8" || c.a == "bf8") {
		c.a, c.b = c.a+"_fnuz", c.b+"_fnuz"
	}
	if strings.HasSuffix(op.Semantic, "f8f6f4") {
		var a, b int
		_, _ = fmt.Sscanf(modifiers, "cbsz:%d blgp:%d", &a, &b)
		formats := []string{"fp8", "bf8", "fp6", "bf6", "fp4"}
		c.a, c.b = formats[a], formats[b]
	}
	if strings.HasSuffix(op.Semantic, "x2bf16") {
		c.blocks = 64 / c.m
	}
	return c
}

// The first registers of the operands.
const matrixA, matrixB, matrixIndex, matrixC, matrixD = 0, 8, 16, 32, 64

func (c matrixCase) itemsPerLane() int {
	if c.target == isa.GFX1100 {
		return c.k
	}
	return c.k / (c.lanes / (c.m * c.blocks))
}

func (c matrixCase) sparse() bool { return c.kind[0] == 's' }

func (c matrixCase) rdna4() bool { return c.target == isa.GFX1200 }

// rdna4Place returns the item and the lane of a term, as AMD's matrix instruction calculator has them.
// The items of a sparse A are counted as if it were dense.
func (c matrixCase) rdna4Place(isA bool, i, k int) (item, lane int) {
	bits := elementBits[c.a]
	inHalf := bits == 4 && (c.k == 16 || c.k == 32 && c.sparse() && isA)
	switch quarter := c.k / 4; {
	case bits == 16 && c.lanes == 32:
		return k%quarter + k/(2*quarter)*quarter, i + 16*(k/quarter%2)
	case bits == 16:
		return k % quarter, i + 16*(k/quarter)
	case c.lanes == 32 || inHalf:
		return k % (c.k / 2), i + 16*(k/(c.k/2))
	default:
		return k % quarter, i + 32*(k/quarter%2) + 16*(k/(2*quarter))
	}
}

func (c matrixCase) scaled() bool { return strings.Contains(c.name, "_scale_") }

func (c matrixCase) text() string {
	span := func(first, bits int) string { return fmt.Sprintf("v[%d:%d]", first, first+(bits-1)/32) }
	in, out := c.itemsPerLane()*elementBits[c.a], c.m*c.m*c.blocks/c.lanes*max(elementBits[c.out], 32)
	if c.rdna4() {
		out = c.m * c.m / c.lanes * elementBits[c.out]
	}
	operands := []string{span(matrixD, out), span(matrixA, in), span(matrixB, c.itemsPerLane()*elementBits[c.b]), span(matrixC, out)}
	if c.scaled() {
		operands = append(operands, fmt.Sprintf("v%d, v%d op_sel:[1,0,0] op_sel_hi:[0,1,0]", matrixIndex, matrixIndex+1))
	}
	if c.sparse() {
		operands[1], operands[3] = span(matrixA, in/2), span(matrixIndex, 32)
	}
	return strings.TrimSpace(c.name + " " + strings.Join(operands, ", ") + " " + c.modifiers)
}

// putFactor places A[block][i][k], or B[block][k][i].
func (c matrixCase) putFactor(w *Wave, register int, format string, block, i, k int, v float64) {
	if c.rdna4() {
		item, lane := c.rdna4Place(register == matrixA, i, k)
		putItem(w, register, item, lane, format, v)
		return
	}
	if c.kind == "wmma" {
		for lane := i; lane < c.lanes; lane += 16 {
			putItem(w, register, k, lane, format, v)
		}
		return
	}
	if run := c.itemsPerLane() / 2; run*elementBits[format] == 128 { // eight registers hold each half of the terms in four
		putItem(w, register, k%run+k/(c.k/2)*run, i+c.m*(k%(c.k/2)/run), format, v)
		return
	}
	putItem(w, register, k%c.itemsPerLane(), i+c.m*(block+c.blocks*(k/c.itemsPerLane())), format, v)
}

func (c matrixCase) putResult(w *Wave, register, block, i, j int, v float64) {
	if c.rdna4() {
		items := c.m * c.m / c.lanes
		putItem(w, register, i%items, 32*(i%8/items)+16*(i/8)+j, c.out, v)
		return
	}
	if c.kind == "wmma" {
		rows := c.lanes / 16
		item := i / rows * (32 / elementBits[c.out])
		putItem(w, register, item+int(bit(strings.Contains(c.modifiers, "op_sel"))), i%rows*16+j, c.out, v)
		return
	}
	if c.out == "f64" && c.m == 4 { // as AMD's matrix instruction calculator has it; the manual swaps row and block
		putItem(w, register, 0, 16*i+4*block+j, c.out, v)
		return
	}
	h := 4
	if c.out == "f64" {
		h = 1
	}
	bi := int(math.Ceil(64 / float64(c.m*c.m/h)))
	mi := 64 / bi / c.m
	g := c.m / (h * mi)
	putItem(w, register, i%h+h*(i/(h*mi)+g*(block/bi)), j+c.m*(i/h%mi+mi*(block%bi)), c.out, v)
}

// check multiplies random blocks. Each is expected to use the blocks of A and B that sources names, and the signs of A and C.
func (c matrixCase) check(r *rig, sources func(block int) (a, b int), signA, signC float64) {
	r.load(c.variant, c.text())
	r.activate(1) // which matrix instructions ignore
	random := seeded()
	draw := func(rows, columns int) (blocks []*mat.Dense) {
		for range c.blocks {
			d := mat.NewDense(rows, columns, nil)
			d.Apply(func(int, int, float64) float64 {
				if strings.HasPrefix(c.a, "iu") && !strings.Contains(c.modifiers, "neg") {
					return float64(random.IntN(16))
				}
				return float64(random.IntN(7) - 3)
			}, d)
			blocks = append(blocks, d)
		}
		return blocks
	}
	as, bs, cs := draw(c.m, c.k), draw(c.k, c.m), draw(c.m, c.m)
	for block := range c.blocks {
		for i := range c.m {
			for k := range c.k {
				c.putFactor(r.Wave, matrixB, c.b, block, i, k, bs[block].At(k, i))
				if !c.sparse() {
					c.putFactor(r.Wave, matrixA, c.a, block, i, k, as[block].At(i, k))
				} else if k%4 == 0 {
					kept := random.Perm(4)
					slices.Sort(kept[:2])
					c.putSparse(r.Wave, as[block], i, k, kept)
				}
			}
			for j := range c.m {
				c.putResult(r.Wave, map[bool]int{false: matrixC, true: matrixD}[c.sparse()], block, i, j, cs[block].At(i, j))
			}
		}
	}
	if c.scaled() {
		c.putScales(r.Wave, as[0], bs[0])
	}
	want := *r.Wave
	want.V = slices.Clone(r.V)
	for block := range c.blocks {
		a, b := sources(block)
		var d mat.Dense
		d.Mul(as[a], bs[b])
		for i := range c.m {
			for j := range c.m {
				c.putResult(&want, matrixD, block, i, j, signA*d.At(i, j)+signC*cs[block].At(i, j)+0)
			}
		}
	}
	r.run()
	require.NoError(r, r.Fault, c.text())
	assert.Empty(r, differ(&want, r.Wave), "%v %s", c.variant, c.text())
}

// putScales gives each 32 terms of each row of A and column of B a scale, in bytes 1 and 2, and applies it.
func (c matrixCase) putScales(w *Wave, a, b *mat.Dense) {
	random := seeded()
	for lane := range 64 {
		ofA, ofB, i := random.IntN(5)-2, random.IntN(5)-2, lane%c.m
		w.V[matrixIndex][lane], w.V[matrixIndex+1][lane] = uint32(127+ofA)<<8|0xffff00ff, uint32(127+ofB)<<16|0xff00ffff
		for k := lane / c.m * 32; k < lane/c.m*32+32; k++ {
			a.Set(i, k, math.Ldexp(a.At(i, k), ofA))
			b.Set(k, i, math.Ldexp(b.At(k, i), ofB))
		}
	}
}

// putSparse keeps two of the four elements from column k on, and zeroes the others.
func (c matrixCase) putSparse(w *Wave, a *mat.Dense, i, k int, kept []int) {
	items := c.itemsPerLane()
	first, lane, set := k%items, i+c.m*(k/items), int(bit(c.modifiers == "abid:1"))
	if c.rdna4() {
		_, _ = fmt.Sscanf(c.modifiers, "index_key:%d", &set)
		if first, lane = c.rdna4Place(true, i, k); c.a == "iu4" {
			items = max(items, 16)
		}
	}
	for n, column := range kept {
		if item := first/2 + n; n < 2 {
			putItem(w, matrixA, item, lane, c.a, a.At(i, k+column))
			w.V[matrixIndex][lane] |= uint32(column) << (set*items + 2*item)
		} else {
			a.Set(i, k+column, 0)
		}
	}
}

func ownBlock(block int) (a, b int) { return block, block }

func newMatrixRig(t testing.TB) *rig {
	r := newRig(t)
	r.vgprs = 96
	return r
}

// runMatrices returns the names of the instructions that it ran.
func runMatrices(t *testing.T) (names []string) {
	r := newMatrixRig(t)
	for _, v := range []variant{gfx942, gfx950, gfx90a, gfx1100, {isa.GFX1100, 64}, gfx1200, gfx1200Wave64} {
		for _, op := range isa.Opcodes(v.target) {
			if op.Is(isa.Matrix) {
				bothWays(func() { newMatrixCase(v, op, "").check(r, ownBlock, 1, 1) })
				names = append(names, op.Semantic)
			}
		}
	}
	return names
}

func TestMatrixModifiers(t *testing.T) {
	r := newMatrixRig(t)
	for _, c := range []struct {
		variant
		name, modifiers string
		sources         func(int) (a, b int)
		signA, signC    float64
	}{
		{gfx942, "v_mfma_f32_32x32x1_2b_f32", "cbsz:1 abid:1", func(n int) (a, b int) { return 1, n }, 1, 1},
		{gfx942, "v_mfma_f32_16x16x4_4b_f16", "cbsz:1 blgp:3", func(n int) (a, b int) { return n &^ 1, (n + 1) % 4 }, 1, 1},
		{gfx942, "v_mfma_i32_4x4x4_16b_i8", "cbsz:4 abid:5 blgp:2", func(n int) (a, b int) { return 5, n%8 + 8 }, 1, 1},
		{gfx942, "v_mfma_f32_16x16x1_4b_f32", "blgp:6", func(n int) (a, b int) { return n, 2 }, 1, 1},
		{gfx942, "v_mfma_f64_16x16x4_f64", "neg:[1,0,0]", ownBlock, -1, 1},
		{gfx942, "v_mfma_f64_16x16x4_f64", "neg:[1,1,1]", ownBlock, 1, -1},
		{gfx942, "v_smfmac_f32_16x16x32_f16", "abid:1", ownBlock, 1, 1},
		{gfx942, "v_smfmac_i32_32x32x32_i8", "abid:1", ownBlock, 1, 1},
		{gfx950, "v_smfmac_f32_16x16x64_f16", "abid:1", ownBlock, 1, 1},
		{gfx950, "v_mfma_f32_16x16x128_f8f6f4", "cbsz:1 blgp:4", ownBlock, 1, 1},
		{gfx950, "v_mfma_f32_32x32x64_f8f6f4", "cbsz:2 blgp:0", ownBlock, 1, 1},
		{gfx950, "v_mfma_scale_f32_16x16x128_f8f6f4", "cbsz:4 blgp:4", ownBlock, 1, 1},
		{gfx950, "v_mfma_scale_f32_32x32x64_f8f6f4", "cbsz:0 blgp:3", ownBlock, 1, 1},
		{gfx1100, "v_wmma_f16_16x16x16_f16", "op_sel:[0,0,1]", ownBlock, 1, 1},
		{gfx1100, "v_wmma_f32_16x16x16_f16", "neg_lo:[1,0,1] neg_hi:[1,0,0]", ownBlock, -1, -1},
		{gfx1100, "v_wmma_i32_16x16x16_iu8", "neg_lo:[1,1,0] clamp", ownBlock, 1, 1},
		{gfx1100, "v_wmma_i32_16x16x16_iu4", "neg_lo:[1,1,0]", ownBlock, 1, 1},
		{gfx1200, "v_wmma_f16_16x16x16_f16", "neg_lo:[1,0,1] neg_hi:[1,0,0]", ownBlock, -1, -1},
		{gfx1200, "v_wmma_f32_16x16x16_fp8_bf8", "neg_lo:[0,0,1]", ownBlock, 1, -1},
		{gfx1200, "v_wmma_i32_16x16x32_iu4", "neg_lo:[1,1,0] clamp", ownBlock, 1, 1},
		{gfx1200, "v_swmmac_f32_16x16x32_f16", "neg_lo:[1,0,0] neg_hi:[1,0,0]", ownBlock, -1, 1},
		{gfx1200, "v_swmmac_i32_16x16x32_iu8", "index_key:1 neg_lo:[1,1,0]", ownBlock, 1, 1},
		{gfx1200Wave64, "v_swmmac_f16_16x16x32_f16", "index_key:3", ownBlock, 1, 1},
		{gfx1200Wave64, "v_swmmac_i32_16x16x32_iu4", "index_key:1", ownBlock, 1, 1},
		{gfx1200Wave64, "v_swmmac_i32_16x16x64_iu4", "index_key:1", ownBlock, 1, 1},
	} {
		ops := isa.Opcodes(c.target)
		op := ops[slices.IndexFunc(ops, func(op *isa.Opcode) bool { return op.Name == c.name })]
		newMatrixCase(c.variant, op, c.modifiers).check(r, c.sources, c.signA, c.signC)
	}
}

package shader

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// matrices defines MFMA, SMFMAC, WMMA and SWMMAC. A name says all that there is to know of an instruction.
func (v vectorTable) matrices() {
	v.table.add(func(b *binder) {
		m := newMatrix(b, v.routines)
		b.op.Kind, b.op.Shape = Matrix, m.shape()
		if m.out != "i32" {
			b.op.FLOPs = uint32(2 * m.blocks * m.size * m.size * m.depth)
		}
		b.vectorOp(m.lower, false)
	},
		"v_mfma_f32_4x4x1_16b_f32", "v_mfma_f32_16x16x1_4b_f32", "v_mfma_f32_32x32x1_2b_f32",
		"v_mfma_f32_16x16x4_f32", "v_mfma_f32_32x32x2_f32", "v_mfma_f32_16x16x8_xf32", "v_mfma_f32_32x32x4_xf32",
		"v_mfma_f64_4x4x4_4b_f64", "v_mfma_f64_16x16x4_f64",
		"v_mfma_f32_4x4x4_16b_f16", "v_mfma_f32_16x16x4_4b_f16", "v_mfma_f32_32x32x4_2b_f16",
		"v_mfma_f32_16x16x16_f16", "v_mfma_f32_32x32x8_f16",
		"v_mfma_f32_4x4x4_16b_bf16", "v_mfma_f32_16x16x4_4b_bf16", "v_mfma_f32_32x32x4_2b_bf16",
		"v_mfma_f32_16x16x16_bf16", "v_mfma_f32_32x32x8_bf16",
		"v_mfma_f32_4x4x2bf16", "v_mfma_f32_16x16x2bf16", "v_mfma_f32_32x32x2bf16",
		"v_mfma_f32_16x16x8bf16", "v_mfma_f32_32x32x4bf16",
		"v_mfma_i32_4x4x4_16b_i8", "v_mfma_i32_16x16x4_4b_i8", "v_mfma_i32_32x32x4_2b_i8",
		"v_mfma_i32_16x16x32_i8", "v_mfma_i32_32x32x16_i8", "v_mfma_i32_16x16x16i8", "v_mfma_i32_32x32x8i8",
		"v_mfma_f32_16x16x32_fp8_fp8", "v_mfma_f32_16x16x32_fp8_bf8", "v_mfma_f32_16x16x32_bf8_fp8", "v_mfma_f32_16x16x32_bf8_bf8",
		"v_mfma_f32_32x32x16_fp8_fp8", "v_mfma_f32_32x32x16_fp8_bf8", "v_mfma_f32_32x32x16_bf8_fp8", "v_mfma_f32_32x32x16_bf8_bf8",
		"v_mfma_f32_16x16x32_f16", "v_mfma_f32_32x32x16_f16", "v_mfma_f32_16x16x32_bf16", "v_mfma_f32_32x32x16_bf16",
		"v_mfma_i32_16x16x64_i8", "v_mfma_i32_32x32x32_i8", "v_mfma_f32_16x16x128_f8f6f4", "v_mfma_f32_32x32x64_f8f6f4",
		"v_mfma_scale_f32_16x16x128_f8f6f4", "v_mfma_scale_f32_32x32x64_f8f6f4",

		"v_smfmac_f32_16x16x32_f16", "v_smfmac_f32_32x32x16_f16", "v_smfmac_f32_16x16x32_bf16", "v_smfmac_f32_32x32x16_bf16",
		"v_smfmac_i32_16x16x64_i8", "v_smfmac_i32_32x32x32_i8",
		"v_smfmac_f32_16x16x64_fp8_fp8", "v_smfmac_f32_16x16x64_fp8_bf8", "v_smfmac_f32_16x16x64_bf8_fp8", "v_smfmac_f32_16x16x64_bf8_bf8",
		"v_smfmac_f32_32x32x32_fp8_fp8", "v_smfmac_f32_32x32x32_fp8_bf8", "v_smfmac_f32_32x32x32_bf8_fp8", "v_smfmac_f32_32x32x32_bf8_bf8",
		"v_smfmac_f32_16x16x64_f16", "v_smfmac_f32_32x32x32_f16", "v_smfmac_f32_16x16x64_bf16", "v_smfmac_f32_32x32x32_bf16",
		"v_smfmac_i32_16x16x128_i8", "v_smfmac_i32_32x32x64_i8",
		"v_smfmac_f32_16x16x128_fp8_fp8", "v_smfmac_f32_16x16x128_fp8_bf8", "v_smfmac_f32_16x16x128_bf8_fp8", "v_smfmac_f32_16x16x128_bf8_bf8",
		"v_smfmac_f32_32x32x64_fp8_fp8", "v_smfmac_f32_32x32x64_fp8_bf8", "v_smfmac_f32_32x32x64_bf8_fp8", "v_smfmac_f32_32x32x64_bf8_bf8",

		"v_wmma_f32_16x16x16_f16", "v_wmma_f32_16x16x16_bf16", "v_wmma_f16_16x16x16_f16", "v_wmma_bf16_16x16x16_bf16",
		"v_wmma_i32_16x16x16_iu8", "v_wmma_i32_16x16x16_iu4", "v_wmma_i32_16x16x32_iu4",
		"v_wmma_f32_16x16x16_fp8_fp8", "v_wmma_f32_16x16x16_fp8_bf8", "v_wmma_f32_16x16x16_bf8_fp8", "v_wmma_f32_16x16x16_bf8_bf8",

		"v_swmmac_f32_16x16x32_f16", "v_swmmac_f32_16x16x32_bf16", "v_swmmac_f16_16x16x32_f16", "v_swmmac_bf16_16x16x32_bf16",
		"v_swmmac_i32_16x16x32_iu8", "v_swmmac_i32_16x16x32_iu4", "v_swmmac_i32_16x16x64_iu4",
		"v_swmmac_f32_16x16x32_fp8_fp8", "v_swmmac_f32_16x16x32_fp8_bf8", "v_swmmac_f32_16x16x32_bf8_fp8", "v_swmmac_f32_16x16x32_bf8_bf8",
	)
	v.table.add(func(b *binder) { b.refuse("it must come right before an f8f6f4 product") }, "v_mfma_ld_scale_b32")
}

// matrix is D = A×B + C, for some blocks that are each size×size, with depth terms in a sum.
//
// A lane holds several items of a row of A or a column of B. They are first widened to a register
// each, so that the multiplication sees only f32, f64 or i32.
type matrix struct {
	routines            map[string]*routine
	sparse, wmma        bool
	repeats             bool // as Features.Matrix.RepeatsFactors
	mixed               bool // CBSZ and BLGP name the formats of A and B
	out                 string
	in                  [2]string
	size, depth, blocks int
	items               int // of B, in a lane
	results             int // items of D, in a lane
}

var matrixName = regexp.MustCompile(`^v_([a-z]+)(?:_scale)?_([a-z0-9]+)_(\d+)x\d+x(\d+)(?:_\d+b)?_?([a-z]+\d+)_?(.*)$`)

func newMatrix(b *binder, routines map[string]*routine) *matrix {
	part := matrixName.FindStringSubmatch(b.in.Op.Semantic)
	m := &matrix{routines: routines, out: part[2], in: [2]string{part[5], part[6]}}
	m.sparse, m.wmma = strings.HasPrefix(part[1], "s"), strings.Contains(part[1], "wmma")
	m.repeats = b.has().Matrix.RepeatsFactors
	if m.in[1] == "" {
		m.in[1] = m.in[0]
	}
	m.mixed = strings.HasSuffix(b.in.Op.Semantic, "f8f6f4")
	if m.mixed {
		formats := []string{"fp8", "bf8", "fp6", "bf6", "fp4"}
		if int(max(b.in.CBSZ, b.in.BLGP)) >= len(formats) {
			b.refuse("its format is reserved")
			formats = append(formats, "fp8", "fp8", "fp8")
		}
		m.in = [2]string{formats[b.in.CBSZ], formats[b.in.BLGP]}
	}
	m.size, _ = strconv.Atoi(part[3])
	m.depth, _ = strconv.Atoi(part[4])
	m.results = int(b.in.Dst.Count) / m.sum().registers()
	if m.packsResults() {
		m.results *= 2
	}
	m.blocks = m.results * b.WaveSize / (m.size * m.size)
	m.items = m.depth
	if !m.repeats {
		m.items = m.depth * m.size * m.blocks / m.factorLanes(b.WaveSize)
	}
	return m
}

// factorLanes returns how many lanes the terms are spread over. An A of 4 bits may be too small for 64.
func (m *matrix) factorLanes(waveSize int) int {
	bitsOfA := m.size * m.depth * int(factorBits[m.in[0]])
	if m.sparse {
		bitsOfA /= 2
	}
	if m.wmma {
		return min(waveSize, bitsOfA/32)
	}
	return waveSize
}

// packsResults reports whether a register of C and D holds two items.
func (m *matrix) packsResults() bool { return !m.repeats && wideners[m.out] != nil }

// sum is the type that the multiplication works in.
func (m *matrix) sum() number {
	switch m.out {
	case "f64":
		return f64
	case "i32":
		return b32
	}
	return f32
}

// MatrixShape is what a matrix instruction multiplies.
type MatrixShape struct {
	// The result is Blocks squares of Rows rows, and each of its items sums Depth terms.
	Rows, Depth, Blocks uint8
	FactorBits          uint8 // of an item of A or B, whichever is wider
	Sparse              bool
}

// factorBits has the width of each format. xf32 is an f32 of which only 19 bits count.
var factorBits = map[string]uint8{
	"f64": 64, "f32": 32, "xf32": 19, "f16": 16, "bf16": 16, "fp8": 8, "bf8": 8, "i8": 8, "iu8": 8, "iu4": 4,
	"fp6": 6, "bf6": 6, "fp4": 4,
}

func (m *matrix) shape() MatrixShape {
	return MatrixShape{
		Rows: uint8(m.size), Depth: uint8(m.depth), Blocks: uint8(m.blocks),
		FactorBits: max(factorBits[m.in[0]], factorBits[m.in[1]]), Sparse: m.sparse,
	}
}

// row returns the block and row of the result that an item of a lane holds. Its column is lane%size.
func (m *matrix) row(item, lane int) (block, row int) {
	group := lane / m.size
	switch perBlock := m.results / m.blocks; {
	case m.repeats:
		return 0, item*m.size/m.results + group
	case m.wmma:
		return 0, item + 8*(group%2) + 4*(group/2)
	case m.size == 4 && m.out == "f64":
		return group % 4, group / 4
	case m.size == 4:
		return group, item
	case m.out == "f64":
		return 0, 4*item + group
	default:
		return item / perBlock, item%perBlock/4*4*lanes.Max/m.size + 4*group + item%4
	}
}

// term returns the item that holds the k-th term's element of A or B, and the lane of block 0, row or column 0.
func (m *matrix) term(k int) (item, lane int) { return k % m.items, m.size * m.blocks * (k / m.items) }

func (m *matrix) lower(p *planner) {
	p.plan.everyLane = true
	if !p.in.Src[0].IsVector() || !p.in.Src[1].IsVector() || !p.in.Src[2].IsVector() && !p.in.Src[2].IsConst() {
		p.refuse("its factors must be vector registers, and its addend those or a constant")
		return
	}
	a, b := m.factor(p, 0), m.factor(p, 1)
	if m.size == 4 || m.out == "f64" {
		m.byTerms(p, a, b)
	} else {
		m.byTiles(p, a, b)
	}
}

// flushes reports whether the instruction takes and gives no denormals, whatever the mode.
func (m *matrix) flushes(p *planner) bool {
	return p.has().ALU.FlushesProducts && (m.in[0] == "f16" || m.in[0] == "bf16")
}

// Matrix instructions round to nearest in every mode.
var (
	exactF16ToF32   = f16ToF32.nearest()
	nearestF32ToF16 = f32ToF16.nearest()
	nearestFMA32    = fused(f32).named("v_fma_f32").nearest()
	nearestFMA64    = fused(f64).named("v_fma_f64").nearest()
)

// nearest returns a float routine that is blind to the mode.
func (r *routine) nearest() *routine {
	blind := *r
	blind.dst.Format = nil
	blind.each = func(x *lane, a, b, c uint64) uint64 {
		x.mode = 0
		return r.each(x, a, b, c)
	}
	return &blind
}

// addend returns an item of C.
func (m *matrix) addend(p *planner, item int) ref {
	c, n := p.in.Src[2], m.sum()
	if m.sparse {
		c = p.in.Dst
	}
	register, half := item*n.registers(), m.half(&p.in)
	if m.packsResults() {
		register, half = item/2, isa.Word0+isa.Select(item%2)
	}
	c.Count = uint8(n.registers())
	if c.IsVector() {
		c.Reg += isa.Reg(register)
	}
	c.Neg = c.Neg && n != b32 || p.has().Matrix.NegatesF64 && n == f64 && p.in.BLGP&4 != 0
	c.Abs, c.NegHi = c.NegHi && n != b32, false
	if m.out != "f16" && m.out != "bf16" {
		return p.read(c, n)
	}
	if c.IsVector() {
		c.Sel = half
	}
	return p.emit(wideners[m.out], p.read(c, b16))
}

// half is the part of each register that a 16-bit C and D use.
func (m *matrix) half(in *isa.Inst) isa.Select { return isa.Word0 + isa.Select(in.OpSel>>2&1) }

// byTerms multiplies with ordinary routines, for the shapes that have no tiles.
func (m *matrix) byTerms(p *planner, a, b ref) {
	n := m.sum()
	registers, multiplyAdd := n.registers(), pick(n, nil, nearestFMA32, nearestFMA64)
	if n == b32 {
		multiplyAdd = m.routines["v_mad_i32_i24"]
	}
	columns := make([]ref, m.depth)
	for k := range columns {
		item, first := m.term(k)
		columns[k] = b.plus(item * registers)
		if n == f64 {
			columns[k] = p.permute(columns[k], registers, func(lane int) int {
				block, _ := m.row(0, lane)
				return first + m.size*block + lane%m.size
			})
		}
	}
	for result := range m.results {
		sum := m.addend(p, result)
		for k, column := range columns {
			item, first := m.term(k)
			sum = p.emit(multiplyAdd, p.permute(a.plus(item*registers), registers, func(lane int) int {
				block, row := m.row(result, lane)
				return first + m.size*block + row
			}), column, sum)
		}
		if m.flushes(p) {
			sum = p.emit(flushF32, sum)
		}
		d := dword(p.in.Dst, result*registers)
		p.write(d, sum, registers)
	}
	p.destination(p.in.Dst, 0)
}

func (m *matrix) byTiles(p *planner, a, b ref) {
	product := &lanes.Product{Integer: m.out == "i32"}
	for k := range m.depth {
		item, lane := m.term(k)
		product.K = append(product.K, int32(item*lanes.Max+lane))
	}
	_, second := m.row(1, 0)
	product.RowStep = int32(second)
	for item := 0; item < m.results; item += lanes.TileRows {
		for lane := 0; lane < p.WaveSize; lane += lanes.TileColumns {
			block, row := m.row(item, lane)
			product.Tiles = append(product.Tiles, lanes.Tile{
				D: int32(item*lanes.Max + lane), A: int32(m.size*block + row), B: int32(m.size*block + lane%m.size),
			})
		}
	}
	multiply := &routine{fast: product.Run}

	d, c := p.destination(p.in.Dst, 0), p.in.Src[2]
	if m.sparse {
		c = p.in.Dst
	}
	narrow := map[string]*routine{"f16": nearestF32ToF16, "bf16": f32ToBF16}[m.out]
	switch {
	case m.packsResults():
		sums := m.gather(p, m.addend)
		p.emitTo(sums, multiply, a, b, sums)
		for r := range m.results / 2 {
			p.write(dword(p.in.Dst, r), p.emit(packers[m.out], sums.plus(2*r), sums.plus(2*r+1)), 1)
		}
	case narrow != nil:
		sums := m.gather(p, m.addend)
		p.emitTo(sums, multiply, a, b, sums)
		whole := p.in.Dst
		for item := range m.results {
			p.in.Dst = dword(whole, item)
			p.write(p.in.Dst, p.insert(p.emit(narrow, sums.plus(item)), m.half(&p.in), isa.UnusedPreserve), 1)
		}
	case p.in.Clamp && product.Integer:
		sums := m.gather(p, func(p *planner, _ int) ref { return p.constant(0) })
		p.emitTo(sums, multiply, a, b, sums)
		for item := range m.results {
			p.write(dword(p.in.Dst, item), p.emit(m.routines["v_add_i32"].clamped, sums.plus(item), m.addend(p, item)), 1)
		}
	case c.IsVector() && !c.Neg && !c.NegHi && (c.Reg == p.in.Dst.Reg || !overlap(c, p.in.Dst)):
		p.emitTo(d, multiply, a, b, p.register(c, 0))
	default:
		p.emitTo(d, multiply, a, b, m.gather(p, m.addend))
	}
	if m.flushes(p) {
		for item := range m.results {
			p.emitTo(d.plus(item), flushF32, d.plus(item))
		}
	}
}

// gather copies a value for each item of the result to consecutive temporaries.
func (m *matrix) gather(p *planner, value func(p *planner, item int) ref) ref {
	d := p.temp(m.results)
	for item := range m.results {
		p.emitTo(d.plus(item), mov32, value(p, item))
	}
	return d
}

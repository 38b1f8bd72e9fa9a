package lanes

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// A tile is this many consecutive registers of the result, and this many consecutive lanes of each.
const (
	TileRows    = 4
	TileColumns = 16
)

// Tile places a block of a matrix product. Each field counts lanes from the operand's first register.
type Tile struct {
	D int32 // the first result, and what is added to it
	A int32 // the first row's element of A, for k = 0
	B int32 // the first column's element of B, for k = 0
}

// Product is a matrix multiply-add on 32-bit elements, wherever they lie in their registers.
type Product struct {
	Tiles   []Tile  // an even number
	K       []int32 // for each term of the sum, its distance from k = 0, alike in A and B
	RowStep int32   // from a row of a tile to the next, in A
	Integer bool    // otherwise f32, with one fused multiply-add for each term
}

// Run is the Func that sets d to a×b + c in all lanes. d may be c, and must not be a or b.
func (p *Product) Run(d, a, b, c *Reg, _, _ Mask) (out, left Mask) {
	switch {
	case !AVX2:
		p.plain(d, a, b, c)
	case AVX512 && p.Integer:
		productI32AVX512(d, a, b, c, p.Tiles, p.K, int(p.RowStep))
	case AVX512:
		productF32AVX512(d, a, b, c, p.Tiles, p.K, int(p.RowStep))
	case p.Integer:
		productI32AVX2(d, a, b, c, p.Tiles, p.K, int(p.RowStep))
	default:
		productF32AVX2(d, a, b, c, p.Tiles, p.K, int(p.RowStep))
	}
	return 0, 0
}

func (p *Product) plain(d, a, b, c *Reg) {
	at := func(r *Reg, i int32) *uint32 { return &r.Span(int(i/Max) + 1)[i/Max][i%Max] }
	for _, t := range p.Tiles {
		for row := range int32(TileRows) {
			for column := range int32(TileColumns) {
				sum := *at(c, t.D+row*Max+column)
				for _, k := range p.K {
					sum = p.multiplyAdd(*at(a, t.A+row*p.RowStep+k), *at(b, t.B+column+k), sum)
				}
				*at(d, t.D+row*Max+column) = sum
			}
		}
	}
}

func (p *Product) multiplyAdd(a, b, c uint32) uint32 {
	if p.Integer {
		return a*b + c
	}
	value := func(x uint32) float64 { return float64(math.Float32frombits(x)) }
	return uint32(ieee.F32.FMA(value(a), value(b), value(c), ieee.Nearest))
}

package staging

import (
	"iter"

	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// End is one end of a copy.
type End struct {
	pitched.Surface            // in pageable memory, Addr is only an offset
	Data            []byte     // from the box's first byte
	Region          *vm.Region // nil if the memory is pageable
	Owner           sim.Agent  // the GPU that it was allocated on, or the host
}

// Pageable reports whether only the CPU can reach the end.
func (e End) Pageable() bool { return e.Region == nil }

func (e End) freed() bool { return e.Region != nil && e.Region.Data == nil }

// Skip returns the end that begins n bytes on.
func (e End) Skip(n sim.Bytes) End {
	e.Addr, e.Data = e.Addr.Add(n), e.Data[n:]
	return e
}

// piece is part of a box.
type piece struct {
	pitched.Box
	x    sim.Bytes
	y, z int
}

func (e End) at(p piece) End { return e.Skip(e.Offset(p.y, p.z) + p.x) }

// pieces cuts a box into parts that span at most limit bytes when their rows are pitch apart.
func pieces(box pitched.Box, pitch, limit sim.Bytes) iter.Seq[piece] {
	width, rows := min(box.Width, limit), 1
	if width == box.Width && box.Height > 1 {
		rows += int((limit - width) / pitch)
	}
	return func(yield func(piece) bool) {
		for z := range box.Depth {
			for y := 0; y < box.Height; y += rows {
				for x := sim.Bytes(0); x < box.Width; x += width {
					if !yield(piece{pitched.Box{Width: min(width, box.Width-x), Height: min(rows, box.Height-y), Depth: 1}, x, y, z}) {
						return
					}
				}
			}
		}
	}
}

// Pool is a set of pinned staging buffers, each made when first used. The zero value is empty.
// S is the Copier's signal, whose zero value is done.
type Pool[S any] struct {
	buffers []*buffer[S]
	next    int // where an upload that does not wait goes on from

	claimed bool
	spare   *Pool[S] // for a copy that begins while another is under way
}

// claim returns buffers that no other copy is using. Other threads and host functions run while a copy waits.
func (p *Pool[S]) claim() *Pool[S] {
	for ; p.claimed; p = p.spare {
		if p.spare == nil {
			p.spare = new(Pool[S])
		}
	}
	p.claimed = true
	return p
}

func (p *Pool[S]) release() { p.claimed = false }

type buffer[S any] struct {
	region *vm.Region
	last   S // ends the last DMA that reads it
}

func (p *Pool[S]) buffer(space *vm.Space, i int, size sim.Bytes) (*buffer[S], error) {
	for len(p.buffers) <= i {
		region, err := space.Alloc(size, sim.Host, vm.Simulated)
		if err != nil {
			return nil, err
		}
		p.buffers = append(p.buffers, &buffer[S]{region: region})
	}
	return p.buffers[i], nil
}

// Close frees the buffers, which must be idle.
func (p *Pool[S]) Close(space *vm.Space) {
	for _, b := range p.buffers {
		space.Free(b.region)
	}
	if p.spare != nil {
		p.spare.Close(space)
	}
	*p = Pool[S]{}
}

// bufferPitch keeps a buffer's rows at a pitch that a sub-window packet can hold.
func bufferPitch(box pitched.Box) sim.Bytes { return box.Width.RoundUp(4) }

func (b *buffer[S]) holding(p piece) End {
	return End{Surface: pitched.Surface{Addr: b.region.Base, Pitch: bufferPitch(p.Box)}, Data: b.region.Data, Region: b.region}
}

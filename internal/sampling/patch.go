package sampling

import (
	"bytes"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/sim"
)

// patch is the bytes that a launch wrote to a region, and no others.
type patch struct {
	rows []rows
	data []byte // of all rows, one after another
}

// rows are runs of equal length at equal distances, as a strided store leaves them.
type rows struct{ start, length, stride, count uint64 }

// newPatch copies the written bytes of a region, which lie within an extent. It returns nil if they need more than room.
func newPatch(region []byte, written *extents.ByteSet, within extents.Extent, room sim.Bytes) *patch {
	n := written.Size()
	if sim.Bytes(n) > room {
		return nil
	}
	p := &patch{data: make([]byte, 0, n)}
	for run := range written.Runs(within) {
		p.add(run)
		p.data = append(p.data, run.Of(region)...)
		if p.size() > room {
			return nil
		}
	}
	return p
}

func (p *patch) add(run extents.Extent) {
	if n := len(p.rows); n > 0 && p.rows[n-1].length == run.Size() {
		last := &p.rows[n-1]
		if last.count == 1 {
			last.stride = run.Start - last.start
		}
		if run.Start == last.start+last.count*last.stride {
			last.count++
			return
		}
	}
	p.rows = append(p.rows, rows{start: run.Start, length: run.Size(), count: 1})
}

// size returns the memory that the patch takes, which is none if it is nil.
func (p *patch) size() sim.Bytes {
	if p == nil {
		return 0
	}
	return sim.Bytes(cap(p.data) + len(p.rows)*int(unsafe.Sizeof(rows{})))
}

// apply writes the patch to a region, and reports whether that changed anything.
func (p *patch) apply(region []byte) (changed bool) {
	data := p.data
	for _, r := range p.rows {
		for i := range r.count {
			to, from := region[r.start+i*r.stride:][:r.length], data[:r.length]
			changed = changed || !bytes.Equal(to, from)
			if changed {
				copy(to, from)
			}
			data = data[r.length:]
		}
	}
	return changed
}

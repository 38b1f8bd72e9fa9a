package cp

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/cu"
)

var placements = extension.NewKind("workgroup placement", reflect.TypeFor[ext.Placement]()).
	Add("round-robin", "each XCD in turn, then each of its shader engines, then the next unit that has room", nil)

// mostPlaced bounds the workgroups of a kernel that an extension places, since all are placed when it begins.
const mostPlaced = 1 << 26

// destination is what a placement has decided for a workgroup.
type destination struct {
	order     int
	xcd, unit int16
}

// unitsPerXCD returns how many units an XCD has. They lie together in the GPU's list.
func (p *Processor) unitsPerXCD() int { return len(p.gpu.Units) / p.gpu.Layout.XCDs }

// askPlacement fills in a kernel's destinations, or leaves them empty if the extension fails.
func (p *Processor) askPlacement(j *job) {
	defer p.placing.Leave(p.Now(), &j.record.Counters)
	j.destinations = nil
	if j.total > mostPlaced {
		p.placing.Refuse("cannot place the %d workgroups of %s: the limit is %d", j.total, j.record.Kernel, mostPlaced)
		return
	}
	model, _ := p.placing.Model.(ext.Placement) // the kind has no other entries
	xcds, units := p.gpu.Layout.XCDs, p.unitsPerXCD()
	kernel := ext.Workgroup{Kernel: j.record.Kernel, Process: j.queue.process.id, Count: int(j.total), XCDs: xcds, Units: units, Unit: ext.AnyUnit}
	for axis, n := range j.count {
		kernel.Grid[axis] = int(n)
	}
	destinations := make([]destination, j.total)
	var w ext.Workgroup
	for n := range destinations {
		id, _ := j.locate(uint64(n))
		w = kernel
		w.ID = [3]int{int(id[0]), int(id[1]), int(id[2])}
		w.Index, w.Order = n, n
		w.XCD = n % xcds
		model.Place(&w)
		if w.XCD < 0 || w.XCD >= xcds {
			p.placing.Refuse("sent workgroup %d of %s to XCD %d, but there are %d XCDs", n, j.record.Kernel, w.XCD, xcds)
			return
		}
		if w.Unit < ext.AnyUnit || w.Unit >= units {
			p.placing.Refuse("sent workgroup %d of %s to unit %d, but an XCD has %d units", n, j.record.Kernel, w.Unit, units)
			return
		}
		destinations[n] = destination{order: w.Order, xcd: int16(w.XCD), unit: int16(w.Unit)}
	}
	j.destinations = destinations
}

// divideAsPlaced is divide for a kernel that has destinations. Every workgroup goes on the list of a stripe.
func (q *queue) divideAsPlaced(next uint64, redo []uint64) {
	j, layout := q.job, q.cp.gpu.Layout
	for n := next; n < j.total; n++ {
		redo = append(redo, n)
	}
	slices.SortFunc(redo, func(a, b uint64) int {
		return cmp.Or(cmp.Compare(j.destinations[a].order, j.destinations[b].order), cmp.Compare(a, b))
	})
	stripeOfXCD := slices.Repeat([]int{-1}, layout.XCDs)
	for i, round := range q.placement.rounds {
		stripeOfXCD[round[0]/layout.Engines] = i
		q.stripes[i].next = j.total
		q.stripes[i].redo = nil
	}
	for turn, n := range redo {
		i := stripeOfXCD[j.destinations[n].xcd]
		if i < 0 { // the mask has no unit there
			i = turn % len(q.stripes)
		}
		q.stripes[i].redo = append(q.stripes[i].redo, n)
	}
}

// chosenUnit returns the one unit that a workgroup must go to, or nil if any will do.
func (q *queue) chosenUnit(n uint64) *cu.Unit {
	if q.job.destinations == nil || q.job.destinations[n].unit == ext.AnyUnit {
		return nil
	}
	p, d := q.cp, q.job.destinations[n]
	u := p.gpu.Units[int(d.xcd)*p.unitsPerXCD()+int(d.unit)]
	if !q.dealtBy.allowed[p.engineOf(u)][u.Index] {
		return nil
	}
	return u
}

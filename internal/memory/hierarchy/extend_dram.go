package hierarchy

import (
	"reflect"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

var (
	mappings = extension.NewKind("address mapping", reflect.TypeFor[ext.Mapping]()).
			Add("hashed", "each round of channels, and of banks, starts at a hashed place", nil)
	memories = extension.NewKind("memory model", reflect.TypeFor[ext.Memory]()).
			Add("dram", "channels, banks with one open row, refresh and write batches", nil)
)

// slowestAnswer is a time that no memory takes. A longer one is a mistake, such as the wrong unit.
const slowestAnswer = sim.Second

// dramExtension is a mapping or a model, which is nil if the keys name none.
type dramExtension[Model any] struct {
	*extension.Instance
	model Model
}

func newDRAMExtension[Model any](set *extension.Set, kind *extension.Kind, name string, site ext.Site) *dramExtension[Model] {
	in := extension.New(set, kind, name, site.Agent, site)
	if in == nil {
		return nil
	}
	model, _ := in.Model.(Model) // the kind has no other entries
	return &dramExtension[Model]{in, model}
}

// extend gives a memory the extensions that its keys name.
func (d *dram) extend(set *extension.Set, agent sim.Agent, section string) {
	site := ext.Site{Agent: agent, Section: section, DRAM: d.DRAMConfig}
	site.NewCalendar = func(usual sim.Time) ext.Calendar { return new(NewCalendar(usual)) }
	d.mapping = newDRAMExtension[ext.Mapping](set, mappings, d.Mapping, site)
	d.model = newDRAMExtension[ext.Memory](set, memories, d.Model, site)
}

// offsetOf returns where an address lies in its own memory.
func offsetOf(a memory.PAddr) uint64 { return uint64(a) % (1 << memory.HomeShift) }

// mapped asks the mapping where an address lies.
func (d *dram) mapped(at sim.Time, a memory.PAddr, count *sim.Counters) ext.Location {
	defer d.mapping.Leave(at, count)
	l := d.mapping.model.Map(offsetOf(a))
	if l.Channel < 0 || l.Channel >= d.Channels || l.Bank < 0 || l.Bank >= d.Banks {
		d.mapping.Refuse("put offset %#x in bank %d of channel %d, but there are %d channels of %d banks",
			offsetOf(a), l.Bank, l.Channel, d.Channels, d.Banks)
		return ext.Location{}
	}
	return l
}

// serve asks the model when n bytes at a are read or written.
func (d *dram) serve(now, at sim.Time, a memory.PAddr, n sim.Bytes, write bool, count *sim.Counters) sim.Time {
	done := max(at, d.askModel(ext.Request{Offset: offsetOf(a), Bytes: n, Write: write, Now: now, At: at}, count))
	if d.meter != nil {
		d.meter.moved(at, done, n, write)
	}
	return done
}

func (d *dram) askModel(r ext.Request, count *sim.Counters) sim.Time {
	defer d.model.Leave(r.At, count)
	done := d.model.model.Serve(r)
	if done < r.At || done > r.At+slowestAnswer {
		d.model.Refuse("answered a request that came at %v with the time %v; it must be no earlier, and at most %v later", r.At, done, slowestAnswer)
		return r.At
	}
	return done
}

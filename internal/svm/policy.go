package svm

import (
	"reflect"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/sim"
)

// Each built-in policy has a file of its own. Package ext adds others.
var (
	migrations  = extension.NewKind("migration policy", reflect.TypeFor[ext.Migration]())
	prefetchers = extension.NewKind("page prefetcher", reflect.TypeFor[ext.PagePrefetcher]()).Add(extension.None, "", nil)
	evictions   = extension.NewKind("eviction policy", reflect.TypeFor[ext.Eviction]())
)

func (m *Manager) choosePolicies(g *gpu) {
	site := ext.Site{Agent: g.agent, Section: "paging"}
	g.migration = extension.New(m.system.Extensions, migrations, m.config.Migration, g.agent, site)
	g.prefetcher = extension.New(m.system.Extensions, prefetchers, m.config.Prefetcher, g.agent, site)
	g.eviction = extension.New(m.system.Extensions, evictions, m.config.Eviction, g.agent, site)
}

func (m *Manager) destination(g *gpu, f *ext.PageFault) (to sim.Agent) {
	defer g.migration.Leave(m.Now(), nil)
	chosen := g.migration.Model.(ext.Migration).Destination(f)
	if chosen.GPU() >= len(m.gpus) || !m.canMap(g.agent, chosen) {
		g.migration.Refuse("sent a page to agent %d, whose memory GPU %d cannot map", chosen, g.agent.GPU())
		return sim.Host
	}
	return chosen
}

func (m *Manager) around(g *gpu, f *ext.PageFault) (before, after sim.Bytes) {
	if g.prefetcher == nil {
		return 0, 0
	}
	defer g.prefetcher.Leave(m.Now(), nil)
	return g.prefetcher.Model.(ext.PagePrefetcher).Around(f)
}

// victim chooses among a GPU's n oldest blocks.
func (m *Manager) victim(g *gpu, n int) *block {
	_, b, _ := g.blocks.GetAt(m.victimIndex(g, n))
	return b
}

func (m *Manager) victimIndex(g *gpu, n int) (index int) {
	defer g.eviction.Leave(m.Now(), nil)
	chosen := g.eviction.Model.(ext.Eviction).Victim(n, func(i int) (uint64, sim.Time) {
		_, b, _ := g.blocks.GetAt(i)
		return uint64(b.area.region.AddressOf(b.pages.First)), b.arrived
	})
	if chosen < 0 || chosen >= n {
		g.eviction.Refuse("chose block %d of %d", chosen, n)
		return 0
	}
	return chosen
}

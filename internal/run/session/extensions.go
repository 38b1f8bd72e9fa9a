package session

import (
	"cmp"

	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// describeExtensions says, for run.json, which ones a node uses.
func describeExtensions(set *extension.Set) (all []report.Extension) {
	for _, e := range set.Chosen {
		described := report.Extension{Name: e.Name, Kind: e.KindNames(), Package: e.Package, Doc: e.Doc}
		for _, c := range e.Counters {
			described.Counters = append(described.Counters, report.ExtensionCounter{Name: c.Name, Doc: c.Doc})
		}
		all = append(all, described)
	}
	return all
}

// addressTraces has the file of each GPU that has made a request.
type addressTraces struct {
	byGPU map[sim.Agent]*report.AddressTrace
	err   error // the first
}

// traceAddress is machine.Options.Trace. The GPU's own memory begins at address 0.
func (s *Session) traceAddress(gpu sim.Agent, a memory.PAddr, write bool) {
	t := &s.traces
	if t.err != nil || s.Report == nil {
		return
	}
	file := t.byGPU[gpu]
	if file == nil {
		if file, t.err = report.CreateAddressTrace(s.Dir, gpu.GPU()); t.err != nil {
			s.Node.Engine.Interrupt()
			return
		}
		t.byGPU[gpu] = file
	}
	if file.Add(uint64(a)^uint64(gpu)<<memory.HomeShift, write) != nil {
		s.Node.Engine.Interrupt() // close says why
	}
}

func (t *addressTraces) close() error {
	for gpu, file := range t.byGPU {
		t.err = cmp.Or(t.err, file.Close())
		delete(t.byGPU, gpu)
	}
	return t.err
}

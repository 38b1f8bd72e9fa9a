package driver

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/sim"
)

// overrunKind is what is warned of once, however many allocations and instructions it involves.
type overrunKind struct {
	code  string
	size  sim.Bytes
	write bool
}

// warnOfOverruns follows the end of a kernel. Others may be running, so the instruction's address says who it was.
func (p *Process) warnOfOverruns(ended string) {
	for _, o := range p.Memory.TakeOverruns() {
		code := "kernel " + ended
		if s, ok := p.symbolAt(o.PC); ok && codeobject.Demangle(s.Name) != ended {
			code = fmt.Sprintf("%s, while kernel %s ran,", codeobject.Demangle(s.Name), ended)
		}
		kind := overrunKind{code, o.Size, o.Write}
		if p.overruns[kind] {
			continue
		}
		p.overruns[kind] = true
		verb := "read"
		if o.Write {
			verb = "wrote"
		}
		p.driver.component.Warn(sim.WarnProgram,
			"%s %s past the end of the %d-byte allocation at %v; on hardware that reaches whichever allocation comes next, without a fault",
			code, verb, uint64(o.Size), o.Base)
	}
}

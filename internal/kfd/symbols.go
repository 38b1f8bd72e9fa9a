package kfd

import (
	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Symbols lists the functions of a code object that is loaded at an address, for SetCode.
func Symbols(o *codeobject.Object, base memory.VAddr) (symbols []driver.Symbol) {
	for f, code := range o.Functions() {
		if f.Name != "" {
			symbols = append(symbols, driver.Symbol{Name: f.Name, Addr: base + memory.VAddr(f.Offset), Size: sim.Bytes(len(code))})
		}
	}
	return symbols
}

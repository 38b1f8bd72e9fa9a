package check

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Mistakes returns the kinds of those in code that runs straight to its end.
func Mistakes(code *shader.Program, entry memory.VAddr) (found []string) {
	c, _ := New(sim.NewEngine(), nil)
	p := c.NewQueue(0).Begin(Launch{Program: code}).program
	for s, op := p.start, code.At(entry); op != nil; op = s.last.op.Next {
		s = p.follow(s, op)
		for _, m := range s.mistakes {
			found = append(found, m.kind)
		}
	}
	return found
}

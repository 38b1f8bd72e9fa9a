package check

import (
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

func byHand(memory.VAddr) codeobject.Maker { return codeobject.Maker{Known: true} }

// Mistakes returns the kinds of those in code that runs straight to its end.
func Mistakes(code *shader.Program, entry memory.VAddr) (found []string) {
	c, _ := New(sim.NewEngine(), nil)
	p := c.NewQueue(0).Begin(Launch{Program: code, Maker: byHand}).program
	for s, op := p.start, code.At(entry); op != nil; op = s.last.op.Next {
		s = p.follow(s, op)
		for _, m := range s.mistakes {
			found = append(found, m.kind)
		}
	}
	return found
}

package check

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/probe"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
)

// Compilers widen loads, and read LDS ahead of the test that guards it. So a global load that begins
// within its allocation, or any LDS load, is a finding only if the bytes beyond the end are used.
// uninit_memory.go follows those as it does unwritten ones.

// checkBounds is for global memory and LDS.
func (c *Checker) checkBounds(a *access) {
	s := a.shadow
	if a.End <= s.size {
		return
	}
	for p := range a.all() {
		beyond := p.Offset+uint64(p.Bytes) > s.size
		if a.kind == shader.Load {
			beyond = s.space == inGlobal && p.At == 0 && p.Offset >= s.size
		}
		if beyond {
			c.report(outOfBounds, a.wave, a.in, nil, func() (lanes.Mask, string) {
				return 1 << p.Lane, fmt.Sprintf("it %s %s", verbOf(a.kind), s.describeBeyond(max(p.Offset, s.size)))
			})
			a.reported = true
			return
		}
	}
}

func (s *shadow) describeBeyond(offset uint64) string {
	if s.space == inLDS {
		return fmt.Sprintf("byte %d of LDS, of which the workgroup has %d", offset, s.size)
	}
	return s.describe(offset)
}

// reportLDSBounds is for lanes that hardware drops, since they are beyond even the LDS that it granted.
func (c *Checker) reportLDSBounds(w *wave, outside lanes.Mask, offset uint64, kind shader.AccessKind) {
	in, lds := w.step.last, &w.group.lds
	if kind == shader.Load {
		w.undefined.setLanes(in.writes, outside, &origin{load: in, shadow: *lds, offset: offset})
		return
	}
	c.report(outOfBounds, w, in, nil, func() (lanes.Mask, string) {
		return outside, fmt.Sprintf("it %s %s", verbOf(kind), lds.describeBeyond(offset))
	})
}

// checkScratchBounds reports whether the access lies in the wave's own scratch memory, which interleaves its lanes' dwords.
func (c *Checker) checkScratchBounds(a *access) bool {
	w, work := a.wave, a.wave.group.work
	base := uint64(w.scratchBase - a.region.Base)
	if a.Start >= base && a.End <= base+w.scratch.size {
		return true
	}
	for p := range a.all() {
		if offset := p.Offset - base; offset >= w.scratch.size {
			own := int64(offset)/int64(dwordBytes*work.Program.WaveSize)*dwordBytes + int64(offset%dwordBytes)
			c.report(outOfBounds, w, a.in, nil, func() (lanes.Mask, string) {
				return 1 << p.Lane, fmt.Sprintf("it %s byte %d of scratch memory, of which a work-item has %d", verbOf(a.kind), own, uint64(work.Scratch))
			})
			break
		}
	}
	return false
}

// fault makes a finding of a page fault, which also ends the process.
func (c *Checker) fault(s *probe.Site) {
	w := c.waves[s.Wave.Tag]
	if fault, ok := errors.AsType[*vm.PageFault](s.Wave.Fault); ok && !fault.Retry && w.group.work != nil {
		c.report(outOfBounds, w, w.step.last, nil, func() (lanes.Mask, string) {
			return s.Wave.Exec(), fault.Error() + " (the work-item is the wave's first)"
		})
	}
}

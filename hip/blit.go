package hip

import (
	_ "embed"
	"fmt"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle blit

//go:embed blit/blit.hsaco
var blitImage []byte

// blit is one launch of a kernel of blit.cl.
type blit struct {
	kernel string
	shape  LaunchConfig
	args   []any
}

// strides reports whether a box goes to the kernels that stride, whose workgroups a CU smaller than any that exists may not hold.
func (d *device) strides(box pitched.Box) bool {
	largest, _ := d.config.LargestWorkgroup()
	return box.Linear() && largest >= MaxBlock
}

// stride returns the shape of a kernel that strides over n bytes, and how many work-items it has.
func (r *Runtime) stride(s *Stream, n, element sim.Bytes, lanes int, ends ...staging.End) (LaunchConfig, uint32) {
	most := s.device.config.TotalCUs()
	for _, end := range ends {
		if end.Region.Home() != s.device.agent {
			most = r.config.Copy.LinkBlitGroups
		}
	}
	group := element * sim.Bytes(lanes)
	groups := int(min(n.RoundUp(group)/group, sim.Bytes(most)))
	return LaunchConfig{Grid: Dim3{X: groups}, Block: Dim3{X: lanes}}, uint32(groups * lanes)
}

// boxBlit returns a kernel with a work-item for each element of a box, as wide as all of alignment's bits allow.
func boxBlit(kernel string, dst staging.End, box pitched.Box, alignment sim.Bytes, args ...any) blit {
	alignment |= sim.Bytes(dst.Addr) | dst.Pitch | dst.Slice | box.Width
	element := sim.Bytes(16)
	for alignment%element != 0 {
		element /= 4
	}
	const lanesShift = 8
	width := int(box.Width / element)
	shift := min(bits.Len(uint(width-1)), lanesShift)
	return blit{
		fmt.Sprintf("%s%d", kernel, int(element)),
		LaunchConfig{Items: Dim3{width, box.Height, box.Depth}, Block: Dim3{X: 1 << shift, Y: 1 << (lanesShift - shift)}},
		append([]any{Ptr(dst.Addr), dst.Pitch, dst.Slice, uint32(shift)}, args...),
	}
}

func (r *Runtime) copyBlit(s *Stream, step staging.Step) blit {
	dst, src := step.Dst, step.Src
	if !s.device.strides(step.Box) {
		return boxBlit("blit_copy_box", dst, step.Box, sim.Bytes(src.Addr)|src.Pitch|src.Slice, Ptr(src.Addr), src.Pitch, src.Slice)
	}
	kernel := "blit_copy"
	element := sim.Bytes(4)
	lanes := 1024
	if (dst.Addr|src.Addr)%16 == 0 {
		kernel = "blit_copy_aligned"
		element = 16
		lanes = 512
	}
	shape, items := r.stride(s, step.Width, element, lanes, dst, src)
	return blit{kernel, shape, []any{Ptr(dst.Addr), Ptr(src.Addr), step.Width, items}}
}

func (r *Runtime) fillBlit(s *Stream, dst staging.End, box pitched.Box, pattern uint32) blit {
	if !s.device.strides(box) {
		return boxBlit("blit_fill_box", dst, box, 0, pattern)
	}
	shape, items := r.stride(s, box.Width, 16, 256, dst)
	return blit{"blit_fill", shape, []any{Ptr(dst.Addr), box.Width, items, pattern}}
}

// launchBlit makes a blit the stream's next work. ended is as for dispatch.
func (r *Runtime) launchBlit(s *Stream, b blit, ended func(sim.Span)) error {
	k, err := r.builtin(s.device, blitImage, b.kernel)
	if err != nil {
		return err
	}
	kernarg, err := k.pack(nil, b.args, &b.shape.Shared)
	if err != nil {
		return err
	}
	if err := r.spend(r.config.Launch); err != nil {
		return err
	}
	_, err = r.dispatch(s, k, b.shape, kernarg, ended)
	return err
}

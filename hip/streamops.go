package hip

import (
	_ "embed"
	"math"

	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle streamops

//go:embed streamops/streamops.hsaco
var streamOps []byte

// Condition is how StreamWaitValue compares the masked word with its value.
type Condition uint32

// The conditions, with HIP's numbers.
const (
	AtLeast Condition = iota // word >= value
	Equal                    // word == value
	AnyBit                   // word & value != 0
	Nor                      // a bit of the mask is clear in both
)

// StreamWaitValue holds a stream's later work until a word of 4 or 8 bytes meets a condition. As in ROCm, a kernel polls it.
func (r *Runtime) StreamWaitValue(s *Stream, word Ptr, size sim.Bytes, c Condition, value, mask uint64) error {
	return r.onStream("hipStreamWaitValue", s, func(s *Stream) error {
		if c > Nor {
			return fail(ErrInvalidValue, "there is no condition %d", c)
		}
		return r.streamOp(s, "wait_value", word, size, c, value, mask)
	})
}

// StreamWriteValue stores a word after a stream's earlier work.
func (r *Runtime) StreamWriteValue(s *Stream, word Ptr, size sim.Bytes, value uint64) error {
	return r.onStream("hipStreamWriteValue", s, func(s *Stream) error { return r.streamOp(s, "write_value", word, size, 0, value, 0) })
}

func (r *Runtime) streamOp(s *Stream, name string, word Ptr, size sim.Bytes, c Condition, value, mask uint64) error {
	if size != 4 && size != 8 || sim.Bytes(word)%size != 0 {
		return fail(ErrInvalidValue, "%d bytes at %v are not an aligned word of 4 or 8", uint64(size), word)
	}
	if at, err := r.locate(word, size); err != nil {
		return err
	} else if at.alloc == nil {
		return fail(ErrInvalidValue, "%v is pageable memory, which a GPU cannot reach", word)
	}
	if size == 4 {
		mask &= math.MaxUint32
	}
	k, err := r.builtin(s.device, streamOps, name)
	if err != nil {
		return err
	}
	kernarg, err := k.pack(nil, []any{word, value, mask, uint32(size / 8), c}, nil)
	if err != nil {
		return err
	}
	return r.launch(k, LaunchConfig{Grid: Dim3{X: 1}, Block: Dim3{X: 1}, Stream: s}, kernarg)
}

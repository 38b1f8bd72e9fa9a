package hip

import (
	"fmt"
)

// MaxBlock returns the most work-items that a workgroup of the kernel may have.
func (k *Kernel) MaxBlock() int {
	if most := k.code.MaxFlatWorkgroupSize; most > 0 {
		return min(most, MaxBlock)
	}
	return MaxBlock
}

// Hint names an attribute that a kernel's author gave as advice. Hints never constrain a launch.
type Hint int

// The hints, with the numbers of the compiler library's queries.
const (
	WorkGroupSizeHint Hint = 25 // three 32-bit sizes, which are 0 if there is none
	VecTypeHint       Hint = 26 // a type's name with no terminator, which is empty if there is none
)

// QueryHint returns the size of a hint's data and, unless dst is nil, copies the data there.
func (k *Kernel) QueryHint(hint Hint, dst []byte) (int, error) {
	var data []byte
	switch hint {
	case WorkGroupSizeHint:
		data = HostOf(k.code.WorkgroupSizeHint[:])
	case VecTypeHint:
		data = []byte(k.code.VecTypeHint)
	default:
		return 0, fail(ErrInvalidValue, "there is no hint %d", hint)
	}
	if dst != nil && len(dst) < len(data) {
		return 0, fail(ErrInvalidValue, "the hint takes %d bytes, but the buffer has %d", len(data), len(dst))
	}
	copy(dst, data)
	return len(data), nil
}

// Attributes returns the kernel's attributes as CL_KERNEL_ATTRIBUTES spells them: a hint has a space before it, even at the start.
func (k *Kernel) Attributes() (text string) {
	if n := k.code.RequiredWorkgroupSize; n[0] != 0 {
		text += fmt.Sprintf("reqd_work_group_size(%d,%d,%d)", n[0], n[1], n[2])
	}
	if n := k.code.WorkgroupSizeHint; n[0] != 0 {
		text += fmt.Sprintf(" work_group_size_hint(%d,%d,%d)", n[0], n[1], n[2])
	}
	if name := k.code.VecTypeHint; name != "" {
		text += " vec_type_hint(" + name + ")"
	}
	return text
}

package lanes

import "math/bits"

// Differing returns the lanes of a mask in which two registers differ in any of some bits.
func Differing(a, b *Reg, significant uint32, mask Mask) (differ Mask) {
	isSet := func(l int) Mask { return Mask(-uint64((a[l%Max]^b[l%Max])&significant) >> 63) }
	for l := 0; l < bits.Len64(uint64(mask)); l += 4 {
		differ |= (isSet(l) | isSet(l+1)<<1 | isSet(l+2)<<2 | isSet(l+3)<<3) << l
	}
	return differ & mask
}

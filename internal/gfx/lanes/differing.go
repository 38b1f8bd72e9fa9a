package lanes

// Differing returns the lanes in which two registers differ in any of some bits.
func Differing(a, b *Reg, significant uint32) (differ Mask) {
	for l := Max - 1; l >= 0; l-- {
		isSet := -uint64((a[l]^b[l])&significant) >> 63
		differ = differ<<1 | Mask(isSet)
	}
	return differ
}

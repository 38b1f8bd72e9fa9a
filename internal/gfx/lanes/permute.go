package lanes

// Permutation is a table for Permute: each lane's source, and then, for each group of eight
// lanes, the byte offsets of the even and the odd group that it draws on.
type Permutation [2]Reg

// NewPermutation returns the table in which lane i reads lane from(i). Each group of eight lanes
// may read one even and one odd group, as every shift, rotation and broadcast of hardware does.
func NewPermutation(from func(lane int) int) *Permutation {
	var p Permutation
	for i := range Max {
		source := uint32(from(i))
		p[0][i], p[1][i&^7+int(source/8%2)] = source, source&^7*4
	}
	for i, source := range p[0] {
		if p[1][i&^7+int(source/8%2)] != source&^7*4 {
			panic("lanes: a group of eight lanes draws on too many groups")
		}
	}
	return &p
}

// Permute is the Func that moves a's lanes by the Permutation at table. It writes all lanes, and d must not be a.
func Permute(d, a, table, _ *Reg, _, _ Mask) (out, left Mask) {
	if AVX2 {
		permuteAVX2(d, a, table)
		return 0, 0
	}
	for i, source := range table {
		d[i] = a[source%Max]
	}
	return 0, 0
}

package workloads

import "slices"

// Inputs come straight from the PCG generator, whose sequence is the same in every release of Go.

// floats returns values spread evenly over [-1, 1).
func (j *job) floats(n int) []float32 {
	data := make([]float32, n+n%2)
	for i := 0; i+1 < len(data); i += 2 {
		bits := j.random.Uint64()
		data[i], data[i+1] = float32(int32(bits)>>7)/(1<<24), float32(int32(bits>>32)>>7)/(1<<24)
	}
	return data[:n]
}

// eighths returns odd multiples of 1/8 between -1 and 1. Sums of their products are exact in float32, in
// any order and fused or not, so a result is checked for equality and no lost term hides in a tolerance.
func (j *job) eighths(n int) []float32 {
	values := [8]float32{-7.0 / 8, -5.0 / 8, -3.0 / 8, -1.0 / 8, 1.0 / 8, 3.0 / 8, 5.0 / 8, 7.0 / 8}
	data := make([]float32, n)
	for part := range slices.Chunk(data, 16) {
		bits := j.random.Uint64()
		for i := range part {
			part[i] = values[bits&7]
			bits >>= 4
		}
	}
	return data
}

// paddedMatrix returns an n x n matrix that has eighths in its first size rows and columns, and zeros elsewhere.
func (j *job) paddedMatrix(size, n int) []float32 {
	m := j.eighths(n * n)
	clear(m[size*n:])
	for row := range size {
		clear(m[row*n+size : (row+1)*n])
	}
	return m
}

// below returns a value from 0 to limit-1, for a limit of at most 2^32.
func (j *job) below(limit uint64) uint32 { return uint32(j.random.Uint64() >> 32 * limit >> 32) }

// integers returns values from 0 to limit-1.
func (j *job) integers(n int, limit uint64) []uint32 {
	data := make([]uint32, n)
	for i := range data {
		data[i] = j.below(limit)
	}
	return data
}

package workloads

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

func vector(data []float32) blas32.Vector { return blas32.Vector{N: len(data), Inc: 1, Data: data} }

// product returns a*x or transpose(a)*x, for a square matrix.
func product(t blas.Transpose, a, x []float32) []float32 {
	n := len(x)
	y := make([]float32, n)
	blas32.Gemv(t, 1, blas32.General{Rows: n, Cols: n, Stride: n, Data: a}, vector(x), 0, vector(y))
	return y
}

var matmul = &Workload{
	Name:        "matmul",
	Description: "Multiply two square matrices: multiply-adds on 4x4 register tiles, fed through LDS",
	Params:      params(Param{Description: "rows and columns; padded with zeros to a multiple of 32", Default: 384, Max: maxSide}),
	run: func(j *job, v Values) {
		const tile, side = 4, 8
		size := v["size"]
		n := groups(size, tile*side) * tile * side
		a := j.paddedMatrix(size, n)
		b := j.paddedMatrix(size, n)
		c := j.alloc(n * n)
		j.launch("matmul", square(n/tile, side, side), upload(j, a), upload(j, b), c, n/tile)

		checkProduct(j, a, b, output[float32](j, c, n*n), n)
		j.result.Elements = size * size * size
	},
}

// checkProduct checks that c is a*b in quadratic time, by Freivalds' method: c*x must equal a*(b*x) for a
// random x. All of it is exact in float64 and x has no zeros, so one wrong element always shows.
func checkProduct(j *job, a, b, c []float32, n int) {
	times := func(m []float32, x []float64) []float64 {
		y := make([]float64, n)
		for row := range y {
			for i, value := range m[row*n:][:n] {
				y[row] += float64(value) * x[i]
			}
		}
		return y
	}
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(1 + j.below(1<<16))
	}
	got, want := times(c, x), times(a, times(b, x))
	for row := range got {
		if got[row] == want[row] {
			continue
		}
		for column, value := range product(blas.Trans, b, a[row*n:][:n]) {
			if i := row*n + column; c[i] != value {
				j.mismatch("c", i, float64(c[i]), float64(value))
				return
			}
		}
	}
}

var atax = &Workload{
	Name:        "atax",
	Description: "Compute transpose(A) A x: few waves, with strided reads and long dependent loops",
	Params:      params(Param{Description: "rows and columns", Default: 1024, Max: maxSide}, blockParam),
	module:      "matvec",
	run: func(j *job, v Values) {
		n := v["size"]
		a, x := j.eighths(n*n), j.eighths(n)
		matrix := upload(j, a)
		ax := j.alloc(n)
		y := j.alloc(n)
		j.launch("by_rows", line(n, v["block"]), matrix, upload(j, x), ax, n)
		j.launch("by_columns", line(n, v["block"]), matrix, ax, y, n)

		expectSlice(j, "y", output[float32](j, y, n), product(blas.Trans, a, product(blas.NoTrans, a, x)))
		j.result.Elements = 2 * n * n
	},
}

var bicg = &Workload{
	Name:        "bicg",
	Description: "Compute A p and transpose(A) r, the products of a biconjugate gradient step: strided and coalesced reads",
	Params:      params(Param{Description: "rows and columns", Default: 1024, Max: maxSide}, blockParam),
	module:      "matvec",
	run: func(j *job, v Values) {
		n := v["size"]
		a := j.eighths(n * n)
		p := j.eighths(n)
		r := j.eighths(n)
		matrix := upload(j, a)
		onDeviceP := upload(j, p)
		onDeviceR := upload(j, r)
		q := j.alloc(n)
		s := j.alloc(n)
		j.launch("by_rows", line(n, v["block"]), matrix, onDeviceP, q, n)
		j.launch("by_columns", line(n, v["block"]), matrix, onDeviceR, s, n)

		expectSlice(j, "q", output[float32](j, q, n), product(blas.NoTrans, a, p))
		expectSlice(j, "s", output[float32](j, s, n), product(blas.Trans, a, r))
		j.result.Elements = 2 * n * n
	},
}

var spmv = &Workload{
	Name:        "spmv",
	Description: "Multiply a random sparse matrix by a vector: gathers, and divergent loops",
	Params: params(Param{Description: "rows and columns", Default: 1 << 15, Max: maxElements / 2},
		Param{"nonzeros", "mean entries in a row; a row has from 0 to twice as many", 16, 1, 4096}, blockParam),
	largest: func(v Values) int { return 2 * v["size"] * v["nonzeros"] },
	run: func(j *job, v Values) {
		n := v["size"]
		starts := make([]uint32, n+1)
		for row := range n {
			starts[row+1] = starts[row] + j.below(uint64(2*v["nonzeros"]+1))
		}
		entries := max(int(starts[n]), 1)
		columns := j.integers(entries, uint64(n))
		values := j.eighths(entries)
		x := j.eighths(n)
		y := j.alloc(n)
		j.launch("spmv", line(n, v["block"]), upload(j, starts), upload(j, columns), upload(j, values), upload(j, x), y, n)

		expect(j, "y", output[float32](j, y, n), func(row int) (sum float32) {
			for i := starts[row]; i < starts[row+1]; i++ {
				sum += values[i] * x[columns[i]]
			}
			return sum
		})
		j.result.Elements = entries
	},
}

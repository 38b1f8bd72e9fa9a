package workloads

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
)

var vecadd = &Workload{
	Name:        "vecadd",
	Description: "Add two vectors: streaming reads and writes",
	Params:      params(Param{Description: "elements", Default: 1 << 20, Max: maxElements}, blockParam),
	run: func(j *job, v Values) {
		n := v["size"]
		a := j.floats(n)
		b := j.floats(n)
		sum := j.alloc(n)
		j.launch("vecadd", line(n, v["block"]), upload(j, a), upload(j, b), sum, n)

		expect(j, "sum", output[float32](j, sum, n), func(i int) float32 { return a[i] + b[i] })
		j.result.Elements = n
	},
}

var relu = &Workload{
	Name:        "relu",
	Description: "Zero the negative elements of a vector: streaming reads and writes",
	Params:      params(Param{Description: "elements", Default: 1 << 20, Max: maxElements}, blockParam),
	run: func(j *job, v Values) {
		n := v["size"]
		in, out := j.floats(n), j.alloc(n)
		j.launch("relu", line(n, v["block"]), upload(j, in), out, n)

		expect(j, "out", output[float32](j, out, n), func(i int) float32 { return max(in[i], 0) })
		j.result.Elements = n
	},
}

var fir = &Workload{
	Name:        "fir",
	Description: "Filter a signal with a finite impulse response: overlapping reads that hit in L1",
	Params: params(Param{Description: "samples", Default: 1 << 18, Max: maxElements},
		Param{"taps", "length of the filter", 16, 1, 4096}, blockParam),
	run: func(j *job, v Values) {
		n, taps := v["size"], v["taps"]
		signal := j.eighths(taps + n)
		weights := j.eighths(taps)
		out := j.alloc(n)
		j.launch("fir", line(n, v["block"]), upload(j, signal[taps:]), upload(j, signal[:taps]), upload(j, weights), out, taps, n)

		// The samples are filtered a block at a time, which stays in the host's cache.
		const block = 2048
		var want [block]float32
		expect(j, "out", output[float32](j, out, n), func(i int) float32 {
			if i%block == 0 {
				sums := want[:min(block, n-i)]
				clear(sums)
				for age, weight := range weights {
					blas32.Axpy(weight, vector(signal[taps+i-age:][:len(sums)]), vector(sums))
				}
			}
			return want[i%block]
		})
		j.result.Elements = n * taps
	},
}

var transpose = &Workload{
	Name:        "transpose",
	Description: "Transpose a square matrix: tiles in LDS, and barriers",
	Params:      params(Param{Description: "rows and columns", Default: 1024, Max: maxSide}),
	run: func(j *job, v Values) {
		const side = 16
		n := v["size"]
		in, out := j.floats(n*n), j.alloc(n*n)
		j.launch("transpose", square(n, side, side), upload(j, in), out, n)

		expect(j, "out", output[float32](j, out, n*n), func(i int) float32 { return in[i%n*n+i/n] })
		j.result.Elements = n * n
	},
}

var stencil = &Workload{
	Name:        "stencil",
	Description: "Diffuse a square grid with a five-point stencil: reuse between neighbours, and between launches",
	Params: params(Param{Description: "rows and columns", Default: 512, Max: maxSide},
		Param{"steps", "launches", 4, 1, 10000}),
	run: func(j *job, v Values) {
		n, steps := v["size"], v["steps"]
		grid := j.floats(n * n)
		in, out := upload(j, grid), j.alloc(n*n)
		for range steps {
			j.launch("stencil", square(n, 64, 4), in, out, n)
			in, out = out, in
		}
		got := output[float32](j, in, n*n)

		// The weights are powers of two, so fusing a multiply into an add changes nothing.
		next := slices.Clone(grid)
		for step := 0; step < steps && j.err == nil; step++ {
			for y := 1; y < n-1; y++ {
				for i := y*n + 1; i < (y+1)*n-1; i++ {
					next[i] = 0.5*grid[i] + 0.125*((grid[i-1]+grid[i+1])+(grid[i-n]+grid[i+n]))
				}
			}
			grid, next = next, grid
		}
		expectSlice(j, "grid", got, grid)
		j.result.Elements = n * n * steps
	},
}

package workloads

import (
	"math"
	"slices"

	"github.com/x448/float16"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gfxsim/gfxsim/hip"
)

const (
	matrixCores = "matrix cores (MFMA or WMMA)"
	matrixGroup = 256
	// matrixTile is the side of gemm's tiles, and the most queries that a workgroup of attention takes.
	matrixTile = 128
	headSize   = 64
)

// uploadHalves uploads an even number of values as f16.
func uploadHalves(j *job, data []float32) hip.Ptr {
	pairs := make([]uint32, len(data)/2)
	for i := range pairs {
		pairs[i] = uint32(float16.Fromfloat32(data[2*i])) | uint32(float16.Fromfloat32(data[2*i+1]))<<16
	}
	return upload(j, pairs)
}

var gemm = &Workload{
	Name:        "gemm",
	Description: "Multiply two square f16 matrices on the matrix cores: MFMA or WMMA, fed through LDS",
	Params:      params(Param{Description: "rows and columns; padded with zeros to a multiple of 128", Default: 512, Max: maxSide}),
	module:      "matrix",
	needs:       matrixCores,
	run: func(j *job, v Values) {
		size := v["size"]
		n := groups(size, matrixTile) * matrixTile
		a := j.paddedMatrix(size, n)
		b := j.paddedMatrix(size, n)
		c := j.alloc(n * n)
		config := hip.LaunchConfig{Grid: hip.Dim3{X: n / matrixTile, Y: n / matrixTile}, Block: hip.Dim3{X: matrixGroup}}
		j.launch("gemm", config, uploadHalves(j, a), uploadHalves(j, b), c, n)

		for row := range n { // the kernel takes the transpose
			for column := range row {
				b[row*n+column], b[column*n+row] = b[column*n+row], b[row*n+column]
			}
		}
		checkProduct(j, a, b, output[float32](j, c, n*n), n)
		j.result.Elements = size * size * size
	},
}

var attention = &Workload{
	Name:        "attention",
	Description: "Compute softmax(Q transpose(K) / 8) V in one kernel: matrix cores, exponentials and shuffles",
	Params: params(Param{Description: "tokens; each has 64 features in each head", Default: 512, Max: 1 << 16},
		Param{"heads", "independent heads", 4, 1, 1024}),
	module:  "matrix",
	needs:   matrixCores,
	largest: func(v Values) int { return v["heads"] * groups(v["size"], matrixTile) * matrixTile * headSize },
	run: func(j *job, v Values) {
		n, heads := v["size"], v["heads"]
		padded := groups(n, matrixTile) * matrixTile
		all := heads * padded * headSize
		queries := j.eighths(all)
		keys := j.eighths(all)
		values := j.eighths(all)
		out := j.alloc(all)
		blas32.Scal(8, vector(queries)) // so that a few keys stand out, as in a trained model
		perGroup := 16 * matrixGroup / j.target.DefaultWaveSize()
		config := hip.LaunchConfig{Grid: hip.Dim3{X: groups(n, perGroup), Y: heads}, Block: hip.Dim3{X: matrixGroup}}
		j.launch("attention", config, uploadHalves(j, queries), uploadHalves(j, keys), uploadHalves(j, values), out, n, padded)

		got := download[float32](j, out, all)
		for at := 0; at < all && j.err == nil; at += padded * headSize {
			head := func(data []float32) []float32 { return data[at:][:n*headSize] }
			checkAttention(j, at, head(got), head(queries), head(keys), head(values))
			keep(j, slices.Clone(head(got)))
		}
		j.result.Elements = 2 * heads * n * n * headSize
	},
}

// attentionTolerance allows for weights rounded to f16, each by 2^-11 of itself, on values below 1.
const attentionTolerance = 0x1p-11

// checkAttention checks the head that starts at an index of the output, a query at a time.
func checkAttention(j *job, first int, got, queries, keys, values []float32) {
	n := len(keys) / headSize
	matrix := func(data []float32) blas32.General {
		return blas32.General{Rows: n, Cols: headSize, Stride: headSize, Data: data}
	}
	weights, want := make([]float32, n), make([]float32, headSize)
	for at := 0; at < len(got); at += headSize {
		blas32.Gemv(blas.NoTrans, 1.0/8, matrix(keys), vector(queries[at:][:headSize]), 0, vector(weights))
		greatest, total := slices.Max(weights), 0.0
		for i, score := range weights {
			weight := math.Exp(float64(score - greatest))
			weights[i], total = float32(weight), total+weight
		}
		blas32.Gemv(blas.Trans, float32(1/total), matrix(values), vector(weights), 0, vector(want))
		for i, w := range want {
			if g := float64(got[at+i]); !(math.Abs(g-float64(w)) <= attentionTolerance) {
				j.mismatch("out", first+at+i, g, float64(w))
				return
			}
		}
	}
}

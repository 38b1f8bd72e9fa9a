package workloads

import (
	"math"
	"math/bits"
	"slices"
)

var bitonic = &Workload{
	Name:        "bitonic",
	Description: "Sort keys with a bitonic network: many short launches",
	Params:      params(Param{Description: "keys; padded to a power of two", Default: 1 << 14, Max: maxElements}, blockParam),
	run: func(j *job, v Values) {
		size := v["size"]
		n := max(2, 1<<bits.Len(uint(size-1)))
		keys := append(j.integers(size, 1<<32), slices.Repeat([]uint32{math.MaxUint32}, n-size)...)
		onDevice := upload(j, keys)
		for run := 2; run <= n; run *= 2 {
			for distance := run / 2; distance > 0; distance /= 2 {
				j.launch("bitonic", line(n/2, v["block"]), onDevice, run, distance, n/2)
				j.result.Elements += n / 2
			}
		}

		slices.Sort(keys)
		expectSlice(j, "keys", output[uint32](j, onDevice, size), keys)
	},
}

var histogram = &Workload{
	Name:        "histogram",
	Description: "Count values into bins: atomics in LDS, then in memory",
	Params: params(Param{Description: "values", Default: 1 << 21, Max: maxElements},
		Param{"bins", "bins; fewer contend more", 256, 1, 1024}),
	run: func(j *job, v Values) {
		const group, valuesPerItem = 256, 16
		n, bins := v["size"], v["bins"]
		values, want := j.integers(n, uint64(bins)), make([]uint32, bins)
		counts := upload(j, want)
		j.launch("histogram", line(groups(n, valuesPerItem), group), upload(j, values), counts, bins, n)
		got := output[uint32](j, counts, bins)

		for _, value := range values {
			want[value]++
		}
		expectSlice(j, "counts", got, want)
		j.result.Elements = n
	},
}

var reduce = &Workload{
	Name:        "reduce",
	Description: "Sum a vector of integers: a tree in LDS, with a barrier at each level",
	Params:      params(Param{Description: "elements", Default: 1 << 20, Max: maxElements}),
	run: func(j *job, v Values) {
		const group = 256
		values := j.integers(v["size"], 1<<32)
		in := upload(j, values)
		for n, first := len(values), true; n > 1 || first; first = false {
			sums := groups(n, 2*group)
			out := j.alloc(sums)
			j.launch("reduce", line(sums*group, group), in, out, n)
			in, n = out, sums
		}

		expect(j, "sum", output[uint32](j, in, 1), func(int) (sum uint32) {
			for _, value := range values {
				sum += value
			}
			return sum
		})
		j.result.Elements = len(values)
	},
}

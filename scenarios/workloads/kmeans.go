package workloads

import (
	"slices"

	"github.com/gfxsim/gfxsim/hip"
)

var kmeans = &Workload{
	Name:        "kmeans",
	Description: "Cluster points by k-means: launches that alternate with copies and work on the host",
	Params: params(Param{Description: "points", Default: 1 << 14, Max: maxElements},
		Param{"features", "coordinates of a point", 32, 1, 1024},
		Param{"clusters", "centres", 5, 1, 1024},
		Param{"rounds", "times that points are assigned and centres moved", 2, 1, 1000},
		blockParam),
	largest: func(v Values) int { return v["size"] * v["features"] },
	run: func(j *job, v Values) {
		n := v["size"]
		features := v["features"]
		clusters := v["clusters"]
		points, centres := j.floats(n*features), j.floats(clusters*features)
		columns := j.alloc(n * features)
		onDevice := j.alloc(len(centres))
		nearest := j.alloc(n)
		j.launch("by_feature", line(n, v["block"]), upload(j, points), columns, n, features)

		var assigned []uint32
		for range v["rounds"] {
			j.do(func() error {
				return j.rt.Memcpy(onDevice, hip.HostOf(centres), hip.SizeOf[float32](len(centres)), hip.MemcpyDefault)
			})
			j.launch("assign", line(n, v["block"]), columns, onDevice, nearest, n, features, clusters)
			assigned = download[uint32](j, nearest, n)
			checkNearest(j, assigned, points, centres, features)
			if j.err != nil {
				return
			}
			moveCentres(assigned, points, centres, features)
		}
		keep(j, assigned)
		j.result.Elements = n * features * clusters * v["rounds"]
	},
}

// checkNearest checks each point's centre. Where float32 cannot tell two distances apart, either will do.
func checkNearest(j *job, assigned []uint32, points, centres []float32, features int) {
	slack := 1 + float64(features+2)*0x1p-22
	squares := make([]float64, len(centres)/features)
	expect(j, "nearest", assigned, func(i int) uint32 {
		for c := range squares {
			sum, centre := 0.0, centres[c*features:][:features]
			for f, value := range points[i*features:][:features] {
				d := float64(value - centre[f])
				sum += d * d
			}
			squares[c] = sum
		}
		least := slices.Min(squares)
		if c := assigned[i]; int(c) < len(squares) && squares[c] <= least*slack {
			return c
		}
		return uint32(slices.Index(squares, least))
	})
}

// moveCentres puts each centre that has points at their mean.
func moveCentres(assigned []uint32, points, centres []float32, features int) {
	sums, counts := make([]float64, len(centres)), make([]float64, len(centres)/features)
	for i, c := range assigned {
		counts[c]++
		sum := sums[int(c)*features:][:features]
		for f, value := range points[i*features:][:features] {
			sum[f] += float64(value)
		}
	}
	for i, sum := range sums {
		if count := counts[i/features]; count > 0 {
			centres[i] = float32(sum / count)
		}
	}
}

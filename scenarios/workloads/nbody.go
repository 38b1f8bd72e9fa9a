package workloads

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	nbodyTile      = 256
	nbodyTimeStep  = 1.0 / 1024
	nbodySoftening = 1.0 / 64 // added to each squared distance
	// nbodyTolerance is relative to the fastest body. It allows for float32 sums of the largest size.
	nbodyTolerance = 1e-4
)

var nbody = &Workload{
	Name:        "nbody",
	Description: "Move bodies under all-pairs gravity: arithmetic-bound, with division and square root",
	Params: params(Param{Description: "bodies; padded with massless ones to a multiple of 256", Default: 1024, Max: 1 << 18},
		Param{"steps", "launches", 1, 1, 100}),
	run: func(j *job, v Values) {
		size, steps := v["size"], v["steps"]
		n := groups(size, nbodyTile) * nbodyTile
		bodies := j.floats(4 * n)
		for i := range n {
			mass := &bodies[4*i+3]
			*mass = (*mass + 2) / float32(size)
			if i >= size {
				*mass = 0
			}
		}
		now := upload(j, bodies)
		next := j.alloc(4 * n)
		velocities := upload(j, make([]float32, 4*n))
		for range steps {
			j.launch("nbody", line(n, nbodyTile), now, next, velocities, n, float32(nbodyTimeStep), float32(nbodySoftening))
			now, next = next, now
		}
		gotBodies, gotVelocities := output[float32](j, now, 4*size), output[float32](j, velocities, 4*size)
		if j.err != nil {
			return
		}

		wantPositions, wantVelocities := moveBodies(bodies[:4*size], steps)
		var fastest float64
		for _, velocity := range wantVelocities {
			fastest = max(fastest, r3.Norm(velocity))
		}
		expectNear(j, "velocities", gotVelocities, wantVelocities, nbodyTolerance*fastest)
		expectNear(j, "bodies", gotBodies, wantPositions, float64(steps)*0x1p-23) // a rounding each step
		j.result.Elements = size * size * steps
	},
}

// moveBodies is the kernel's computation in float64, for bodies that start at rest.
func moveBodies(bodies []float32, steps int) (positions, velocities []r3.Vec) {
	n := len(bodies) / 4
	positions, velocities = make([]r3.Vec, n), make([]r3.Vec, n)
	for i := range positions {
		positions[i] = r3.Vec{X: float64(bodies[4*i]), Y: float64(bodies[4*i+1]), Z: float64(bodies[4*i+2])}
	}
	for range steps {
		for i, self := range positions {
			own, mass := velocities[i], float64(bodies[4*i+3])
			for k, other := range positions[:i] {
				d := r3.Sub(other, self)
				squared := r3.Norm2(d) + nbodySoftening
				kick := nbodyTimeStep / (squared * math.Sqrt(squared))
				own = r3.Add(own, r3.Scale(kick*float64(bodies[4*k+3]), d))
				velocities[k] = r3.Sub(velocities[k], r3.Scale(kick*mass, d))
			}
			velocities[i] = own
		}
		for i := range positions {
			positions[i] = r3.Add(positions[i], r3.Scale(nbodyTimeStep, velocities[i]))
		}
	}
	return positions, velocities
}

// expectNear checks the x, y and z of an array of float4.
func expectNear(j *job, array string, got []float32, want []r3.Vec, tolerance float64) {
	for i, w := range want {
		for axis, value := range [3]float64{w.X, w.Y, w.Z} {
			if g := float64(got[4*i+axis]); !(math.Abs(g-value) <= tolerance) {
				j.mismatch(array, 4*i+axis, g, value)
				return
			}
		}
	}
}

package shader

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// graphicsMaths is the arithmetic that was made for DX9 and for cube maps. Compute kernels may use it too.
func (v vectorTable) graphicsMaths() {
	v.def(floatOp(f32, 2, func(a, b, _ float64, r ieee.Rounding) uint64 { return legacyProduct(a, b, r) }).counts(1),
		"v_mul_legacy_f32")
	v.def(unfused(f32, legacyProduct), "v_mad_legacy_f32", "v_mac_legacy_f32")
	v.def(floatOp(f32, 3, func(a, b, c float64, r ieee.Rounding) uint64 {
		if a == 0 || b == 0 {
			return f32.Round(c, r)
		}
		return f32.FMA(a, b, c, r)
	}).counts(2), "v_fma_legacy_f32", "v_fmac_legacy_f32")
	v.def(floatOp(f32, 3, func(a, b, c float64, r ieee.Rounding) uint64 {
		if b > -math.MaxFloat32 && c > 0 {
			return legacyProduct(a, b, r)
		}
		return f32.Round(-math.MaxFloat32, r)
	}).counts(1), "v_mullit_f32")

	firstIf := func(holds func(a, b float64) bool) *routine {
		return newRoutine(func(_ *lane, a, b, _ uint64) uint64 {
			if holds(f32.Float(a), f32.Float(b)) {
				return a
			}
			return b
		}, f32, f32, f32)
	}
	v.def(firstIf(func(a, b float64) bool { return a < b }), "v_min_legacy_f32")
	v.def(firstIf(func(a, b float64) bool { return a >= b }), "v_max_legacy_f32")

	for i, name := range []string{"v_cubeid_f32", "v_cubesc_f32", "v_cubetc_f32", "v_cubema_f32"} {
		v.def(floatOp(f32, 3, func(x, y, z float64, r ieee.Rounding) uint64 { return f32.Round(cubeFace(x, y, z)[i], r) }), name)
	}
}

// cubeFace returns the face that a direction meets, the S and T coordinates on it, and twice the major axis.
func cubeFace(x, y, z float64) [4]float64 {
	alongZ := math.Abs(z) >= math.Abs(x) && math.Abs(z) >= math.Abs(y)
	switch alongY := math.Abs(y) >= math.Abs(x); {
	case alongZ && z < 0:
		return [4]float64{5, -x, -y, 2 * z}
	case alongZ:
		return [4]float64{4, x, -y, 2 * z}
	case alongY && y < 0:
		return [4]float64{3, x, -z, 2 * y}
	case alongY:
		return [4]float64{2, x, z, 2 * y}
	case x < 0:
		return [4]float64{1, z, -y, 2 * x}
	}
	return [4]float64{0, -z, -y, 2 * x}
}

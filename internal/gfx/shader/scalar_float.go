package shader

import "github.com/gfxsim/gfxsim/gfx/isa"

// once runs a routine on one set of values, and flushes its sources and its result if the mode says so.
func (r *routine) once(x *lane, a, b, c uint64) uint64 {
	flushed := func(v uint64, n number, keep uint32) uint64 {
		if n.isFloat() && !r.denormal && x.mode&n.modeField(keep) == 0 {
			return n.Flush(n.own(v))
		}
		return v
	}
	d := r.each(x, flushed(a, r.src[0], modeDenormalIn), flushed(b, r.src[1], modeDenormalIn), flushed(c, r.src[2], modeDenormalIn))
	return flushed(d, r.dst, modeDenormalOut)
}

// scalarLane returns the lane in which a scalar instruction runs a routine.
func (w *Wave) scalarLane() *lane {
	w.Env.lane = lane{mode: w.Mode}
	return &w.Env.lane
}

// scalarFloats defines the scalar floating-point instructions, each as its vector twin.
func (v vectorTable) scalarFloats() {
	twins := map[string]string{
		"s_fmaak_f32": "v_fma_f32", "s_fmamk_f32": "v_fma_f32", "s_fmac_f32": "v_fma_f32", "s_fmac_f16": "v_fma_f16",
		"s_cvt_pk_rtz_f16_f32": "v_cvt_pkrtz_f16_f32",
	}
	for _, name := range []string{"cvt_f32_i32", "cvt_f32_u32", "cvt_i32_f32", "cvt_u32_f32", "cvt_f16_f32", "cvt_f32_f16"} {
		twins["s_"+name] = "v_" + name
	}
	for _, suffix := range []string{"_f16", "_f32"} {
		for _, name := range []string{"add", "sub", "mul", "min_num", "max_num", "minimum", "maximum", "ceil", "floor", "trunc", "rndne"} {
			twins["s_"+name+suffix] = "v_" + name + suffix
		}
		for _, c := range floatConditions {
			if c.basis != "" {
				v.table.add(scalarComparison(c, v.routines["v_cmp_"+c.basis+suffix]), "s_cmp_"+c.name+suffix)
			}
		}
	}
	for name, twin := range twins {
		v.table.add(scalarTwin(v.routines[twin], 0), name)
	}
	v.table.add(scalarTwin(f16ToF32, 16), "s_cvt_hi_f32_f16")

	for _, name := range []string{"exp", "log", "rcp", "rsq", "sqrt"} {
		r := v.routines["v_"+name+"_f32"]
		v.compose(pseudoScalar(r), "v_s_"+name+"_f32")
		v.compose(pseudoScalar(newRoutine(func(x *lane, a, _, _ uint64) uint64 {
			return f32ToF16.each(x, r.each(x, f16ToF32.each(x, a, 0, 0), 0, 0), 0, 0)
		}, f16, f16)), "v_s_"+name+"_f16")
	}
}

// scalarTwin is a routine on scalar registers, with its first source shifted right.
//
//go:noinline
func scalarTwin(r *routine, shift uint8) definition {
	return func(b *binder) {
		d, x, y := b.salu()
		z := b.scalar(b.in.Src[2])
		b.op.Run = func(w *Wave, _ *Op) {
			d.set(w, r.once(w.scalarLane(), x.get64(w)>>shift, y.get64(w), z.get64(w)))
		}
	}
}

//go:noinline
func scalarComparison(c condition, r *routine) definition {
	return func(b *binder) {
		_, x, y := b.salu()
		if c.swap {
			x, y = y, x
		}
		b.op.Run = func(w *Wave, _ *Op) {
			result := w.scalarLane()
			r.once(result, x.get64(w), y.get64(w), 0)
			w.SCC = result.out != c.invert
		}
	}
}

// pseudoScalar is a transcendental that the vector ALU works out once, from and to scalar registers.
func pseudoScalar(r *routine) vectorDef {
	return vectorDef{cost: CostTrans, lower: func(p *planner) {
		n := r.dst
		d := p.scalarDst(p.in.Dst)
		source := p.scalar(p.in.Src[0])
		keep, flip := signModifiers(p.in.Src[0], n)
		omod, clamp := p.in.OMod, p.in.Clamp
		p.plan.custom = func(w *Wave) {
			x := w.scalarLane()
			result := r.once(x, source.get64(w)&keep^flip, 0, 0)
			if omod != isa.OModNone {
				result = n.Flush(pick(n, mulF16, mulF32, nil).once(x, result, n.outputFactor(omod), 0))
				result = pick(n, addF16, addF32, nil).each(x, result, 0, 0) // -0 becomes +0
			}
			if clamp {
				result = pick(n, clampF16, clampF32, nil).each(x, result, 0, 0)
			}
			d.set(w, result)
		}
	}}
}

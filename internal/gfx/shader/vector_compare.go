package shader

// condition is a comparison in terms of a basic one.
type condition struct {
	name, basis  string // no basis is never true
	swap, invert bool
}

var (
	integerConditions = []condition{
		{"f", "", false, false}, {"t", "", false, true},
		{"lt", "lt", false, false}, {"ge", "lt", false, true},
		{"gt", "lt", true, false}, {"le", "lt", true, true},
		{"eq", "eq", false, false}, {"ne", "eq", false, true},
	}
	floatConditions = []condition{
		{"f", "", false, false}, {"tru", "", false, true},
		{"lt", "lt", false, false}, {"nlt", "lt", false, true},
		{"gt", "lt", true, false}, {"ngt", "lt", true, true},
		{"le", "le", false, false}, {"nle", "le", false, true},
		{"ge", "le", true, false}, {"nge", "le", true, true},
		{"eq", "eq", false, false}, {"neq", "eq", false, true},
		{"lg", "lg", false, false}, {"nlg", "lg", false, true},
		{"o", "o", false, false}, {"u", "o", false, true},
	}
)

// comparisons defines v_cmp_*, v_cmpx_*, and gfx7's v_cmps_* and v_cmpsx_*, which differ only in the exceptions that they raise.
func (v vectorTable) comparisons() {
	compareIntegers[int16](v, "i16")
	compareIntegers[uint16](v, "u16")
	compareIntegers[int32](v, "i32")
	compareIntegers[uint32](v, "u32")
	compareIntegers[int64](v, "i64")
	compareIntegers[uint64](v, "u64")
	v.compareFloats(f16, "f16")
	v.compareFloats(f32, "f32", "v_cmps")
	v.compareFloats(f64, "f64", "v_cmps")
}

func predicate(a, b number, holds func(a, b uint64) bool) *routine {
	return newRoutine(func(x *lane, a, b, _ uint64) uint64 { x.out = holds(a, b); return 0 }, number{}, a, b)
}

func compareIntegers[T integer](v vectorTable, suffix string) {
	n := numberOf[T]()
	v.conditions(integerConditions, suffix, map[string]*routine{
		"lt": predicate(n, n, func(a, b uint64) bool { return T(a) < T(b) }),
		"eq": predicate(n, n, func(a, b uint64) bool { return T(a) == T(b) }),
	})
}

func (v vectorTable) compareFloats(n number, suffix string, synonyms ...string) {
	on := func(holds func(a, b float64) bool) *routine {
		return predicate(n, n, func(a, b uint64) bool { return holds(n.Float(a), n.Float(b)) })
	}
	v.conditions(floatConditions, suffix, map[string]*routine{
		"lt": on(func(a, b float64) bool { return a < b }),
		"le": on(func(a, b float64) bool { return a <= b }),
		"eq": on(func(a, b float64) bool { return a == b }),
		"lg": on(func(a, b float64) bool { return a < b || a > b }),
		"o":  on(func(a, b float64) bool { return a <= b || a > b }),
	}, synonyms...)
	v.conditions([]condition{{name: "class", basis: "class"}}, suffix, map[string]*routine{
		"class": predicate(n, pick(n, b16, b32, b32), func(a, classes uint64) bool { return classes>>n.class(a)&1 != 0 }).ignoringMode(),
	})
}

// class numbers the kinds of value: signalling NaN, quiet NaN, and then from -infinity to +infinity.
func (n number) class(a uint64) uint32 {
	magnitude := a & (n.Sign() - 1)
	if n.IsNaN(a) {
		return bit(a&n.Quiet() != 0)
	}
	rank := bit(magnitude > 0) + bit(n.Exponent(a) > 0) + bit(magnitude == n.Inf())
	if a&n.Sign() != 0 {
		return 5 - rank
	}
	return 6 + rank
}

func (v vectorTable) conditions(conditions []condition, suffix string, bases map[string]*routine, synonyms ...string) {
	var cost Cost
	for basis, r := range bases {
		name := "v_cmp_" + basis + "_" + suffix
		v.routines[name], cost = r.named(name), r.cost
	}
	for _, c := range conditions {
		for _, x := range []string{"", "x"} {
			ending := x + "_" + c.name + "_" + suffix
			names := []string{"v_cmp" + ending}
			for _, synonym := range synonyms {
				names = append(names, synonym+ending)
			}
			v.compose(vectorDef{cost: cost, lower: c.lowering(bases[c.basis], x != "")}, names...)
		}
	}
}

func (c condition) lowering(r *routine, toExec bool) lowering {
	return func(p *planner) {
		if r != nil {
			a, b := p.source(0, r.src[0]), p.source(1, r.src[1])
			if c.swap {
				a, b = b, a
			}
			p.apply(r, a, b)
		}
		p.plan.out.invert = c.invert
		p.plan.out.toExec = toExec && p.has().ALU.CmpxWritesMask
		p.result(0, number{})
	}
}

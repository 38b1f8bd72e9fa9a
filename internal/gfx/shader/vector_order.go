package shader

// extremeFunc chooses the lesser or the greater of two floats.
type extremeFunc func(x *lane, a, b uint64) uint64

// extreme is the lesser or greater of two numbers, where -0 is below +0 and a quiet NaN loses.
func (n number) extreme(greater bool) extremeFunc {
	return func(x *lane, a, b uint64) uint64 {
		a, b = n.own(a), n.own(b)
		signals := func(v uint64) bool { return x.mode&modeIEEE != 0 && n.IsNaN(v) && v&n.Quiet() == 0 }
		switch u, v := n.Float(a), n.Float(b); {
		case signals(a):
			return a | n.Quiet()
		case signals(b):
			return b | n.Quiet()
		case n.IsNaN(a):
			return b
		case n.IsNaN(b), greater == (u > v || u == v && a < b):
			return a
		}
		return b
	}
}

// strictExtreme is IEEE's minimum or maximum, in which a NaN wins, and a signalling one over a quiet one.
func (n number) strictExtreme(greater bool) extremeFunc {
	ofNumbers := n.extreme(greater)
	return func(x *lane, a, b uint64) uint64 {
		switch {
		case n.IsNaN(a) && (a&n.Quiet() == 0 || !n.IsNaN(b) || b&n.Quiet() != 0):
			return n.own(a) | n.Quiet()
		case n.IsNaN(b):
			return n.own(b) | n.Quiet()
		}
		return ofNumbers(x, a, b)
	}
}

// numberExtreme is IEEE's minimumNumber or maximumNumber, in which any NaN loses.
func (n number) numberExtreme(greater bool) extremeFunc {
	ofNumbers := n.extreme(greater)
	return func(x *lane, a, b uint64) uint64 {
		switch {
		case n.IsNaN(a) && n.IsNaN(b):
			return n.own(a) | n.Quiet()
		case n.IsNaN(a):
			return n.own(b)
		case n.IsNaN(b):
			return n.own(a)
		}
		return ofNumbers(x, a, b)
	}
}

// floatOrder defines the minima, maxima and medians of a format, for each of the three rules on NaNs.
func (v vectorTable) floatOrder(n number, suffix string) {
	for _, family := range []struct {
		extreme       func(greater bool) extremeFunc
		min, max, tag string
	}{
		{n.extreme, "min", "max", "_"}, {n.numberExtreme, "min", "max", "_num_"}, {n.strictExtreme, "minimum", "maximum", "_"},
	} {
		// The families share their AVX2 forms, which leave NaNs to the definitions.
		def := func(r *routine, name, like string) { v.def(r.named("v_"+like+"_"+suffix), "v_"+name+family.tag+suffix) }
		least, most := family.extreme(false), family.extreme(true)
		def(newRoutine(func(x *lane, a, b, _ uint64) uint64 { return least(x, a, b) }, n, n, n), family.min, "min")
		def(newRoutine(func(x *lane, a, b, _ uint64) uint64 { return most(x, a, b) }, n, n, n), family.max, "max")
		if n == f64 {
			continue
		}
		chain := func(first, second extremeFunc) *routine {
			return newRoutine(func(x *lane, a, b, c uint64) uint64 { return second(x, first(x, a, b), c) }, n, n, n, n)
		}
		def(chain(least, least), family.min+"3", "min3")
		def(chain(most, most), family.max+"3", "max3")
		def(chain(least, most), family.min+family.max, "minmax")
		def(chain(most, least), family.max+family.min, "maxmin")
		if family.min == "min" {
			def(median(n, least, most), "med3", "med3")
		}
	}
}

func median(n number, least, most extremeFunc) *routine {
	return newRoutine(func(x *lane, a, b, c uint64) uint64 {
		if n.IsNaN(a) || n.IsNaN(b) || n.IsNaN(c) {
			return least(x, least(x, a, b), c)
		}
		switch max(n.Float(a), n.Float(b), n.Float(c)) {
		case n.Float(a):
			return most(x, b, c)
		case n.Float(b):
			return most(x, a, c)
		}
		return most(x, a, b)
	}, n, n, n, n)
}

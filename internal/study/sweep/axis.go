package sweep

import (
	"cmp"
	"encoding"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/sim"
)

// maxPoints is the largest sweep.
const maxPoints = 100_000

// Axis is a key and the values that it takes.
type Axis struct {
	// Key is "machine", a machine key or a parameter. "machine." or "param." in front says which.
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

// ParseAxis reads key=values. The values are separated by commas, and one that holds a comma is put
// in double quotes. A range is 1..8, 0..1ms:250us or 1MiB..16MiB:x2, and includes its end if a step lands on it.
func ParseAxis(text string) (Axis, error) {
	key, list, ok := strings.Cut(text, "=")
	a := Axis{Key: strings.TrimSpace(key)}
	r := csv.NewReader(strings.NewReader(list))
	r.LazyQuotes = true
	r.TrimLeadingSpace = true
	r.FieldsPerRecord = -1
	lines, err := r.ReadAll()
	if !ok || a.Key == "" || err != nil {
		return a, errors.New("write it as key=a,b,c or key=first..last")
	}
	seen := map[string]bool{}
	for _, item := range slices.Concat(lines...) {
		values, err := expand(strings.TrimSpace(item))
		if err != nil {
			return a, err
		}
		for _, v := range values {
			if seen[v] {
				return a, fmt.Errorf("%s comes twice", v)
			}
			seen[v] = true
		}
		a.Values = append(a.Values, values...)
		if len(a.Values) > maxPoints {
			return a, errTooMany
		}
	}
	if len(a.Values) == 0 {
		return a, fmt.Errorf("%s has no values", a.Key)
	}
	return a, nil
}

var (
	errTooMany = fmt.Errorf("the sweep has more than the limit of %d points", maxPoints)
	rangeForm  = lazy.Regexp(`^(-?\.?\d.*?)\.\.([^:]*)(?::\s*([x*]?)(.*))?$`)
)

// scale is a kind of quantity that a range can run over.
type scale struct {
	parse  func(string) (float64, error)
	format func(float64) string
}

func scaleOf[T sim.Bytes | sim.Time | sim.Freq | sim.Rate, P interface {
	*T
	encoding.TextUnmarshaler
}]() scale {
	return scale{
		func(text string) (float64, error) {
			var v T
			err := P(&v).UnmarshalText([]byte(text))
			return float64(v), err
		},
		func(f float64) string { return fmt.Sprint(T(math.Round(f))) },
	}
}

var scales = []scale{
	{func(text string) (float64, error) { return strconv.ParseFloat(strings.TrimSpace(text), 64) }, formatNumber},
	scaleOf[sim.Bytes](), scaleOf[sim.Time](), scaleOf[sim.Freq](), scaleOf[sim.Rate](),
}

// formatNumber hides the rounding of binary fractions, so that 0.1 + 0.2 is 0.3.
func formatNumber(f float64) string {
	if f != math.Trunc(f) {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', 12, 64), 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// expand returns a range's values, or the item itself if it is not one.
func expand(item string) ([]string, error) {
	m := rangeForm().FindStringSubmatch(item)
	if item == "" {
		return nil, nil
	} else if m == nil {
		return []string{item}, nil
	}
	for i, s := range scales {
		first, errFirst := s.parse(m[1])
		last, errLast := s.parse(m[2])
		geometric, stepScale := m[3] != "", s
		if geometric {
			stepScale = scales[0]
		}
		step, errStep := stepScale.parse(cmp.Or(m[4], "1"))
		switch {
		case errFirst != nil || errLast != nil:
			continue
		case m[4] == "" && (i > 0 || first != math.Trunc(first) || last != math.Trunc(last)):
			return nil, fmt.Errorf("the range %s needs a step, as in %s:x2 or %s:%s", item, item, item, m[1])
		case errStep != nil:
			continue
		case !(first <= last && step > 0) || geometric && (first <= 0 || step <= 1):
			return nil, fmt.Errorf("the range %s must rise from its first value to its last", item)
		}
		return steps(first, last, step, geometric, s.format)
	}
	return nil, fmt.Errorf("the range %s must have numbers of one kind, as in 1..8, 0..1ms:250us or 1MiB..16MiB:x2", item)
}

func steps(first, last, step float64, geometric bool, format func(float64) string) ([]string, error) {
	const slack = 1e-9 // of a step
	n := (last - first) / step
	if geometric {
		n = math.Log(last/first) / math.Log(step)
	}
	if !(n < maxPoints) {
		return nil, errTooMany
	}
	values := make([]string, int(n+slack)+1)
	for i := range values {
		if geometric {
			values[i] = format(first * math.Pow(step, float64(i)))
		} else {
			values[i] = format(first + float64(float64(i)*step)) // the conversion forbids fusing, which only some hosts do
		}
	}
	return values, nil
}

package sim

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// unit is one spelling of a multiple of a quantity's base unit.
type unit struct {
	name  string
	scale uint64
}

// quantity is how values of one kind are written. Units are listed largest first.
type quantity struct {
	kind, example string
	units         []unit
	bare          bool // a number alone counts base units
}

var (
	durations = quantity{"a duration", "250ns, 1.5us or 10ms",
		[]unit{{"s", 1e12}, {"ms", 1e9}, {"us", 1e6}, {"µs", 1e6}, {"μs", 1e6}, {"ns", 1e3}, {"ps", 1}}, false}
	sizes = quantity{"a size", "8MiB, 64KiB or 8388608",
		[]unit{{"TiB", 1 << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"B", 1}}, true}
	rates = quantity{"a bandwidth", "64GB/s",
		[]unit{{"GB/s", 1e9}, {"MB/s", 1e6}, {"B/s", 1}, {"TB/s", 1e12}, {"GiB/s", 1 << 30}, {"MiB/s", 1 << 20}}, false}
	frequencies = quantity{"a frequency", "2100MHz",
		[]unit{{"MHz", 1e6}, {"kHz", 1e3}, {"Hz", 1}, {"GHz", 1e9}}, false}

	numberAndUnit = regexp.MustCompile(`^((?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)[\s\p{Zs}]*(\S*)$`)
	decimalSize   = regexp.MustCompile(`(?i)^[KMGT]B?$`)
)

func (q quantity) parse(text []byte) (uint64, error) {
	m := numberAndUnit.FindStringSubmatch(strings.TrimSpace(string(text)))
	if m == nil {
		return 0, q.refuse(text)
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(m[1], "_", ""), 64)
	if err != nil {
		return 0, q.refuse(text)
	}
	name := m[2]
	if name == "" && (q.bare || n == 0) {
		name = q.units[len(q.units)-1].name
	}
	if q.bare && decimalSize.MatchString(name) {
		return 0, fmt.Errorf("%q is ambiguous: write %s%siB for the power of two, or the number of bytes",
			text, m[1], strings.ToUpper(name[:1]))
	}
	for _, u := range q.units {
		// "Gb/s" is bits, so a rate's B keeps its case.
		if !strings.EqualFold(name, u.name) || strings.HasSuffix(name, "b/s") {
			continue
		}
		v := n * float64(u.scale)
		if v >= float64(Forever) {
			return 0, fmt.Errorf("%q is too large", text)
		}
		if q.bare && v != math.Trunc(v) {
			return 0, fmt.Errorf("%q is not a whole number of bytes", text)
		}
		return uint64(math.Round(v)), nil
	}
	return 0, q.refuse(text)
}

func (q quantity) refuse(text []byte) error {
	return fmt.Errorf("%q is not %s: write it like %s", text, q.kind, q.example)
}

// format uses the first unit that divides v, so that parse reads it back exactly.
func (q quantity) format(v uint64) string {
	for _, u := range q.units {
		if v%u.scale == 0 && (v > 0 || u.scale == 1) {
			return strconv.FormatUint(v/u.scale, 10) + u.name
		}
	}
	panic("sim: a quantity lacks its base unit")
}

func unmarshal[T Time | Bytes | Rate | Freq](dst *T, q quantity, text []byte) error {
	v, err := q.parse(text)
	if err == nil {
		*dst = T(v)
	}
	return err
}

func (t Time) String() string {
	if t < 0 {
		return "-" + durations.format(uint64(-t))
	}
	return durations.format(uint64(t))
}
func (b Bytes) String() string { return sizes.format(uint64(b)) }
func (r Rate) String() string  { return rates.format(uint64(r)) }
func (f Freq) String() string  { return frequencies.format(uint64(f)) }

// Rounded writes t to four significant digits, for messages.
func (t Time) Rounded() string {
	for _, u := range durations.units {
		if uint64(t) >= u.scale {
			return fmt.Sprintf("%.4g %s", float64(t)/float64(u.scale), u.name)
		}
	}
	return "0 s"
}

// MarshalText writes t exactly, with its unit.
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// MarshalText writes b exactly, with its unit.
func (b Bytes) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// MarshalText writes r exactly, with its unit.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// MarshalText writes f exactly, with its unit.
func (f Freq) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText reads a duration such as "1.5us".
func (t *Time) UnmarshalText(text []byte) error { return unmarshal(t, durations, text) }

// UnmarshalText reads a size such as "8MiB" or "8388608". "8MB" is refused as ambiguous.
func (b *Bytes) UnmarshalText(text []byte) error { return unmarshal(b, sizes, text) }

// UnmarshalText reads a bandwidth such as "64GB/s".
func (r *Rate) UnmarshalText(text []byte) error { return unmarshal(r, rates, text) }

// UnmarshalText reads a frequency such as "2.1GHz".
func (f *Freq) UnmarshalText(text []byte) error { return unmarshal(f, frequencies, text) }

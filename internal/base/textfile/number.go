package textfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// ParseInt reads a whole number as people type it: 4096, 1_000, 0x40, 1e6 or 8.0. A leading 0 does not mean octal.
func ParseInt(text string) (int64, error) {
	base := 10
	if strings.HasPrefix(strings.ToLower(text), "0x") {
		base = 0
	}
	if n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), base, 64); err == nil {
		return n, nil
	}
	const exact = 1 << 53
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || f != math.Trunc(f):
		return 0, fmt.Errorf("%q is not a whole number", text)
	case math.Abs(f) > exact:
		return 0, fmt.Errorf("%q is too large", text)
	}
	return int64(f), nil
}

// ParseQuantity reads a whole number, a size such as 8MiB in bytes, or a duration such as 5ms in nanoseconds.
func ParseQuantity(text string) (int64, error) {
	n, err := ParseInt(text)
	if err == nil {
		return n, nil
	}
	var t sim.Time
	if t.UnmarshalText([]byte(text)) == nil && t%sim.Nanosecond == 0 {
		return t.Nanoseconds(), nil
	}
	if text != "" && strings.ContainsAny(text[len(text)-1:], "BbKkMmGg") {
		var size sim.Bytes
		err = size.UnmarshalText([]byte(text))
		return int64(size), err
	}
	return 0, err
}

// ParseBool reads true or false, or yes, on or 1 and their opposites.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

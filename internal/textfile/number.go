package textfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"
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

package cprintf

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func words(values ...uint64) Args {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return Args{Data: data}
}

// The expected texts follow from the C standard's rules for fprintf.
func TestConversions(t *testing.T) {
	f, minusOne := math.Float64bits, uint64(math.MaxUint64)
	for _, c := range []struct {
		format, want string
		args         Args
	}{
		{"%d %u %hhu %hd %llu", "-1 4294967295 255 -1 18446744073709551615", words(minusOne, minusOne, minusOne, minusOne, minusOne)},
		{"%+05d|%-4d|% d|%5.3d|%.0d|", "+0042|42  | 42|  042||", words(42, 42, 42, 42, 0)},
		{"%#x %#x %#08X %#o", "0 0xff 0X0000FF 010", words(0, 255, 255, 8)},
		{"%*d|%*d|%.*f", "  7|7  |2.2", words(3, 7, minusOne-2, 7, 1, f(2.25))},
		{"%g %g %g %g %#g", "100000 1e+06 0.0001 1.5e-05 1.00000", words(f(1e5), f(1e6), f(1e-4), f(1.5e-5), f(1))},
		{"%e %08.2f %a %F %05f", "1.500000e+00 -0001.50 0x1.8p+1 INF   nan", words(f(1.5), f(-1.5), f(3), f(math.Inf(1)), f(math.NaN()))},
		{"%c%5.2s %p %p 100%%", "A   ab 0x10 (nil) 100%", words('A', 'a'|'b'<<8|'c'<<16, 16, 0)},
		{"%d %d %y %", "1 %d %y %", words(1)},
		{"%v2hf %v3hhd", "1.000000,-2.000000 1,2,-3", Args{[]byte{0, 0x3c, 0, 0xc0, 1, 2, 0xfd, 0}, []int{4, 4}}},
	} {
		assert.Equal(t, c.want, string(Append(nil, c.format, c.args)))
	}
}

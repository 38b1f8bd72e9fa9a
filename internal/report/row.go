package report

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/sim"
)

// row builds CSV as rocprofv3 writes it: text is quoted and numbers are bare.
// Each method appends a field and its comma; end turns the last comma into a newline.
type row []byte

func (r row) text(s string) row {
	if guarded := textfile.Guard(s); guarded != s && !isNumber(s) {
		s = guarded
	}
	r = append(r, '"')
	return append(append(r, strings.ReplaceAll(s, `"`, `""`)...), '"', ',')
}

func isNumber(s string) bool {
	f, err := strconv.ParseFloat(s, 64)
	return err == nil && finite(f) && !strings.ContainsAny(s, "xX_")
}

func (r row) uint(n uint64) row {
	if n < 10 { // as most counters and ids are
		return append(r, '0'+byte(n), ',')
	}
	return append(strconv.AppendUint(r, n, 10), ',')
}

func (r row) int(n int) row {
	if n < 0 {
		return append(strconv.AppendInt(r, int64(n), 10), ',')
	}
	return r.uint(uint64(n))
}

func (r row) bytes(n sim.Bytes) row    { return r.uint(uint64(n)) }
func (r row) time(t sim.Time) row      { return r.int(int(t.Nanoseconds())) }
func (r row) span(s sim.Span) row      { return r.time(s.Start).time(s.End) }
func (r row) blank() row               { return append(r, ',') }
func (r row) fields(formatted row) row { return append(r, formatted...) }

// float writes up to three decimals, and nothing for a ratio whose divisor was 0.
func (r row) float(f float64) row {
	switch {
	case !finite(f):
		return r.blank()
	case f == math.Trunc(f) && math.Abs(f) < 1e18:
		return r.int(int(f))
	case f >= 0 && f < 1e15:
		return append(appendDecimal(r, uint64(f*1e3+0.5), 1e3), ',')
	}
	return append(strconv.AppendFloat(r, f, 'f', -1, 64), ',')
}

func finite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

// appendDecimal writes n/scale exactly. The scale is a power of ten.
func appendDecimal(b []byte, n, scale uint64) []byte {
	b = strconv.AppendUint(b, n/scale, 10)
	n %= scale
	if n != 0 {
		b = append(b, '.')
		for ; n != 0; n %= scale {
			scale /= 10
			b = append(b, byte('0'+n/scale))
		}
	}
	return b
}

func (r row) agent(a sim.Agent) row {
	return append(strconv.AppendUint(append(r, `"Agent `...), uint64(a), 10), '"', ',')
}

// number writes a number that is already spelt out.
func (r row) number(s string) row { return append(append(r, s...), ',') }

// textIfAny leaves the field blank for empty text.
func (r row) textIfAny(s string) row {
	if s == "" {
		return r.blank()
	}
	return r.text(s)
}

func (r row) end() row {
	r[len(r)-1] = '\n'
	return r
}

func header(columns []string) row {
	var r row
	for _, c := range columns {
		r = r.text(c)
	}
	return r.end()
}

const scanBuffer = 64 * sim.KiB

// scanRows returns a scanner of whole CSV rows, without their newlines and otherwise untouched.
func scanRows(r io.Reader, buffer []byte) *bufio.Scanner {
	s := bufio.NewScanner(r)
	s.Buffer(buffer, math.MaxInt32)
	s.Split(func(data []byte, _ bool) (int, []byte, error) {
		for start, quotes := 0, 0; ; {
			n := bytes.IndexByte(data[start:], '\n')
			if n < 0 {
				return 0, nil, nil
			}
			quotes += bytes.Count(data[start:start+n], []byte{'"'})
			start += n + 1
			if quotes%2 == 0 {
				return start, data[:start-1], nil
			}
		}
	})
	return s
}

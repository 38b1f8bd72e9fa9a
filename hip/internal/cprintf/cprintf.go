// Package cprintf formats what kernels print: C's printf, with OpenCL's vectors.
package cprintf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/x448/float16"
)

// Args is the packed arguments of one call.
type Args struct {
	Data []byte
	// Sizes has each argument's bytes, for OpenCL. If it is nil, as for HIP,
	// an argument takes 8 bytes and a string is padded to a multiple of 8.
	Sizes []int
}

// next takes an argument, or returns nil if there is none.
func (a *Args) next(isString bool) []byte {
	size := 8
	switch {
	case len(a.Sizes) > 0:
		size, a.Sizes = a.Sizes[0], a.Sizes[1:]
	case a.Sizes != nil:
		return nil
	case isString:
		size = (len(CString(a.Data)) + 8) &^ 7
	}
	if size == 0 || size > len(a.Data) {
		return nil
	}
	arg := a.Data[:size]
	a.Data = a.Data[size:]
	return arg
}

// CString returns the bytes before the first NUL.
func CString(b []byte) string {
	text, _, _ := bytes.Cut(b, []byte{0})
	return string(text)
}

var conversion = lazy.Regexp(`^%([-+ #0']*)(\*|\d*)(\.(?:\*|\d*))?(?:v(\d\d?))?(hh|hl|h|ll|l|j|z|t|L)?([diouxXfFeEgGaAcspn%])`)

// maxField bounds a width or precision, which a kernel may compute wrongly.
const maxField = 1 << 16

type spec struct {
	flags, length    string
	width, precision int // precision is negative if absent
	verb             byte
}

// Append appends the formatted text. A conversion that is malformed, or has no argument, stays as written.
func Append(out []byte, format string, args Args) []byte {
	for {
		i := strings.IndexByte(format, '%')
		if i < 0 {
			return append(out, format...)
		}
		out, format = append(out, format[:i]...), format[i:]
		m := conversion().FindStringSubmatch(format)
		if m == nil || m[6] == "%" {
			out, format = append(out, '%'), format[1:]
			if m != nil {
				format = format[len(m[0])-1:]
			}
			continue
		}
		format = format[len(m[0]):]
		s := spec{flags: m[1], length: m[5], verb: m[6][0], width: args.field(m[2]), precision: -1}
		if s.width < 0 {
			s.flags, s.width = s.flags+"-", -s.width
		}
		if m[3] != "" {
			s.precision = args.field(m[3][1:])
		}
		arg := args.next(s.verb == 's')
		count, _ := strconv.Atoi(m[4])
		slots := count + count%2 // three elements take the room of four
		switch {
		case arg == nil && s.verb == 's': // a buffered record has no bytes for a null string
		case arg == nil || len(arg) < slots:
			out = append(out, m[0]...)
		case count == 0:
			out = append(out, s.format(arg)...)
		default:
			for i, size := 0, len(arg)/slots; i < count; i++ {
				if i > 0 {
					out = append(out, ',')
				}
				out = append(out, s.format(arg[i*size:][:size])...)
			}
		}
	}
}

// field reads a width or a precision.
func (a *Args) field(text string) int {
	n, _ := strconv.Atoi(text)
	if text == "*" {
		n = int(int32(word(a.next(false))))
	}
	return min(max(n, -maxField), maxField)
}

func word(arg []byte) uint64 {
	var all [8]byte
	copy(all[:], arg)
	return binary.LittleEndian.Uint64(all[:])
}

func (s spec) has(flag string) bool { return strings.Contains(s.flags, flag) }

func (s spec) format(arg []byte) string {
	switch s.verb {
	case 'n':
		return ""
	case 'c':
		return s.pad("", string(arg[:1]), false)
	case 's':
		text := CString(arg)
		if s.precision >= 0 {
			text = text[:min(len(text), s.precision)]
		}
		return s.pad("", text, false)
	case 'p':
		if word(arg) == 0 {
			return s.pad("", "(nil)", false)
		}
		return s.pad("0x", strconv.FormatUint(word(arg), 16), false)
	case 'd', 'i', 'o', 'u', 'x', 'X':
		return s.integer(arg)
	}
	return s.float(arg)
}

func (s spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.has("+"):
		return "+"
	case s.has(" "):
		return " "
	}
	return ""
}

var lengthBytes = map[string]int{"hh": 1, "h": 2, "": 4, "hl": 4, "l": 8, "ll": 8, "j": 8, "z": 8, "t": 8, "L": 8}

func (s spec) integer(arg []byte) string {
	unused := 64 - 8*min(lengthBytes[s.length], len(arg))
	v := word(arg) << unused >> unused
	base := 10
	prefix := ""
	switch s.verb {
	case 'd', 'i':
		signed := int64(v<<unused) >> unused
		prefix = s.sign(signed < 0)
		if signed < 0 {
			v = uint64(-signed)
		}
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if s.has("#") && v != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(v, base)
	if v == 0 && s.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(s.precision-len(digits), 0)) + digits
	if s.verb == 'o' && s.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return s.pad(prefix, digits, s.precision < 0)
}

var paddedExponent = lazy.Regexp(`(p[+-])0(\d)$`)

func (s spec) float(arg []byte) string {
	v := math.Float64frombits(word(arg))
	switch len(arg) {
	case 2:
		v = float64(float16.Frombits(uint16(word(arg))).Float32())
	case 4:
		v = float64(math.Float32frombits(uint32(word(arg))))
	}
	sign, verb := s.sign(math.Signbit(v)), s.verb|0x20
	v = math.Abs(v)
	switch {
	case math.IsNaN(v):
		return s.pad(sign, "nan", false)
	case math.IsInf(v, 0):
		return s.pad(sign, "inf", false)
	case verb == 'a':
		return s.pad(sign+"0x", paddedExponent().ReplaceAllString(strconv.FormatFloat(v, 'x', s.precision, 64)[2:], "$1$2"), true)
	}
	layout, precision := "%.*", s.precision
	if s.has("#") {
		layout = "%#.*"
	}
	if precision < 0 {
		precision = 6
	}
	return s.pad(sign, fmt.Sprintf(layout+string(verb), precision, v), true)
}

// pad fills the field. Zeros, where the conversion allows them, go between the prefix and the body.
func (s spec) pad(prefix, body string, zeros bool) string {
	if s.verb < 'a' {
		prefix, body = strings.ToUpper(prefix), strings.ToUpper(body)
	}
	switch fill := max(s.width-len(prefix)-len(body), 0); {
	case s.has("-"):
		return prefix + body + strings.Repeat(" ", fill)
	case zeros && s.has("0"):
		return prefix + strings.Repeat("0", fill) + body
	default:
		return strings.Repeat(" ", fill) + prefix + body
	}
}

// Package array holds the typed host arrays of scenarios, and reads and writes them as NumPy files.
package array

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/x448/float16"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/sim"
)

// maxSize is the largest array.
const maxSize = 16 * sim.GiB

// Kind is a family of element types, as NumPy's letter for it.
type Kind byte

// The kinds.
const (
	Signed   Kind = 'i'
	Unsigned Kind = 'u'
	Float    Kind = 'f'
)

// Type is the type of an element.
type Type struct {
	Kind Kind
	Size int // in bytes
}

var types = []Type{{Signed, 1}, {Unsigned, 1}, {Signed, 2}, {Unsigned, 2}, {Signed, 4}, {Unsigned, 4}, {Signed, 8}, {Unsigned, 8},
	{Float, 2}, {Float, 4}, {Float, 8}}

func (t Type) String() string { return fmt.Sprintf("%c%d", t.Kind, 8*t.Size) }

var numpyNames = strings.NewReplacer("float", "f", "uint", "u", "int", "i")

// ParseType reads a name such as "f32", or NumPy's "float32".
func ParseType(name string) (Type, error) {
	var names []string
	for _, t := range types {
		if t.String() == numpyNames.Replace(strings.ToLower(name)) {
			return t, nil
		}
		names = append(names, t.String())
	}
	return Type{}, suggest.Unknown("element type", name, names)
}

// Array is a flat, little-endian array in the host's pageable memory.
type Array struct {
	Type Type
	Data []byte
}

// New returns n zeros. The host commits their memory only as they are written.
func New(t Type, n int) (Array, error) {
	if n < 0 || n > int(maxSize)/t.Size {
		return Array{}, fmt.Errorf("an array cannot have %d elements; allowed: 0 to %v in all", n, maxSize)
	}
	if size := sim.Bytes(n * t.Size); size >= 256*sim.MiB { // Go would crash if the host refused
		probe, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
		if err != nil {
			return Array{}, fmt.Errorf("the host has no room for an array of %v: %w", size, err)
		}
		_ = unix.Munmap(probe) // it is what Mmap returned
	}
	return Array{t, make([]byte, n*t.Size)}, nil
}

// Len returns the number of elements.
func (a Array) Len() int { return len(a.Data) / a.Type.Size }

var le = binary.LittleEndian

// Bits returns an element's bits, sign-extended if it is a signed integer.
func (a Array) Bits(i int) (bits uint64) {
	switch a.Type.Size {
	case 1:
		bits = uint64(a.Data[i])
	case 2:
		bits = uint64(le.Uint16(a.Data[2*i:]))
	case 4:
		bits = uint64(le.Uint32(a.Data[4*i:]))
	default:
		return le.Uint64(a.Data[8*i:])
	}
	if spare := 64 - 8*a.Type.Size; a.Type.Kind == Signed {
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits
}

// SetBits stores the low bits in an element.
func (a Array) SetBits(i int, bits uint64) {
	switch a.Type.Size {
	case 1:
		a.Data[i] = byte(bits)
	case 2:
		le.PutUint16(a.Data[2*i:], uint16(bits))
	case 4:
		le.PutUint32(a.Data[4*i:], uint32(bits))
	default:
		le.PutUint64(a.Data[8*i:], bits)
	}
}

// Float returns an element of any type as a float.
func (a Array) Float(i int) float64 {
	switch bits := a.Bits(i); {
	case a.Type.Kind == Signed:
		return float64(int64(bits))
	case a.Type.Kind == Unsigned:
		return float64(bits)
	case a.Type.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case a.Type.Size == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	default:
		return math.Float64frombits(bits)
	}
}

// SetFloat rounds f into an element of a float type.
func (a Array) SetFloat(i int, f float64) {
	switch a.Type.Size {
	case 2:
		a.SetBits(i, uint64(float16.Fromfloat32(float32(f)).Bits()))
	case 4:
		a.SetBits(i, uint64(math.Float32bits(float32(f))))
	default:
		a.SetBits(i, math.Float64bits(f))
	}
}

// Repeat copies the first element to all the others.
func (a Array) Repeat() {
	for done := a.Type.Size; done < len(a.Data); {
		done += copy(a.Data[done:], a.Data[:done])
	}
}

// Convert returns a copy in another type. A float is truncated to an integer, and an integer wraps.
func (a Array) Convert(t Type) (Array, error) {
	out, err := New(t, a.Len())
	for i := 0; err == nil && i < a.Len(); i++ {
		switch f := a.Float(i); {
		case t.Kind == Float:
			out.SetFloat(i, f)
		case a.Type.Kind != Float:
			out.SetBits(i, a.Bits(i))
		case math.Abs(f) < 1<<63:
			out.SetBits(i, uint64(int64(f)))
		default:
			err = fmt.Errorf("element %d is %v, which no %v can hold", i, f, t)
		}
	}
	return out, err
}

// RandomFloats fills a float array from [low, high), the same on every host.
func (a Array) RandomFloats(seed uint64, low, high float64) {
	source := rand.NewPCG(seed, 0)
	digits := map[int]int{2: 11, 4: 24, 8: 53}[a.Type.Size] // so that [0, 1) never rounds up to 1
	step := (high - low) / float64(uint64(1)<<digits)
	for i := range a.Len() {
		a.SetFloat(i, low+float64(step*float64(source.Uint64()>>(64-digits))))
	}
}

// RandomBits fills an integer array with span values from low up. A span of 0 means all that the type has.
func (a Array) RandomBits(seed, low, span uint64) {
	source := rand.NewPCG(seed, 0)
	if span != 0 {
		bounded := rand.New(source)
		for i := range a.Len() {
			a.SetBits(i, low+bounded.Uint64N(span))
		}
		return
	}
	rest := a.Data
	for ; len(rest) >= 8; rest = rest[8:] {
		le.PutUint64(rest, source.Uint64())
	}
	copy(rest, le.AppendUint64(nil, source.Uint64()))
}

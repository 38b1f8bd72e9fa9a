package array

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/base/npy"
)

var (
	npyType  = lazy.Regexp(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w)(\d*)['"]`)
	npyShape = lazy.Regexp(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
	npyOrder = lazy.Regexp(`['"]fortran_order['"]\s*:\s*True`)
)

// ReadNPY reads a NumPy file of size bytes. Several dimensions are flattened in row-major order.
func ReadNPY(r io.Reader, size int64) (Array, error) {
	header, left, err := readHeader(r, size)
	if err != nil {
		return Array{}, err
	}
	descr, dims := npyType().FindStringSubmatch(header), npyShape().FindStringSubmatch(header)
	var t Type
	if descr != nil {
		t.Size, _ = strconv.Atoi(descr[3])
		t.Kind = Kind(strings.ReplaceAll(descr[2], "b", "u")[0]) // booleans are bytes
	}
	if !slices.Contains(types, t) || dims == nil {
		return Array{}, fmt.Errorf("its elements must be integers or floats of up to 64 bits, but its header is %.200q", strings.TrimSpace(header))
	}
	var shape []int
	n := 1.0 // exact below the size of any file
	for _, field := range strings.Fields(strings.NewReplacer(",", " ", "L", "").Replace(dims[1])) {
		length, err := strconv.Atoi(field)
		if err != nil || length < 0 {
			return Array{}, fmt.Errorf("its shape (%.200s) is not valid", dims[1])
		}
		shape, n = append(shape, length), n*float64(length)
	}
	if need := n * float64(t.Size); need != float64(left) {
		return Array{}, fmt.Errorf("its shape (%.200s) needs %.0f bytes of data, but it has %d", dims[1], need, left)
	}
	a, err := New(t, int(n))
	if err != nil {
		return Array{}, err
	}
	if _, err := io.ReadFull(r, a.Data); err != nil {
		return Array{}, err
	}
	if descr[1] == ">" {
		for element := range slices.Chunk(a.Data, t.Size) {
			slices.Reverse(element)
		}
	}
	if npyOrder().MatchString(header) {
		a = a.rowMajor(slices.DeleteFunc(shape, func(length int) bool { return length == 1 }))
	}
	return a, nil
}

// readHeader also returns how many bytes follow the header.
func readHeader(r io.Reader, size int64) (string, int64, error) {
	const longest = 1 << 20
	errNotNPY := errors.New("it is not a .npy file; write one with numpy.save")
	var start [8]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:6]) != npy.Magic || start[6] < 1 || start[6] > 3 {
		return "", 0, errNotNPY
	}
	var length [4]byte
	width := 2 * min(int(start[6]), 2)
	if _, err := io.ReadFull(r, length[:width]); err != nil || le.Uint32(length[:]) > longest {
		return "", 0, errNotNPY
	}
	header := make([]byte, le.Uint32(length[:]))
	if _, err := io.ReadFull(r, header); err != nil {
		return "", 0, errors.New("it ends within its header")
	}
	return string(header), size - int64(len(start)+width+len(header)), nil
}

// rowMajor reorders an array that is in column-major order.
func (a Array) rowMajor(shape []int) Array {
	out := Array{a.Type, make([]byte, len(a.Data))}
	for i := range a.Len() {
		rest, at := i, 0
		for _, length := range shape {
			rest, at = rest/length, at*length+rest%length
		}
		out.SetBits(at, a.Bits(i))
	}
	return out
}

// WriteNPY writes a as a NumPy file of one dimension.
func (a Array) WriteNPY(w io.Writer) error {
	if _, err := w.Write(npy.Header(byte(a.Type.Kind), a.Type.Size, a.Len())); err != nil {
		return err
	}
	_, err := w.Write(a.Data)
	return err
}

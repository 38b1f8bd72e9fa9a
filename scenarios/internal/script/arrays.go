package script

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/scenarios/internal/array"
)

// elementType is an argument such as "f32".
type elementType struct{ array.Type }

func (t *elementType) Unpack(v starlark.Value) (err error) {
	t.Type, err = array.ParseType(plainText(v))
	return err
}

// count is an argument that is a whole number.
type count int

func (n *count) Unpack(v starlark.Value) error {
	i, err := whole(v)
	*n = count(i)
	return err
}

// newArray returns an array as a value, and passes on the error of the call that made it.
func (p *process) newArray(a array.Array, err error) (*hostArray, error) {
	return &hostArray{owner: p, Array: a}, err
}

// shaped reads the arguments (type, n, more...) and returns that many zeros.
func (c *call) shaped(more ...any) (*hostArray, error) {
	var t elementType
	var n count
	if err := c.unpack(append([]any{"type", &t, "n", &n}, more...)...); err != nil {
		return nil, err
	}
	return c.newArray(array.New(t.Type, int(n)))
}

func init() {
	bind("array.zeros", func(c *call) (starlark.Value, error) { return c.shaped() })
	bind("array.full", func(c *call) (starlark.Value, error) {
		var value starlark.Value
		a, err := c.shaped("value", &value)
		if err == nil && a.Len() > 0 {
			err = a.SetIndex(0, value)
			a.Repeat()
		}
		return a, err
	})
	bind("array.arange", func(c *call) (starlark.Value, error) {
		a, err := c.shaped()
		for i := 0; err == nil && i < a.Len(); i++ {
			if a.Array.Type.Kind == array.Float {
				a.SetFloat(i, float64(i))
			} else {
				a.SetBits(i, uint64(i))
			}
		}
		return a, err
	})
	bind("array.random", randomArray)
	bind("array.of", func(c *call) (starlark.Value, error) {
		var t elementType
		var values starlark.Indexable
		if err := c.unpack("type", &t, "values", &values); err != nil {
			return nil, err
		}
		a, err := c.newArray(array.New(t.Type, values.Len()))
		for i := 0; err == nil && i < a.Len(); i++ {
			err = a.SetIndex(i, values.Index(i))
		}
		return a, err
	})
	bind("array.load_npy", loadArray)

	bind("ndarray.save_npy", saveArray)
	bind("ndarray.astype", retype(array.Array.Convert))
	bind("ndarray.view", retype(func(a array.Array, t array.Type) (array.Array, error) {
		if len(a.Data)%t.Size != 0 {
			return a, fmt.Errorf("%d bytes are not a whole number of %v", len(a.Data), t)
		}
		return array.Array{Type: t, Data: a.Data}, nil
	}))
	bind("ndarray.copy", plain(func(c *call) (starlark.Value, error) {
		a := c.self.(*hostArray).Array
		return c.newArray(array.Array{Type: a.Type, Data: slices.Clone(a.Data)}, nil)
	}))
	bind("ndarray.sum", plain(sum))
	bind("ndarray.min", plain(extreme(-1)))
	bind("ndarray.max", plain(extreme(+1)))
}

func randomArray(c *call) (starlark.Value, error) {
	var seed int64
	var low, high starlark.Value
	a, err := c.shaped("seed?", &seed, "low??", &low, "high??", &high)
	if err != nil {
		return nil, err
	}
	t := a.Array.Type
	if t.Kind != array.Float && low == nil && high == nil {
		a.RandomBits(uint64(seed), 0, 0)
		return a, nil
	}
	low = cmp.Or[starlark.Value](low, starlark.MakeInt(0))
	if t.Kind == array.Float {
		from, okLow := starlark.AsFloat(low)
		if to, okHigh := starlark.AsFloat(cmp.Or[starlark.Value](high, starlark.Float(1))); okLow && okHigh && from < to {
			a.RandomFloats(uint64(seed), from, to)
			return a, nil
		}
		return nil, errors.New("array.random: low and high must be numbers, with low below high")
	}
	from, okLow := low.(starlark.Int)
	to, okHigh := high.(starlark.Int)
	if !okLow || !okHigh || to.Sub(from).Sign() <= 0 {
		return nil, fmt.Errorf("array.random: for %v, low and high must be integers, with low below high", t)
	}
	first, errLow := integerBits(t, from)
	last, errHigh := integerBits(t, to.Sub(starlark.MakeInt(1)))
	a.RandomBits(uint64(seed), first, last-first+1)
	return a, cmp.Or(errLow, errHigh)
}

func loadArray(c *call) (starlark.Value, error) {
	var name string
	if err := c.unpack("path", &name); err != nil {
		return nil, err
	}
	f, err := c.files.open(c.path(name))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	a, err := c.newArray(array.ReadNPY(f, info.Size()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.path(name), err)
	}
	return a, nil
}

// saveArray writes into the run directory, so that the points of a sweep do not meet, and never over a file.
func saveArray(c *call) (starlark.Value, error) {
	var path string
	if err := c.unpack("path", &path); err != nil {
		return nil, err
	}
	if err := c.start(); err != nil {
		return nil, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.session.Dir, path)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return nil, cmp.Or(c.self.(*hostArray).WriteNPY(f), f.Close())
}

func retype(convert func(array.Array, array.Type) (array.Array, error)) binding {
	return func(c *call) (starlark.Value, error) {
		var t elementType
		if err := c.unpack("type", &t); err != nil {
			return nil, err
		}
		return c.newArray(convert(c.self.(*hostArray).Array, t.Type))
	}
}

// sum adds floats in double precision, and integers exactly.
func sum(c *call) (starlark.Value, error) {
	a := c.self.(*hostArray)
	if a.Array.Type.Kind == array.Float {
		total := 0.0
		for i := range a.Len() {
			total += a.Float(i)
		}
		return starlark.Float(total), nil
	}
	var total, term big.Int
	for i := range a.Len() {
		term.SetUint64(a.Bits(i))
		if a.Array.Type.Kind == array.Signed {
			term.SetInt64(int64(a.Bits(i)))
		}
		total.Add(&total, &term)
	}
	return starlark.MakeBigInt(&total), nil
}

func extreme(sign int) binding {
	return func(c *call) (starlark.Value, error) {
		a, best := c.self.(*hostArray), 0
		if a.Len() == 0 {
			return nil, errors.New("the array is empty")
		}
		for i := range a.Len() {
			// Bits order the 64-bit integers that round to one float.
			if cmp.Or(cmp.Compare(a.Float(i), a.Float(best)), cmp.Compare(a.Bits(i), a.Bits(best))) == sign {
				best = i
			}
		}
		return a.Index(best), nil
	}
}

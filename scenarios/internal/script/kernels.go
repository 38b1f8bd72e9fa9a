package script

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/scenarios/internal/array"
)

// kernel is a kernel with what is known of its arguments' types.
type kernel struct {
	*hip.Kernel
	types []string // "" where unknown
}

func init() {
	bind("hip.module", loadModule)
	bind("module.kernel", func(c *call) (starlark.Value, error) {
		var name string
		if err := c.unpack("name", &name); err != nil {
			return nil, err
		}
		k, err := receiver[*hip.Module](c).Kernel(name)
		if err != nil {
			return nil, err
		}
		return c.newKernel(k), hip.CheckFit(&c.session.Node.Config, k.Code(), 1)
	})
	bind("module.variable", func(c *call) (starlark.Value, error) {
		var name string
		if err := c.unpack("name", &name); err != nil {
			return nil, err
		}
		return c.newPointer(c.rt.Global(receiver[*hip.Module](c), name))
	})
	bind("module.unload", action((*hip.Runtime).UnloadModule))
	bind("hip.local", func(c *call) (starlark.Value, error) {
		var n size
		err := c.unpack("size", &n)
		return wrap(c, "local", hip.LocalMemory(n.Bytes), err)
	})
	bind("hip.launch", launch)
}

func (c *call) newKernel(k *hip.Kernel) starlark.Value {
	v, _ := wrap(c, "kernel", &kernel{k, argumentTypes(k)}, nil)
	return v
}

// words is an argument that is a list of strings.
type words []string

func (w *words) Unpack(v starlark.Value) error {
	list, ok := elements(v)
	if !ok {
		return fmt.Errorf("got %s, want a list of strings", v.Type())
	}
	for i := range list.Len() {
		*w = append(*w, plainText(list.Index(i)))
	}
	return nil
}

func loadModule(c *call) (module starlark.Value, err error) {
	var name string
	var options words
	var address uint64
	if err := c.unpack("path", &name, "options?", &options, "address?", &address); err != nil {
		return nil, err
	}
	err = c.rt.PlaceAt(hip.Ptr(address), func() (err error) {
		module, err = c.module(name, options)
		return err
	})
	return module, err
}

func (c *call) module(name string, options words) (starlark.Value, error) {
	path := c.path(name)
	embedded, inner := c.files.embedded(path)
	_, notSource := toolchain.LanguageOf(path)
	if notSource != nil && embedded == nil {
		m, err := c.rt.LoadModuleFile(path)
		return wrap(c, "module", m, err)
	}
	var image []byte
	var err error
	if embedded != nil {
		image, err = fs.ReadFile(embedded, inner)
	}
	if notSource == nil && err == nil {
		target := c.session.Node.Config.GPU.Target
		var built toolchain.Result
		built, err = c.compiler.compile(c.ctx, toolchain.Job{File: path, Source: string(image), Targets: []isa.Target{target}, Options: options})
		image = built.Code
		for _, include := range built.Includes {
			c.files.note(include)
		}
	}
	if err != nil {
		return nil, err
	}
	m, err := c.rt.LoadModule(image)
	return wrap(c, "module", m, err)
}

// dim3 is an argument: a number, or a list of up to three.
type dim3 hip.Dim3

func (d *dim3) Unpack(v starlark.Value) (err error) {
	sizes, ok := elements(v)
	if !ok {
		sizes = starlark.Tuple{v}
	}
	if sizes.Len() < 1 || sizes.Len() > 3 {
		return fmt.Errorf("got %d sizes, want 1 to 3", sizes.Len())
	}
	for i, n := range []*int{&d.X, &d.Y, &d.Z}[:sizes.Len()] {
		if *n, err = whole(sizes.Index(i)); err != nil {
			return err
		}
		if *n < 1 {
			return fmt.Errorf("got %v, but each size must be at least 1", v)
		}
	}
	return nil
}

// offset3 is an argument: a list of up to three numbers.
type offset3 [3]uint64

func (o *offset3) Unpack(v starlark.Value) error {
	list, ok := elements(v)
	if !ok || list.Len() > len(o) {
		return fmt.Errorf("got %v, want a list of up to 3 numbers", v)
	}
	for i := range list.Len() {
		if err := starlark.AsInt(list.Index(i), &o[i]); err != nil {
			return err
		}
	}
	return nil
}

func launch(c *call) (starlark.Value, error) {
	var k ref[*kernel]
	var config hip.LaunchConfig
	var values starlark.Indexable = starlark.Tuple{}
	var s streamRef
	var shared size
	var start, stop eventRef
	err := c.unpack("kernel", &k, "grid?", (*dim3)(&config.Grid), "block?", (*dim3)(&config.Block), "args?", &values,
		"stream??", &s, "shared?", &shared, "items?", (*dim3)(&config.Items), "start??", &start, "stop??", &stop,
		"cooperative?", &config.Cooperative, "any_order?", &config.AnyOrder, "offset?", (*offset3)(&config.Offset), "dimensions?", &config.Dimensions)
	if err != nil {
		return nil, err
	}
	if config.Block.X == 0 || (config.Grid.X == 0) == (config.Items.X == 0) {
		return nil, errors.New("hip.launch needs block, and either grid (in workgroups) or items (in work-items)")
	}
	config.Stream = s.value
	config.Shared = shared.Bytes
	config.Start = start.value
	config.Stop = stop.value
	args := make([]any, values.Len())
	for i := range args {
		if args[i], err = k.value.argument(i, values.Index(i)); err != nil {
			return nil, fmt.Errorf("argument %d of %s: %w", i+1, k.value.Name(), err)
		}
	}
	return nil, c.rt.Launch(k.value.Kernel, config, args...)
}

var (
	floatTypes   = []string{"float", "double", "half", "_Float16", "__half"}
	integerWords = []string{"int", "uint", "long", "ulong", "short", "ushort", "char", "uchar", "bool", "size_t"}
)

// argument converts a value to what hip.Runtime.Launch takes for the kernel's argument i.
func (k *kernel) argument(i int, v starlark.Value) (any, error) {
	arg, typeName := codeobject.Arg{Size: 4}, "" // as for a kernel with no metadata
	if i < len(k.types) {
		arg, typeName = k.Args()[i], k.types[i]
	}
	switch v := v.(type) {
	case pointer:
		return v.ptr, nil
	case starlark.NoneType:
		return hip.Ptr(0), nil
	case *handle[hip.LocalMemory]:
		return v.value, nil
	case starlark.Bool:
		return map[starlark.Bool]int{true: 1}[v], nil
	case *hostArray:
		if arg.Kind == codeobject.GlobalBuffer {
			return nil, errors.New("got an array, which kernels cannot reach; pass the pointer that hip.upload(array) returns")
		}
		return v.Data, nil
	case starlark.Int:
		if slices.Contains(floatTypes, typeName) {
			return k.argument(i, v.Float())
		}
		if n, ok := v.Int64(); ok {
			return int(n), nil
		}
		if n, ok := v.Uint64(); ok {
			return uint(n), nil
		}
		return nil, fmt.Errorf("%v does not fit in 64 bits", v)
	case starlark.Float:
		isInteger := slices.Contains(integerWords, typeName[strings.LastIndexByte(typeName, ' ')+1:])
		if isInteger || arg.Kind == codeobject.GlobalBuffer || arg.Size != 2 && arg.Size != 4 && arg.Size != 8 {
			return nil, fmt.Errorf("got the float %v, but it is %s", v, cmp.Or(typeName, "not a float"))
		}
		one := array.Array{Type: array.Type{Kind: array.Float, Size: int(arg.Size)}, Data: make([]byte, arg.Size)}
		one.SetFloat(0, float64(v))
		return one.Data, nil
	}
	return nil, fmt.Errorf("got %s, want a number, a pointer, hip.local(size), or an array that holds a struct's bytes", v.Type())
}

// argumentTypes names each argument's type. OpenCL's metadata has them; HIP's are in the demangled name.
func argumentTypes(k *hip.Kernel) []string {
	var declared []string
	name := k.Name()
	for i, depth, end := len(name)-1, 0, len(name)-1; i >= 0 && strings.HasSuffix(name, ")"); i-- {
		if strings.IndexByte(")>", name[i]) >= 0 {
			depth++
		} else if strings.IndexByte("(<", name[i]) >= 0 {
			depth--
		}
		if depth == 0 || depth == 1 && name[i] == ',' {
			declared, end = slices.Insert(declared, 0, strings.TrimSpace(name[i+1:end])), i
		}
		if depth == 0 {
			break
		}
	}
	types := make([]string, len(k.Args()))
	for i, arg := range k.Args() {
		types[i] = arg.TypeName
		if types[i] == "" && len(declared) == len(types) {
			types[i] = declared[i]
		}
	}
	return types
}

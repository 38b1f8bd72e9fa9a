package codeobject

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// SymbolKind says what a symbol names.
type SymbolKind uint8

// Kinds of symbol.
const (
	Function SymbolKind = iota // a device function, or the code of a kernel
	Variable
	KernelDescriptor
	Label // an untyped symbol of hand-written assembly
)

// Symbol is a named part of the image.
type Symbol struct {
	Name         string
	Kind         SymbolKind
	Offset, Size uint64
	Global       bool
}

// Demangle returns a C++ name as the source spells it, with its parameters. Other names stay as they are.
func Demangle(name string) string {
	return demangle.Filter(name, demangle.LLVMStyle, demangle.NoRust, demangle.MaxLength(16))
}

func (o *Object) readSymbols(f *elf.File) error {
	symbols, err := f.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) { // stripped
		symbols, err = f.DynamicSymbols()
	}
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return fmt.Errorf("symbol table: %w", err)
	}
	for _, s := range symbols {
		if s.Name == "" || s.Section == elf.SHN_UNDEF || s.Section >= elf.SHN_LORESERVE || !within(s.Value, s.Size, o.imageSize) {
			continue
		}
		symbol := Symbol{Name: s.Name, Offset: s.Value, Size: s.Size, Global: elf.ST_BIND(s.Info) != elf.STB_LOCAL}
		switch kind := elf.ST_TYPE(s.Info); {
		case kind == elf.STT_FUNC:
			symbol.Kind = Function
		case kind == elf.STT_OBJECT && s.Size == DescriptorSize && strings.HasSuffix(s.Name, descriptorSuffix):
			symbol.Kind = KernelDescriptor
		case kind == elf.STT_OBJECT:
			symbol.Kind = Variable
		case kind == elf.STT_NOTYPE:
			symbol.Kind = Label
		default:
			continue
		}
		o.Symbols = append(o.Symbols, symbol)
	}
	slices.SortStableFunc(o.Symbols, byOffset)
	for _, s := range o.Symbols {
		if earlier, taken := o.symbols[s.Name]; !taken || s.Global && !earlier.Global {
			o.symbols[s.Name] = s
		}
		if (s.Kind == Function || s.Kind == Label && s.Global) && o.isCode(s.Offset) {
			o.functions = append(o.functions, s)
		}
	}
	return nil
}

// Symbol finds a symbol by its mangled name.
func (o *Object) Symbol(name string) (Symbol, bool) {
	s, found := o.symbols[name]
	return s, found
}

// FunctionAt returns the kernel or function that holds an offset. One of no stated size, as is common
// in assembly, reaches to the next.
func (o *Object) FunctionAt(offset uint64) (Symbol, bool) {
	i := sort.Search(len(o.functions), func(i int) bool { return o.functions[i].Offset > offset })
	if i == 0 || !o.isCode(offset) {
		return Symbol{}, false
	}
	if s := o.functions[i-1]; s.Size == 0 || offset-s.Offset < s.Size {
		return s, true
	}
	return Symbol{}, false
}

// Functions yields each kernel and function with its code, in order. Code before the first of them, as in
// assembly with no symbols, comes under an empty name.
func (o *Object) Functions() iter.Seq2[Symbol, []byte] {
	starts := slices.Clone(o.functions)
	for _, s := range o.Segments {
		if s.Executable {
			starts = append(starts, Symbol{Offset: s.Offset})
		}
	}
	slices.SortStableFunc(starts, byOffset)
	starts = slices.CompactFunc(starts, func(a, b Symbol) bool { return a.Offset == b.Offset })
	return func(yield func(Symbol, []byte) bool) {
		for i, s := range starts {
			code := o.bytesAt(s.Offset)
			size := uint64(len(code))
			if s.Size != 0 {
				size = min(size, s.Size)
			} else if i+1 < len(starts) {
				size = min(size, starts[i+1].Offset-s.Offset)
			}
			if !yield(s, code[:size]) {
				return
			}
		}
	}
}

func byOffset(a, b Symbol) int { return cmp.Compare(a.Offset, b.Offset) }

// Kernel finds a kernel by its mangled name or, if that is unambiguous, by its name in the source:
// "ns::scale<float>", with or without parameters. The error lists the kernels that there are.
func (o *Object) Kernel(name string) (*Kernel, error) {
	if k := o.kernels[name]; k != nil {
		return k, nil
	}
	var matches []*Kernel
	for _, k := range o.Kernels {
		if Demangle(k.Name) == name || demangle.Filter(k.Name, demangle.NoParams, demangle.LLVMStyle, demangle.MaxLength(16)) == name {
			matches = append(matches, k)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, fmt.Errorf("kernel %q is ambiguous: it may be %s", name, listKernels(matches))
	case len(o.Kernels) == 0:
		return nil, fmt.Errorf("no kernel %q: the code object has no kernels", name)
	}
	return nil, fmt.Errorf("no kernel %q: the code object has %s", name, listKernels(o.Kernels))
}

func listKernels(kernels []*Kernel) string {
	const most = 20
	var names []string
	for _, k := range kernels[:min(len(kernels), most)] {
		names = append(names, fmt.Sprintf("%q", Demangle(k.Name)))
	}
	if len(kernels) > most {
		names = append(names, fmt.Sprintf("and %d more", len(kernels)-most))
	}
	return strings.Join(names, ", ")
}

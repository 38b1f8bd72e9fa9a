package codeobject_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata

var le = binary.LittleEndian

func fixture(t testing.TB, name string) []byte {
	file, err := os.ReadFile("testdata/" + name + ".hsaco")
	require.NoError(t, err)
	return file
}

// elfOf returns a copy of a fixture's gfx942 code object.
func elfOf(t testing.TB, name string) []byte {
	bundles, err := codeobject.Bundles(fixture(t, name))
	require.NoError(t, err)
	entry, err := bundles[0].Select(codeobject.TargetID{Processor: "gfx942"})
	require.NoError(t, err)
	return slices.Clone(entry.Data)
}

func load(t *testing.T, name string, target isa.Target) *codeobject.Object {
	o, err := codeobject.Load(fixture(t, name), target)
	require.NoError(t, err)
	return o
}

func kernel(t *testing.T, o *codeobject.Object, name string) *codeobject.Kernel {
	k, err := o.Kernel(name)
	require.NoError(t, err)
	return k
}

func symbol(t *testing.T, o *codeobject.Object, name string) codeobject.Symbol {
	s, found := o.Symbol(name)
	require.True(t, found, name)
	return s
}

func TestMetadataSaysWhatTheSourceDoes(t *testing.T) {
	for _, target := range []isa.Target{isa.GFX803, isa.GFX90A, isa.GFX942, isa.GFX1100} {
		o := load(t, "metadata", target)
		assert.Equal(t, target.String(), o.ID.String())
		assert.Equal(t, 5, o.Version)

		hinted := kernel(t, o, "hinted")
		assert.Equal(t, [3]uint32{8, 16, 32}, hinted.WorkgroupSizeHint)
		assert.Equal(t, "int4", hinted.VecTypeHint)
		assert.Zero(t, hinted.RequiredWorkgroupSize)
		assert.Equal(t, target.DefaultWaveSize(), hinted.Descriptor.WaveSize())
		assert.Equal(t, []codeobject.Arg{
			{Offset: 0, Size: 8, Kind: codeobject.GlobalBuffer, Name: "in", TypeName: "int*", AddressSpace: "global",
				ActualAccess: "read_only", Const: true, Restrict: true},
			{Offset: 8, Size: 4, Kind: codeobject.DynamicSharedPointer, Name: "shared", TypeName: "float4*", AddressSpace: "local", PointeeAlign: 16},
			{Offset: 12, Size: 1, Kind: codeobject.ByValue, Name: "c", TypeName: "char"},
			{Offset: 16, Size: 8, Kind: codeobject.GlobalBuffer, Name: "out", TypeName: "long*", AddressSpace: "global", Volatile: true},
		}, hinted.ExplicitArgs())
		offset, found := hinted.HiddenArg(codeobject.HiddenGlobalOffsetX)
		assert.True(t, found)
		assert.EqualValues(t, 24+40, offset.Offset)

		fixed := kernel(t, o, "fixed")
		assert.Equal(t, [3]uint32{64, 2, 1}, fixed.RequiredWorkgroupSize)
		assert.Equal(t, 128, fixed.MaxFlatWorkgroupSize)
		assert.EqualValues(t, 400, fixed.Descriptor.GroupSegmentSize)
		assert.False(t, fixed.DynamicStack)

		// The descriptor grants what the metadata counts, rounded up to a block.
		assert.InDelta(t, float64(hinted.VGPRs)+3.5, hinted.Descriptor.VGPRs(target), 3.5)
		assert.GreaterOrEqual(t, hinted.Descriptor.SGPRs(target), hinted.SGPRs)

		assert.Equal(t, []codeobject.PrintfFormat{{ID: 1, ArgSizes: []int{4, 8, 4}, Format: "v:%d %s %f\n"}}, o.Printf)
	}
}

func TestAssemblyNeedsOnlyADescriptor(t *testing.T) {
	o := load(t, "bare", isa.GFX942)
	k := kernel(t, o, "bare")
	assert.False(t, k.HasMetadata)
	assert.EqualValues(t, 24, k.KernargSize)
	assert.Equal(t, symbol(t, o, "bare").Offset, k.Entry())

	d := k.Descriptor
	assert.Equal(t, codeobject.Descriptor{
		GroupSegmentSize: 512, PrivateSegmentSize: 48, KernargSize: 24,
		EntryOffset: d.EntryOffset, Rsrc1: d.Rsrc1, Rsrc2: d.Rsrc2, Rsrc3: d.Rsrc3,
		FloatMode: 0b11_00_10_01, DX10Clamp: true, TGSplit: true,
		DispatchPtr: true, KernargSegmentPtr: true, PreloadLength: 3, PreloadOffset: 2, UserSGPRs: 2 + 2 + 3,
		WorkgroupID: [3]bool{true, false, true}, PrivateSegment: true, WorkitemIDs: 2,
	}, d)
	assert.Equal(t, d.EntryOffset+256, d.StartOffset())
	assert.Equal(t, []int{40, 12, 28, 32}, []int{d.VGPRs(isa.GFX942), d.AccumOffset(isa.GFX942), d.AGPRs(isa.GFX942), d.SGPRs(isa.GFX942)})
}

func TestRegisterBlocksDependOnTheTarget(t *testing.T) {
	d := codeobject.Descriptor{Rsrc1: 0x000c0084}
	assert.Equal(t, []int{20, 0, 24}, []int{d.VGPRs(isa.GFX700), d.AGPRs(isa.GFX700), d.SGPRs(isa.GFX700)})
	assert.Equal(t, []int{20, 20, 32}, []int{d.VGPRs(isa.GFX908), d.AGPRs(isa.GFX908), d.SGPRs(isa.GFX908)})
	assert.Equal(t, 40, d.VGPRs(isa.GFX90A))
	d.Wave32 = true
	assert.Equal(t, []int{40, 128}, []int{d.VGPRs(isa.GFX1030), d.SGPRs(isa.GFX1030)})
}

func TestImageIsRelocated(t *testing.T) {
	const base = 0x7f12_3400_0000
	o := load(t, "bare", isa.GFX942)
	image := make([]byte, o.DataSize())
	require.NoError(t, o.WriteImage(image, base))
	word, pointers := symbol(t, o, "word").Offset, symbol(t, o, "pointers").Offset
	assert.EqualValues(t, 7, le.Uint32(image[word:]))
	assert.Equal(t, base+word+4, le.Uint64(image[pointers:]))
	assert.Equal(t, base+pointers+16, le.Uint64(image[pointers+8:]))
	assert.EqualValues(t, 0xbf810000, le.Uint32(image[o.Kernels[0].Entry()+4:]), "s_endpgm")
	assert.Error(t, o.WriteImage(image[1:], base))
}

func TestZeroedVariablesFollowTheData(t *testing.T) {
	o := load(t, "metadata", isa.GFX942)
	zeroed := symbol(t, o, "zeroed")
	assert.Equal(t, codeobject.Variable, zeroed.Kind)
	assert.EqualValues(t, 1<<20, zeroed.Size)
	assert.LessOrEqual(t, uint64(o.DataSize()), zeroed.Offset)
	assert.LessOrEqual(t, zeroed.Offset+zeroed.Size, uint64(o.ImageSize()))
}

func TestFunctionAt(t *testing.T) {
	o := load(t, "metadata", isa.GFX942)
	f := symbol(t, o, "scaled")
	for offset, inside := range map[uint64]bool{f.Offset - 1: false, f.Offset: true, f.Offset + f.Size - 1: true, f.Offset + f.Size: false} {
		got, _ := o.FunctionAt(offset)
		assert.Equal(t, inside, got == f)
	}
	_, found := o.FunctionAt(symbol(t, o, "table").Offset)
	assert.False(t, found)

	bare := load(t, "bare", isa.GFX942)
	unsized, _ := bare.FunctionAt(bare.Kernels[0].Entry() + 4)
	assert.Equal(t, "bare", unsized.Name)
}

func TestKernelsGoByTheirSourceNames(t *testing.T) {
	o := load(t, "names", isa.GFX942)
	assert.Equal(t, "_ZN2ns5scaleIfEEvPT_S1_", kernel(t, o, "ns::scale<float>").Name)
	assert.Equal(t, "_Z5twicePj", kernel(t, o, "twice(unsigned int*)").Name)
	recursive := kernel(t, o, "_Z5twicePj")
	assert.True(t, recursive.DynamicStack && recursive.Descriptor.DynamicStack)
	_, err := o.Kernel("twice")
	assert.ErrorContains(t, err, `ambiguous: it may be "twice(int*)", "twice(unsigned int*)"`)
	_, err = o.Kernel("scale")
	assert.ErrorContains(t, err, "ns::scale<float>")

	require.Len(t, o.Printf, 1)
	assert.Equal(t, "a:b %d\n", o.Printf[0].Format)
	assert.NotZero(t, o.Printf[0].Hash)
}

func TestBadCodeObjectsAreExplained(t *testing.T) {
	section := func(file []byte, name string) []byte {
		f, err := elf.NewFile(bytes.NewReader(file))
		require.NoError(t, err)
		return file[f.Section(name).Offset:]
	}
	for want, damage := range map[string]func([]byte) []byte{
		"it is empty":           func([]byte) []byte { return nil },
		`begins with "kernel"`:  func([]byte) []byte { return []byte("kernel") },
		"cut short":             func(f []byte) []byte { return f[:len(f)/2] },
		"version 3":             func(f []byte) []byte { f[elf.EI_ABIVERSION] = 1; return f },
		"not for the HSA ABI":   func(f []byte) []byte { f[elf.EI_OSABI] = 0; return f },
		"not linked":            func(f []byte) []byte { f[16] = byte(elf.ET_REL); return f },
		"no .hip_fatbin":        func(f []byte) []byte { le.PutUint16(f[18:], uint16(elf.EM_X86_64)); return f },
		"built for gfx1201":     func(f []byte) []byte { le.PutUint32(f[48:], 0x4e); return f },
		"limit of 64 GiB":       func(f []byte) []byte { le.PutUint64(f[64+56+40:], 1<<40); return f },
		"outside the image":     func(f []byte) []byte { le.PutUint64(section(f, ".rela.dyn"), 1<<30); return f },
		"relocation type 99":    func(f []byte) []byte { section(f, ".rela.dyn")[8] = 99; return f },
		"where there is no cod": func(f []byte) []byte { le.PutUint64(section(f, ".rodata")[16:], 0); return f },
		"nested deeper":         func(f []byte) []byte { copy(section(f, ".note")[20:], bytes.Repeat([]byte{0x91}, 99)); return f },
		"kernel metadata: EOF": func(f []byte) []byte {
			copy(section(f, ".note")[20:], "\xdd\x7f\xff\xff\xff\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01\x01")
			return f
		},
	} {
		_, err := codeobject.Load(damage(elfOf(t, "metadata")), isa.GFX942)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"bare", "names"} {
		f.Add(fixture(f, name))
		f.Add(elfOf(f, name))
		f.Add(codeobject.Bundle{{ID: codeobject.TargetID{Processor: "gfx942"}, Data: elfOf(f, name)}}.Marshal())
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if n, err := codeobject.Length(bytes.NewReader(file)); err == nil {
			assert.LessOrEqual(t, n, int64(codeobject.MaxFileSize))
		}
		o, err := codeobject.Load(file, isa.GFX942)
		if err != nil {
			assert.NotContains(t, err.Error(), "runtime error")
			return
		}
		for _, k := range o.Kernels {
			assert.LessOrEqual(t, k.DescriptorOffset+codeobject.DescriptorSize, uint64(o.DataSize()))
			assert.Less(t, k.Entry(), uint64(o.DataSize()))
		}
		if o.DataSize() < 1<<20 {
			if err := o.WriteImage(make([]byte, o.DataSize()), 1<<40); err != nil {
				assert.ErrorContains(t, err, "does not define")
			}
		}
	})
}

package codeobject_test

import (
	"bytes"
	"debug/elf"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
)

// FuzzMetadata puts its input in the place of a good code object's metadata note.
func FuzzMetadata(f *testing.F) {
	const noteHeader, sectionOffset, sectionSize = 20, 24, 32
	good := elfOf(f, "metadata")
	parsed, err := elf.NewFile(bytes.NewReader(good))
	require.NoError(f, err)
	index := slices.IndexFunc(parsed.Sections, func(s *elf.Section) bool { return s.Type == elf.SHT_NOTE })
	note, err := parsed.Sections[index].Data()
	require.NoError(f, err)
	f.Add(note[noteHeader:])
	f.Add([]byte("\x81\xadamdhsa.printf\x92\xa91:1:4:%d\n\xa80:0:ab,x"))
	f.Add([]byte("\x81\xaeamdhsa.kernels\x91\x81\xb4.reqd_workgroup_size\x94\x01\x01\x01\x01"))
	f.Fuzz(func(t *testing.T, document []byte) {
		file := slices.Concat(good, note[:noteHeader], document)
		le.PutUint32(file[len(good)+4:], uint32(len(document)))
		section := file[int(le.Uint64(file[40:]))+64*index:]
		le.PutUint64(section[sectionOffset:], uint64(len(good)))
		le.PutUint64(section[sectionSize:], uint64(noteHeader+len(document)))
		o, err := codeobject.Parse(file)
		if bytes.Equal(document, note[noteHeader:]) {
			require.NoError(t, err)
			require.True(t, o.Kernels[0].HasMetadata)
		} else if err != nil {
			require.NotContains(t, err.Error(), "malformed ELF", "that is a panic")
			return
		}
		for _, k := range o.Kernels {
			require.Positive(t, k.MaxFlatWorkgroupSize)
			for _, arg := range k.Args {
				require.LessOrEqual(t, uint64(arg.Offset)+uint64(arg.Size), uint64(k.KernargSize))
			}
		}
	})
}

// FuzzBundles also compresses its input, since the hash keeps random changes from getting past decompression.
func FuzzBundles(f *testing.F) {
	plain := codeobject.Bundle{{ID: codeobject.TargetID{Processor: "gfx942"}, Data: []byte("one")}, {ID: codeobject.TargetID{Processor: "gfx90a"}}}.Marshal()
	compressed, err := codeobject.Compress(plain)
	require.NoError(f, err)
	f.Add(plain, false)
	f.Add(plain, true)
	f.Add(slices.Concat(compressed, []byte{0, 0}, plain), false)
	f.Add(slices.Concat([]byte("CCOB\x01\x00\x01\x00"), compressed[12:]), false)
	f.Fuzz(func(t *testing.T, file []byte, compress bool) {
		want, wantErr := codeobject.Bundles(file)
		if n, err := codeobject.Length(bytes.NewReader(file)); wantErr == nil && bytes.HasPrefix(file, plain[:8]) {
			require.NoError(t, err)
			require.LessOrEqual(t, n, int64(len(file)))
			if compress {
				packed, err := codeobject.Compress(file)
				require.NoError(t, err)
				got, err := codeobject.Bundles(packed)
				require.NoError(t, err)
				require.Equal(t, want[0].Targets(), got[0].Targets())
			}
		}
	})
}

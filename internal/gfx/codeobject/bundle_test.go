package codeobject_test

import (
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

func targetID(t *testing.T, text string) codeobject.TargetID {
	id, err := codeobject.ParseTargetID(text)
	require.NoError(t, err)
	require.Equal(t, text, id.String())
	return id
}

func TestSelection(t *testing.T) {
	for _, c := range []struct{ device, present, want string }{
		{"gfx90a", "gfx908 gfx90a:xnack+ gfx90a:xnack-", "gfx90a:xnack-"},
		{"gfx90a", "gfx90a:xnack+", "gfx90a:xnack+"},
		{"gfx90a:xnack+", "gfx90a:xnack- gfx90a gfx90a:xnack+", "gfx90a:xnack+"},
		{"gfx90a:xnack+", "gfx90a:xnack- gfx90a", "gfx90a"},
		{"gfx90a:sramecc+:xnack-", "gfx90a:sramecc- gfx90a:xnack+", ""},
		{"gfx906", "gfx9-generic:xnack- gfx906", "gfx906"},
		{"gfx906", "gfx900 gfx9-generic", "gfx9-generic"},
		{"gfx908", "gfx9-generic", ""},
		{"gfx701", "gfx700 gfx702", "gfx702"},
		{"gfx942", "gfx940 gfx1201", ""},
	} {
		var bundle codeobject.Bundle
		for _, name := range strings.Fields(c.present) {
			bundle = append(bundle, codeobject.Entry{ID: targetID(t, name)})
		}
		entry, err := bundle.Select(targetID(t, c.device))
		assert.Equal(t, c.want, entry.ID.String(), "%+v", c)
		if c.want == "" {
			var missing *codeobject.TargetError
			require.ErrorAs(t, err, &missing)
			assert.Equal(t, bundle.Targets(), missing.Present)
			assert.ErrorContains(t, err, strings.ReplaceAll(c.present, " ", ", "))
		}
	}
}

// compressed wraps a plain bundle as the documentation of clang's offload bundler lays it out.
func compressed(t *testing.T, plain []byte, version, method uint16) []byte {
	var stream bytes.Buffer
	if method == 0 {
		w := zlib.NewWriter(&stream)
		_, _ = w.Write(plain)
		require.NoError(t, w.Close())
	} else {
		w, err := zstd.NewWriter(&stream)
		require.NoError(t, err)
		_, _ = w.Write(plain)
		require.NoError(t, w.Close())
	}
	file := le.AppendUint16(le.AppendUint16([]byte("CCOB"), version), method)
	switch version {
	case 1:
		file = le.AppendUint32(file, uint32(len(plain)))
	case 2:
		file = le.AppendUint32(le.AppendUint32(file, uint32(24+stream.Len())), uint32(len(plain)))
	case 3:
		file = le.AppendUint64(le.AppendUint64(file, uint64(32+stream.Len())), uint64(len(plain)))
	}
	sum := md5.Sum(plain)
	return slices.Concat(file, sum[:8], stream.Bytes())
}

// exactReader fails the test if anything past its end is read, as that could fault in a program's memory.
type exactReader struct {
	t    *testing.T
	data []byte
}

func (r exactReader) ReadAt(p []byte, offset int64) (int, error) {
	require.LessOrEqual(r.t, int(offset)+len(p), len(r.data))
	return copy(p, r.data[offset:]), nil
}

func TestEveryContainerLoadsAndKnowsItsLength(t *testing.T) {
	object := elfOf(t, "bare")
	padding := codeobject.Entry{ID: targetID(t, "gfx900"), Data: make([]byte, 300<<10)} // makes several zstd blocks
	plain := codeobject.Bundle{padding, {ID: targetID(t, "gfx942"), Data: object}}.Marshal()
	files := [][]byte{object, plain}
	for version := range uint16(3) {
		files = append(files, compressed(t, plain, version+1, 0), compressed(t, plain, version+1, 1))
	}
	for i, file := range files {
		o, err := codeobject.Load(file, isa.GFX942)
		require.NoError(t, err, i)
		assert.Equal(t, "bare", o.Kernels[0].Name)

		n, err := codeobject.Length(exactReader{t, file})
		require.NoError(t, err, i)
		assert.EqualValues(t, len(file), n, i)

		_, err = codeobject.Load(file[:len(file)-1], isa.GFX942)
		assert.ErrorContains(t, err, "cut short", i)
	}
}

func TestDamagedCompressionIsRefused(t *testing.T) {
	for want, damage := range map[string]func([]byte){
		"version 9":      func(f []byte) { f[4] = 9 },
		"method 7":       func(f []byte) { f[6] = 7 },
		"limit of 2 GiB": func(f []byte) { le.PutUint32(f[12:], 3<<30) },
		"size and hash":  func(f []byte) { f[16]++ },
		"damaged":        func(f []byte) { f[24]++ },
	} {
		file := fixture(t, "bare")
		damage(file)
		_, err := codeobject.Load(file, isa.GFX942)
		assert.ErrorContains(t, err, want)
	}
}

func TestBundlesAgreeWithClang(t *testing.T) {
	bundler := testenv.Tool(t, "clang-offload-bundler-19")
	const device = "hipv4-amdgcn-amd-amdhsa--gfx942"
	dir := t.TempDir()
	object, bundle := filepath.Join(dir, "object"), filepath.Join(dir, "bundle")
	run := func(output string, args ...string) []byte {
		log, err := exec.Command(bundler, append(args, "-type=o", "-output="+output)...).CombinedOutput()
		require.NoError(t, err, "%s", log)
		file, err := os.ReadFile(output)
		require.NoError(t, err)
		return file
	}
	want := run(object, "-unbundle", "-targets="+device, "-input=testdata/metadata.hsaco")
	assert.Equal(t, want, elfOf(t, "metadata"))

	for _, option := range []string{"-bundle-align=4096", "-compress"} {
		file := run(bundle, option, "-targets=host-x86_64-unknown-linux,"+device, "-input="+os.DevNull, "-input="+object)
		bundles, err := codeobject.Bundles(file)
		require.NoError(t, err)
		assert.Equal(t, []codeobject.Bundle{{{ID: targetID(t, "gfx942"), Data: want}}}, bundles)
	}
}

func BenchmarkLoad(b *testing.B) {
	file := fixture(b, "metadata")
	for b.Loop() {
		_, err := codeobject.Load(file, isa.GFX942)
		require.NoError(b, err)
	}
}

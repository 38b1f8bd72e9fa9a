package array

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const fromNumPy = "../../testdata/language/data/"

func TestWriteMatchesNumPy(t *testing.T) {
	file, err := os.ReadFile(fromNumPy + "plain.npy")
	require.NoError(t, err)
	a, err := ReadNPY(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	var written bytes.Buffer
	require.NoError(t, a.WriteNPY(&written))
	assert.Equal(t, bytes.Replace(file, []byte("(2, 3), }"), []byte("(6,), }  "), 1), written.Bytes())

	_, err = ReadNPY(bytes.NewReader(file), int64(len(file)-1))
	assert.ErrorContains(t, err, "needs 24 bytes of data, but it has 23")
}

func FuzzReadNPY(f *testing.F) {
	for _, name := range []string{"plain", "big-endian", "fortran", "version2"} {
		file, err := os.ReadFile(fromNumPy + name + ".npy")
		require.NoError(f, err)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if a, err := ReadNPY(bytes.NewReader(file), int64(len(file))); err == nil {
			assert.Less(t, len(a.Data), len(file))
		}
	})
}

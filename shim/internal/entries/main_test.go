package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const symbols = "[hip_4.2]\nhipFirst(ptr, i32)\nhipUnknown\nhipLast(i64) text\n"

func generateFrom(t *testing.T, symbols, source string) (map[string][]byte, error) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "symbols.txt"), []byte(symbols), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.go"), []byte("package main\n"+source), 0o600))
	return generate(dir)
}

func TestMistakesAreRefused(t *testing.T) {
	for source, want := range map[string]string{
		"func hipFirst(t *thread, out *int32) error":           "hipFirst is (ptr) status, but C calls it as hipFirst(ptr, i32) status",
		"func hipFirst(t *thread, out *int32, n int) error":    "is (ptr, i64) status",
		"func hipFirst(t *thread, out *int32, b bool) error":   "Go's bool",
		"func hipFirst(out *int32, t *thread, n int32) error":  "Go's *thread",
		"func hipFirst(t *thread, out *int32, n int32) handle": "is (ptr, i32) ptr",
		"func hipFrist(t *thread, out *int32, n int32) error":  "hipFirst",
		"func hipUnknown() error":                              "needs its prototype",
	} {
		files, err := generateFrom(t, symbols, source)
		require.ErrorContains(t, err, want)
		assert.Empty(t, files)
	}
	_, err := generateFrom(t, symbols+"hipOther() = hipAbsent\n", "")
	require.ErrorContains(t, err, "no such function")
}

func TestANewFunctionChangesNoLineOfAnother(t *testing.T) {
	const last = "func hipLast(n sizeT) unsafe.Pointer\n"
	before, err := generateFrom(t, symbols, last)
	require.NoError(t, err)
	after, err := generateFrom(t, strings.Replace(symbols, "\n", "\nhipNew(i32)\n", 1), last+"func hipNew(t *thread, n int32) error\n")
	require.NoError(t, err)
	for name, text := range before {
		assert.Subset(t, strings.Split(string(after[name]), "\n"), strings.Split(string(text), "\n"), name)
		assert.Contains(t, string(after[name]), "hipNew", name)
	}
}

package toolchain

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/cachedir"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
)

// A cache has 256 directories, each of which keeps its newest results.
const resultsPerDirectory = 32

// CompileCached is Compile, but reuses the result of an equal job and toolchain. Only an OpenCL
// source that is given as text and can read nothing else is cached, so no result is ever stale.
func (t *Toolchain) CompileCached(ctx context.Context, job Job) (result Result, err error) {
	dir, err := cachedir.Path()
	if err != nil || !job.selfContained() {
		return t.Compile(ctx, job)
	}
	key, err := t.key(job)
	if err != nil {
		return t.Compile(ctx, job)
	}
	path := filepath.Join(dir, "kernels", key[:2], key[2:])
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		if gob.NewDecoder(file).Decode(&result) == nil {
			return result, nil
		}
	}
	if result, err = t.Compile(ctx, job); err == nil {
		store(path, result)
	}
	return result, err
}

var (
	lineSplice   = lazy.Regexp(`(\\|\?\?/)\s*\n`)
	readsOutside = lazy.Regexp(`include|import|embed|incbin|__DATE|__TIME`)
	plainOption  = lazy.Regexp(`^-([DUIO]|cl-|w$|W[^,]*$|Xclang$)`)
)

func (job *Job) selfContained() bool {
	text := lineSplice().ReplaceAllString(job.Prelude+job.Source+strings.Join(job.Options, " "), "")
	return job.Language == OpenCL && job.Source != "" && !readsOutside().MatchString(text) &&
		!slices.ContainsFunc(job.Options, func(o string) bool { return !plainOption().MatchString(o) })
}

// key digests a job, our flags and headers, and the size and date of each file of the toolchain.
func (t *Toolchain) key(job Job) (string, error) {
	flags, err := t.languageFlags(job.Language, job.Targets, job.Options, "")
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%#v %#v %q %q %q\n", *t, job, flags, targetFlags(job.Language, ""), os.Getenv("CCC_OVERRIDE_OPTIONS"))
	files := []string{t.Clang, filepath.Join(t.Prefix(), "bin", "ld.lld")}
	for _, target := range job.Targets {
		dir, _ := t.DeviceLibraries(target) // languageFlags has found it
		libraries, _ := filepath.Glob(filepath.Join(dir, "*.bc"))
		files = append(files, libraries...)
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(hash, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	printf, err := headers.ReadFile("include/gfxsim_printf.h")
	hash.Write(printf)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// store keeps a result if it can: without a cache, builds are only slower.
func store(path string, result Result) {
	dir := filepath.Dir(path)
	_ = os.MkdirAll(dir, 0o777)
	_ = atomicfile.Write(path, func(w io.Writer) error { return gob.NewEncoder(w).Encode(result) })
	entries, _ := os.ReadDir(dir)
	var kept []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			kept = append(kept, info)
		}
	}
	slices.SortFunc(kept, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range kept[min(len(kept), resultsPerDirectory):] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
}

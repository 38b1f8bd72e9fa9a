package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/gfxsim/gfxsim/internal/base/cachedir"
	"github.com/gfxsim/gfxsim/internal/base/linked"
	"github.com/gfxsim/gfxsim/internal/base/version"
)

const soname = "libamdhip64.so.6"

// aliases are the other names under which programs look for the library.
var aliases = []string{"libamdhip64.so.5", "libamdhip64.so.7", "libamdhip64.so", "libhiprtc.so.5", "libhiprtc.so.6", "libhiprtc.so.7", "libhiprtc.so"}

// Library is a directory that holds the shim.
type Library string

// Path returns the shared object itself.
func (l Library) Path() string { return filepath.Join(string(l), soname) }

func (l Library) exists() bool {
	_, err := os.Stat(l.Path())
	return err == nil
}

// libraryName names a library after what it is built from, so that a stale one is never found.
func libraryName(source fs.FS) (string, error) {
	hash := xxh3.New()
	fmt.Fprintln(hash, version.String())
	buffer := make([]byte, 32<<10) // every exec does this, and fresh memory would cost more than the hash
	err := linked.EachSource(source, func(path string) error {
		file, err := source.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		size, err := io.CopyBuffer(hash, file, buffer)
		fmt.Fprintln(hash, path, size)
		return err
	})
	return fmt.Sprintf("shim-%s-%x", runtime.GOARCH, hash.Sum(nil)), err
}

// ShippedDir returns where a release archive keeps its library: lib, beside the executable.
func ShippedDir() (string, error) {
	self, err := os.Executable()
	return filepath.Join(filepath.Dir(self), "lib"), err
}

// FindLibrary returns the shim that is built from source, which is gfxsim.Source: the shipped
// one, or else one in the user's cache, which it builds if need be and says so on notices.
func FindLibrary(ctx context.Context, source fs.FS, notices io.Writer) (Library, error) {
	name, err := libraryName(source)
	if err != nil {
		return "", err
	}
	if dir, err := ShippedDir(); err == nil && Library(filepath.Join(dir, name)).exists() {
		return usable(Library(filepath.Join(dir, name)))
	}
	cache, err := cachedir.Path()
	if err != nil {
		return "", noPlace(err)
	}
	return install(ctx, source, filepath.Join(cache, name), notices)
}

// InstallLibrary builds the shim under a directory, unless it is there already.
func InstallLibrary(ctx context.Context, source fs.FS, under string, notices io.Writer) (Library, error) {
	name, err := libraryName(source)
	if err != nil {
		return "", err
	}
	return install(ctx, source, filepath.Join(under, name), notices)
}

func noPlace(cause error) error {
	return fmt.Errorf("no place to keep the HIP library (set GFXSIM_CACHE): %w", cause)
}

func usable(l Library) (Library, error) {
	if strings.ContainsAny(string(l), ":;") {
		return "", fmt.Errorf("the dynamic loader cannot take the path %s, which has a colon or a semicolon", l)
	}
	return l, nil
}

func install(ctx context.Context, source fs.FS, dir string, notices io.Writer) (Library, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	l, err := usable(Library(dir))
	if err != nil || l.exists() {
		return l, err
	}
	if err := CheckBuildTools(ctx); err != nil {
		return "", err
	}
	_, _ = fmt.Fprintf(notices, "gfxsim: building the HIP library in %s; this happens once, and may take a minute\n", dir)
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", noPlace(err)
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "building-")
	if err != nil {
		return "", noPlace(err)
	}
	defer os.RemoveAll(work)
	built := Library(filepath.Join(work, "lib"))
	if err := build(ctx, source, filepath.Join(work, "source"), built); err != nil {
		return "", err
	}
	// The rename makes it appear whole. If it fails because another run was first, that one's will do.
	if err := os.Rename(string(built), dir); err != nil && !l.exists() {
		return "", err
	}
	return l, nil
}

// CheckBuildTools returns what is missing for building the library, or nil.
func CheckBuildTools(ctx context.Context) error {
	const why = "the first `gfxsim exec` builds a library"
	if runtime.GOOS != "linux" {
		return errors.New("programs can be run only on Linux")
	}
	cc, err := exec.CommandContext(ctx, "go", "env", "CC").Output()
	if err != nil {
		return fmt.Errorf("%s, which needs Go on PATH; a release archive has it ready made: %w", why, err)
	}
	if _, err := exec.LookPath(append(strings.Fields(string(cc)), "gcc")[0]); err != nil {
		return fmt.Errorf("%s, which needs a C compiler: install the packages gcc and libc6-dev, or set CC: %w", why, err)
	}
	return nil
}

func build(ctx context.Context, source fs.FS, tree string, l Library) error {
	err := linked.WriteSource(source, tree)
	if err != nil {
		return err
	}
	// With -trimpath, Go's build cache serves every such tree.
	link := fmt.Sprintf(`-w -X %s/internal/base/version.release=%s -extldflags '-Wl,-soname,%s -Xlinker "--version-script=%s" -T "%s"'`,
		version.Module, version.String(), soname, filepath.Join(tree, "shim", "versions_gen.map"), filepath.Join(tree, "shim", "start.ld"))
	cmd := exec.CommandContext(ctx, "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags", link, "-o", l.Path(), "./shim")
	cmd.Dir, cmd.Env = tree, append(os.Environ(), "CGO_ENABLED=1", "GOWORK=off", "GOOS=linux", "GOARCH="+runtime.GOARCH)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building the HIP library: %w\n%s", cmp.Or(ctx.Err(), err), output)
	}
	err = os.WriteFile(filepath.Join(string(l), "gfxsim.icd"), []byte(soname+"\n"), 0o666)
	for _, alias := range aliases {
		err = errors.Join(err, os.Symlink(soname, filepath.Join(string(l), alias)))
	}
	return errors.Join(err, os.Remove(strings.TrimSuffix(l.Path(), ".6")+".h"))
}

package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/cachedir"
	"github.com/gfxsim/gfxsim/internal/base/shell"
)

//go:embed include
var headers embed.FS

// Command is a command line, starting with the program.
type Command []string

// String quotes the command for a shell.
func (c Command) String() string { return shell.Join(c...) }

// CompileError says that the compiler refused its input.
type CompileError struct {
	What string
	Log  string // the compiler's messages
}

func (e *CompileError) Error() string {
	return fmt.Sprintf("%s failed:\n%s", e.What, strings.TrimSpace(e.Log))
}

// Streams are a compiler's standard input and output. Without a Stdout, its output joins its messages.
type Streams struct {
	Stdin  io.Reader
	Stdout io.Writer
}

// run returns what the command printed.
func (c Command) run(ctx context.Context, what string) (string, error) {
	return c.runWith(ctx, what, Streams{})
}

func (c Command) runWith(ctx context.Context, what string, streams Streams) (string, error) {
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Stdin = streams.Stdin
	cmd.Stdout = cmp.Or[io.Writer](streams.Stdout, &log)
	cmd.Stderr = &log
	err := cmd.Run()
	out := log.Bytes()
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.As(err, &exit) && len(out) > 0:
		err = &CompileError{what, string(out)}
	case err != nil:
		err = fmt.Errorf("%s failed: %s: %w", what, c[0], err)
	}
	return string(out), err
}

// workspace is a temporary directory that starts out with our headers.
type workspace string

func newWorkspace() (workspace, error) {
	dir, err := os.MkdirTemp("", "gfxsim-cc-")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, headers); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return workspace(dir), nil
}

// lastingHeaders returns a directory of our headers that outlives the workspace, since dependency files
// and debug information name them. Without a cache it is the workspace's own.
func (w workspace) lastingHeaders() string {
	hash := sha256.New()
	entries, _ := headers.ReadDir("include") // embedded
	for _, entry := range entries {
		text, _ := headers.ReadFile("include/" + entry.Name())
		hash.Write(text)
	}
	cache, err := cachedir.Path()
	if err == nil {
		cache, err = filepath.Abs(cache)
	}
	dir := filepath.Join(cache, fmt.Sprintf("include-%x", hash.Sum(nil)[:8]))
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); err == nil && !exists(path) {
			text, _ := headers.ReadFile("include/" + entry.Name())
			err = cmp.Or(os.MkdirAll(dir, 0o777), atomicfile.Write(path, func(out io.Writer) error {
				_, err := out.Write(text)
				return err
			}))
		}
	}
	if err != nil {
		return w.path("include")
	}
	return dir
}

func (w workspace) path(name string) string { return filepath.Join(string(w), name) }

func (w workspace) write(name, text string) (string, error) {
	return w.path(name), os.WriteFile(w.path(name), []byte(text), 0o600)
}

func (w workspace) remove() { _ = os.RemoveAll(string(w)) }

// notAFlag keeps clang from reading a file's name as an option or a response file.
func notAFlag(path string) string {
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "@") {
		return "./" + path
	}
	return path
}

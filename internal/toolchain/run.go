package toolchain

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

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

// run returns what the command printed.
func (c Command) run(ctx context.Context, what string) (string, error) {
	out, err := exec.CommandContext(ctx, c[0], c[1:]...).CombinedOutput()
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

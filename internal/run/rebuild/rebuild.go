// Package rebuild makes a gfxsim command that has outside modules linked in.
//
// It writes out the source that gfxsim carries, adds the modules to that, and builds it. The new command carries
// the changed source in turn, so the HIP library that it builds for `exec` has the modules too.
package rebuild

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/linked"
	"github.com/gfxsim/gfxsim/internal/base/version"
)

const command = version.Module + "/cmd/gfxsim"

// builder is one build in progress.
type builder struct {
	tree string
	// local has, for each module that is not published, the directory that the user knows it by.
	local map[string]*localModule
}

// Command builds sources, with the packages that with names, as the program out.
// It returns what that prints of its extensions.
func Command(ctx context.Context, sources []fs.FS, with []string, out string) (extensions string, err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return "", fmt.Errorf("building needs Go on PATH: %w", err)
	}
	if len(linked.Modules()) > 0 {
		return "", errors.New("this gfxsim has modules linked in already; use a plain one, and name every module")
	}
	work, err := os.MkdirTemp("", "gfxsim-build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	b := &builder{tree: work, local: map[string]*localModule{}}
	if out, err = b.checkOutput(ctx, out); err != nil {
		return "", err
	}
	for _, source := range sources {
		if err := linked.WriteSource(source, work); err != nil {
			return "", err
		}
	}
	if err := b.addModules(ctx, with); err != nil {
		return "", err
	}
	return b.build(ctx, out)
}

// checkOutput returns the whole path of the new command, which may replace an earlier one but no other file.
func (b *builder) checkOutput(ctx context.Context, out string) (string, error) {
	path, err := filepath.Abs(out)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err == nil {
		described, _ := b.goCommand(ctx, b.tree, "version", "-m", path) // it fails for most files
		if info.IsDir() || !bytes.Contains(described, []byte("\tpath\t"+command+"\n")) {
			return "", fmt.Errorf("%s exists and is not a gfxsim command, so it is not overwritten; choose another --out", out)
		}
	}
	return path, os.MkdirAll(filepath.Dir(path), 0o777)
}

func (b *builder) addModules(ctx context.Context, with []string) error {
	// A module requires some version of gfxsim, which must not be fetched: it gets this one.
	if _, err := b.goCommand(ctx, b.tree, "mod", "edit", "-replace", version.Module+"=./"); err != nil {
		return err
	}
	var packages []string
	imports := "package main\n\n"
	for _, text := range with {
		path, err := b.find(ctx, text)
		if err != nil {
			return fmt.Errorf("--with %s: %w", text, err)
		}
		packages = append(packages, path)
		imports += fmt.Sprintf("import _ %q\n", path)
	}
	modules, err := b.keepModules(ctx, packages)
	if err != nil {
		return err
	}
	list, err := json.Marshal(modules)
	err = errors.Join(err, linked.WriteFile(b.tree, linked.List, list),
		linked.WriteFile(b.tree, "cmd/gfxsim/with.go", []byte(imports)), linked.WriteFile(b.tree, "shim/with.go", []byte(imports)))
	if err != nil {
		return err
	}
	// The command embeds go.mod, which must by then be complete for the library too.
	_, err = b.goCommand(ctx, b.tree, "list", "-mod=mod", "-buildvcs=false", "-deps", "-e", command, "./shim")
	return err
}

// build compiles the command, and moves it into place if its extensions are in order.
func (b *builder) build(ctx context.Context, out string) (extensions string, err error) {
	fresh := fmt.Sprintf("%s.building-%d", out, os.Getpid())
	defer os.Remove(fresh)
	link := fmt.Sprintf("-s -w -X %s/internal/base/version.release=%s", version.Module, version.String())
	if _, err := b.goCommand(ctx, b.tree, "build", "-trimpath", "-buildvcs=false", "-ldflags", link, "-o", fresh, command); err != nil {
		return "", err
	}
	listed, err := exec.CommandContext(ctx, fresh, "list", "--added").CombinedOutput()
	switch {
	case err != nil:
		return "", fmt.Errorf("the new command does not start: %s", cmp.Or(strings.TrimPrefix(string(bytes.TrimSpace(listed)), "gfxsim: "), err.Error()))
	case len(listed) == 0:
		return "", errors.New("no extension is registered: call ext.Register from an init function of the package that --with names")
	}
	return string(listed), os.Rename(fresh, out)
}

// goCommand runs the Go tool for this host. Its errors name local files as the user knows them.
func (b *builder) goCommand(ctx context.Context, dir string, args ...string) ([]byte, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	output, err := cmd.Output()
	if err == nil {
		return output, nil
	}
	text := strings.TrimSpace(complaints.String())
	for _, m := range b.local {
		text = strings.ReplaceAll(text, linked.Built+"/"+m.folder+"/", m.known+"/")
	}
	return nil, fmt.Errorf("go %s: %w\n%s", args[0], cmp.Or(ctx.Err(), err), text)
}

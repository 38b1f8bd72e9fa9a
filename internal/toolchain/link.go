package toolchain

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// LinkBitcode links modules of LLVM bitcode, as -fgpu-rdc makes them, into a code object. The options go to the linker.
func LinkBitcode(ctx context.Context, target isa.Target, modules [][]byte, options []string) ([]byte, error) {
	t, err := Find()
	if err != nil {
		return nil, err
	}
	w, err := newWorkspace()
	if err != nil {
		return nil, err
	}
	defer w.remove()
	output := w.path("linked.hsaco")
	// The modules are optimised as one, since a kernel's registers depend on the functions that it calls.
	command := slices.Concat(Command{t.Clang}, targetFlags(Assembly, target.String()), Command{"-nogpulib", "-flto", optimisation, "-o", output})
	for i, module := range modules {
		path, err := w.write(fmt.Sprint(i, ".bc"), string(module))
		if err != nil {
			return nil, err
		}
		command = append(command, path)
	}
	for _, option := range options {
		command = append(command, "-Xlinker", option)
	}
	if _, err := command.run(ctx, "linking for "+target.String()); err != nil {
		return nil, err
	}
	return os.ReadFile(output)
}

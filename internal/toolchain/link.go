package toolchain

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// LinkBitcode links modules of LLVM bitcode or IR text, as -fgpu-rdc makes them, into a code object. The options are clang's.
func LinkBitcode(ctx context.Context, target isa.Target, modules [][]byte, options []string) ([]byte, error) {
	// The modules are optimised as one, since a kernel's registers depend on the functions that it calls.
	flags := slices.Concat(Command{"-flto"}, options)
	for i := 1; i < len(options); i++ {
		if options[i-1] == "-mllvm" { // the linker generates the code, and clang does not pass these on
			flags = append(flags, "-Xlinker", "-mllvm", "-Xlinker", options[i])
		}
	}
	return runOnBitcode(ctx, "linking", target, modules, flags)
}

// BitcodeText returns a module of LLVM bitcode as IR text.
func BitcodeText(ctx context.Context, target isa.Target, module []byte) (string, error) {
	text, err := runOnBitcode(ctx, "reading bitcode", target, [][]byte{module}, Command{"-S", "-emit-llvm"})
	return string(text), err
}

// runOnBitcode returns what clang makes of some modules.
func runOnBitcode(ctx context.Context, what string, target isa.Target, modules [][]byte, flags Command) ([]byte, error) {
	t, err := Find()
	if err != nil {
		return nil, err
	}
	w, err := newWorkspace()
	if err != nil {
		return nil, err
	}
	defer w.remove()
	output := w.path("output")
	command := slices.Concat(Command{t.Clang}, targetFlags(Assembly, target.String()), flags, Command{"-nogpulib", "-o", output})
	for i, module := range modules {
		path, err := w.write(fmt.Sprint(i, ".bc"), string(module))
		if err != nil {
			return nil, err
		}
		command = append(command, path)
	}
	if _, err := command.run(ctx, what+" for "+target.String()); err != nil {
		return nil, err
	}
	return os.ReadFile(output)
}

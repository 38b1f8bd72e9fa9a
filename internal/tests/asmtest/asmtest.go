// Package asmtest assembles instructions for tests, with LLVM.
package asmtest

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/llvm"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

// A text names the halves of registers in all its 16-bit operands, or in none.
var namesHalves = regexp.MustCompile(`v\d+\.[lh]\b`)

// Assemble returns the machine code of text, which may have labels, for waves of waveSize lanes.
// Each call starts a process, so assemble many instructions at once. Without LLVM the test
// is skipped, or fails in CI.
func Assemble(t testing.TB, target isa.Target, waveSize int, text string) []byte {
	t.Helper()
	halves := "-"
	if namesHalves.MatchString(text) {
		halves = "+"
	}
	cmd := exec.Command(testenv.Tool(t, llvm.MC), "-triple=amdgcn-amd-amdhsa", "-mcpu="+target.String(),
		fmt.Sprintf("-mattr=+wavefrontsize%d,%sreal-true16", waveSize, halves), "-filetype=obj", "-o", "-")
	cmd.Stdin = strings.NewReader(text + "\n")
	var diagnostics strings.Builder
	cmd.Stderr = &diagnostics
	object, err := cmd.Output()
	require.NoError(t, err, "assembling for %v:\n%s", target, &diagnostics)
	file, err := elf.NewFile(bytes.NewReader(object))
	require.NoError(t, err)
	code, err := file.Section(".text").Data()
	require.NoError(t, err)
	return code
}

// Decode assembles text and decodes all of it.
func Decode(t testing.TB, target isa.Target, waveSize int, text string) []isa.Inst {
	t.Helper()
	var insts []isa.Inst
	for code := Assemble(t, target, waveSize, text); len(code) > 0; {
		in, err := isa.Decode(target, waveSize, code)
		require.NoError(t, err)
		insts = append(insts, in)
		code = code[in.Size:]
	}
	return insts
}

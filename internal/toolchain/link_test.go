package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

const (
	irTriple = "target triple = \"amdgcn-amd-amdhsa\"\n"
	irCallee = irTriple + "define hidden i32 @answer(i32 %n) { %sum = add i32 %n, 41\n ret i32 %sum }"
	irCaller = irTriple + `declare hidden i32 @answer(i32)
define protected amdgpu_kernel void @ask(ptr addrspace(1) %out, i32 %n) {
  %a = call i32 @answer(i32 %n)
  store i32 %a, ptr addrspace(1) %out
  ret void
}`
)

func TestLinkingTakesClangsOptions(t *testing.T) {
	testenv.Need(t, Check(Assembly))
	link := func(options ...string) *codeobject.Object {
		code, err := LinkBitcode(t.Context(), isa.GFX90A, [][]byte{[]byte(irCaller), []byte(irCallee)}, options)
		require.NoError(t, err)
		object, err := codeobject.Parse(code)
		require.NoError(t, err)
		return object
	}
	_, called := link("-O0").Symbol("answer")
	assert.True(t, called)
	_, called = link("-O3", "-ffast-math").Symbol("answer")
	assert.False(t, called, "it is inlined")
	object := link("-O3", "-mllvm", "-inline-threshold=-100000")
	_, called = object.Symbol("answer")
	assert.True(t, called, "the option forbids inlining")

	_, err := LinkBitcode(t.Context(), isa.GFX90A, [][]byte{[]byte(irCaller)}, nil)
	assert.ErrorContains(t, err, "answer")
}

func TestUnbundlingWhatClangAndArWrite(t *testing.T) {
	testenv.Need(t, Check(HIP))
	clang, err := Find()
	require.NoError(t, err)
	dir := t.TempDir()
	made := func(output string, command ...string) []byte {
		_, err := Command(command).run(t.Context(), "making "+output)
		require.NoError(t, err)
		data, err := os.ReadFile(output)
		require.NoError(t, err)
		return data
	}
	source := write(t, dir, "part.hip", "__attribute__((device)) int answer() { return 42; }")
	member, library := filepath.Join(dir, "a-name-too-long-for-a-header.bc"), filepath.Join(dir, "parts.a")
	bundle := made(member, clang.Clang, "--offload-arch=gfx908", "--offload-arch=gfx90a", "--cuda-device-only", "--gpu-bundle-output",
		"-fgpu-rdc", "-nogpuinc", "-nogpulib", "-c", "-emit-llvm", source, "-o", member)
	archive := made(library, testenv.Tool(t, "ar"), "qc", library, write(t, dir, "odd.bc", string(bundle)+"\x00"), member)

	modules, err := UnbundleArchive(archive, isa.GFX90A)
	require.NoError(t, err)
	require.Len(t, modules, 2)
	for _, module := range modules {
		text, err := BitcodeText(t.Context(), isa.GFX90A, module)
		require.NoError(t, err)
		assert.Contains(t, text, `"target-cpu"="gfx90a"`)
	}

	_, err = Unbundle(bundle, isa.GFX942)
	require.ErrorContains(t, err, "gfx942")
	for want, bad := range map[string][]byte{"not an archive": bundle, "header": archive[:20], "cut short": archive[:len(archive)-8]} {
		_, err = UnbundleArchive(bad, isa.GFX90A)
		assert.ErrorContains(t, err, want)
	}
}

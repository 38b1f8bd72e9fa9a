package toolchain

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

var gfx942 = []isa.Target{isa.GFX942}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

func TestOpenCLBuildsForEachTargetAndCodeObjectVersion(t *testing.T) {
	testenv.Need(t, Check(OpenCL))
	for version, option := range map[int]string{4: "-mcode-object-version=4", 6: "-mcode-object-version=6"} {
		result, err := Compile(t.Context(), Job{
			Source: `kernel void k(int n) { printf("%d\n", n + OFFSET + FROM_PRELUDE); }`, Language: OpenCL,
			Targets: []isa.Target{isa.GFX900, isa.GFX942}, Features: ":xnack+",
			Prelude: "#define FROM_PRELUDE 1", Options: []string{"-DOFFSET=2", option},
		})
		require.NoError(t, err)
		assert.Contains(t, result.Commands[1].String(), "-mcpu=gfx942:xnack+")
		o, err := codeobject.Load(result.Code, isa.GFX900)
		require.NoError(t, err)
		assert.Equal(t, version, o.Version)
		assert.Equal(t, "gfx900:xnack+", o.ID.String())
		_, found := o.Kernels[0].HiddenArg(codeobject.HiddenPrintfBuffer)
		assert.True(t, found)
	}
}

func TestAssemblyAsEditorsSaveIt(t *testing.T) {
	testenv.Need(t, Check(Assembly))
	dir := filepath.Join(t.TempDir(), `a "b" ü`)
	write(t, dir, "beside.inc", "s_nop 1\n")
	var want []byte
	for _, text := range []string{".include \"beside.inc\"\nfinish\n", "\ufeff.include \"beside.inc\"\r\nfinish"} {
		job := Job{File: write(t, dir, "k.s", text), Targets: gfx942, Prelude: ".macro finish\ns_endpgm\n.endm", Reproducible: true}
		result, err := Compile(t.Context(), job)
		require.NoError(t, err)
		assert.Contains(t, string(result.Code), "\x01\x00\x80\xbf\x00\x00\x81\xbf")
		assert.NotContains(t, string(result.Code), "LLD")
		if want != nil {
			assert.Equal(t, want, result.Code)
		}
		want = result.Code
	}
}

func TestErrorsNameTheUsersFileAndLine(t *testing.T) {
	testenv.Need(t, Check(Assembly))
	result, err := Compile(t.Context(), Job{File: "mine.s", Source: "s_nop 0\ns_wrong\n", Prelude: "\n\n", Targets: gfx942})
	var refusal *CompileError
	require.ErrorAs(t, err, &refusal)
	assert.Contains(t, refusal.Log, "\nmine.s:2:1: error")
	assert.Equal(t, refusal.Log, result.Log)
}

func TestFindNamesWhatIsMissing(t *testing.T) {
	if exists("/opt/rocm/llvm/bin/clang") {
		t.Skip("an installed ROCm cannot be hidden")
	}
	bin := t.TempDir()
	for name, value := range map[string]string{"PATH": bin, "GFXSIM_CLANG": "", "ROCM_PATH": "", "HIP_DEVICE_LIB_PATH": bin} {
		t.Setenv(name, value)
	}
	missing := func(want string) {
		t.Helper()
		var err *MissingError
		require.ErrorAs(t, Check(OpenCL), &err)
		assert.ErrorContains(t, err, want)
	}
	missing("install the packages clang-19")
	write(t, bin, "clang", "#!/bin/sh\necho 14.0.6\n")
	missing("clang 17 or later")
	write(t, bin, "clang-18", "")
	newest := write(t, bin, "clang-20", "")
	missing("lld-20")
	write(t, bin, "ld.lld", "")
	missing("rocm-device-libs")
	tools, err := Find()
	require.NoError(t, err)
	assert.Equal(t, newest, tools.Clang)

	rocm := t.TempDir()
	write(t, rocm, "llvm/bin/clang", "#!/bin/sh\necho 18.0.0git\n")
	write(t, rocm, "amdgcn/bitcode/oclc_isa_version_942.bc", "")
	t.Setenv("ROCM_PATH", rocm)
	t.Setenv("HIP_DEVICE_LIB_PATH", "")
	tools, err = Find()
	require.NoError(t, err)
	dir, err := tools.DeviceLibraries(isa.GFX942)
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(rocm, "amdgcn", "bitcode"), dir)
}

func TestAProgramLinksWithOnlyTheHeaders(t *testing.T) {
	testenv.Need(t, Check(HIP))
	tools, err := Find()
	require.NoError(t, err)
	root, err := tools.HIPRoot()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(root, "include"), filepath.Join(dir, "include")))
	t.Setenv("HIP_PATH", dir)

	source := write(t, dir, "app.hip", `
		__global__ void count(unsigned *n) { atomicInc(n, 9); __threadfence(); __syncthreads(); }
		int main() { unsigned *n; if (hipMalloc(&n, 4)) return 1; count<<<1, 64>>>(n); return hipDeviceSynchronize(); }`)
	app := filepath.Join(dir, "app")
	result, err := tools.Build(t.Context(), Program{Inputs: []string{source}, Output: app, Targets: gfx942})
	require.NoError(t, err)
	assert.Empty(t, result.Log)
	assert.Contains(t, result.Commands[0].String(), "-L "+filepath.Join(os.TempDir(), "gfxsim-cc-"))

	f, err := elf.Open(app)
	require.NoError(t, err)
	defer f.Close()
	libraries, err := f.ImportedLibraries()
	require.NoError(t, err)
	assert.Regexp(t, `^libamdhip64\.so\.\d+$`, libraries[0])

	file, err := os.ReadFile(app)
	require.NoError(t, err)
	o, err := codeobject.Load(file, isa.GFX942)
	require.NoError(t, err)
	assert.Equal(t, "count(unsigned int*)", codeobject.Demangle(o.Kernels[0].Name))
}

func TestInputsKeepTheirPlaceAndLanguage(t *testing.T) {
	args := ParseArguments(strings.Fields("a.o -Xlinker -y -I inc -x hip b.txt -lm -xnone c.a -o out"))
	assert.Len(t, args.Inputs(), 3)
	assert.Equal(t, "a.o -Xlinker -y -I inc -x hip b.txt -lm -x none c.a -o out", strings.Join(args.words(), " "))
}

func TestTargetsThatAreNotSimulatedAreLeftOutOfAList(t *testing.T) {
	native := []codeobject.TargetID{{Processor: "gfx90a"}}
	for line, want := range map[string]string{
		"": "[gfx90a]",
		"--offload-arch=native,gfx900 --offload-arch gfx900": "[gfx90a gfx900]",
		"--amdgpu-target=gfx1151;gfx90a:xnack+;gfx942":       "[gfx90a:xnack+ gfx942] gfx1151",
		"--offload-arch=gfx11-generic,gfx10-1-generic":       "[gfx11-generic] gfx10-1-generic",
		"--offload-arch=gfx1151":                             "the targets are",
		"--offload-arch=gfx942,sm_80":                        "the targets are",
	} {
		rest, ids, note, err := ParseArguments(strings.Fields(line)).Targets(native)
		if err != nil {
			require.ErrorContains(t, err, want, line)
			continue
		}
		wantIDs, wantNote, _ := strings.Cut(want, "]")
		assert.Equal(t, wantIDs+"]", fmt.Sprint(ids), line)
		assert.Contains(t, note, wantNote, line)
		assert.Empty(t, rest, line)
	}
}

func TestCommandsSurviveAShell(t *testing.T) {
	word := `it's $HOME; "x" *`
	out, err := exec.Command(testenv.Tool(t, "sh"), "-c", Command{"printf", "%s|%s", word, ""}.String()).Output()
	require.NoError(t, err)
	assert.Equal(t, word+"|", string(out))
}

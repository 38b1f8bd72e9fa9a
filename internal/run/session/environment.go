package session

import (
	"os"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/sim"
)

// rocmVariable matches what ROCm's runtimes may read. Each release adds some, so whole families count.
// Programs have variables of their own that begin with GPU_ or AMD_, so those families are narrower.
var rocmVariable = lazy.Regexp(`^(HIP|HIPRTC|HSA|HSAKMT|HCC|ROC|ROCR|DEBUG_CLR|DEBUG_HIP)_|` +
	`^AMD_(SERIALIZE|OCL|OPT|GPU|DIRECT|CPU)_|` +
	`^GPU_(MAX|ENABLE|FORCE|PINNED|STAGING|RESOURCE|PREFERRED|BLIT|FLUSH|SINGLE|STREAMOPS|XFER|CP|NUM_MEM|WAVES)_|` +
	`^(GPU_DEVICE_ORDINAL|CUDA_VISIBLE_DEVICES|OPENCL_USE_NC_MEMORY_POLICY|OCL_SET_SVM_SIZE|REMOTE_ALLOC|DISABLE_DEFERRED_ALLOC|CL_KHR_FP64)$`)

// harmless matches those that choose tools, places or messages, and so change no figure.
var harmless = lazy.Regexp(`_(PATH|DIR|HOME|ROOT|VERSION_(MAJOR|MINOR|PATCH)|MESSAGE)$|` +
	`^HIP_(PLATFORM|COMPILER|RUNTIME|VERSION|ARCH|ARCHITECTURES|DB|TRACE_API|PRINT_ENV)$|^HCC_AMDGPU_TARGET$`)

// asModelled are settings that ask for what gfxsim does anyway, or that `exec` makes itself.
var asModelled = []string{"HSA_XNACK=0", "HSA_ENABLE_PEER_SDMA=1", "HSA_ENABLE_SDMA_GANG=0", "AMD_SERIALIZE_COPY=0", "AMD_OPT_FLUSH=1",
	"HSA_FORCE_FINE_GRAIN_PCIE=1", "HSA_NO_SCRATCH_RECLAIM=1", "GPU_MAX_HEAP_SIZE=100", "GPU_MAX_ALLOC_PERCENT=100", "GPU_SINGLE_ALLOC_PERCENT=100",
	"HSA_TOOLS_LIB=libamdhip64.so.6", "HSA_TOOLS_ROCPROFILER_V1_TOOLS=1"}

// Getenv returns a function that looks a name up in a list of NAME=value.
func Getenv(environ []string) func(name string) string {
	return func(name string) string {
		for _, pair := range environ {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

// WarnOfEnvironment is for a further process of a program.
func (s *Session) WarnOfEnvironment(environ []string) {
	s.warnOfEnvironment(Subject{Command: []string{}, Environ: environ})
}

// warnOfEnvironment warns of each of ROCm's variables that would change a run on hardware, but does not change this one.
func (s *Session) warnOfEnvironment(subject Subject) {
	if s.settings.HIP == System {
		return // AMD's runtime reads them itself
	}
	isScenario, environ := subject.Command == nil, subject.Environ
	if isScenario {
		environ = os.Environ()
	}
	for _, pair := range slices.Sorted(slices.Values(environ)) {
		name, value, _ := strings.Cut(pair, "=")
		if value == "" || !rocmVariable().MatchString(name) || harmless().MatchString(name) || slices.Contains(asModelled, pair) {
			continue
		}
		alone, _ := hip.ReadEnvironment(Getenv([]string{pair})) // a bad value is still one that was read
		switch {
		case len(alone.Used) == 0:
			s.component.Warn(sim.WarnNotModelled, "%s has no effect here; if ROCm reads it, hardware may behave differently", pair)
		case isScenario && len(alone.Settings) > 0:
			s.component.Warn(sim.WarnNotModelled, "%s is ignored by a scenario: write --set %s", pair, strings.Join(alone.Settings, " --set "))
		case isScenario:
			s.component.Warn(sim.WarnNotModelled, "%s is ignored by a scenario: only a program under `gfxsim exec` obeys it", pair)
		}
	}
}

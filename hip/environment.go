package hip

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// Environment is what ROCm's environment variables ask of the runtime.
type Environment struct {
	// Settings are key=value pairs for machine.Load. Put any that should win after them.
	Settings []string
	Debug    Debug
	Visible  []int    // for Options
	CUMasks  CUMasks  // for Options
	Priority Priority // for Options, from GFXSIM_PRIORITY: ROCm has no such variable
	// Used lists the variables that were read, as NAME=value, and Print says that the program wants them shown.
	Used  []string
	Print bool

	pinAbove sim.Bytes
}

func (e *Environment) set(key string, value any) {
	e.Settings = append(e.Settings, fmt.Sprintf("runtime.%s=%v", key, value))
}

// scaled is a variable that counts units of one key.
func scaled(key string, unit sim.Bytes) func(*Environment, sim.Bytes) {
	return func(e *Environment, n sim.Bytes) { e.set(key, uint64(n*unit)) }
}

// chooses is a variable whose number picks a key's value. An empty choice leaves the key alone, and larger numbers take the last.
func chooses(key string, choices ...string) func(*Environment, sim.Bytes) {
	return func(e *Environment, n sim.Bytes) {
		if choice := choices[min(int(n), len(choices)-1)]; choice != "" {
			e.set(key, choice)
		}
	}
}

// variables are those that hold a number. Of two that set one key, the later wins.
var variables = []struct {
	name  string
	apply func(*Environment, sim.Bytes)
}{
	{"HCC_UNPINNED_COPY_MODE", chooses("staging.strategy", "by-size", "pin", "staged", "cpu")},
	{"HIP_PININPLACE", chooses("staging.strategy", "", "pin")},
	{"HIP_OPTIMAL_MEM_TRANSFER", chooses("staging.strategy", "", "by-size")},
	{"HIP_STAGING_SIZE", func(e *Environment, n sim.Bytes) {
		e.set("staging.size", n*sim.KiB)
		e.set("staging.peer_size", n*sim.KiB)
	}},
	{"HIP_H2D_MEM_TRANSFER_THRESHOLD_DIRECT_OR_STAGING", scaled("staging.cpu_below", 1)},
	{"HIP_H2D_MEM_TRANSFER_THRESHOLD_STAGING_OR_PININPLACE", scaled("staging.upload_pin_above", 1)},
	{"HIP_D2H_MEM_TRANSFER_THRESHOLD", scaled("staging.download_pin_above", 1)},
	{"GPU_PINNED_MIN_XFER_SIZE", func(e *Environment, n sim.Bytes) { // KiB for the thresholds, yet MiB for the piece
		e.pinAbove = n * sim.KiB
		e.set("staging.upload_pin_above", e.pinAbove)
		e.set("staging.download_pin_above", e.pinAbove)
		e.set("staging.pin_piece", min(max(n, 1)*sim.MiB, sim.TiB))
		e.set("staging.size", max(sim.MiB, e.pinAbove+4*sim.KiB))
	}},
	{"GPU_STAGING_BUFFER_SIZE", func(e *Environment, n sim.Bytes) { e.set("staging.size", max(n*sim.MiB, e.pinAbove+4*sim.KiB)) }},
	{"AMD_DIRECT_DISPATCH", chooses("staging.async_upload", "false", "true")},
	{"GPU_FORCE_BLIT_COPY_SIZE", scaled("copy.blit_up_to", sim.KiB)},
	{"ROC_P2P_SDMA_SIZE", scaled("copy.peer_blit_up_to", sim.KiB)},
	{"HSA_XNACK", chooses("xnack", "false", "true")},
	{"HSA_ENABLE_SDMA", chooses("copy.sdma", "off", "on")},
	{"HIP_FORCE_P2P_HOST", func(e *Environment, n sim.Bytes) {
		e.set("copy.stage_peers", n&1 != 0)
		e.set("copy.hide_peers", n&2 != 0)
	}},
	{"GPU_MAX_HW_QUEUES", scaled("hardware_queues", 1)},
	{"ROC_AQL_QUEUE_SIZE", scaled("queue_packets", 1)},
	{"DEBUG_CLR_LIMIT_BLIT_WG", scaled("copy.link_blit_groups", 1)},
	{"GPU_RESOURCE_CACHE_SIZE", scaled("resource_cache", sim.MiB)},
	{"GPU_MAX_WORKGROUP_SIZE", preferredWorkgroup},
	{"GPU_PREFERRED_WORKGROUP_SIZE", preferredWorkgroup},
	{"OPENCL_USE_NC_MEMORY_POLICY", chooses("non_coherent_memory", "false", "true")},
	{"HIP_FORCE_DEV_KERNARG", chooses("kernargs", "host", "device")},
	{"AMD_SERIALIZE_KERNEL", chooses("launch_blocking", "", "true")},
	{"HIP_LAUNCH_BLOCKING", chooses("launch_blocking", "", "true")},
	{"HIP_DB", func(e *Environment, n sim.Bytes) {
		const secondCopyBit = 0x20
		if e.Debug |= Debug(n) & (secondCopyBit - 1); n&secondCopyBit != 0 {
			e.Debug |= DebugCopy
		}
	}},
	{"HIP_TRACE_API", func(e *Environment, n sim.Bytes) { e.Debug |= DebugAPI * Debug(min(n, 1)) }},
	{"HIP_PRINT_ENV", func(e *Environment, n sim.Bytes) { e.Print = n != 0 }},
}

var priorityNames = map[string]Priority{"low": PriorityLow, "normal": PriorityNormal, "high": PriorityHigh}

// preferredWorkgroup takes 0 to mean the default, as ROCm does.
func preferredWorkgroup(e *Environment, n sim.Bytes) {
	if n != 0 {
		e.set("preferred_workgroup", uint64(n))
	}
}

// ReadEnvironment translates ROCm's variables. Only `gfxsim exec` obeys them: Open and New never look.
func ReadEnvironment(getenv func(name string) string) (Environment, error) {
	e := Environment{pinAbove: sim.MiB}
	read := func(name string) string {
		text := strings.TrimSpace(getenv(name))
		if text != "" {
			e.Used = append(e.Used, name+"="+text)
		}
		return text
	}
	for _, v := range variables {
		if text := read(v.name); text != "" {
			digits, base := strings.NewReplacer("true", "1", "false", "0").Replace(strings.ToLower(text)), 10
			if hex, ok := strings.CutPrefix(digits, "0x"); ok {
				digits, base = hex, 16
			}
			n, err := strconv.ParseUint(digits, base, 40)
			if err != nil {
				return e, fmt.Errorf("%s is %q, but must be a whole number", v.name, text)
			}
			v.apply(&e, sim.Bytes(n))
		}
	}
	// HIP's list counts within the one that ROCr leaves.
	hipList := "HIP_VISIBLE_DEVICES"
	if getenv(hipList) == "" {
		hipList = "CUDA_VISIBLE_DEVICES"
	}
	var rocrVisible []int
	for _, name := range []string{"ROCR_VISIBLE_DEVICES", hipList} {
		text := read(name)
		if text == "" {
			continue
		}
		visible := []int{}
		for word := range strings.SplitSeq(text, ",") {
			n, err := strconv.Atoi(strings.TrimSpace(word))
			if err != nil && name == "CUDA_VISIBLE_DEVICES" { // ROCm too stops at another maker's name for a GPU
				break
			}
			if err != nil || e.Visible != nil && n >= len(e.Visible) {
				return e, fmt.Errorf("%s is %q, but must list numbers of devices, such as 0,2", name, text)
			}
			if n < 0 {
				break
			}
			if e.Visible != nil {
				n = e.Visible[n]
			}
			visible = append(visible, n)
		}
		e.Visible = visible
		if name != hipList {
			rocrVisible = visible
		}
	}
	if text := read("GFXSIM_PRIORITY"); text != "" {
		var known bool
		if e.Priority, known = priorityNames[strings.ToLower(text)]; !known {
			return e, fmt.Errorf("GFXSIM_PRIORITY is %q, but must be low, normal or high", text)
		}
	}
	var err error
	e.CUMasks, err = readCUMasks(read, rocrVisible)
	return e, err
}

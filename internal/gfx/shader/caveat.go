package shader

import "github.com/gfxsim/gfxsim/sim"

// Caveat says why an instruction's result may not be what the kernel's author expects.
type Caveat uint8

// The caveats.
const (
	NoCaveat Caveat = iota
	LostInFabric
	LostOnPCIe
	SwizzleIgnored
)

// Warning returns the caveat as it is told to the user of a kernel.
func (c Caveat) Warning(kernel string) (sim.WarningKind, string) {
	lost := "an atomic of kernel " + kernel + " did nothing and returned 0, as it would on this GPU: "
	switch c {
	case LostInFabric:
		return sim.WarnProgram, lost + "floating-point atomic instructions do not work on fine-grained memory; use coarse-grained memory, or safe atomics"
	case LostOnPCIe:
		return sim.WarnProgram, lost + "PCIe carries only add, exchange and compare-and-swap to fine-grained memory; use coarse-grained or device memory"
	default:
		return sim.WarnNotModelled, "kernel " + kernel + " uses a buffer descriptor with both swizzle bits set, and gfxsim takes the buffer as linear. " +
			"Kernels that work on this GPU rely on that, but AMD's manual swizzles it: check the results"
	}
}

//go:build linux && cgo

package main

import (
	"cmp"

	"github.com/gfxsim/gfxsim/hip"
)

func hipOccupancyMaxActiveBlocksPerMultiprocessor(t *thread, out *int32, function uintptr, block int32, shared sizeT) error {
	return t.withKernel(function, func(k *hip.Kernel) error {
		o, err := t.Occupancy(k, int(block), shared)
		*out = int32(o.Workgroups)
		return err
	})
}

func hipOccupancyMaxPotentialBlockSize(t *thread, outGrid, outBlock *int32, function uintptr, shared sizeT, limit int32) error {
	return t.withKernel(function, func(k *hip.Kernel) error {
		grid, block, err := t.BestBlock(k, shared, int(limit))
		*outGrid, *outBlock = int32(grid), int32(block)
		return err
	})
}

// checkOccupancyFlags allows hipOccupancyDisableCachingOverride, which changes nothing on AMD's GPUs.
func checkOccupancyFlags(flags uint32) error {
	if flags > 1 {
		return hip.ErrInvalidValue.Because("the flags %#x are unknown", flags)
	}
	return nil
}

func hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(t *thread, out *int32, function uintptr, block int32, shared sizeT, flags uint32) error {
	return cmp.Or(checkOccupancyFlags(flags), hipOccupancyMaxActiveBlocksPerMultiprocessor(t, out, function, block, shared))
}

func hipModuleOccupancyMaxPotentialBlockSizeWithFlags(t *thread, outGrid, outBlock *int32, function uintptr, shared sizeT, limit int32, flags uint32) error {
	return cmp.Or(checkOccupancyFlags(flags), hipOccupancyMaxPotentialBlockSize(t, outGrid, outBlock, function, shared, limit))
}

// funcAttributes is hipFuncAttributes.
type funcAttributes struct {
	binaryVersion, _                           int32
	_, localSize                               sizeT
	maxDynamicShared, maxThreads, registers, _ int32
	ptxVersion                                 int32
	sharedSize                                 sizeT
}

func hipFuncGetAttributes(t *thread, out *funcAttributes, function uintptr) error {
	return t.withKernel(function, func(k *hip.Kernel) error {
		return t.describe(int32(t.Device()), func(p *hip.Properties) {
			code, version := k.Code(), int32(10*p.Major+p.Minor)
			*out = funcAttributes{binaryVersion: version, ptxVersion: version, maxThreads: int32(k.MaxBlock()), registers: int32(code.VGPRs),
				localSize: sizeT(code.PrivateSegmentSize), sharedSize: sizeT(code.GroupSegmentSize),
				maxDynamicShared: int32(p.SharedMemoryPerBlock) - int32(code.GroupSegmentSize)}
			if !t.hip7() {
				out.ptxVersion = 30
			}
		})
	})
}

func hipFuncGetAttribute(t *thread, out *int32, attribute uint32, function uintptr) error {
	var a funcAttributes
	if err := hipFuncGetAttributes(t, &a, function); err != nil {
		return recode(err, hip.ErrInvalidDeviceFunction, hip.ErrInvalidHandle)
	}
	values := []int32{a.maxThreads, int32(a.sharedSize), 0, int32(a.localSize), a.registers, a.ptxVersion, a.binaryVersion, 0, a.maxDynamicShared, 0}
	if int(attribute) >= len(values) {
		return hip.ErrInvalidValue.Because("there is no function attribute %d", attribute)
	}
	*out = values[attribute]
	return nil
}

// checkPreference takes one that AMD's hardware has no way to follow. Only HIP 7 looks at its value.
func (t *thread) checkPreference(function uintptr, config, last uint32) error {
	if _, err := t.kernel(function); err != nil || !t.hip7() {
		return err
	}
	return checkConfig(config, last)
}

func hipFuncSetCacheConfig(t *thread, function uintptr, config uint32) error {
	return t.checkPreference(function, config, preferEqual)
}

func hipFuncSetSharedMemConfig(t *thread, function uintptr, config uint32) error {
	return t.checkPreference(function, config, eightByteBanks)
}

// hipFuncSetAttribute has nothing to allow, since a kernel may always take all of LDS. Only HIP 7 looks at the value.
func hipFuncSetAttribute(t *thread, function uintptr, attribute, value int32) error {
	const maxDynamicShared, carveout = 8, 9
	var a funcAttributes
	switch err := hipFuncGetAttributes(t, &a, function); {
	case err != nil || !t.hip7():
		return err
	case attribute < 0:
		return hip.ErrInvalidValue.Because("there is no function attribute %d", attribute)
	case attribute == maxDynamicShared && (value < 0 || value > a.maxDynamicShared):
		return hip.ErrInvalidValue.Because("the kernel can have 0 to %d bytes of dynamic LDS, and not %d", a.maxDynamicShared, value)
	case attribute == carveout && (value < -1 || value > 100):
		return hip.ErrInvalidValue.Because("a carveout is a percentage or -1, and not %d", value)
	}
	return nil
}

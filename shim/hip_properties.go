//go:build linux && cgo

package main

import (
	"math"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
)

const textureAlignment = 256

// deviceProp5 is HIP 5's hipDeviceProp_t. Blank fields stay 0: there are no textures, for one.
type deviceProp5 struct {
	name                                                                              [256]byte
	totalGlobalMem, sharedMemPerBlock                                                 uint64
	regsPerBlock, warpSize, maxThreadsPerBlock                                        int32
	maxThreadsDim, maxGridSize                                                        [3]int32
	clockRate, memoryClockRate, memoryBusWidth                                        int32
	totalConstMem                                                                     uint64
	major, minor, multiProcessorCount, l2CacheSize                                    int32
	maxThreadsPerMultiProcessor, _, clockInstructionRate                              int32
	arch                                                                              uint32
	concurrentKernels, _, pciBusID, _                                                 int32
	maxSharedMemoryPerMultiProcessor                                                  uint64
	_, canMapHostMemory, gcnArch                                                      int32
	gcnArchName                                                                       [256]byte
	integrated, cooperativeLaunch, _                                                  int32
	_                                                                                 [7]int32
	_                                                                                 [2]uintptr
	memPitch, textureAlignment, texturePitchAlignment                                 uint64
	_                                                                                 [7]int32
	isLargeBar, _, managedMemory, _, concurrentManagedAccess, pageableMemoryAccess, _ int32
}

// deviceProp6 is HIP 6's hipDeviceProp_tR0600.
type deviceProp6 struct {
	name                                                  [256]byte
	uuid                                                  [16]byte
	_                                                     [3]int32
	totalGlobalMem, sharedMemPerBlock                     uint64
	regsPerBlock, warpSize                                int32
	memPitch                                              uint64
	maxThreadsPerBlock                                    int32
	maxThreadsDim, maxGridSize                            [3]int32
	clockRate                                             int32
	totalConstMem                                         uint64
	major, minor                                          int32
	textureAlignment, texturePitchAlignment               uint64
	deviceOverlap, multiProcessorCount, _                 int32
	integrated, canMapHostMemory, _                       int32
	_                                                     [40]int32
	_                                                     uint64
	concurrentKernels, _, pciBusID, _, _, _               int32
	asyncEngineCount, unifiedAddressing                   int32
	memoryClockRate, memoryBusWidth, l2CacheSize          int32
	persistingL2CacheMaxSize, maxThreadsPerMultiProcessor int32
	streamPrioritiesSupported                             int32
	globalL1CacheSupported, localL1CacheSupported         int32
	sharedMemPerMultiprocessor                            uint64
	regsPerMultiprocessor, managedMemory, _, _            int32
	hostNativeAtomicSupported, _, pageableMemoryAccess    int32
	concurrentManagedAccess, _                            int32
	canUseHostPointerForRegisteredMem                     int32
	cooperativeLaunch, _                                  int32
	sharedMemPerBlockOptin                                uint64
	_, _, maxBlocksPerMultiProcessor, _                   int32
	_                                                     uint64
	hostRegisterSupported, _, _, _, memoryPoolsSupported  int32
	_                                                     [8 + 63 + 32]int32
	gcnArchName                                           [256]byte
	maxSharedMemoryPerMultiProcessor                      uint64
	clockInstructionRate                                  int32
	arch                                                  uint32
	_                                                     [2]uintptr
	_                                                     [4]int32
	isLargeBar, _                                         int32
}

func (t *thread) properties(p *hip.Properties) deviceProp6 {
	block := int32(p.MaxThreadsPerBlock)
	d := deviceProp6{
		uuid: uuid(p), pciBusID: int32(p.PCIBus), major: int32(p.Major), minor: int32(p.Minor), arch: p.Features,
		totalGlobalMem: p.GlobalMemory, totalConstMem: p.ConstantMemory, memPitch: math.MaxInt32,
		sharedMemPerBlock: p.SharedMemoryPerBlock, sharedMemPerBlockOptin: p.SharedMemoryPerBlock,
		sharedMemPerMultiprocessor: p.SharedMemoryPerMultiprocessor, maxSharedMemoryPerMultiProcessor: p.SharedMemoryPerMultiprocessor,
		regsPerBlock: int32(p.RegsPerBlock), regsPerMultiprocessor: int32(p.RegsPerBlock), warpSize: int32(p.WarpSize),
		maxThreadsPerBlock: block, maxThreadsDim: [3]int32{block, block, block},
		maxGridSize:         [3]int32{int32(p.MaxGrid[0]), int32(p.MaxGrid[1]), int32(p.MaxGrid[2])},
		multiProcessorCount: int32(p.Multiprocessors), maxThreadsPerMultiProcessor: int32(p.MaxThreadsPerMultiprocessor),
		maxBlocksPerMultiProcessor: int32(p.MaxThreadsPerMultiprocessor) / block,
		clockRate:                  int32(p.ClockKHz), memoryClockRate: int32(p.MemoryClockKHz), clockInstructionRate: int32(p.TimestampFrequency),
		memoryBusWidth: int32(p.MemoryBusWidth), l2CacheSize: int32(p.L2Size), persistingL2CacheMaxSize: int32(p.L2Size),
		textureAlignment: textureAlignment, texturePitchAlignment: textureAlignment,
		integrated: flag(p.Integrated), isLargeBar: flag(p.LargeBAR), cooperativeLaunch: flag(p.CooperativeLaunch),
		hostNativeAtomicSupported: flag(p.SVM&hip.SVMAtomics != 0), asyncEngineCount: int32(t.Node().Config.GPU.SDMA.Engines),
		deviceOverlap: 1, canMapHostMemory: 1, concurrentKernels: 1, unifiedAddressing: 1, streamPrioritiesSupported: 1,
		globalL1CacheSupported: 1, localL1CacheSupported: 1, managedMemory: 1, concurrentManagedAccess: 1,
		pageableMemoryAccess:              flag(strings.HasSuffix(p.ArchName, "xnack+")),
		canUseHostPointerForRegisteredMem: 1, hostRegisterSupported: 1, memoryPoolsSupported: 1,
	}
	putString(d.name[:], p.Name)
	putString(d.gcnArchName[:], p.ArchName)
	return d
}

func hipGetDevicePropertiesR0600(t *thread, out *deviceProp6, device int32) error {
	return t.describe(device, func(p *hip.Properties) { *out = t.properties(p) })
}

func hipGetDeviceProperties(t *thread, out *deviceProp5, device int32) error {
	return t.describe(device, func(p *hip.Properties) {
		d := t.properties(p)
		major, minor, stepping := p.Arch.Version()
		*out = deviceProp5{
			name: d.name, gcnArchName: d.gcnArchName, gcnArch: int32(major*100 + minor*10 + stepping), major: d.major, minor: d.minor, arch: d.arch,
			totalGlobalMem: d.totalGlobalMem, totalConstMem: d.totalConstMem, sharedMemPerBlock: d.sharedMemPerBlock,
			maxSharedMemoryPerMultiProcessor: d.maxSharedMemoryPerMultiProcessor, l2CacheSize: d.l2CacheSize,
			regsPerBlock: d.regsPerBlock, warpSize: d.warpSize, maxThreadsPerBlock: d.maxThreadsPerBlock,
			maxThreadsDim: d.maxThreadsDim, maxGridSize: d.maxGridSize, multiProcessorCount: d.multiProcessorCount,
			maxThreadsPerMultiProcessor: d.maxThreadsPerMultiProcessor, pciBusID: d.pciBusID,
			clockRate: d.clockRate, memoryClockRate: d.memoryClockRate, memoryBusWidth: d.memoryBusWidth, clockInstructionRate: d.clockInstructionRate,
			memPitch: d.memPitch, textureAlignment: d.textureAlignment, texturePitchAlignment: d.texturePitchAlignment,
			concurrentKernels: d.concurrentKernels, canMapHostMemory: d.canMapHostMemory, integrated: d.integrated,
			cooperativeLaunch: d.cooperativeLaunch, isLargeBar: d.isLargeBar,
			managedMemory: d.managedMemory, concurrentManagedAccess: d.concurrentManagedAccess, pageableMemoryAccess: d.pageableMemoryAccess,
		}
	})
}

// attribute returns a hipDeviceAttribute_t, whose numbers are the same in HIP 5 and 6.
func (d *deviceProp6) attribute(number int32, gpu *machine.GPUConfig) (value int32, known bool) {
	const amd, streamWaitValue, fineGrain, virtualMemory = 10000, 1, 1, 1
	size := func(n uint64) int32 { return int32(min(n, math.MaxInt32)) }
	values := map[int32]int32{
		2: d.asyncEngineCount, 3: d.canMapHostMemory, 4: d.canUseHostPointerForRegisteredMem, 5: d.clockRate,
		8: d.concurrentKernels, 9: d.concurrentManagedAccess, 10: d.cooperativeLaunch, 12: d.deviceOverlap,
		14: d.globalL1CacheSupported, 15: d.hostNativeAtomicSupported, 16: d.integrated, 19: d.l2CacheSize,
		20: d.localL1CacheSupported, 23: d.major, 24: d.managedMemory, 25: d.maxBlocksPerMultiProcessor,
		26: d.maxThreadsDim[0], 27: d.maxThreadsDim[1], 28: d.maxThreadsDim[2], 29: d.maxGridSize[0],
		30: d.maxGridSize[1], 31: d.maxGridSize[2], 55: d.maxThreadsDim[0], 56: d.maxThreadsPerBlock,
		57: d.maxThreadsPerMultiProcessor, 58: size(d.memPitch), 59: d.memoryBusWidth, 60: d.memoryClockRate,
		61: d.minor, 63: d.multiProcessorCount, 65: d.pageableMemoryAccess, 67: d.pciBusID, 70: d.persistingL2CacheMaxSize,
		71: d.regsPerBlock, 72: d.regsPerMultiprocessor, 74: size(d.sharedMemPerBlock), 75: size(d.sharedMemPerBlockOptin),
		76: size(d.sharedMemPerMultiprocessor), 78: d.streamPrioritiesSupported, 81: size(d.textureAlignment), 82: size(d.texturePitchAlignment),
		83: size(d.totalConstMem), 84: size(d.totalGlobalMem), 85: d.unifiedAddressing, 87: d.warpSize,
		88: d.memoryPoolsSupported, 89: virtualMemory, 90: d.hostRegisterSupported, amd + 0: d.clockInstructionRate, amd + 2: size(d.maxSharedMemoryPerMultiProcessor),
		amd + 11: d.isLargeBar, amd + 13: streamWaitValue, amd + 15: int32(gpu.TotalCUs()), amd + 16: fineGrain,
		amd + 17: int32(gpu.CU.RealTimeClock / 1000),
	}
	return values[number], number >= 0 && number <= 91 || number >= amd && number <= amd+17
}

func hipDeviceGetAttribute(t *thread, out *int32, attribute, device int32) error {
	p, err := t.Properties(int(device))
	if err != nil {
		return err
	}
	d := t.properties(&p)
	value, known := d.attribute(attribute, &t.Node().Config.GPU)
	if !known {
		return hip.ErrInvalidValue.Because("there is no device attribute %d", attribute)
	}
	*out = value
	return nil
}

package opencl

import (
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/opencl/internal/clc"
	"github.com/gfxsim/gfxsim/sim"
)

// baseAlignment is that of every buffer and sub-buffer, in bytes: the size of a long16.
const baseAlignment = 128

const extensions = "cl_khr_fp64 cl_khr_fp16 cl_khr_byte_addressable_store " +
	"cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics " +
	"cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics " +
	"cl_khr_int64_base_atomics cl_khr_int64_extended_atomics " +
	"cl_amd_device_attribute_query cl_amd_media_ops cl_amd_media_ops2"

// Device is a GPU.
type Device struct {
	counted
	hip.Properties
	platform *Platform
	index    int
	compiler clc.Compiler
}

// maxAllocation is 85% of the memory, as in ROCm.
func (d *Device) maxAllocation() sim.Bytes { return sim.Bytes(d.GlobalMemory/100*85) &^ 7 }

// Info is clGetDeviceInfo.
func (d *Device) Info(c *Call, name Query) (Answer, error) {
	const (
		denormals    = 0x01
		ieee         = 0x3e // infinities and NaNs, all rounding modes, FMA
		exactDivSqrt = 0x80
	)
	switch name {
	case 0x1000: // CL_DEVICE_TYPE
		return values(GPU)
	case 0x1001: // CL_DEVICE_VENDOR_ID
		return clUint(0x1002)
	case 0x1002: // CL_DEVICE_MAX_COMPUTE_UNITS
		return clUint(d.Multiprocessors)
	case 0x1003: // CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS
		return clUint(3)
	case 0x1004: // CL_DEVICE_MAX_WORK_GROUP_SIZE
		return clSize(uint64(d.PreferredWorkgroup))
	case 0x1005: // CL_DEVICE_MAX_WORK_ITEM_SIZES
		return clSize(uint64(d.MaxWorkgroup), uint64(d.MaxWorkgroup), uint64(d.MaxWorkgroup))
	case 0x1006, 0x1036: // CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR and NATIVE_
		return clUint(4)
	case 0x1007, 0x1037: // the same for short
		return clUint(2)
	case 0x1008, 0x1009, 0x100A, 0x100B, 0x1034, 0x1038, 0x1039, 0x103A, 0x103B, 0x103C: // and for the other types
		return clUint(1)
	case 0x100C: // CL_DEVICE_MAX_CLOCK_FREQUENCY
		return clUint(d.ClockKHz / 1000)
	case 0x100D: // CL_DEVICE_ADDRESS_BITS
		return clUint(64)
	case 0x100E, 0x100F, 0x1016, 0x1018: // CL_DEVICE_IMAGE_SUPPORT, and the counts of images and samplers
		return clUint(0)
	case 0x1011, 0x1012, 0x1013, 0x1014, 0x1015, 0x1040, 0x1041: // the sizes of images
		return clSize(0)
	case 0x1010, 0x1020: // CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE
		return values(d.maxAllocation())
	case 0x1017: // CL_DEVICE_MAX_PARAMETER_SIZE
		return clSize(1024)
	case 0x1019: // CL_DEVICE_MEM_BASE_ADDR_ALIGN
		return clUint(8 * baseAlignment)
	case 0x101A: // CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE
		return clUint(baseAlignment)
	case 0x101B: // CL_DEVICE_SINGLE_FP_CONFIG
		if !d.Arch.Features().ALU.FastDenormals {
			return clSize(ieee | exactDivSqrt)
		}
		return clSize(denormals | ieee | exactDivSqrt)
	case 0x1032, 0x1033: // CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_HALF_FP_CONFIG
		return clSize(denormals | ieee)
	case 0x101C: // CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: CL_READ_WRITE_CACHE
		return clUint(2)
	case 0x101D: // CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE
		return clUint(int(d.L1Line))
	case 0x101E: // CL_DEVICE_GLOBAL_MEM_CACHE_SIZE
		return clSize(d.L1Size)
	case 0x101F: // CL_DEVICE_GLOBAL_MEM_SIZE
		return clSize(d.GlobalMemory)
	case 0x1021: // CL_DEVICE_MAX_CONSTANT_ARGS
		return clUint(8)
	case 0x1022: // CL_DEVICE_LOCAL_MEM_TYPE: CL_LOCAL
		return clUint(1)
	case 0x1023: // CL_DEVICE_LOCAL_MEM_SIZE
		return clSize(d.SharedMemoryPerBlock)
	case 0x1024: // CL_DEVICE_ERROR_CORRECTION_SUPPORT
		return clBool(false)
	case 0x1025: // CL_DEVICE_PROFILING_TIMER_RESOLUTION
		return clSize(1)
	case 0x1026, 0x1027, 0x1028, 0x103E, 0x1048: // little-endian, available, has a compiler and a linker, prefers user sync
		return clBool(true)
	case 0x1029: // CL_DEVICE_EXECUTION_CAPABILITIES: CL_EXEC_KERNEL
		return clSize(1)
	case 0x102A: // CL_DEVICE_QUEUE_PROPERTIES
		return values(Profiling)
	case 0x102B: // CL_DEVICE_NAME
		return clString(d.Arch.String())
	case 0x102C: // CL_DEVICE_VENDOR
		return clString(vendor)
	case 0x102D: // CL_DRIVER_VERSION
		if c.rt.Node().Config.Runtime.LegacyProperties {
			return clString("1.1 (HSA)")
		}
		return clString(d.Build + " (HSA1.1,LC)")
	case 0x102E: // CL_DEVICE_PROFILE
		return clString("FULL_PROFILE")
	case 0x102F: // CL_DEVICE_VERSION
		return clString(d.platform.version())
	case 0x1030: // CL_DEVICE_EXTENSIONS
		return clString(extensions)
	case 0x1031: // CL_DEVICE_PLATFORM
		return handles(d.platform)
	case 0x1035: // CL_DEVICE_HOST_UNIFIED_MEMORY
		return clBool(d.Integrated)
	case 0x103D: // CL_DEVICE_OPENCL_C_VERSION
		return clString("OpenCL C 1.2 ")
	case 0x103F: // CL_DEVICE_BUILT_IN_KERNELS
		return clString("")
	case 0x1042: // CL_DEVICE_PARENT_DEVICE
		return handles[*Device](nil)
	case 0x1043: // CL_DEVICE_PARTITION_MAX_SUB_DEVICES
		return clUint(0)
	case 0x1044, 0x1045, 0x1046: // CL_DEVICE_PARTITION_PROPERTIES, _AFFINITY_DOMAIN and _TYPE
		return clSize(0)
	case 0x1047: // CL_DEVICE_REFERENCE_COUNT
		return clUint(1)
	case 0x1049: // CL_DEVICE_PRINTF_BUFFER_SIZE
		return clSize(d.PrintfBuffer)
	case 0x1053: // CL_DEVICE_SVM_CAPABILITIES
		return clSize(uint64(d.SVM))
	}
	return d.amdInfo(c, name)
}

// amdInfo answers the queries of cl_amd_device_attribute_query.
func (d *Device) amdInfo(c *Call, name Query) (Answer, error) {
	major, minor, _ := d.Arch.Version()
	switch name {
	case 0x4030: // CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD
		if d.SplitWorkgroup {
			return clSize(uint64(d.PreferredWorkgroup))
		}
	case 0x4031: // CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD
		if d.SplitWorkgroup {
			return clSize(uint64(d.MaxWorkgroup))
		}
	case 0x4033: // CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD, which ROCm reports alike for all GPUs
		return values(16 * sim.KiB)
	case 0x4034: // CL_DEVICE_PCIE_ID_AMD: a simulated board has none
		return clUint(0)
	case 0x4036: // CL_DEVICE_PROFILING_TIMER_OFFSET_AMD
		return clSize(0)
	case 0x4037: // CL_DEVICE_TOPOLOGY_AMD: the type PCIe, and at the end bus, device and function
		return values([]byte{0: 1, 21: byte(d.PCIBus), 23: byte(d.PCIFunction)}...)
	case 0x4038: // CL_DEVICE_BOARD_NAME_AMD
		return clString(d.Name)
	case 0x4039: // CL_DEVICE_GLOBAL_FREE_MEMORY_AMD: all of it and the largest block, in KiB
		var free sim.Bytes
		if err := c.on(d, func() (err error) { free, _, err = c.rt.MemGetInfo(); return err }); err != nil {
			return Answer{}, err
		}
		return values(free/sim.KiB, free/sim.KiB)
	case 0x4040: // CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD
		return clUint(d.SIMDsPerMultiprocessor)
	case 0x4041: // CL_DEVICE_SIMD_WIDTH_AMD
		if d.Arch.Features().Wave32 {
			return clUint(32)
		}
		return clUint(16)
	case 0x4042: // CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD
		return clUint(1)
	case 0x4043: // CL_DEVICE_WAVEFRONT_WIDTH_AMD
		return clUint(d.WarpSize)
	case 0x4044: // CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD
		return clUint(d.MemoryChannels)
	case 0x4045: // CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD, which ROCm reports alike for all GPUs
		return clUint(4)
	case 0x4046: // CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD, likewise
		return clUint(256)
	case 0x4047: // CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD
		return clUint(int(c.rt.Node().Config.GPU.CU.LDS.Size))
	case 0x4048: // CL_DEVICE_LOCAL_MEM_BANKS_AMD
		return clUint(32)
	case 0x4049: // CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD
		return clBool(false)
	case 0x404A: // CL_DEVICE_GFXIP_MAJOR_AMD
		return clUint(major)
	case 0x404B: // CL_DEVICE_GFXIP_MINOR_AMD
		return clUint(minor)
	case 0x404C: // CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD
		return clUint(c.rt.Node().Config.Runtime.HardwareQueues)
	}
	return unknown(name)
}

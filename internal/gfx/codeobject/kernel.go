package codeobject

import "strings"

// Kernel is an entry point of a code object.
type Kernel struct {
	Metadata
	// HasMetadata is false for assembly with only a descriptor. Then Args is empty, the caller lays
	// out the arguments, and the rest of Metadata is derived from the descriptor.
	HasMetadata      bool
	Descriptor       Descriptor
	DescriptorOffset uint64
}

// Entry returns the offset of the kernel's code.
func (k *Kernel) Entry() uint64 { return k.DescriptorOffset + uint64(k.Descriptor.EntryOffset) }

// Metadata is what the compiler says of a kernel.
type Metadata struct {
	Name   string `msgpack:".name"`   // mangled, for C++
	Symbol string `msgpack:".symbol"` // of the descriptor
	// Kind is "init" or "fini" for a kernel that the loader runs, and otherwise "normal" or empty.
	Kind            string `msgpack:".kind"`
	Language        string `msgpack:".language"`
	LanguageVersion [2]int `msgpack:".language_version"`

	// Args has the explicit arguments, then the hidden ones. All lie within KernargSize.
	Args         []Arg  `msgpack:".args"`
	KernargSize  uint32 `msgpack:".kernarg_segment_size"`
	KernargAlign uint32 `msgpack:".kernarg_segment_align"`

	GroupSegmentSize   uint32 `msgpack:".group_segment_fixed_size"`
	PrivateSegmentSize uint32 `msgpack:".private_segment_fixed_size"`
	// DynamicStack says that recursion or indirect calls need scratch beyond PrivateSegmentSize.
	DynamicStack bool `msgpack:".uses_dynamic_stack"`

	WavefrontSize int `msgpack:".wavefront_size"`
	SGPRs         int `msgpack:".sgpr_count"`
	VGPRs         int `msgpack:".vgpr_count"`
	AGPRs         int `msgpack:".agpr_count"`
	SGPRSpills    int `msgpack:".sgpr_spill_count"`
	VGPRSpills    int `msgpack:".vgpr_spill_count"`

	MaxFlatWorkgroupSize int `msgpack:".max_flat_workgroup_size"`
	// RequiredWorkgroupSize and WorkgroupSizeHint are zero when absent.
	RequiredWorkgroupSize [3]uint32 `msgpack:".reqd_workgroup_size"`
	WorkgroupSizeHint     [3]uint32 `msgpack:".workgroup_size_hint"`
	VecTypeHint           string    `msgpack:".vec_type_hint"`
	// UniformWorkgroupSize is 1 if the code assumes that the grid is a multiple of the workgroup.
	UniformWorkgroupSize int `msgpack:".uniform_work_group_size"`
}

// ExplicitArgs returns the arguments that the program passes.
func (m *Metadata) ExplicitArgs() []Arg {
	for i, arg := range m.Args {
		if arg.Kind.Hidden() {
			return m.Args[:i:i]
		}
	}
	return m.Args
}

// HiddenArg returns the argument of a hidden kind, if the kernel has one.
func (m *Metadata) HiddenArg(kind ArgKind) (Arg, bool) {
	for _, arg := range m.Args {
		if arg.Kind == kind {
			return arg, true
		}
	}
	return Arg{}, false
}

// Arg is one kernel argument. Only Offset, Size and Kind are always present.
type Arg struct {
	Offset uint32  `msgpack:".offset"`
	Size   uint32  `msgpack:".size"`
	Kind   ArgKind `msgpack:".value_kind"`

	Name     string `msgpack:".name"`
	TypeName string `msgpack:".type_name"`
	// AddressSpace is a pointer's: "global", "constant", "local", "private", "generic" or "region".
	AddressSpace string `msgpack:".address_space"`
	// PointeeAlign is the alignment of a DynamicSharedPointer's LDS.
	PointeeAlign uint32 `msgpack:".pointee_align"`
	// Access is as declared and ActualAccess as compiled: "read_only", "write_only" or "read_write".
	Access       string `msgpack:".access"`
	ActualAccess string `msgpack:".actual_access"`
	Const        bool   `msgpack:".is_const"`
	Restrict     bool   `msgpack:".is_restrict"`
	Volatile     bool   `msgpack:".is_volatile"`
	Pipe         bool   `msgpack:".is_pipe"`
}

// ArgKind says how an argument is set up.
type ArgKind string

// Hidden reports whether the runtime supplies the argument.
func (k ArgKind) Hidden() bool { return strings.HasPrefix(string(k), "hidden_") }

// Kinds of explicit argument.
const (
	ByValue              ArgKind = "by_value"
	GlobalBuffer         ArgKind = "global_buffer"
	DynamicSharedPointer ArgKind = "dynamic_shared_pointer"
	Sampler              ArgKind = "sampler"
	Image                ArgKind = "image"
	Pipe                 ArgKind = "pipe"
	Queue                ArgKind = "queue"
)

// Kinds of hidden argument.
const (
	HiddenNone             ArgKind = "hidden_none"
	HiddenBlockCountX      ArgKind = "hidden_block_count_x"
	HiddenBlockCountY      ArgKind = "hidden_block_count_y"
	HiddenBlockCountZ      ArgKind = "hidden_block_count_z"
	HiddenGroupSizeX       ArgKind = "hidden_group_size_x"
	HiddenGroupSizeY       ArgKind = "hidden_group_size_y"
	HiddenGroupSizeZ       ArgKind = "hidden_group_size_z"
	HiddenRemainderX       ArgKind = "hidden_remainder_x"
	HiddenRemainderY       ArgKind = "hidden_remainder_y"
	HiddenRemainderZ       ArgKind = "hidden_remainder_z"
	HiddenGlobalOffsetX    ArgKind = "hidden_global_offset_x"
	HiddenGlobalOffsetY    ArgKind = "hidden_global_offset_y"
	HiddenGlobalOffsetZ    ArgKind = "hidden_global_offset_z"
	HiddenGridDims         ArgKind = "hidden_grid_dims"
	HiddenPrintfBuffer     ArgKind = "hidden_printf_buffer"
	HiddenHostcallBuffer   ArgKind = "hidden_hostcall_buffer"
	HiddenMultigridSync    ArgKind = "hidden_multigrid_sync_arg"
	HiddenHeap             ArgKind = "hidden_heap_v1"
	HiddenDefaultQueue     ArgKind = "hidden_default_queue"
	HiddenCompletionAction ArgKind = "hidden_completion_action"
	HiddenDynamicLDSSize   ArgKind = "hidden_dynamic_lds_size"
	HiddenPrivateBase      ArgKind = "hidden_private_base"
	HiddenSharedBase       ArgKind = "hidden_shared_base"
	HiddenQueuePtr         ArgKind = "hidden_queue_ptr"
)

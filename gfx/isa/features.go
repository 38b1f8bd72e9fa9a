package isa

// Features is all that differs between targets, besides their opcodes and encodings. Code outside
// this package asks for a feature, and never compares targets or their versions.
type Features struct {
	// Wave32 is RDNA's organisation: SIMDs of 32 lanes, which take two passes over a wave of 64.
	Wave32 bool
	// WGP says that CUs come in pairs, the workgroup processors. They have HW_ID1 in place of HW_ID.
	WGP bool

	// OldestClang is the first release that compiles for the target, of those that gfxsim works with.
	OldestClang int

	// RealTimeMHz is the rate of the counter that s_memrealtime reads.
	RealTimeMHz int

	Registers struct {
		// SGPRs is how many an instruction can name as s0, s1, ...
		SGPRs int
		// SGPRBlock is the unit in which a wave is granted SGPRs. With 0, every wave has them all.
		SGPRBlock int
		// AGPRs says that there are accumulation registers. They have a file of their own unless
		// Unified is set, in which case they follow the VGPRs, from the accum offset.
		AGPRs, Unified bool
		// IndexingMode says that a bit of MODE makes M0 offset VGPR numbers.
		IndexingMode bool
		// The hardware registers that not all targets have.
		MemoryBases, XCC bool
		StatePriv        bool // it has SCC, which STATUS then lacks
		// ShaderCycleBits is the width of SHADER_CYCLES, or 0.
		ShaderCycleBits int
	}

	// Launch is the state in which a wave starts.
	Launch struct {
		PackedWorkItemIDs bool // all three are in v0
		WaveID            bool // the workgroup-info SGPR has the wave's number
		StaleSGPRs        bool // SGPRs are never cleared
		IDsInTTMPs        bool // the workgroup's id and the wave's number are in trap temporaries, and in no SGPR
	}

	Scratch struct {
		// Architected says that hardware sets each wave's base, so that kernels get no scratch
		// descriptor, flat scratch init or wave offset.
		Architected bool
		// HardwareRegister says that FLAT_SCRATCH is one. If not, it is the two SGPRs after those that have numbers.
		HardwareRegister bool
		// Relative says that FLAT_SCRATCH holds a size and an offset, instead of an address.
		Relative bool
	}

	// Counters has the largest value of each wait counter. Without VS, stores count in VM.
	// Without KM, scalar loads count in LGKM.
	Counters struct{ VM, LGKM, VS, KM uint8 }

	ALU struct {
		// Interlocks says that an instruction waits for its operands, and that transcendentals have a unit of their own.
		Interlocks bool
		// A 16-bit result spares the rest of its register: always, or in the VOP3 instructions that came with op_sel.
		KeepsHighHalf, VOP3KeepsHighHalf bool
		// CmpxWritesMask says that v_cmpx writes a destination besides EXEC.
		CmpxWritesMask bool
		// MaxSetsSCCIfEqual is how the manuals of CDNA 3 and later define s_max.
		MaxSetsSCCIfEqual bool
		// FlushesProducts says that matrix and dot products of 16-bit floats take and give no denormals.
		FlushesProducts bool
		// FastDenormals says that f32 denormals cost nothing, so that OpenCL keeps them.
		FastDenormals bool
		// OCPFloats says that fp8 and bf8 are the Open Compute Project's, and not those with one zero and one NaN.
		OCPFloats bool
		// FixedMode says that MODE has no IEEE and DX10_CLAMP bits. A clamp turns a NaN into zero, and omod always applies.
		FixedMode bool
	}

	// WaitStates is what differs in the manuals' tables of them. A target with Interlocks needs none.
	WaitStates struct {
		SetReg     int // after s_setreg
		StoreData  int // before a VALU write of a wide store's data
		MemorySGPR int // before a vector memory instruction reads an SGPR that the VALU wrote
		M0         int // before a use of an M0 that the SALU wrote
		// Forwarding says that the VALU forwards no SGPR, transcendental or moved half to itself.
		Forwarding bool
		// LateXDL says that the results of narrow matrix products take one more.
		LateXDL bool
		// ScalarReads says that an SGPR which the VALU has read needs s_wait_alu between later writes and reads.
		ScalarReads bool
	}

	Matrix struct {
		// OnVALU says that matrix instructions occupy the vector ALU, for want of a unit of their own.
		OnVALU bool
		// RepeatsFactors is RDNA 3's layout, in which every 16 lanes hold all of A and B, and a register one item of D.
		RepeatsFactors bool
		// NegatesF64 says that the BLGP field of an f64 product negates its operands.
		NegatesF64 bool
		// RowCycles is how long a product takes for each row of its result.
		RowCycles int
		// A product of one block whose factors are narrower than f32 takes NarrowCycles for each 16 rows, or
		// FourBitCycles if they have 4 bits. It takes longer if it multiplies more than BitRate bits of A in a cycle.
		NarrowCycles, FourBitCycles, BitRate int
		// F64Cycles is how long an f64 product of 16 rows takes.
		F64Cycles int
		// IssueCycles is how long a product keeps vector instructions from issuing, and SparseIssueCycles
		// the same for a sparse one. An f64 product keeps them out until it ends, as does an f32 one if F32OnVALU is set.
		IssueCycles, SparseIssueCycles int
		F32OnVALU                      bool
	}

	LDS struct {
		// Limit is the most bytes that a workgroup can have.
		Limit int
		// Banks is how many dwords move in a cycle, if each is in another bank.
		Banks int
		// ReadBanks is the same for reads of 4, 8 and 16 bytes, if they have more.
		ReadBanks int
		// WideLoads says that a load into LDS can have 12 or 16 bytes for each lane.
		WideLoads bool
		// M0Bits is how many bits of M0 make an LDS address.
		M0Bits int
		// CounterAtM0 says that ds_append and ds_consume add M0 to their offset.
		CounterAtM0 bool
		// CrossedReads says that 16-byte reads serve lanes 0-3 together with 20-23, and so on.
		CrossedReads bool
		BoundedByM0  bool
		// Aligned says that the low bits of an address are dropped.
		Aligned bool
		// PermuteLanes is how many lanes ds_permute and ds_bpermute reach.
		PermuteLanes int
	}

	// Buffer is the layout and meaning of a buffer resource.
	Buffer struct {
		// FormatBits is the width of the format field. With 0, there are a data and a number format.
		FormatBits int
		// ElementSize says that the fourth dword has the unit of swizzling, and SwizzleField that the second has.
		ElementSize, SwizzleField bool
		// OOBSelect says that the resource chooses its range check. Otherwise IndexChecks says that
		// only the index of an indexed access is checked, and only the offset of another.
		OOBSelect, IndexChecks bool
		// RecordsInBytes says that an unswizzled buffer counts its size in bytes, whatever its stride.
		RecordsInBytes bool
		// FormatExtendsStride says that, under add_tid, the data format holds more bits of the stride.
		FormatExtendsStride bool
		// UnpackedD16 says that each 16-bit component has a register to itself.
		UnpackedD16 bool
		// StrideScale says that the fourth dword has a factor for the stride.
		StrideScale bool
		// SwizzlesSOffset says that the scalar offset is added before an offset is swizzled, and not after.
		SwizzlesSOffset bool
		// CacheSwizzleIsLinear says that a resource with both swizzle bits is linear. No manual says so, but HipKittens relies on it.
		CacheSwizzleIsLinear bool
	}

	Memory struct {
		// ScopeBits says that sc0 and sc1 together name the scope of a vector access.
		ScopeBits bool
		// ScopeField says that every access names its scope in a field of its own.
		ScopeField bool
		// AlignsScalarParts says that a scalar load drops the low bits of each part of its address, and not of their sum.
		AlignsScalarParts bool
		// AtomicsNeverFlush says that atomics outside LDS keep all denormals.
		AtomicsNeverFlush bool
		// Hints is what the other cache-policy bits mean.
		Hints CacheHints
		// AtomicsKeepDenormals says that f64 minima and maxima do so in every mode.
		AtomicsKeepDenormals bool
		// LosesAtomics says that an atomic on fine-grained memory does nothing if the fabric
		// lacks it, as it lacks all floating-point ones, or if PCIe does.
		LosesAtomics bool
	}

	// CWSR is what the driver sizes a context save area by.
	CWSR struct {
		Supported  bool
		WavesPerCU int
		// WavesPerEngine and StackLimit bound the waves of a shader engine and the bytes of the control stack, unless 0.
		WavesPerEngine, StackLimit int
		// StackEntry is the bytes that a wave adds to the control stack.
		StackEntry int
	}

	// SDMA is the format of the copy engines' packets and rings.
	SDMA struct {
		// MaxCopy is the most bytes of a linear copy, and CountBits the width of its count.
		MaxCopy, CountBits int
		// Align is the multiple of bytes that a submission is padded to.
		Align int
		// CountsLessOne says that a count field holds n-1.
		CountsLessOne bool
		// WrappingPointers says that ring pointers are offsets that wrap, instead of ever-growing byte counts.
		WrappingPointers bool
		// Atomics says that an engine can update host memory atomically, and GCR that it has the cache control packet.
		Atomics, GCR bool
		// WideWindows is gfx12's layout of the sub-window copy, with more bits for its extent and fewer for its pitch.
		WideWindows bool
	}

	// Blocks is the versions that Linux's amdgpu reports from gfx900 on, as GC, SDMA0 and NBIF.
	Blocks struct{ Graphics, SDMA, Bus [3]int }

	// Runtime is what ROCm does with the target.
	Runtime struct {
		XNACK, SRAMECC    bool // its target id has these settings
		AvoidsSDMA        bool // kernels do the copies
		FlushesHDP        bool // before an SDMA copy
		DeviceKernargs    bool // kernel arguments are in device memory
		CooperativeLaunch bool
		SVMAtomics        bool
		WideDoorbells     bool // they have 64 bits, and an AQL queue's takes a packet's index
	}
}

// CacheHints is a meaning of the bits slc, dlc and nt.
type CacheHints uint8

// The meanings. In all of them slc, which is also nt, makes L2 stream.
const (
	HintsSLC       CacheHints = iota // there is no other
	HintsNT                          // nt also bypasses L1 and L3
	HintsDLCForGL1                   // dlc bypasses GL1
	HintsDLCForL3                    // dlc keeps a line out of L3
	HintsTemporal                    // the TH field takes their place, with a hint for the near caches and one for L3
)

// Features returns the target's row, which all callers share and none may change.
func (t Target) Features() *Features { return &t.info().features }

// Each row is that of the target's ancestor with what changed, so that a new target starts with all that it had.

func gfx700Features() (f Features) {
	f.OldestClang = 17
	f.WaitStates.SetReg, f.WaitStates.StoreData = 1, 1
	f.Registers.SGPRs, f.Registers.SGPRBlock = 104, 8
	f.Registers.IndexingMode = true
	f.Scratch.Relative = true
	f.Counters.VM, f.Counters.LGKM = 15, 15
	f.ALU.CmpxWritesMask = true
	f.RealTimeMHz = 25 // assumed before gfx9, whose manuals give no rate
	f.LDS.Limit = 64 << 10
	f.LDS.Banks = 32
	f.LDS.PermuteLanes = 64
	f.LDS.BoundedByM0 = true
	f.LDS.Aligned = true
	f.LDS.M0Bits = 16
	f.LDS.CounterAtM0 = true
	f.Buffer.ElementSize = true
	f.CWSR.WavesPerCU = 40
	f.CWSR.WavesPerEngine = 512
	f.CWSR.StackEntry = 8
	f.SDMA.MaxCopy = 0x3fffe0
	f.SDMA.CountBits = 22
	f.SDMA.Align = 4
	f.SDMA.WrappingPointers, f.SDMA.Atomics = true, true
	f.Runtime.AvoidsSDMA = true
	return f
}

func gfx701Features() Features {
	f := gfx700Features()
	f.SDMA.Atomics = false
	f.Runtime.AvoidsSDMA = false
	return f
}

func gfx803Features() Features {
	f := gfx700Features()
	f.WaitStates.SetReg, f.WaitStates.MemorySGPR = 2, 5
	f.Registers.SGPRs, f.Registers.SGPRBlock = 102, 16
	f.Buffer.RecordsInBytes = true
	f.Buffer.FormatExtendsStride = true
	f.Buffer.UnpackedD16 = true
	f.CWSR.Supported = true
	f.Runtime.SVMAtomics = true
	return f
}

func gfx900Features() Features {
	f := gfx803Features()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{9, 0, 1}, [3]int{4, 0, 0}, [3]int{6, 1, 0}
	f.WaitStates.M0 = 1
	f.RealTimeMHz = 27 // for gfx900, gfx906 and gfx1030, as LLVM's C library for GPUs has it
	f.Memory.LosesAtomics = true
	f.Registers.MemoryBases = true
	f.Scratch.Relative = false
	f.Counters.VM = 63
	f.ALU.VOP3KeepsHighHalf, f.ALU.FastDenormals = true, true
	f.LDS.BoundedByM0 = false
	f.LDS.Aligned = false
	f.LDS.CrossedReads = true
	f.Buffer.ElementSize = false
	f.Buffer.RecordsInBytes = false
	f.Buffer.UnpackedD16 = false
	f.Buffer.IndexChecks = true
	f.SDMA.MaxCopy, f.SDMA.Align = 1<<22-1, 256
	f.SDMA.CountsLessOne, f.SDMA.WrappingPointers = true, false
	f.Runtime.XNACK = true
	f.Runtime.WideDoorbells = true
	f.Runtime.FlushesHDP = true
	f.Runtime.CooperativeLaunch = true
	f.Runtime.AvoidsSDMA = false
	return f
}

func gfx906Features() Features {
	f := gfx900Features()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{9, 4, 0}, [3]int{4, 2, 0}, [3]int{7, 4, 0}
	f.RealTimeMHz = 25
	f.SDMA.Align = 4
	f.Runtime.SRAMECC = true
	return f
}

func gfx908Features() Features {
	f := gfx906Features()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{9, 4, 1}, [3]int{4, 2, 2}, [3]int{7, 4, 1}
	f.Registers.AGPRs = true
	f.Matrix.RowCycles = 2
	f.Matrix.NarrowCycles = 32
	f.Matrix.BitRate = 2048
	f.Matrix.IssueCycles = 8
	return f
}

func gfx90aFeatures() Features {
	f := gfx908Features()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{9, 4, 2}, [3]int{4, 4, 0}, [3]int{7, 4, 4}
	f.Registers.Unified = true
	f.Launch.PackedWorkItemIDs = true
	f.ALU.FlushesProducts = true
	f.Matrix.F64Cycles, f.Matrix.IssueCycles = 32, 4
	f.Memory.AtomicsKeepDenormals = true
	f.SDMA.MaxCopy, f.SDMA.CountBits = 1<<30-1, 30
	return f
}

func gfx942Features() Features {
	f := gfx90aFeatures()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{9, 4, 3}, [3]int{4, 4, 2}, [3]int{7, 9, 0}
	f.WaitStates.StoreData, f.WaitStates.Forwarding = 2, true
	f.Registers.XCC = true
	f.Launch.WaveID = true
	f.Scratch.Architected = true
	f.ALU.FlushesProducts, f.ALU.MaxSetsSCCIfEqual = false, true
	f.Matrix.NegatesF64 = true
	f.Matrix.NarrowCycles = 16
	f.Matrix.BitRate = 4096
	f.Matrix.SparseIssueCycles, f.Matrix.F32OnVALU = 8, true
	f.RealTimeMHz = 100
	f.Memory.ScopeBits, f.Memory.Hints = true, HintsNT
	f.Memory.LosesAtomics = false
	f.Buffer.CacheSwizzleIsLinear = true
	f.SDMA.MaxCopy, f.SDMA.CountBits = 1<<22-1, 22
	f.Runtime.DeviceKernargs = true
	return f
}

func gfx950Features() Features {
	f := gfx942Features()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{9, 5, 0}, [3]int{4, 4, 4}, [3]int{7, 9, 0}
	f.WaitStates.LateXDL = true
	f.OldestClang = 20
	f.ALU.OCPFloats = true
	f.Matrix.F64Cycles = 64
	f.Matrix.FourBitCycles = 16
	f.Matrix.BitRate = 8192
	f.LDS.Limit = 160 << 10
	f.LDS.ReadBanks = 64
	f.LDS.M0Bits = 18
	f.LDS.WideLoads = true
	return f
}

func gfx1030Features() Features {
	f := gfx906Features()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{10, 3, 0}, [3]int{5, 2, 0}, [3]int{3, 3, 0}
	f.Wave32, f.WGP = true, true
	f.RealTimeMHz = 100
	f.Registers.SGPRs, f.Registers.SGPRBlock = 106, 0
	f.Registers.IndexingMode, f.Registers.ShaderCycleBits = false, 20
	f.Launch.WaveID = true
	f.Scratch.HardwareRegister = true
	f.Counters.LGKM, f.Counters.VS = 63, 63
	f.ALU.Interlocks = true
	f.ALU.KeepsHighHalf = true
	f.ALU.CmpxWritesMask = false
	f.LDS.PermuteLanes = 32
	f.Memory.Hints = HintsDLCForGL1
	f.Buffer.FormatBits, f.Buffer.OOBSelect = 7, true
	f.Buffer.IndexChecks, f.Buffer.FormatExtendsStride = false, false
	f.CWSR.WavesPerCU, f.CWSR.WavesPerEngine = 32, 0
	f.CWSR.StackEntry, f.CWSR.StackLimit = 12, 0x7000
	f.SDMA.MaxCopy = 1<<30 - 1
	f.SDMA.CountBits = 30
	f.SDMA.GCR = true
	f.Runtime.XNACK, f.Runtime.SRAMECC = false, false
	return f
}

func gfx1100Features() Features {
	f := gfx1030Features()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{11, 0, 0}, [3]int{6, 0, 0}, [3]int{4, 3, 0}
	f.Launch.PackedWorkItemIDs, f.Launch.StaleSGPRs = true, true
	f.Scratch.Architected = true
	f.Matrix.OnVALU, f.Matrix.RepeatsFactors = true, true
	f.Matrix.NarrowCycles = 32
	f.Matrix.FourBitCycles = 16
	f.Matrix.BitRate = 2048
	f.Buffer.FormatBits, f.Buffer.SwizzleField = 6, true
	f.Memory.Hints = HintsDLCForL3
	f.CWSR.StackLimit = 0
	return f
}

// gfx1201 differs from gfx1200 only in its size, and in the revisions of its blocks.
func gfx1201Features() Features {
	f := gfx1200Features()
	f.Blocks.Graphics, f.Blocks.SDMA = [3]int{12, 0, 1}, [3]int{7, 0, 1}
	return f
}

func gfx1200Features() Features {
	f := gfx1100Features()
	f.Blocks.Graphics, f.Blocks.SDMA, f.Blocks.Bus = [3]int{12, 0, 0}, [3]int{7, 0, 0}, [3]int{6, 3, 1}
	f.OldestClang = 19
	f.Registers.MemoryBases = false
	f.Registers.ShaderCycleBits = 64
	f.Registers.StatePriv = true
	f.Launch.IDsInTTMPs, f.Launch.WaveID = true, false
	f.Counters.KM = 31
	f.WaitStates.ScalarReads = true
	f.ALU.OCPFloats = true
	f.ALU.FixedMode = true
	f.ALU.MaxSetsSCCIfEqual = true
	f.Matrix.NarrowCycles = 8
	f.Matrix.FourBitCycles = 8
	f.Matrix.BitRate = 4096
	f.Matrix.RepeatsFactors = false
	f.LDS.PermuteLanes, f.LDS.CounterAtM0 = 64, false
	f.Buffer.StrideScale, f.Buffer.SwizzlesSOffset = true, true
	f.Memory.ScopeField, f.Memory.Hints = true, HintsTemporal
	f.Memory.LosesAtomics, f.Memory.AtomicsNeverFlush = false, true
	f.Memory.AlignsScalarParts = true
	f.SDMA.WideWindows = true
	return f
}

package sim

// Counter is a hardware event that is counted for each dispatch.
// To add one, give it a constant here and a row in counterInfos. docs/extending.md has an example.
type Counter uint8

// The counters, in the order of counter_collection.csv. counterInfos says what each counts.
const (
	Waves Counter = iota
	WavesSaved
	WavesRestored
	Insts
	InstsVALU
	InstsMFMA
	InstsSALU
	InstsSMEM
	InstsLDS
	InstsVMEMRead
	InstsVMEMWrite
	InstsBranch

	WaveCycles
	MemoryWaitCycles
	LGKMWaitCycles
	LDSWaitCycles
	QueueWaitCycles
	BarrierCycles
	SleepCycles
	FetchWaitCycles
	DispatchCycles
	PreemptedCycles

	FLOPs
	FLOPCycles
	VALUCycles
	MFMACycles
	LDSConflictCycles

	L1Lookups
	L1Accesses
	L1ReadMisses
	L1Writes
	L1WriteRequests
	L2Hits
	L2Misses
	L3Hits
	L3Misses
	L3ReadBytes
	FetchBytes
	WriteBytes
	DRAMReadBytes
	DRAMWriteBytes
	TLBMisses

	UTCL1Misses
	DRAMActivations
	PCIeReadBytes
	PCIeWriteBytes
	XGMIReadBytes
	XGMIWriteBytes

	LDSBytes
	L1ReadBytes
	L1WriteBytes
	GL1ReadBytes
	GL1Hits
	GL1Misses
	L2ReadBytes
	L2WriteBytes
	L3WriteBytes

	AddressCycles
	MissLineCycles
	LDSCycles
	LDSPairCycles
	CodeFills
	Atomics
	AtomicCycles
	FenceCycles
	RetryCycles
	L2Time
	L2AtomicTime
	FabricReadTime
	L3Time
	DRAMTime
	// LinkTime is for the way to the host. The counters after it are for the ways to the GPUs that follow this one.
	LinkTime

	// ExtensionCounters is the first of those that a machine's extensions take, in the order of run.json.
	ExtensionCounters = LinkTime + 8
	NumCounters       = ExtensionCounters + 16
)

// CounterInfo describes a counter to every output, and to the manual.
type CounterInfo struct {
	// Name is its name in the outputs: AMD's, where AMD has one.
	// A counter without a name is not written, and only feeds the analysis.
	Name string
	Unit CounterUnit
	// RDNAUnit replaces Unit on RDNA, if it is set.
	RDNAUnit CounterUnit
	// Timed says that functional mode does not count it.
	Timed bool
	// Sparse says that it is not written where it is 0.
	Sparse  bool
	Meaning string
}

// CounterUnit is the unit in which the outputs give a counter.
type CounterUnit struct {
	Name string
	// Size is how many of what the model counts make one unit.
	Size float64
}

// The model counts single events, bytes and cycles of the shader clock.
var (
	inWaves        = CounterUnit{"waves", 1}
	inInstructions = CounterUnit{"wavefront instructions", 1}
	inOperations   = CounterUnit{"operations", 1}
	inLines        = CounterUnit{"lines", 1}
	inRows         = CounterUnit{"rows", 1}
	inEvents       = CounterUnit{"events", 1}
	inRequests     = CounterUnit{"requests", 1}
	inCycles       = CounterUnit{"cycles", 1}
	inQuadCycles   = CounterUnit{"four cycles", 4}
	inPicoseconds  = CounterUnit{"picoseconds", 1}
	inKiB          = CounterUnit{"KiB", float64(KiB)}
)

var counterInfos = [ExtensionCounters]CounterInfo{
	Waves:         {Name: "SQ_WAVES", Unit: inWaves, Meaning: "waves launched"},
	WavesSaved:    {Name: "SQ_WAVES_SAVED", Unit: inWaves, Meaning: "waves stopped by a preemption"},
	WavesRestored: {Name: "SQ_WAVES_RESTORED", Unit: inWaves, Meaning: "waves resumed after one"},

	Insts:          {Name: "SQ_INSTS", Unit: inInstructions, Meaning: "instructions of every kind"},
	InstsVALU:      {Name: "SQ_INSTS_VALU", Unit: inInstructions, Meaning: "vector ALU instructions, matrix ones included"},
	InstsMFMA:      {Name: "SQ_INSTS_MFMA", Unit: inInstructions, Meaning: "matrix instructions"},
	InstsSALU:      {Name: "SQ_INSTS_SALU", Unit: inInstructions, Meaning: "scalar ALU instructions"},
	InstsSMEM:      {Name: "SQ_INSTS_SMEM", Unit: inInstructions, Meaning: "scalar memory instructions"},
	InstsLDS:       {Name: "SQ_INSTS_LDS", Unit: inInstructions, Meaning: "LDS instructions, and flat ones that reach LDS"},
	InstsVMEMRead:  {Name: "SQ_INSTS_VMEM_RD", Unit: inInstructions, Meaning: "vector loads"},
	InstsVMEMWrite: {Name: "SQ_INSTS_VMEM_WR", Unit: inInstructions, Meaning: "vector stores and atomics"},
	InstsBranch:    {Name: "SQ_INSTS_BRANCH", Unit: inInstructions, Meaning: "branches"},

	WaveCycles:       {Name: "SQ_WAVE_CYCLES", Unit: inQuadCycles, RDNAUnit: inCycles, Timed: true, Meaning: "the lives of all waves, from launch to end"},
	MemoryWaitCycles: {Unit: inCycles, Timed: true, Meaning: "of WaveCycles: waiting on vector memory"},
	LGKMWaitCycles:   {Unit: inCycles, Timed: true, Meaning: "of WaveCycles: waiting on LDS or scalar memory"},
	LDSWaitCycles:    {Unit: inCycles, Timed: true, Meaning: "of LGKMWaitCycles: when the last operation counted was in LDS"},
	QueueWaitCycles:  {Unit: inCycles, Timed: true, Meaning: "of MemoryWaitCycles and LGKMWaitCycles: ready to issue, but the unit's queue was full"},
	SleepCycles:      {Unit: inCycles, Timed: true, Meaning: "of WaveCycles: in s_sleep"},
	BarrierCycles:    {Unit: inCycles, Timed: true, Meaning: "of WaveCycles: waiting at a barrier"},
	FetchWaitCycles:  {Unit: inCycles, Timed: true, Meaning: "of WaveCycles: waiting on an instruction cache miss"},
	DispatchCycles:   {Unit: inCycles, Timed: true, Meaning: "besides WaveCycles: a wave held its slot but had not begun"},
	PreemptedCycles:  {Unit: inCycles, Timed: true, Meaning: "besides WaveCycles: a wave was saved, or on its way out or back"},

	FLOPs:             {Unit: inOperations, Timed: true, Meaning: "floating-point operations of full waves, whatever the EXEC mask"},
	FLOPCycles:        {Unit: inCycles, Timed: true, Meaning: "the busier of a SIMD's units was occupied by instructions that have FLOPs"},
	VALUCycles:        {Name: "SQ_ACTIVE_INST_VALU", Unit: inQuadCycles, RDNAUnit: inCycles, Timed: true, Meaning: "the time that vector ALUs were busy"},
	MFMACycles:        {Name: "SQ_VALU_MFMA_BUSY_CYCLES", Unit: inCycles, Timed: true, Meaning: "the time that matrix units were busy"},
	LDSConflictCycles: {Name: "SQ_LDS_BANK_CONFLICT", Unit: inCycles, Timed: true, Meaning: "the time that LDS lost to bank conflicts"},

	L1Lookups:       {Name: "TCP_TOTAL_CACHE_ACCESSES", Unit: inRequests, Timed: true, Meaning: "lookups in L1's tags: one for each line of each group of lanes that is handled together"},
	L1Accesses:      {Unit: inLines, Timed: true, Meaning: "the distinct lines of each vector memory instruction"},
	L1ReadMisses:    {Name: "TCP_TCC_READ_REQ", Unit: inLines, Timed: true, Meaning: "lines that loads missed in L1"},
	L1Writes:        {Unit: inLines, Timed: true, Meaning: "of L1Accesses: by stores and atomics"},
	L1WriteRequests: {Name: "TCP_TCC_WRITE_REQ", Unit: inRequests, Timed: true, Meaning: "requests of up to 64 bytes that stores sent on to L2"},
	L2Hits:          {Name: "TCC_HIT", Unit: inRequests, Timed: true, Meaning: "requests that hit in L2"},
	L2Misses:        {Name: "TCC_MISS", Unit: inRequests, Timed: true, Meaning: "requests that missed in L2"},
	L3Hits:          {Name: "L3_HIT", Unit: inRequests, Timed: true, Sparse: true, Meaning: "reads that hit in L3"},
	L3Misses:        {Name: "L3_MISS", Unit: inRequests, Timed: true, Sparse: true, Meaning: "reads that missed in L3"},
	L3ReadBytes:     {Unit: inKiB, Timed: true, Meaning: "data read through L3, whether it hit or missed"},
	FetchBytes:      {Name: "FETCH_SIZE", Unit: inKiB, Timed: true, Meaning: "data read from beyond L2"},
	WriteBytes:      {Name: "WRITE_SIZE", Unit: inKiB, Timed: true, Meaning: "data written beyond L2, in sectors of 32 bytes"},
	DRAMReadBytes:   {Name: "DRAM_READ_SIZE", Unit: inKiB, Timed: true, Sparse: true, Meaning: "data read from the GPU's own DRAM"},
	DRAMWriteBytes:  {Name: "DRAM_WRITE_SIZE", Unit: inKiB, Timed: true, Sparse: true, Meaning: "data written to the GPU's own DRAM, by this dispatch or evicted by it, counted when a channel's batch of writes leaves"},
	TLBMisses:       {Name: "UTCL2_MISS", Unit: inRequests, Timed: true, Sparse: true, Meaning: "misses in an XCD's TLB, each a page walk"},

	UTCL1Misses:     {Name: "UTCL1_MISS", Unit: inRequests, Timed: true, Sparse: true, Meaning: "misses in the TLBs of CUs and of their scalar and instruction caches"},
	DRAMActivations: {Name: "DRAM_ACTIVATE", Unit: inRows, Timed: true, Sparse: true, Meaning: "rows opened in the GPU's own DRAM"},
	PCIeReadBytes:   {Name: "PCIE_READ_SIZE", Unit: inKiB, Timed: true, Sparse: true, Meaning: "data read from the host, or from a GPU that no xGMI path reaches"},
	PCIeWriteBytes:  {Name: "PCIE_WRITE_SIZE", Unit: inKiB, Timed: true, Sparse: true, Meaning: "data written there"},
	XGMIReadBytes:   {Name: "XGMI_READ_SIZE", Unit: inKiB, Timed: true, Sparse: true, Meaning: "data read from other GPUs over xGMI"},
	XGMIWriteBytes:  {Name: "XGMI_WRITE_SIZE", Unit: inKiB, Timed: true, Sparse: true, Meaning: "data written there"},

	LDSBytes:     {Unit: inKiB, Timed: true, Meaning: "data of full waves between registers and LDS, whatever the EXEC mask"},
	L1ReadBytes:  {Unit: inKiB, Timed: true, Meaning: "data that vector loads brought to registers, at least a dword a lane"},
	L1WriteBytes: {Unit: inKiB, Timed: true, Meaning: "data that vector stores and atomics took from them"},
	GL1ReadBytes: {Unit: inKiB, Timed: true, Meaning: "data read through GL1, whether it hit or missed"},
	GL1Hits:      {Unit: inRequests, Timed: true, Meaning: "reads that hit in GL1"},
	GL1Misses:    {Unit: inRequests, Timed: true, Meaning: "reads that missed in GL1"},
	L2ReadBytes:  {Unit: inKiB, Timed: true, Meaning: "data read through L2, whether it hit or missed"},
	L2WriteBytes: {Unit: inKiB, Timed: true, Meaning: "sectors that stores and atomics sent to L2"},
	L3WriteBytes: {Unit: inKiB, Timed: true, Meaning: "data written through L3"},

	AddressCycles:  {Unit: inCycles, Timed: true, Meaning: "the time that L1's address units were busy"},
	MissLineCycles: {Unit: inCycles, Timed: true, Meaning: "the time that places in L1's queues of misses were taken, summed over places"},
	LDSCycles:      {Unit: inCycles, Timed: true, Meaning: "the time that LDS banks were busy, conflicts included"},
	LDSPairCycles:  {Unit: inCycles, Timed: true, Meaning: "the same again in WGP mode, where an access holds both CUs' banks"},
	CodeFills:      {Unit: inLines, Timed: true, Meaning: "misses in the instruction caches"},
	Atomics:        {Unit: inInstructions, Timed: true, Meaning: "vector atomics on the GPU's own memory"},
	AtomicCycles:   {Unit: inCycles, Timed: true, Meaning: "the time that those took beyond their CU"},
	FenceCycles:    {Unit: inCycles, Timed: true, Meaning: "the time that the waves' own write-backs of L2 took"},
	RetryCycles:    {Unit: inCycles, Timed: true, Meaning: "the time that waves were parked at a page fault"},
	L2Time:         {Unit: inPicoseconds, Timed: true, Meaning: "the time that L2's channels were busy with reads and writes"},
	L2AtomicTime:   {Unit: inPicoseconds, Timed: true, Meaning: "the time that they were busy with atomics"},
	FabricReadTime: {Unit: inPicoseconds, Timed: true, Meaning: "the time that the ways from memory to L2 could take no other line"},
	L3Time:         {Unit: inPicoseconds, Timed: true, Meaning: "the time that L3's channels were busy"},
	DRAMTime:       {Unit: inPicoseconds, Timed: true, Meaning: "the time that the buses of the GPU's own DRAM were busy"},
	LinkTime:       {Unit: inPicoseconds, Timed: true, Meaning: "the time that the slowest link to another agent was busy, in both directions together"},
}

// Info describes the counter.
func (c Counter) Info() CounterInfo {
	if c >= ExtensionCounters {
		return CounterInfo{Unit: inEvents, Timed: true}
	}
	return counterInfos[min(c, LinkTime)]
}

// Counters holds a value for each Counter, as the model counts it: in single events, bytes and cycles.
type Counters [NumCounters]uint64

// Add adds other to c.
func (c *Counters) Add(other *Counters) {
	for i := range c {
		c[i] += other[i]
	}
}

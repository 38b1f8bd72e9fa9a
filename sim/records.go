package sim

// Record is something that happened, emitted once it is over: *APICall,
// *Dispatch, *Copy, *Transfer, *Preemption, *Migration, *Profile, *Sample, *Shortcut or *Warning. The emitter may reuse it.
type Record interface{ record() }

// Span is an interval of simulated time.
type Span struct{ Start, End Time }

// Duration returns the span's length.
func (s Span) Duration() Time { return s.End - s.Start }

// Agent is a processor and its memory: the host, or a GPU.
type Agent uint8

// Host is the CPU. GPU i is agent i+1, as in rocprofv3's traces.
const Host Agent = 0

// GPUAgent returns the agent of GPU i.
func GPUAgent(i int) Agent { return Agent(i + 1) }

// GPU returns the agent's GPU number, or -1 for the host.
func (a Agent) GPU() int { return int(a) - 1 }

// Origin ties work to the runtime call that asked for it.
type Origin struct {
	Correlation uint64 // the call's number, from 1
	Process     int
	Thread      int
	Stream      int // 0 is the null stream
}

// APICall is one call into the runtime.
type APICall struct {
	Span
	Origin
	Function string // such as "hipMemcpy"
}

// Dispatch is one kernel launch.
type Dispatch struct {
	Span
	Origin
	ID       uint64 // from 1
	Agent    Agent
	Queue    int
	KernelID int
	Kernel   string // demangled

	Grid, Workgroup     [3]uint32 // in work-items
	LDS, Scratch        Bytes     // for each workgroup; for each work-item
	VGPRs, AGPRs, SGPRs int

	WavesPerCU     int    // the most that fit
	OccupancyLimit string // what keeps more from fitting

	Priority int  // of its queue when it began, from 0 to 15
	Queued   Time // when the host rang the doorbell for it
	// Waited is how long it was next in its queue and yet had no wave running: the queue was unmapped, or the CUs were full.
	Waited Time
	// Preemptions counts those that found it on the GPU. Restarts counts those that killed it, so that it began again.
	Preemptions, Restarts int

	Timed    bool // false if it ran in functional mode, so that its span means nothing
	Counters Counters
	// Cut is empty if the kernel ran to its end. Otherwise its span and counters are those of the part that ran.
	Cut Cut
	// Estimate has a Method if sampled mode estimated its span and counters.
	Estimate Estimate
}

// Estimate says how sampled mode came by a duration, and how far off that may be.
type Estimate struct {
	Method Method
	Bound  Time
	// TimedInstructions is how many of a dispatch's were timed all the same.
	TimedInstructions uint64
}

// Shortcut is work of the runtime's own, such as a fill or part of a copy, whose time sampled mode estimated.
type Shortcut struct {
	Span
	Estimate
}

// Method is a way to estimate a duration.
type Method string

// The methods, as trace.json spells them.
const (
	Replayed  Method = "replayed"  // it did not run, and took the time of earlier launches that read the same bytes
	Similar   Method = "similar"   // it ran untimed, and took the time of launches that did as much work
	Stretches Method = "stretches" // parts of it were timed
)

// Cut is why a kernel did not run to its end.
type Cut string

// The reasons.
const (
	CutFaulted    Cut = "faulted"    // one of its waves did
	CutKilled     Cut = "killed"     // its process faulted elsewhere or ended, or its queue was destroyed
	CutReset      Cut = "reset"      // the GPU was
	CutUnfinished Cut = "unfinished" // the run ended, as at the time limit
)

// Copy is one copy as the program sees it.
type Copy struct {
	Span
	Origin
	From, To Agent
	Bytes    Bytes
}

// Path is the way that a step of a copy takes.
type Path string

// The paths, as transfers.csv spells them.
const (
	PathDirect        Path = "direct"
	PathStaged        Path = "staged"
	PathPinnedInPlace Path = "pinned-in-place"
	PathCPU           Path = "cpu"
	PathBlit          Path = "blit"
)

// Transfer is one DMA, kernel or CPU step of a Copy. Steps are emitted as they
// end, and before their Copy.
type Transfer struct {
	Span
	Origin
	Path     Path
	Engine   string // "cpu", or the block's name, such as "GPU[0].SDMA[1]"
	Buffer   int    // the staging buffer, or -1
	From, To Agent
	Bytes    Bytes
}

// Preemption is one preemption of a queue. A time that never came is 0.
type Preemption struct {
	Process int
	Agent   Agent
	Queue   int
	Reason  string
	Waves   int
	Bytes   Bytes

	Request, Saved, Restore, Resumed Time
}

// Migration is one thing that the driver did to pages of unified memory: it moved them, or else mapped them where they were.
type Migration struct {
	Span
	Process     int
	Correlation uint64 // of the call that asked for it, or 0
	Cause       string // gpu-fault, host-fault, prefetch or eviction
	By          Agent  // whose access or call caused it
	Request     Time   // when that was
	Faults      int    // that waited for it

	Address  uint64
	Size     Bytes
	From, To Agent // the same if the pages stayed
}

// Profile is where the waves of one kernel spent their cycles, over all its timed dispatches.
type Profile struct {
	Kernel       string
	Instructions []InstructionProfile // by offset; only those that ran
}

// InstructionProfile is one instruction's share of a Profile, summed over waves.
type InstructionProfile struct {
	Offset int64 // from the kernel's entry
	Text   string
	Count  uint64
	// Cycles run from the issue of a wave's previous instruction to this one's,
	// or to a barrier's release. The waits are parts of them.
	Cycles                        uint64
	MemoryWait, LGKMWait, Barrier uint64

	// File and Line are its source, if the code has a line table. Path is where the compiler found the file.
	File, Path string
	Line       int
	// Lanes sums those that were active, if it is a vector, LDS or vector memory instruction.
	Lanes uint64
	// CausedWait is the time that waves waited for it, wherever they stood.
	CausedWait uint64
	// Counters has its waits, its time in each unit and its memory traffic. The traffic of its fetch is left out.
	Counters Counters
}

func (*Shortcut) record()   {}
func (*Profile) record()    {}
func (*APICall) record()    {}
func (*Dispatch) record()   {}
func (*Copy) record()       {}
func (*Transfer) record()   {}
func (*Preemption) record() {}
func (*Migration) record()  {}

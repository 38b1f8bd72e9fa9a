package sim

// Counter is a hardware event that compute units count for each dispatch.
type Counter uint8

// The counters. Cycles are shader-clock cycles.
const (
	Waves         Counter = iota // waves launched
	WavesSaved                   // waves stopped by a preemption
	WavesRestored                // waves resumed after one
	Insts                        // wavefront instructions of every kind
	InstsVALU                    // includes InstsMFMA
	InstsMFMA
	InstsSALU
	InstsSMEM
	InstsLDS
	InstsVMEMRead
	InstsVMEMWrite // stores and atomics
	InstsBranch

	// The counters from here on exist only for timed dispatches.

	WaveCycles       // summed over waves, from launch to end
	MemoryWaitCycles // of WaveCycles: waiting on vector memory
	LGKMWaitCycles   // of WaveCycles: waiting on LDS or scalar memory
	LDSWaitCycles    // of LGKMWaitCycles: when the last operation counted was in LDS
	BarrierCycles    // of WaveCycles: waiting at a barrier
	FetchWaitCycles  // of WaveCycles: waiting on an instruction cache miss
	DispatchCycles   // besides WaveCycles: a wave held its slot but had not begun
	PreemptedCycles  // besides WaveCycles: a wave was saved, or on its way out or back
	FLOPs            // of full waves, whatever the EXEC mask
	FLOPCycles       // a unit was occupied by an instruction that has FLOPs
	VALUCycles       // a vector ALU was occupied
	MFMACycles       // a matrix unit was occupied
	LDSConflictCycles
	L1Accesses // lines
	L1Writes   // of L1Accesses: by stores and atomics
	L1ReadMisses
	L2Hits
	L2Misses
	L3Hits
	L3Misses
	FetchBytes // read from beyond L2
	WriteBytes // written beyond L2
	TLBMisses  // page walks

	NumCounters
)

// FirstTimedCounter begins the counters that functional mode does not model.
const FirstTimedCounter = WaveCycles

// Counters holds a value for each Counter.
type Counters [NumCounters]uint64

// Add adds other to c.
func (c *Counters) Add(other *Counters) {
	for i := range c {
		c[i] += other[i]
	}
}

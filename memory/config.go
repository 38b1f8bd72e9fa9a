package memory

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/sim"
)

// MaxWays is the most ways that a cache's set has.
const MaxWays = 16

// CacheConfig describes a set-associative cache.
type CacheConfig struct {
	Size    sim.Bytes  `yaml:"size" range:"0..4GiB" doc:"capacity of one instance; 0 leaves out a level that is optional (gl1, l3)"`
	Ways    int        `yaml:"ways" range:"1..16" doc:"associativity"`
	Line    sim.Bytes  `yaml:"line" range:"32..1KiB" doc:"line size, a power of two"`
	Latency sim.Cycles `yaml:"latency" range:"1..100000" doc:"what a hit here adds to the levels nearer the wave"`
	Policy  string     `yaml:"policy" kind:"cache policy" doc:"which lines it keeps and replaces"`
}

func powerOfTwo(key string, n sim.Bytes) error {
	if bits.OnesCount64(uint64(n)) != 1 {
		return fmt.Errorf("%s is %v, but must be a power of two", key, n)
	}
	return nil
}

// Validate refuses a cache that does not divide into sets.
func (c CacheConfig) Validate() error {
	if err := powerOfTwo("line", c.Line); err != nil {
		return err
	}
	if _, err := policies.Find(c.Policy); err != nil {
		return err
	}
	if set := c.Line * sim.Bytes(c.Ways); c.Size%set != 0 {
		return fmt.Errorf("size is %v, but must be a multiple of ways x line (%v)", c.Size, set)
	}
	return nil
}

// BankedConfig describes a shared cache, whose channels each serve one request at a time.
type BankedConfig struct {
	CacheConfig `yaml:",inline"`
	Channels    int       `yaml:"channels" range:"1..1024" doc:"channels of one instance"`
	Interleave  sim.Bytes `yaml:"interleave" range:"32..2MiB" doc:"bytes in one channel before the next, a power of two"`
	ReadWidth   float64   `yaml:"read_width" range:"1..1024" doc:"bytes that a channel reads in a shader cycle"`
	WriteWidth  float64   `yaml:"write_width" range:"1..1024" doc:"bytes that a channel writes in a shader cycle"`
	Turnaround  float64   `yaml:"turnaround" range:"0..1024" doc:"cycles that a channel loses when a write follows a read, or a read a write"`
	DirtyWays   int       `yaml:"dirty_ways" range:"1..16" doc:"dirty lines that a set keeps; one more sends the oldest to memory"`
	Placement   string    `yaml:"placement" choices:"even,scattered,aligned" doc:"how lines fall on sets: evenly at any stride; each 4 KiB page at random; or evenly, but each pair keeping its place within 16 lines"`
	Prefetcher  string    `yaml:"prefetcher" kind:"prefetcher" doc:"what fetches lines before they are asked for"`
}

// Validate refuses a geometry that cannot be built.
func (c BankedConfig) Validate() error {
	return errors.Join(c.CacheConfig.Validate(), powerOfTwo("interleave", c.Interleave))
}

// DRAMConfig describes one memory.
type DRAMConfig struct {
	Size       sim.Bytes `yaml:"size" range:"64MiB..4TiB" doc:"capacity"`
	Bandwidth  sim.Rate  `yaml:"bandwidth" range:"1GB/s..100TB/s" doc:"peak of all channels together"`
	Efficiency float64   `yaml:"efficiency" range:"0.05..1" doc:"share of the peak that a stream of reads gets"`
	WriteSpeed float64   `yaml:"write_speed" range:"0.1..10" doc:"speed of a stream of writes, over that of reads; never above the peak"`
	Turnaround sim.Time  `yaml:"turnaround" range:"0..1us" doc:"what a channel loses when a write follows a read or a read a write, averaged over the controller's batches"`
	WriteBatch sim.Bytes `yaml:"write_batch" range:"0..1MiB" doc:"writes that a channel gathers and then sends together, while reads wait; 0 sends each as it comes"`
	Refresh    sim.Time  `yaml:"refresh" range:"0..2us" doc:"how long a channel holds reads back for refresh, once in 4.2 us"`
	Channels   int       `yaml:"channels" range:"1..1024" doc:"independent channels"`
	Interleave sim.Bytes `yaml:"interleave" range:"32..2MiB" doc:"bytes in one channel before the next, a power of two"`
	Banks      int       `yaml:"banks" range:"1..256" doc:"banks in a channel"`
	Row        sim.Bytes `yaml:"row" range:"256..64KiB" doc:"row buffer size, a power of two"`
	Latency    sim.Time  `yaml:"latency" range:"0..100us" doc:"what a read of an open row adds to the caches"`
	RowMiss    sim.Time  `yaml:"row_miss" range:"0..10us" doc:"what opening a row adds (tRP + tRCD)"`
	RowCycle   sim.Time  `yaml:"row_cycle" range:"1ns..10us" doc:"least time between two rows of one bank (tRC)"`
	Mapping    string    `yaml:"mapping" kind:"address mapping" doc:"how addresses fall on channels, banks and rows"`
	Model      string    `yaml:"model" kind:"memory model" doc:"what times the requests; another than dram may ignore the values here"`
}

// Validate refuses a geometry that cannot be built.
func (c DRAMConfig) Validate() error {
	return errors.Join(powerOfTwo("interleave", c.Interleave), powerOfTwo("row", c.Row))
}

// TLBConfig describes address translation, which a request pays for when it leaves L1.
type TLBConfig struct {
	Page      sim.Bytes  `yaml:"page" range:"4KiB..1GiB" doc:"device memory that one entry covers, a power of two"`
	HostPage  sim.Bytes  `yaml:"host_page" range:"4KiB..1GiB" doc:"host memory that one entry covers, a power of two"`
	L1Entries int        `yaml:"l1_entries" range:"1..4096" doc:"entries of a CU's TLB (UTCL1); a multiple of 16 if over 16"`
	L1Misses  int        `yaml:"l1_misses" range:"0..4096" doc:"misses that a CU's TLB has in flight; 0 sets no limit"`
	L2Entries int        `yaml:"l2_entries" range:"1..1048576" doc:"entries of an XCD's TLB (UTCL2); a multiple of 16 if over 16"`
	L2Latency sim.Cycles `yaml:"l2_latency" range:"0..100000" doc:"what a miss in the CU's TLB adds"`
	Walk      sim.Time   `yaml:"walk" range:"1ns..100us" doc:"what a miss in both adds"`
	Walkers   int        `yaml:"walkers" range:"1..4096" doc:"page walks that an XCD runs at once"`
}

// Validate refuses a geometry that cannot be built.
func (c TLBConfig) Validate() error {
	for _, n := range []int{c.L1Entries, c.L2Entries} {
		if n > MaxWays && n%MaxWays != 0 {
			return fmt.Errorf("%d entries do not divide into sets of %d", n, MaxWays)
		}
	}
	return errors.Join(powerOfTwo("page", c.Page), powerOfTwo("host_page", c.HostPage))
}

// Config describes a GPU's memory below the compute units' own caches.
type Config struct {
	GL1  CacheConfig  `yaml:"gl1" doc:"RDNA's read cache, one for each shader array"`
	L2   BankedConfig `yaml:"l2" doc:"write-back cache, one for each XCD"`
	L3   BankedConfig `yaml:"l3" doc:"memory-side Infinity Cache"`
	DRAM DRAMConfig   `yaml:"dram" doc:"device memory"`
	TLB  TLBConfig    `yaml:"tlb" doc:"address translation"`

	L3Clock              sim.Freq   `yaml:"l3_clock" range:"0..10GHz" doc:"the clock whose cycles the values of l3 count, which stays when the shader's changes; 0 takes the shader's"`
	GL1Width             float64    `yaml:"gl1_width" range:"1..4096" doc:"bytes that a gl1 delivers in a shader cycle"`
	FabricBandwidth      sim.Rate   `yaml:"fabric_bandwidth" range:"1GB/s..100TB/s" doc:"from memory to one XCD's L2"`
	FabricWriteBandwidth sim.Rate   `yaml:"fabric_write_bandwidth" range:"1GB/s..100TB/s" doc:"from one XCD's L2 to memory"`
	FabricReads          int        `yaml:"fabric_reads" range:"0..1048576" doc:"lines that may be on their way from memory to one XCD's L2; 0 sets no limit"`
	WriteBuffer          sim.Time   `yaml:"write_buffer" range:"0..10us" doc:"backlog of L2's write-backs at which stores start to wait"`
	StoreCycles          sim.Cycles `yaml:"store_cycles" range:"0..10000" doc:"how much longer L2 takes to acknowledge a store than to answer a load"`
	BypassCycles         sim.Cycles `yaml:"bypass_cycles" range:"0..10000" doc:"how much longer a load takes if it bypasses the CU's caches than if it misses them"`
	AtomicCycles         sim.Cycles `yaml:"atomic_cycles" range:"1..10000" doc:"an L2 channel's time for one atomic on each word of a line"`
	MemoryAtomic         sim.Time   `yaml:"memory_atomic" range:"0..10us" doc:"memory's time for one atomic on each word of a line, where L2 passes atomics on; 0 leaves them to L2"`
	ProbeCycles          sim.Cycles `yaml:"probe_cycles" range:"0..1000" doc:"an L2's time to give up a line that it has read, when another XCD writes it back; the write-back waits for it"`
	FlushCycles          sim.Cycles `yaml:"flush_cycles" range:"0..10000" doc:"an L2's time to go through its tags for one wave's fence, dirty or not; other fences wait"`
}

// Validate refuses levels that do not fit together.
func (c Config) Validate() error {
	if c.L2.Size == 0 {
		return errors.New("l2.size must not be 0")
	}
	if c.L3Clock != 0 && c.L3Clock < sim.MHz {
		return fmt.Errorf("l3_clock is %v, but must be 0 or at least 1MHz", c.L3Clock)
	}
	return nil
}

// DefaultConfig returns the values that a machine file starts from. They are estimates for a CDNA part.
func DefaultConfig() Config {
	return Config{
		GL1: CacheConfig{Ways: 16, Line: 128, Latency: 50, Policy: lru},
		L2: BankedConfig{CacheConfig{Size: 8 * sim.MiB, Ways: 16, Line: 128, Latency: 110, Policy: lru},
			32, 256, 128, 64, 0, 16, "even", extension.None},
		L3: BankedConfig{CacheConfig{Ways: 16, Line: 128, Latency: 300, Policy: lru},
			128, 256, 64, 64, 0, 16, "even", extension.None},
		DRAM: DRAMConfig{Size: 64 * sim.GiB, Bandwidth: 1638 * sim.GBps, Efficiency: 0.86, WriteSpeed: 1, Channels: 32, Interleave: 256,
			Banks: 64, Row: 2 * sim.KiB, Latency: 200 * sim.Nanosecond, RowMiss: 28 * sim.Nanosecond, RowCycle: 45 * sim.Nanosecond,
			Mapping: "hashed", Model: "dram"},
		TLB: TLBConfig{Page: 2 * sim.MiB, HostPage: 2 * sim.MiB, L1Entries: 32, L2Entries: 4096, L2Latency: 80,
			Walk: 400 * sim.Nanosecond, Walkers: 64},
		GL1Width:             512,
		FabricBandwidth:      3500 * sim.GBps,
		FabricWriteBandwidth: 3500 * sim.GBps,
		WriteBuffer:          250 * sim.Nanosecond,
		AtomicCycles:         4,
	}
}

package memory

import "github.com/gfxsim/gfxsim/sim"

// HostConfig describes the host's memory, and what its CPU takes to call, wake, copy and pin.
type HostConfig struct {
	DRAM DRAMConfig `yaml:"dram" doc:"host memory"`

	Call     sim.Time `yaml:"call" range:"1ns..1ms" doc:"entering and leaving any runtime call"`
	CopyCall sim.Time `yaml:"copy_call" range:"0..1ms" doc:"what a copy adds to call, to look up its pointers and build its command"`
	Wake     sim.Time `yaml:"wake" range:"0..10ms" doc:"from a signal's change until the thread that waits for it runs again"`

	Memcpy   sim.Rate `yaml:"memcpy" range:"10MB/s..10TB/s" doc:"one thread copying within host memory"`
	BARWrite sim.Rate `yaml:"bar_write" range:"10MB/s..10TB/s" doc:"one thread storing into a GPU's memory, write-combined"`

	Pin       sim.Time `yaml:"pin" range:"0..1s" doc:"the system calls that lock a range and map it for the GPU"`
	PinPage   sim.Time `yaml:"pin_page" range:"0..1ms" doc:"what each 4 KiB page adds to pin"`
	Unpin     sim.Time `yaml:"unpin" range:"0..1s" doc:"the system calls that undo a pin"`
	UnpinPage sim.Time `yaml:"unpin_page" range:"0..1ms" doc:"what each 4 KiB page adds to unpin"`
	Repin     sim.Time `yaml:"repin" range:"0..1s" doc:"pinning and unpinning for one pageable copy, where the driver keeps ranges mapped between copies; 0 takes the four values above, as does setting any of them without this"`
}

// DefaultHostConfig returns estimates for a server socket with eight channels of DDR4-3200.
func DefaultHostConfig() HostConfig {
	return HostConfig{
		DRAM: DRAMConfig{Size: 512 * sim.GiB, Bandwidth: 204800 * sim.GBps / 1000, Efficiency: 0.8, WriteSpeed: 1, Channels: 8, Interleave: 256,
			Banks: 32, Row: 8 * sim.KiB, Latency: 90 * sim.Nanosecond, RowMiss: 28 * sim.Nanosecond, RowCycle: 46 * sim.Nanosecond,
			Mapping: "hashed", Model: "dram"},
		Call: 100 * sim.Nanosecond, CopyCall: 2 * sim.Microsecond, Wake: 1500 * sim.Nanosecond,
		Memcpy: 12 * sim.GBps, BARWrite: 6 * sim.GBps,
		Pin: 25 * sim.Microsecond, PinPage: 30 * sim.Nanosecond, Unpin: 15 * sim.Microsecond, UnpinPage: 10 * sim.Nanosecond,
	}
}

// PinTime returns how long pinning n bytes takes.
func (c HostConfig) PinTime(n sim.Bytes) sim.Time { return c.Pin + c.PinPage*pagesOf(n) }

// UnpinTime returns how long unpinning n bytes takes.
func (c HostConfig) UnpinTime(n sim.Bytes) sim.Time { return c.Unpin + c.UnpinPage*pagesOf(n) }

func pagesOf(n sim.Bytes) sim.Time { return sim.Time(n.RoundUp(PageSize) / PageSize) }

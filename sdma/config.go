package sdma

import (
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// Config describes a GPU's copy engines.
type Config struct {
	Engines      int `yaml:"engines" range:"1..16" doc:"engines for the host link"`
	XGMIEngines  int `yaml:"xgmi_engines" range:"0..32" doc:"further engines, for xGMI peers"`
	Queues       int `yaml:"queues" range:"1..64" doc:"rings that one engine serves in turn"`
	UploadEngine int `yaml:"upload_engine" range:"0..15" doc:"the engine for uploads, modulo engines; the next takes downloads and PCIe peer copies"`

	Bandwidth sim.Rate  `yaml:"bandwidth" range:"100MB/s..100TB/s" doc:"most that one engine copies"`
	Burst     sim.Bytes `yaml:"burst" range:"256..1MiB" doc:"bytes that an engine asks of memory at once"`
	InFlight  sim.Bytes `yaml:"in_flight" range:"256..64MiB" doc:"bytes that an engine may have asked for and not yet written; at least burst"`

	Wake   sim.Time `yaml:"wake" range:"0..1ms" doc:"from a doorbell to an idle engine's first fetch"`
	Packet sim.Time `yaml:"packet" range:"1ns..1ms" doc:"decoding one packet"`
	Setup  sim.Time `yaml:"setup" range:"0..1ms" doc:"starting the copy pipeline when it is empty, with its first address translations"`
	Poll   sim.Time `yaml:"poll" range:"0..1ms" doc:"what a poll of memory adds to its read; waiting for a signal takes two"`
}

// DefaultConfig returns estimates for a GCN or CDNA part.
func DefaultConfig() Config {
	return Config{
		Engines: 2, Queues: 8,
		Bandwidth: 58 * sim.GBps, Burst: 32 * sim.KiB, InFlight: 160 * sim.KiB,
		Wake: sim.Microsecond, Packet: 100 * sim.Nanosecond, Setup: 3 * sim.Microsecond,
	}
}

// Validate refuses an engine that could not hold one burst.
func (c Config) Validate() error {
	if c.InFlight < c.Burst {
		return fmt.Errorf("in_flight (%v) must be at least burst (%v)", c.InFlight, c.Burst)
	}
	return nil
}

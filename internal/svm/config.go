package svm

import (
	"fmt"
	"math/bits"

	"github.com/gfxsim/gfxsim/sim"
)

// Config describes how the driver moves unified memory. No measurement of a fault's cost has been found.
type Config struct {
	Granularity sim.Bytes `yaml:"granularity" range:"4KiB..1GiB" doc:"what one fault moves or maps, a power of two"`
	Block       sim.Bytes `yaml:"block" range:"0..1GiB" doc:"the most that takes room on a GPU, and is evicted, at once: a power of two, or 0 for amdkfd's 1/32 of the memory, from 2 MiB to 1 GiB"`
	Migration   string    `yaml:"migration" kind:"migration policy" doc:"where pages go when a GPU faults on them"`
	Prefetcher  string    `yaml:"prefetcher" kind:"page prefetcher" doc:"what a GPU's fault brings besides its granule"`
	Eviction    string    `yaml:"eviction" kind:"eviction policy" doc:"what a full GPU gives back to the host"`

	Interrupt    sim.Time `yaml:"interrupt" range:"1us..1s" doc:"from a GPU's fault until the driver can begin on it (estimated)"`
	Service      sim.Time `yaml:"service" range:"2us..1s" doc:"the driver's work for each fault or prefetch, before any page moves (estimated)"`
	Page         sim.Time `yaml:"page" range:"0..1ms" doc:"its work for each 4 KiB that moves, besides the copy (estimated)"`
	Map          sim.Time `yaml:"map" range:"0..1s" doc:"updating a GPU's page table and shooting down its TLBs (estimated)"`
	RestoreDelay sim.Time `yaml:"restore_delay" range:"0..1s" doc:"least time for which a migration with XNACK off keeps the process's queues off the GPUs"`
	FaultPause   sim.Time `yaml:"fault_pause" range:"0..1s" doc:"how long the driver ignores a block's faults once it has mapped pages of it"`
}

// DefaultConfig returns amdkfd's granularity, policies and delays, and estimates of the other times.
func DefaultConfig() Config {
	return Config{
		Granularity: 2 * sim.MiB, Migration: "amdkfd", Prefetcher: "none", Eviction: "oldest",
		Interrupt: 5 * sim.Microsecond, Service: 15 * sim.Microsecond, Page: 100 * sim.Nanosecond, Map: 5 * sim.Microsecond,
		RestoreDelay: sim.Millisecond, FaultPause: 2 * sim.Millisecond,
	}
}

// Validate refuses sizes that pages cannot have.
func (c Config) Validate() error {
	if bits.OnesCount64(uint64(c.Granularity)) != 1 {
		return fmt.Errorf("granularity is %v, but must be a power of two", c.Granularity)
	}
	if bits.OnesCount64(uint64(c.Block)) > 1 {
		return fmt.Errorf("block is %v, but must be a power of two, or 0", c.Block)
	}
	return nil
}

package cp

import (
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// Config describes a command processor.
type Config struct {
	Pipes int `yaml:"pipes" range:"1..8" doc:"pipes; each launches the workgroups of one queue at a time"`
	Slots int `yaml:"slots" range:"1..128" doc:"hardware queues for user queues, dealt to the pipes in turn: 24, but 8 on RDNA"`

	Scheduling `yaml:",inline"`
	Linger     sim.Time `yaml:"linger" range:"0..100s" doc:"how long the policies wait, kill and context-switch keep the GPU for a priority that has run out of work"`

	DoorbellLatency   sim.Time   `yaml:"doorbell_latency" range:"0..1ms" doc:"from the host's doorbell write until the ring is read"`
	Prefetch          int        `yaml:"prefetch" range:"1..64" doc:"packets that are read ahead from a ring"`
	PacketLatency     sim.Time   `yaml:"packet_latency" range:"0..1ms" doc:"firmware's time to decode any packet"`
	DispatchLatency   sim.Time   `yaml:"dispatch_latency" range:"0..1ms" doc:"from a kernel's start timestamp to its first workgroup"`
	CompletionLatency sim.Time   `yaml:"completion_latency" range:"0..1ms" doc:"from a kernel's last wave to its release fence"`
	SignalLatency     sim.Time   `yaml:"signal_latency" range:"0..1ms" doc:"firmware's further time for a packet that has a completion signal, such as an event's marker"`
	Placement         string     `yaml:"placement" kind:"workgroup placement" doc:"which XCD and CU each workgroup goes to"`
	WorkgroupCycles   float64    `yaml:"workgroup_cycles" range:"0.1..1000" doc:"cycles between two workgroups that a pipe sends to one XCD"`
	WaveCycles        float64    `yaml:"wave_cycles" range:"0.1..1000" doc:"cycles between two waves that one shader engine starts"`
	LaunchCycles      sim.Cycles `yaml:"launch_cycles" range:"0..10000" doc:"from finding room for a workgroup until it is sent there"`
	EngineBacklog     int        `yaml:"engine_backlog" range:"0..64" doc:"workgroups of a kernel that may wait in a full shader engine before its pipe stalls"`

	UnmapLatency sim.Time   `yaml:"unmap_latency" range:"0..1s" doc:"firmware's time from a preemption request until waves are told to stop"`
	MapLatency   sim.Time   `yaml:"map_latency" range:"0..1s" doc:"firmware's time to load a preempted queue into a slot"`
	TrapCycles   sim.Cycles `yaml:"trap_cycles" range:"0..1000000" doc:"the trap handler's own time to save or restore a wave, besides its memory traffic"`
	SaveWindow   sim.Bytes  `yaml:"save_window" range:"4KiB..64MiB" doc:"bytes of saves and restores that may be in flight"`
	ResetLatency sim.Time   `yaml:"reset_latency" range:"0..100s" doc:"how long a GPU reset takes"`
	Runlist      bool       `yaml:"runlist" doc:"creating, changing or destroying one queue preempts all of them; false on gfx11 and Hawaii"`

	StaleSGPRs bool `yaml:"stale_sgprs" doc:"scalar registers that a launch does not set hold junk instead of 0, so that a load through one may fault; always so on gfx11"`
}

// Scheduling is the part of a Config that the driver may change while the GPU runs.
type Scheduling struct {
	Policy         string   `yaml:"policy" kind:"queue policy" doc:"which queues are mapped"`
	Processes      int      `yaml:"processes" range:"1..64" doc:"processes whose queues can be mapped at once"`
	Quantum        sim.Time `yaml:"quantum" range:"1us..100s" doc:"how long a set of queues stays mapped when not all fit"`
	PipeQuantum    sim.Time `yaml:"pipe_quantum" range:"1us..100s" doc:"how long a queue keeps its pipe while another of its priority waits"`
	CWSR           bool     `yaml:"cwsr" doc:"preemption saves waves; if false, and always on gfx7, it waits for them to end"`
	PreemptTimeout sim.Time `yaml:"preempt_timeout" range:"1us..1000s" doc:"how long the driver waits for a preemption before it resets the GPU"`
}

// Validate refuses an unknown policy and values that are not positive.
func (s Scheduling) Validate() error {
	if min(s.Quantum, s.PipeQuantum, s.PreemptTimeout) < sim.Microsecond {
		return fmt.Errorf("quantum (%v), pipe_quantum (%v) and preempt_timeout (%v) must each be at least 1us",
			s.Quantum, s.PipeQuantum, s.PreemptTimeout)
	}
	if s.Processes < 1 {
		return fmt.Errorf("processes is %d, but must be at least 1", s.Processes)
	}
	_, err := policies.Find(s.Policy)
	return err
}

// DefaultConfig returns the values that a machine file starts from. They describe a CDNA2 part.
func DefaultConfig() Config {
	return Config{
		Pipes: 4, Slots: 24,
		Scheduling: Scheduling{Policy: "hardware", Processes: 8, Quantum: 10 * sim.Millisecond, PipeQuantum: sim.Millisecond,
			CWSR: true, PreemptTimeout: 9 * sim.Second},
		Linger:          10 * sim.Microsecond,
		DoorbellLatency: 600 * sim.Nanosecond, Prefetch: 8, PacketLatency: 300 * sim.Nanosecond,
		DispatchLatency: 400 * sim.Nanosecond, CompletionLatency: 300 * sim.Nanosecond,
		Placement: "round-robin", WorkgroupCycles: 2, WaveCycles: 4, EngineBacklog: 2,
		UnmapLatency: 2 * sim.Microsecond, MapLatency: 2 * sim.Microsecond, TrapCycles: 600, SaveWindow: 256 * sim.KiB,
		ResetLatency: 500 * sim.Millisecond, Runlist: true,
	}
}

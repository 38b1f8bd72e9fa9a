package memory

import "github.com/gfxsim/gfxsim/sim"

// LinkConfig describes a full-duplex link.
type LinkConfig struct {
	Bandwidth sim.Rate `yaml:"bandwidth" range:"100MB/s..100TB/s" doc:"each way"`
	Latency   sim.Time `yaml:"latency" range:"0..100us" doc:"one way"`
}

// Links joins each GPU to the host.
type Links struct {
	LinkConfig
	engine   *sim.Engine
	up, down []sim.Calendar // by agent
}

// NewLinks returns the links of a node.
func NewLinks(engine *sim.Engine, gpus int, c LinkConfig) *Links {
	service := c.Bandwidth.Time(256)
	return &Links{c, engine, calendars(gpus+1, service), calendars(gpus+1, service)}
}

// Latency returns the unloaded time from one agent to another.
func (l *Links) Latency(from, to sim.Agent) sim.Time {
	if from == to {
		return 0
	}
	return l.LinkConfig.Latency
}

// Send moves n bytes and returns when the last arrives. To the sender itself that is at once.
func (l *Links) Send(at sim.Time, from, to sim.Agent, n sim.Bytes) sim.Time {
	if from == to {
		return at
	}
	done, d := at, l.Bandwidth.Time(n)
	if from != sim.Host {
		done = l.up[from].Reserve(l.engine.Now(), at, d)
	}
	if to != sim.Host {
		done = max(done, l.down[to].Reserve(l.engine.Now(), at, d))
	}
	return done + l.LinkConfig.Latency
}

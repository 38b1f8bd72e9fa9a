package script

import (
	"errors"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// process is a simulated process: the global hip, or what hip.process returns.
type process struct {
	opaque
	*run
	rt      *hip.Runtime
	cache   starlark.StringDict // of functions, so that a call in a loop makes none
	ended   bool
	handled bool // the script has seen its fault, through hip.attempt
}

func (p *process) String() string      { return "<hip>" }
func (p *process) Type() string        { return "hip" }
func (p *process) AttrNames() []string { return namesOf("hip") }

func (p *process) Attr(name string) (starlark.Value, error) {
	if p.cache == nil {
		p.cache = p.functions("hip")
	}
	return p.cache[name], nil
}

// finishProcesses waits for unfinished work, so that its records are written and its faults are not missed.
func (r *run) finishProcesses() error {
	for _, p := range r.processes {
		if p.ended || p.handled && p.rt.Err() != nil {
			continue
		}
		for device := 0; device < p.rt.DeviceCount() && r.session.Node.Diagnose() != ""; device++ {
			if device != p.rt.Device() {
				if err := p.rt.SetDevice(device); err != nil {
					return err
				}
			}
			if err := p.rt.DeviceSynchronize(); err != nil {
				return err
			}
		}
		if err := p.rt.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) closeProcesses() {
	for _, p := range r.processes {
		if p.rt != nil {
			p.rt.Close()
		}
	}
}

func init() {
	bind("hip.process", plain(func(c *call) (starlark.Value, error) {
		rt, err := c.rt.NewProcess()
		if err != nil {
			return nil, err
		}
		p := &process{run: c.run, rt: rt}
		c.processes = append(c.processes, p)
		return p, nil
	}))
	bind("hip.exit", plain(func(c *call) (starlark.Value, error) {
		c.rt.Close()
		c.ended = true
		return nil, nil
	}))
	bind("hip.now", plain(func(c *call) (starlark.Value, error) { return nanoseconds(c.rt.Now()), nil }))
	bind("hip.sleep", func(c *call) (starlark.Value, error) {
		var d duration
		if err := c.unpack("time", &d); err != nil {
			return nil, err
		}
		return nil, c.rt.Sleep(d.Time)
	})
	bind("hip.attempt", attempt)
}

// plain is for a function that takes no arguments.
func plain(f binding) binding {
	return func(c *call) (starlark.Value, error) {
		if err := c.unpack(); err != nil {
			return nil, err
		}
		return f(c)
	}
}

// attempt calls a function, and returns the runtime's error, if any, instead of ending the script with it.
func attempt(c *call) (starlark.Value, error) {
	var f starlark.Callable
	if err := c.unpack("function", &f); err != nil {
		return nil, err
	}
	_, err := starlark.Call(c.thread, f, nil, nil)
	refusal, ok := errors.AsType[*hip.Error](err)
	if !ok || errors.Is(err, sim.ErrTimeLimit) || errors.Is(err, sim.ErrInterrupted) || errors.Is(err, sim.ErrExtension) {
		return nil, err
	}
	for _, p := range c.processes {
		p.handled = p.rt.Err() != nil
	}
	return record(starlark.StringDict{"code": starlark.String(refusal.Code.Error()), "message": starlark.String(refusal.Error())}), nil
}

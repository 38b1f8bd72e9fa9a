package script

import (
	"encoding/binary"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
)

func init() {
	bind("hip.shader", func(c *call) (starlark.Value, error) {
		var name string
		if err := c.unpack("name", &name); err != nil {
			return nil, err
		}
		code, err := shaders.Code(name)
		if err != nil {
			return nil, err
		}
		m, err := c.rt.LoadModule(code)
		return wrap(c, "module", m, err)
	})
	bind("hip.set_scheduling", setScheduling)
	bind("hip.peek", peek)
	bind("hip.poke", poke)

	bind("stream.dequeue", action((*hip.Runtime).QueueDequeue))
	bind("stream.requeue", action((*hip.Runtime).QueueRequeue))
	bind("stream.await_resumed", action((*hip.Runtime).QueueAwaitResumed))
	bind("stream.set_priority", func(c *call) (starlark.Value, error) {
		var level int
		if err := c.unpack("level", &level); err != nil {
			return nil, err
		}
		if level < 0 || level > int(cp.MaxPriority) {
			return nil, fmt.Errorf("a queue's priority is from 0 to %d, not %d", cp.MaxPriority, level)
		}
		return nil, c.rt.QueueSetPriority(receiver[*hip.Stream](c), cp.Priority(level))
	})
	bind("stream.set_cus", func(c *call) (starlark.Value, error) {
		var mask cuMask
		if err := c.unpack("cus??", &mask); err != nil {
			return nil, err
		}
		return nil, c.rt.QueueSetCUMask(receiver[*hip.Stream](c), cp.CUMask(mask))
	})
	bind("stream.status", plain(queueStatus))
	bind("stream.saved_waves", plain(savedWaves))
}

func setScheduling(c *call) (starlark.Value, error) {
	s := c.rt.Scheduling()
	quantum := duration{s.Quantum}
	pipeQuantum := duration{s.PipeQuantum}
	timeout := duration{s.PreemptTimeout}
	err := c.unpack("policy??", &s.Policy, "processes??", &s.Processes, "quantum??", &quantum,
		"pipe_quantum??", &pipeQuantum, "cwsr??", &s.CWSR, "preempt_timeout??", &timeout)
	if err != nil {
		return nil, err
	}
	s.Quantum = quantum.Time
	s.PipeQuantum = pipeQuantum.Time
	s.PreemptTimeout = timeout.Time
	return nil, c.rt.SetScheduling(s)
}

func peek(c *call) (starlark.Value, error) {
	var address uint64
	if err := c.unpack("address", &address); err != nil {
		return nil, err
	}
	word, err := c.rt.Peek(hip.Ptr(address), 4)
	if err != nil {
		return nil, err
	}
	return starlark.MakeUint(uint(binary.LittleEndian.Uint32(word))), nil
}

func poke(c *call) (starlark.Value, error) {
	var address uint64
	var value uint32
	if err := c.unpack("address", &address, "value", &value); err != nil {
		return nil, err
	}
	return nil, c.rt.Poke(hip.Ptr(address), binary.LittleEndian.AppendUint32(nil, value))
}

func queueStatus(c *call) (starlark.Value, error) {
	s, err := c.rt.QueueStatus(receiver[*hip.Stream](c))
	p, number := s.Preemption, starlark.MakeInt
	return record(starlark.StringDict{
		"queue": number(s.ID), "priority": number(int(s.Priority)), "pipe": number(s.Pipe),
		"unfinished": number(s.Unfinished), "waves": number(s.Waves), "saved_waves": number(s.SavedWaves),
		"preemption": record(starlark.StringDict{
			"reason": starlark.String(p.Reason), "waves": number(p.Waves), "bytes": byteCount(p.Bytes),
			"request": nanoseconds(p.Request), "saved": nanoseconds(p.Saved),
			"restore": nanoseconds(p.Restore), "resumed": nanoseconds(p.Resumed),
		}),
	}), err
}

// savedWave is a cp.SavedWave as a value. There may be millions in a run, so its fields are made on demand.
type savedWave struct {
	opaque
	cp.SavedWave
}

func (w *savedWave) Type() string { return "saved_wave" }

func (w *savedWave) String() string {
	return fmt.Sprintf("<wave %d of workgroup %v of %s>", w.Wave, w.Workgroup, w.Kernel)
}

func (w *savedWave) AttrNames() []string {
	return []string{"kernel", "lanes", "lds", "pc", "sgprs", "vgprs", "wave", "workgroup"}
}

func (w *savedWave) Attr(name string) (starlark.Value, error) {
	address := func(a memory.VAddr) (starlark.Value, error) { return starlark.MakeUint64(uint64(a)), nil }
	switch name {
	case "kernel":
		return starlark.String(w.Kernel), nil
	case "workgroup":
		id := w.Workgroup
		return starlark.Tuple{starlark.MakeUint(uint(id[0])), starlark.MakeUint(uint(id[1])), starlark.MakeUint(uint(id[2]))}, nil
	case "wave":
		return starlark.MakeInt(w.Wave), nil
	case "lanes":
		return starlark.MakeInt(w.Lanes), nil
	case "vgprs":
		return address(w.VGPRs)
	case "sgprs":
		return address(w.SGPRs)
	case "pc":
		return address(w.PC)
	case "lds":
		return address(w.LDS)
	}
	return nil, nil
}

func savedWaves(c *call) (starlark.Value, error) {
	waves, err := c.rt.QueueSavedWaves(receiver[*hip.Stream](c))
	values := make([]starlark.Value, len(waves))
	for i, w := range waves {
		values[i] = &savedWave{SavedWave: w}
	}
	return starlark.NewList(values), err
}

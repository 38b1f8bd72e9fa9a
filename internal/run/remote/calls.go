//go:build linux

package remote

import (
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Each call is defined by what the server does, and followed by the client's method.

type pair[A, B any] struct {
	A A
	B B
}

type triple[A, B, C any] struct {
	A A
	B B
	C C
}

// must makes a fault of the failure of a posted call, which only a bug in the runtime can cause.
func (c *client) must(err error) {
	if err != nil {
		c.process.Halt(err)
	}
}

var workUntil = answered(func(c *client, t *sim.Time) (bool, error) { return c.driver.WorkUntil(*t) })

func (c *connection) WorkUntil(t sim.Time) (bool, error) {
	if c.hasEvent() {
		return false, nil
	}
	return workUntil.ask(c.Client, t)
}

var wait = answered(func(c *client, w *driver.Wait) (bool, error) { return c.process.Wait(*w) })

func (c *connection) Wait(w driver.Wait) (bool, error) {
	if c.hasEvent() {
		return false, nil
	}
	return wait.ask(c.Client, w)
}

var busy = answered(func(c *client, _ *none) (bool, error) { return c.driver.Busy(), nil })

func (c *connection) Busy() bool {
	isBusy, _ := busy.ask(c.Client, none{}) // the next wait meets the same failure
	return isBusy || c.hasEvent()
}

var capacity = answered(func(c *client, a *sim.Agent) (r pair[sim.Bytes, sim.Bytes], _ error) {
	r.A, r.B = c.server.node.Memory.Capacity(*a)
	return r, nil
})

func (c *connection) Capacity(a sim.Agent) (free, total sim.Bytes) {
	r, _ := capacity.ask(c.Client, a) // the next wait meets the same failure
	return r.A, r.B
}

var halt = answered(func(c *client, cause *error) (none, error) {
	c.process.Halt(*cause)
	return none{}, nil
})

func (c *connection) Halt(cause error) { _, _ = halt.ask(c.Client, cause) } // the next wait meets the same failure

var recoverQueues = answered(func(c *client, _ *none) (none, error) { return none{}, c.process.Recover() })

func (c *connection) Recover() error { return errorOf(recoverQueues.ask(c.Client, none{})) }

func errorOf(_ none, err error) error { return err }

var createQueue = answered(func(c *client, args *driver.QueueArgs) (int, error) { return c.process.CreateQueue(*args) })

func (c *connection) CreateQueue(args driver.QueueArgs) (int, error) {
	c.space.TellAccess()
	return createQueue.ask(c.Client, args)
}

var destroyQueue = answered(func(c *client, id *int) (none, error) { return none{}, c.process.DestroyQueue(*id) })

func (c *connection) DestroyQueue(id int) error { return errorOf(destroyQueue.ask(c.Client, id)) }

var updateQueue = answered(func(c *client, a *pair[int, driver.QueueUpdate]) (none, error) {
	return none{}, c.process.UpdateQueue(a.A, a.B)
})

func (c *connection) UpdateQueue(id int, u driver.QueueUpdate) error {
	return errorOf(updateQueue.ask(c.Client, pair[int, driver.QueueUpdate]{id, u}))
}

var queueStatus = answered(func(c *client, id *int) (driver.QueueStatus, error) { return c.process.QueueStatus(*id) })

func (c *connection) QueueStatus(id int) (driver.QueueStatus, error) {
	return queueStatus.ask(c.Client, id)
}

var savedWaves = answered(func(c *client, id *int) ([]driver.SavedWave, error) { return c.process.SavedWaves(*id) })

func (c *connection) SavedWaves(id int) ([]driver.SavedWave, error) {
	return savedWaves.ask(c.Client, id)
}

var scheduling = answered(func(c *client, gpu *int) (driver.Scheduling, error) { return c.process.Scheduling(*gpu) })

func (c *connection) Scheduling(gpu int) (driver.Scheduling, error) {
	return scheduling.ask(c.Client, gpu)
}

var setScheduling = answered(func(c *client, a *pair[int, driver.Scheduling]) (none, error) {
	return none{}, c.process.SetScheduling(a.A, a.B)
})

func (c *connection) SetScheduling(gpu int, s driver.Scheduling) error {
	return errorOf(setScheduling.ask(c.Client, pair[int, driver.Scheduling]{gpu, s}))
}

var doorbell = posted(func(c *client, a *pair[int, uint64]) { c.must(c.process.Doorbell(a.A, a.B)) })

func (c *connection) Doorbell(id int, value uint64) error {
	c.space.TellAccess()
	return doorbell.post(c.Client, pair[int, uint64]{id, value})
}

var trace = posted(func(c *client, a *triple[int, uint64, driver.Label]) { c.must(c.process.Trace(a.A, a.B, a.C)) })

func (c *connection) Trace(id int, position uint64, l driver.Label) error {
	return trace.post(c.Client, triple[int, uint64, driver.Label]{id, position, l})
}

// A code object may be larger than the mailbox, so it goes ahead in parts.
const codePartSize = 256 << 10

var codePart = answered(func(c *client, part *string) (none, error) {
	c.codeFile = append(c.codeFile, *part...)
	return none{}, nil
})

var setCode = posted(func(c *client, a *pair[memory.VAddr, []driver.Symbol]) {
	c.process.SetCode(a.A, a.B, c.codeFile)
	c.codeFile = nil
})

// SetCode drops errors, since the next wait meets the same failure.
func (c *connection) SetCode(base memory.VAddr, symbols []driver.Symbol, file []byte) {
	for part := range slices.Chunk(file, codePartSize) {
		_, _ = codePart.ask(c.Client, string(part))
	}
	_ = setCode.post(c.Client, pair[memory.VAddr, []driver.Symbol]{base, symbols})
}

var setAlarm = posted(func(c *client, a *triple[uint64, memory.VAddr, sim.Time]) { c.process.SetAlarm(a.A, a.B, a.C) })

func (c *connection) SetAlarm(id uint64, word memory.VAddr, delay sim.Time) {
	_ = setAlarm.post(c.Client, triple[uint64, memory.VAddr, sim.Time]{id, word, delay}) // the next wait meets the same failure
}

var unifiedMemory = answered(func(c *client, r *svm.Request) (svm.Reply, error) { return c.process.SVM(*r) })

func (c *connection) SVM(r svm.Request) (svm.Reply, error) {
	c.space.TellAccess()
	return unifiedMemory.ask(c.Client, r)
}

var accessed = answered(func(c *client, news *vm.HostAccess) (bool, error) { return c.process.Accessed(*news), nil })

func (c *connection) Accessed(news vm.HostAccess) bool {
	isChecked, _ := accessed.ask(c.Client, news) // the next wait meets the same failure
	return isChecked
}

var cpuCopy = answered(func(c *client, a *triple[memory.PAddr, memory.PAddr, sim.Bytes]) (sim.Time, error) {
	return c.server.node.CPU.Copy(c.driver.Now(), a.A, a.B, a.C), nil
})

func (c *connection) Copy(at sim.Time, dst, src memory.PAddr, n sim.Bytes) sim.Time {
	done, _ := cpuCopy.ask(c.Client, triple[memory.PAddr, memory.PAddr, sim.Bytes]{dst, src, n}) // the next wait meets the same failure
	return max(done, at)
}

var cpuFence = answered(func(c *client, a *memory.PAddr) (sim.Time, error) {
	return c.server.node.CPU.Fence(c.driver.Now(), *a), nil
})

func (c *connection) Fence(at sim.Time, a memory.PAddr) sim.Time {
	done, _ := cpuFence.ask(c.Client, a) // the next wait meets the same failure
	return max(done, at)
}

// The runtime's records.
var (
	apiCall  = posted(func(c *client, r *sim.APICall) { c.server.component.Emit(r) })
	copied   = posted(func(c *client, r *sim.Copy) { c.server.component.Emit(r) })
	transfer = posted(func(c *client, r *sim.Transfer) { c.server.component.Emit(r) })
	warning  = posted(func(c *client, r *sim.Warning) { c.server.component.Warn(r.Kind, "%s", r.Text) })
)

func (c *Client) record(record sim.Record) {
	switch r := record.(type) { // a failure means that the run has ended
	case *sim.APICall:
		_ = apiCall.post(c, *r)
	case *sim.Copy:
		_ = copied.post(c, *r)
	case *sim.Transfer:
		_ = transfer.post(c, *r)
	case *sim.Warning:
		_ = warning.post(c, *r)
	}
}

package hip

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/memory"
)

// faulted makes a fault of one of the process's devices its sticky failure, and stops its work on all of them.
func (p *process) faulted(err error) {
	if p.failure != nil {
		return
	}
	code := ErrLaunchFailure
	if _, ok := errors.AsType[*memory.PageFault](err); ok {
		code = ErrIllegalAddress
	} else if wasReset(err) {
		code = ErrLaunchTimeOut
	} else if errors.Is(err, cp.ErrNoRoom) {
		code = ErrLaunchOutOfResources
	}
	if p.asserted {
		code, p.asserted = ErrAssert, false
	}
	p.failure = &Error{Code: code, Err: err}
	for _, d := range p.devices {
		d.cp.Halt(err)
	}
	p.dropCopies()
}

func wasReset(err error) bool {
	_, ok := errors.AsType[*cp.Reset](err)
	return ok
}

// reported follows a call that failed. A GPU reset has spoiled nothing but the work in flight, so once
// the program has been told of it the device is usable again. With several threads it stays until
// DeviceReset, like a fault, or another's wait would succeed though its work was dropped.
func (p *process) reported(err error) {
	if p.extraThreads == 0 && wasReset(p.failure) && wasReset(err) {
		p.recoverQueues()
	}
}

// stalled explains a wait that the engine ended: a deadlock, the time limit or an interrupt.
func (p *process) stalled(err error) error {
	err = fmt.Errorf("%w at %s", err, p.engine.Now().Rounded())
	if waits := p.node.Diagnose(); waits != "" {
		err = fmt.Errorf("%w\n%s", err, waits)
	}
	return &Error{Code: ErrLaunchTimeOut, Err: err}
}

// recoverQueues drops the work that a failure has stopped, once the last wave is at rest.
// The failure stays if an interrupt or the time limit comes first.
func (p *process) recoverQueues() {
	stopped := func() bool { return !slices.ContainsFunc(p.devices, func(d *device) bool { return d.cp.Err() == nil }) }
	if p.engine.RunUntil(stopped) != nil {
		return
	}
	for _, d := range p.devices {
		d.cp.Recover()
	}
	p.recoveries++
	p.recovered, p.failure = p.failure, nil
}

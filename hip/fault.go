package hip

import (
	"errors"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
)

// faulted makes a fault, for which the driver has stopped all the process's queues, its sticky failure.
func (p *process) faulted(err error) {
	if p.failure != nil {
		return
	}
	code := ErrLaunchFailure
	if _, ok := errors.AsType[*vm.PageFault](err); ok {
		code = ErrIllegalAddress
	} else if wasReset(err) {
		code = ErrLaunchTimeOut
	} else if errors.Is(err, driver.ErrNoRoom) {
		code = ErrLaunchOutOfResources
	}
	if p.asserted && !p.hip7() { // HIP 7 reports it as any other exception
		code = ErrAssert
	}
	p.asserted = false
	p.failure = &Error{Code: code, Err: err}
	p.dropCopies()
}

func wasReset(err error) bool { return errors.Is(err, driver.ErrReset) }

// reported follows a call that failed. A GPU reset has spoiled nothing but the work in flight, so once
// the program has been told of it the device is usable again. With several threads it stays until
// DeviceReset, like a fault, or another's wait would succeed though its work was dropped.
func (p *process) reported(err error) {
	if p.extraThreads == 0 && wasReset(p.failure) && wasReset(err) {
		p.recoverQueues()
	}
}

// recoverQueues drops the work that a failure has stopped, once the last wave is at rest.
// The failure stays if an interrupt or the time limit comes first.
func (p *process) recoverQueues() {
	for stopped := false; !stopped; p.handleEvents() {
		var err error
		if stopped, err = p.kfd.Wait(driver.Wait{For: driver.Stopped}); err != nil {
			return
		}
	}
	if p.kfd.Recover() != nil {
		return
	}
	p.handleEvents() // those of the dropped work, while the failure still stands
	p.recoveries++
	p.recovered, p.failure = p.failure, nil
}

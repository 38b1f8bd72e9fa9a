package hip

import (
	"cmp"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// HostDevice names the host where a call takes a device, as hipCpuDeviceId does.
const HostDevice = -1

// beginSVM tells the driver which GPUs the process uses, and whether they retry faults.
func (p *process) beginSVM() error {
	p.xnack = p.config.XNACK && p.node.Config.GPU.Target.Features().Runtime.XNACK
	if p.config.XNACK && !p.xnack {
		p.component.Warn(sim.WarnProgram, "XNACK stays off, as on hardware: %v cannot retry a page fault", p.node.Config.GPU.Target)
	}
	request := svm.Request{Operation: svm.Begin, On: p.xnack, Pageable: p.options.Native}
	for _, d := range p.devices {
		request.GPUs |= vm.Only(d.agent)
	}
	_, err := p.kfd.SVM(request)
	p.hostFaults.pageable = p.space.Adopts
	return fromDriver(err)
}

// reachesPageable reports whether kernels may use any of the program's memory.
func (p *process) reachesPageable() bool { return p.xnack && p.options.Native }

// manage hands an allocation to the driver. Until then it costs what pinned memory does.
func (p *process) manage(a *allocation) error {
	if a == nil || a.isManaged {
		return nil
	}
	request := svm.Request{Operation: svm.Manage, Addr: a.region.Base, On: !a.region.FineGrained}
	switch {
	case a.kind != Managed:
		request.Kind = svm.Pinned
	case a.sharesPages:
		request.Kind, p.hostFaults.pageable = svm.Pageable, true
	}
	_, err := p.kfd.SVM(request)
	a.isManaged = err == nil
	return fromDriver(err)
}

// manageVariable makes a __managed__ variable's storage an allocation. A C program's has whole pages to itself, as its capacity.
func (r *Runtime) manageVariable(name string, data Host) (*allocation, error) {
	size := sim.Bytes(len(data))
	hasOwnPages := r.options.Native && sim.Bytes(cap(data)) == size.RoundUp(memory.PageSize) && sim.Bytes(raw.Address(data))%memory.PageSize == 0
	if hasOwnPages {
		data = data[:cap(data)]
	}
	a, err := r.register(data, Managed, 0)
	if err != nil {
		return nil, err
	}
	a.owner, a.lasting, a.sharesPages = "the variable "+name, true, !hasOwnPages
	if hasOwnPages {
		a.region.Lease = vm.Lease{Size: size, Use: vm.ProgramData}
		r.checkHost(a)
	}
	if r.xnack {
		r.watchHost(a)
		err = r.manage(a)
	}
	return a, err
}

// migrate has the driver move pages, and waits for that.
func (r *Runtime) migrate(request svm.Request, mode waitMode) error {
	request.Correlation = r.call.Correlation
	reply, err := r.kfd.SVM(request)
	if err != nil {
		return fromDriver(err)
	}
	return r.drive(driver.Wait{For: driver.Migrated, Value: int64(reply.Jobs)}, mode)
}

// MemPrefetchAsync moves the pages of a range of managed memory to a device or to HostDevice, after the stream's earlier work.
// As in ROCm, the call waits for both, and a nil stream is the null stream of the device that gets the pages.
func (r *Runtime) MemPrefetchAsync(ptr Ptr, n sim.Bytes, device int, s *Stream) error {
	return r.api("hipMemPrefetchAsync", func() error {
		if err := r.refuseIfUnsafeInHIP7(); err != nil {
			return err
		}
		s, err := r.prefetchStream(device, s)
		if err != nil {
			return err
		}
		at, err := r.locateUnified(ptr, n)
		switch {
		case err != nil:
			return err
		case at.alloc == nil && !r.reachesPageable():
			return fail(ErrNotSupported, "%v is pageable memory, which a GPU cannot reach with XNACK off", ptr)
		case at.alloc != nil && at.alloc.kind != Managed:
			return fail(ErrInvalidValue, "%v is not managed memory", ptr)
		case s.capturing():
			return s.recording.invalidate(ErrCaptureUnsupported, "graphs cannot prefetch memory")
		}
		to, err := r.agentOf(device)
		if err = cmp.Or(err, r.manage(at.alloc)); err != nil {
			return err
		}
		if to != sim.Host {
			r.watchHost(at.alloc)
		}
		if err := r.drain(s); err != nil {
			return err
		}
		if err := r.migrate(svm.Request{Operation: svm.Prefetch, Addr: memory.VAddr(ptr), Size: n, Agent: to}, yielding); err != nil {
			return err
		}
		_, err = r.mark(s, memory.ScopeNone, nil) // the stream is done only once its queue is back on the GPU
		s.foreign = true                          // later kernels must not find the pages' lines in their caches
		return err
	})
}

func (r *Runtime) prefetchStream(device int, s *Stream) (*Stream, error) {
	if d, err := r.deviceAt(device); s == nil && err == nil {
		return r.nullStream(d)
	}
	return r.stream(s)
}

func (p *process) locateUnified(ptr Ptr, n sim.Bytes) (place, error) {
	at, err := p.locate(ptr, n)
	if err == nil && n == 0 {
		err = fail(ErrInvalidValue, "the range is empty")
	}
	return at, err
}

// agentOf takes a device's number or HostDevice.
func (r *Runtime) agentOf(device int) (sim.Agent, error) {
	if device == HostDevice {
		return sim.Host, nil
	}
	d, err := r.deviceAt(device)
	if err != nil {
		return 0, err
	}
	return d.agent, nil
}

// numberOf is the reverse of agentOf. It returns NoDevice for what the process does not see.
func (p *process) numberOf(agent sim.Agent) int {
	if agent == sim.Host {
		return HostDevice
	}
	if d := p.deviceOf(agent); d != nil {
		return d.index
	}
	return NoDevice
}

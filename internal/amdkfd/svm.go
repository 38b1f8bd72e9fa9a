//go:build linux

package amdkfd

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The SVM ioctl sets and gets the attributes of the program's own pages. Package svm keeps them, and moves the pages.

// svmArgs is followed by its attributes.
type svmArgs struct {
	start     memory.VAddr
	size      sim.Bytes
	operation uint32
	count     uint32
}

const setAttributes, getAttributes = 0, 1

type svmAttribute struct{ kind, value uint32 }

// The kinds of attribute.
const (
	preferredLocation = iota
	prefetchLocation
	access
	accessInPlace
	noAccess
	setFlags
	clearFlags
	granularity
)

// The locations that are not a GPU's id.
const systemMemory, undefinedLocation = 0, 1<<32 - 1

// The flags of a range.
const (
	hostAccess    = 1 << 0
	coherentRange = 1 << 1
	gpuReadOnly   = 1 << 3
	gpuExecutes   = 1 << 4
	gpuReadMostly = 1 << 5
	alwaysMapped  = 1 << 6
)

// canRetry reports whether the GPUs have XNACK.
func (d *Device) canRetry() bool { return d.config.GPU.Target.Features().Runtime.XNACK }

// beginSVM says whether the process retries faults. It fails once that has unified memory.
func (d *Device) beginSVM(xnack bool) error {
	_, err := d.process.SVM(svm.Request{Operation: svm.Begin, GPUs: vm.Everyone, On: xnack, Pageable: true})
	if err == nil {
		d.xnack = xnack
	}
	return err
}

func (d *Device) tellSVM(operation svm.Operation) {
	_, _ = d.process.SVM(svm.Request{Operation: operation}) // it fails only once the process has ended
}

// Resume must come before the program runs again. If the node is at rest, its accesses to pages on a GPU are seen from now on.
func (d *Device) Resume() {
	if d.node.Engine.NextEvent() == sim.Forever {
		d.tellSVM(svm.Resume)
	}
}

// setXNACKMode asks if its argument is negative.
func (d *Device) setXNACKMode(enabled *int32) error {
	switch on := *enabled > 0; {
	case *enabled < 0:
		*enabled = int32(bit(d.xnack))
	case slices.ContainsFunc(d.queues, func(q *queue) bool { return q != nil }):
		return unix.EBUSY
	case on && !d.canRetry():
		return unix.EPERM
	case on != d.xnack && d.beginSVM(on) != nil:
		return unix.EBUSY
	}
	return nil
}

// unifiedMemory serves the SVM ioctl.
func (d *Device) unifiedMemory(at Pointer, size int) error {
	return takes(func(d *Device, args *svmArgs) error {
		isAligned := (sim.Bytes(args.start)|args.size)%memory.PageSize == 0
		needed := uint64(unsafe.Sizeof(*args)) + uint64(args.count)*uint64(unsafe.Sizeof(svmAttribute{}))
		if !isAligned || args.start == 0 || args.start.Add(args.size) <= args.start || uint64(size) < needed || args.operation > getAttributes {
			return unix.EINVAL
		}
		list, listAt := make([]svmAttribute, args.count), at+Pointer(unsafe.Sizeof(*args))
		if err := copyIn(list, listAt); err != nil {
			return err
		}
		if err := d.checkAttributes(list, args.operation); err != nil {
			return err
		}
		if args.operation == setAttributes {
			return d.setAttributes(args, list)
		}
		return errors.Join(d.getAttributes(args, list), copyOut(listAt, list))
	})(d, at, size)
}

// checkAttributes refuses a list as a whole, so that a bad one changes nothing.
func (d *Device) checkAttributes(list []svmAttribute, operation uint32) error {
	for _, a := range list {
		_, notGPU := d.gpuOf(gpuID(a.value))
		isLocation := notGPU == nil || a.value == systemMemory
		switch sets := operation == setAttributes; {
		case a.kind > granularity,
			a.kind == access && notGPU != nil,
			(a.kind == accessInPlace || a.kind == noAccess) && (notGPU != nil || !sets),
			sets && a.kind == prefetchLocation && !isLocation,
			sets && a.kind == preferredLocation && !isLocation && a.value != undefinedLocation:
			return unix.EINVAL
		}
	}
	return nil
}

// agentAt takes a location that has been checked.
func agentAt(location uint32) sim.Agent {
	switch location {
	case systemMemory:
		return sim.Host
	case undefinedLocation:
		return svm.Nowhere
	}
	return sim.GPUAgent(int(location - firstGPUID))
}

func locationOf(a sim.Agent) uint32 {
	switch a {
	case sim.Host:
		return systemMemory
	case svm.Nowhere:
		return undefinedLocation
	}
	return uint32(idOf(a.GPU()))
}

// eachRange visits each part of some pages that has attributes of its own.
func (d *Device) eachRange(args *svmArgs, visit func(start memory.VAddr, size sim.Bytes, has svm.Attributes) error) error {
	for start, end := args.start, args.start.Add(args.size); start < end; {
		if d.allocationAt(Pointer(start), 1) != nil {
			return unix.EADDRINUSE
		}
		reply, err := d.process.SVM(svm.Request{Operation: svm.Get, Addr: start, Size: sim.Bytes(end - start), On: args.operation == setAttributes})
		if err != nil {
			return fmt.Errorf("%w: %v", unix.EFAULT, err) //nolint:errorlint // the driver's error would make it EINVAL
		}
		if err := visit(start, reply.Size, reply.Attributes); err != nil {
			return err
		}
		start = start.Add(reply.Size)
	}
	return nil
}

// setAttributes returns once the moves that it causes have ended.
func (d *Device) setAttributes(args *svmArgs, list []svmAttribute) error {
	d.tellSVM(svm.FindHostFaults)
	to := prefetchIn(list)
	var jobs uint64
	ask := func(r svm.Request) error {
		reply, err := d.process.SVM(r)
		if reply.HasWork {
			jobs = reply.Jobs
		}
		return err
	}
	err := d.eachRange(args, func(start memory.VAddr, size sim.Bytes, has svm.Attributes) error {
		for _, a := range list {
			d.edit(&has, a)
		}
		if to != svm.Nowhere {
			has.Prefetched = svm.Nowhere // the new prefetch replaces the last, which the change would repeat
		}
		return ask(svm.Request{Operation: svm.Set, Addr: start, Size: size, Attributes: has})
	})
	if err == nil {
		err = d.hold(args, list)
	}
	if err == nil && to != svm.Nowhere {
		err = ask(svm.Request{Operation: svm.Prefetch, Addr: args.start, Size: args.size, Agent: to})
	}
	if err != nil || jobs == 0 {
		return err
	}
	return d.await(func() bool {
		now, _ := d.process.SVM(svm.Request{Operation: svm.Progress}) // it fails only where the request would have
		return now.Jobs >= jobs
	}, sim.Forever, true)
}

// prefetchIn returns where some attributes send their pages. The runtime prefetches each queue's save area, which only it
// marks as code in the same request. That is left out: amdkfd copies only the pages that the host has touched, which are the headers.
func prefetchIn(list []svmAttribute) sim.Agent {
	to := svm.Nowhere
	for _, a := range list {
		switch {
		case a.kind == setFlags && a.value&gpuExecutes != 0:
			return svm.Nowhere
		case a.kind == prefetchLocation:
			to = agentAt(a.value)
		}
	}
	return to
}

func (d *Device) edit(has *svm.Attributes, a svmAttribute) {
	const coarsest = 18 // 1 GiB, as for paging.granularity
	switch a.kind {
	case preferredLocation:
		has.Preferred = agentAt(a.value)
	case access, accessInPlace, noAccess:
		gpu := vm.Only(agentAt(a.value))
		has.InPlace &^= gpu
		has.Denied &^= gpu
		if a.kind == accessInPlace {
			has.InPlace |= gpu
		}
		if a.kind == noAccess {
			has.Denied |= gpu
		}
	case setFlags:
		storeFlags(has, flagsOf(*has)|a.value)
	case clearFlags:
		storeFlags(has, flagsOf(*has)&^a.value)
	case granularity:
		has.Granularity = memory.PageSize << min(a.value, coarsest)
	}
	if a.kind == noAccess || a.kind == setFlags && a.value&gpuReadOnly != 0 {
		d.component.Warn(sim.WarnNotModelled, "a range of unified memory was made read-only or inaccessible to a GPU. That is kept, but no access faults for it")
	}
}

// storeFlags keeps hostAccess inverted, since a new range has it.
func storeFlags(has *svm.Attributes, flags uint32) {
	has.Coarse, has.ReadMostly = flags&coherentRange == 0, flags&gpuReadMostly != 0
	has.AlwaysMapped = flags&alwaysMapped != 0
	has.Flags = flags&^(coherentRange|gpuReadMostly) ^ hostAccess
}

func flagsOf(has svm.Attributes) uint32 {
	return has.Flags ^ hostAccess | uint32(coherentRange*bit(!has.Coarse)|gpuReadMostly*bit(has.ReadMostly))
}

// getAttributes answers each attribute with what holds of all the pages.
func (d *Device) getAttributes(args *svmArgs, list []svmAttribute) error {
	var all svm.Attributes
	var mayMigrate vm.Agents
	var allFlags, anyFlags uint32
	err := d.eachRange(args, func(start memory.VAddr, _ sim.Bytes, has svm.Attributes) error {
		if start == args.start {
			all, mayMigrate, allFlags = has, vm.Everyone, flagsOf(has)
		}
		all = all.Common(has)
		mayMigrate &^= has.InPlace | has.Denied
		allFlags &= flagsOf(has)
		anyFlags |= flagsOf(has)
		return nil
	})
	for i := range list {
		switch a := &list[i]; a.kind {
		case preferredLocation:
			a.value = locationOf(all.Preferred)
		case prefetchLocation:
			a.value = locationOf(all.Prefetched)
		case access:
			if gpu := agentAt(a.value); all.InPlace.Has(gpu) {
				a.kind = accessInPlace
			} else if !mayMigrate.Has(gpu) {
				a.kind = noAccess
			}
		case setFlags:
			a.value = allFlags
		case clearFlags:
			a.value = ^anyFlags
		case granularity:
			a.value = uint32((all.Granularity / memory.PageSize).Log2())
		}
	}
	return err
}

//go:build linux && cgo

package main

import (
	"slices"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// dim keeps a 0 from meaning 1, as it would in Go: the launch must be refused.
func (d dim3) dim() hip.Dim3 {
	if d.y == 0 || d.z == 0 {
		d.x = 0
	}
	return hip.Dim3{X: int(d.x), Y: int(d.y), Z: int(d.z)}
}

// launch is a launch as C describes it. The arguments are either an array of pointers, or a list in extra.
type launch struct {
	hip.LaunchConfig
	function    uintptr
	args, extra *ptr
	stream      handle
	start, stop handle
}

// launch makes a refusal fail the run, since few programs check their launches.
func (t *thread) launch(l *launch) error { return failsRun(t.tryLaunch(l)) }

func (t *thread) tryLaunch(l *launch) error {
	k, err := t.kernel(l.function)
	if err != nil {
		return err
	}
	if l.Stream, err = t.stream(l.stream); err != nil {
		return err
	}
	if l.start != 0 {
		if l.Start, err = events.get(l.start); err != nil {
			return err
		}
	}
	if l.stop != 0 {
		if l.Stop, err = events.get(l.stop); err != nil {
			return err
		}
	}
	// The buffer is taken, in case a callback launches on this thread meanwhile.
	kernarg, err := l.gather(k, t.kernarg)
	if t.kernarg = nil; err == nil {
		err = t.LaunchRaw(k, l.LaunchConfig, kernarg)
	}
	if err == nil && l.Stream != nil && recordings.Load() > 0 {
		t.noteCapturedKernel(l, k, kernarg)
	}
	t.kernarg = kernarg
	return err
}

// gather lays out the arguments in buffer. C gives no sizes, so the metadata does.
func (l *launch) gather(k *hip.Kernel, buffer []byte) ([]byte, error) {
	args, size := k.Args(), k.ArgSize()
	switch {
	case l.args == nil && l.extra != nil:
		packed, err := packedArgs(l.extra)
		if k.Code().HasMetadata {
			packed = packed[:min(len(packed), size)]
		}
		return append(buffer[:0], packed...), err
	case l.args == nil && len(args) > 0:
		return buffer, hip.ErrInvalidValue.Because("%s takes %d arguments, but got none", k.Name(), len(args))
	}
	buffer = slices.Grow(buffer[:0], size)[:size]
	clear(buffer)
	for i, value := range unsafe.Slice(l.args, len(args)) {
		if arg := &args[i]; value != 0 {
			copy(buffer[arg.Offset:], bytesAt(value, sizeT(arg.Size)))
		} else if arg.Size > 0 {
			return buffer, errNull
		}
	}
	return buffer, nil
}

// packedArgs reads a list of HIP_LAUNCH_PARAM keys and values.
func packedArgs(extra *ptr) ([]byte, error) {
	const bufferPointer, bufferSize = 1, 2
	var buffer ptr
	var size *sizeT
	for pair := (*[2]ptr)(unsafe.Pointer(extra)); pair[0] == bufferPointer || pair[0] == bufferSize; pair = (*[2]ptr)(unsafe.Add(unsafe.Pointer(pair), 16)) {
		if pair[0] == bufferPointer {
			buffer = pair[1]
		} else {
			size = (*sizeT)(unsafe.Add(nil, pair[1]))
		}
	}
	if size == nil || buffer == 0 && *size != 0 || int(*size) < 0 {
		return nil, hip.ErrInvalidValue.Because("extra must give HIP_LAUNCH_PARAM_BUFFER_POINTER and HIP_LAUNCH_PARAM_BUFFER_SIZE")
	}
	return bytesAt(buffer, *size), nil
}

const anyOrderLaunch = 1

func hipLaunchKernel(t *thread, function uintptr, grid, block dim3, args *ptr, shared sizeT, stream handle) error {
	return hipExtLaunchKernel(t, function, grid, block, args, shared, stream, 0, 0, 0)
}

func hipExtLaunchKernel(t *thread, function uintptr, grid, block dim3, args *ptr, shared sizeT, stream, start, stop handle, flags uint32) error {
	return t.launch(&launch{LaunchConfig: hip.LaunchConfig{Grid: grid.dim(), Block: block.dim(), Shared: shared, AnyOrder: flags&anyOrderLaunch != 0},
		function: function, args: args, stream: stream, start: start, stop: stop})
}

func hipLaunchCooperativeKernel(t *thread, function uintptr, grid, block dim3, args *ptr, shared uint32, stream handle) error {
	return t.launch(&launch{LaunchConfig: hip.LaunchConfig{Grid: grid.dim(), Block: block.dim(), Shared: sizeT(shared), Cooperative: true},
		function: function, args: args, stream: stream})
}

func hipModuleLaunchKernel(t *thread, function uintptr, gx, gy, gz, bx, by, bz, shared uint32, stream handle, args, extra *ptr) error {
	return t.launch(&launch{LaunchConfig: hip.LaunchConfig{Grid: dim3{gx, gy, gz}.dim(), Block: dim3{bx, by, bz}.dim(), Shared: sizeT(shared)},
		function: function, args: args, extra: extra, stream: stream})
}

func hipModuleLaunchCooperativeKernel(t *thread, function uintptr, gx, gy, gz, bx, by, bz, shared uint32, stream handle, args *ptr) error {
	return hipLaunchCooperativeKernel(t, function, dim3{gx, gy, gz}, dim3{bx, by, bz}, args, shared, stream)
}

// hipExtModuleLaunchKernel counts its grid in work-items.
func hipExtModuleLaunchKernel(t *thread, function uintptr, gx, gy, gz, bx, by, bz uint32, shared sizeT, stream handle, args, extra *ptr, start, stop handle, flags uint32) error {
	return t.launch(&launch{LaunchConfig: hip.LaunchConfig{Items: dim3{gx, gy, gz}.dim(), Block: dim3{bx, by, bz}.dim(), Shared: shared, AnyOrder: flags&anyOrderLaunch != 0},
		function: function, args: args, extra: extra, stream: stream, start: start, stop: stop})
}

func hipHccModuleLaunchKernel(t *thread, function uintptr, gx, gy, gz, bx, by, bz uint32, shared sizeT, stream handle, args, extra *ptr, start, stop handle) error {
	return hipExtModuleLaunchKernel(t, function, gx, gy, gz, bx, by, bz, shared, stream, args, extra, start, stop, 0)
}

func hipOccupancyMaxActiveBlocksPerMultiprocessor(t *thread, out *int32, function uintptr, block int32, shared sizeT) error {
	return t.withKernel(function, func(k *hip.Kernel) error {
		o, err := t.Occupancy(k, int(block), shared)
		*out = int32(o.Workgroups)
		return err
	})
}

func hipOccupancyMaxPotentialBlockSize(t *thread, outGrid, outBlock *int32, function uintptr, shared sizeT, limit int32) error {
	return t.withKernel(function, func(k *hip.Kernel) error {
		grid, block, err := t.BestBlock(k, shared, int(limit))
		*outGrid, *outBlock = int32(grid), int32(block)
		return err
	})
}

// funcAttributes is hipFuncAttributes.
type funcAttributes struct {
	binaryVersion, _                           int32
	_, localSize                               sizeT
	maxDynamicShared, maxThreads, registers, _ int32
	ptxVersion                                 int32
	sharedSize                                 sizeT
}

func hipFuncGetAttributes(t *thread, out *funcAttributes, function uintptr) error {
	return t.withKernel(function, func(k *hip.Kernel) error {
		return t.describe(int32(t.Device()), func(p *hip.Properties) {
			code, version := k.Code(), int32(10*p.Major+p.Minor)
			*out = funcAttributes{binaryVersion: version, ptxVersion: version, maxThreads: int32(k.MaxBlock()), registers: int32(code.VGPRs),
				localSize: sizeT(code.PrivateSegmentSize), sharedSize: sizeT(code.GroupSegmentSize),
				maxDynamicShared: int32(p.SharedMemoryPerBlock) - int32(code.GroupSegmentSize)}
		})
	})
}

func hipFuncGetAttribute(t *thread, out *int32, attribute uint32, function uintptr) error {
	var a funcAttributes
	if err := hipFuncGetAttributes(t, &a, function); err != nil {
		return err
	}
	values := []int32{a.maxThreads, int32(a.sharedSize), 0, int32(a.localSize), a.registers, a.ptxVersion, a.binaryVersion, 0, a.maxDynamicShared, 0}
	if int(attribute) >= len(values) {
		return hip.ErrInvalidValue.Because("there is no function attribute %d", attribute)
	}
	*out = values[attribute]
	return nil
}

// hipFuncSetCacheConfig takes a preference that AMD's hardware has no way to follow.
func hipFuncSetCacheConfig(t *thread, function uintptr) error {
	_, err := t.kernel(function)
	return err
}

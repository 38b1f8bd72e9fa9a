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

func dim3Of(d hip.Dim3) dim3 { return dim3{uint32(d.X), uint32(max(d.Y, 1)), uint32(max(d.Z, 1))} }

func shape(grid, block dim3, shared sizeT) hip.LaunchConfig {
	return hip.LaunchConfig{Grid: grid.dim(), Block: block.dim(), Shared: shared}
}

// launchState is what a thread keeps for its launches.
type launchState struct {
	lastKernel *registered
	kernarg    []byte
	setUp      []byte // by hipSetupArgument
}

// launch is a launch as C describes it. The arguments are either an array of pointers, or a list in extra.
type launch struct {
	hip.LaunchConfig
	function    uintptr
	args, extra *ptr
	stream      handle
	start, stop handle
	ofSeveral   bool // one call launches on several devices
}

// launch has the codes of hipLaunchKernel and hipLaunchCooperativeKernel.
// A refusal fails the run, since few programs check their launches.
func (t *thread) launch(l *launch) error {
	err := t.tryLaunch(l)
	switch most := t.Node().Config.GPU.CU.LDS.Size; {
	case !l.Cooperative:
		err = recode(err, hip.ErrContextIsDestroyed, hip.ErrInvalidValue)
	case l.Shared > most && hip.CodeOf(err) == hip.ErrInvalidValue:
		err = hip.ErrCooperativeLaunchTooLarge.Because("a CU has %v of LDS, and not %d bytes", most, uint64(l.Shared))
	case t.hip7():
		err = recode(err, hip.ErrContextIsDestroyed, hip.ErrInvalidHandle)
	}
	return failsRun(err)
}

// launchFromModule is launch with the codes of the hipModule functions. They differ in the code for a bad shape.
func (t *thread) launchFromModule(l *launch, badShapeInHIP7 hip.Code) error {
	err := recode(t.tryLaunch(l), hip.ErrInvalidDeviceFunction, hip.ErrInvalidHandle)
	if t.hip7() {
		return failsRun(recode(err, hip.ErrInvalidConfiguration, badShapeInHIP7))
	}
	if l.blockIsTooLarge() {
		err = recode(err, hip.ErrInvalidConfiguration, hip.ErrInvalidValue)
	}
	return failsRun(recode(err, hip.ErrContextIsDestroyed, hip.ErrInvalidValue))
}

func (l *launch) blockIsTooLarge() bool {
	b := l.Block
	return b.X > 0 && (max(b.X, b.Y, b.Z) > hip.MaxBlock || b.X*b.Y*b.Z > hip.MaxBlock)
}

// checkStreamDevice applies HIP 7's rule that a kernel runs only on the current device. A capture is exempt.
func (t *thread) checkStreamDevice(l *launch) error {
	if l.Stream == nil || l.ofSeveral || !t.hip7() {
		return nil
	}
	device, _, err := t.StreamInfo(l.Stream)
	if err != nil || device == t.Device() {
		return err
	}
	if info, err := t.CaptureInfo(l.Stream); err != nil || info.Graph != nil {
		return err
	}
	return hip.ErrInvalidHandle.Because("%v is on device %d, but device %d is current; call hipSetDevice first", l.Stream, device, t.Device())
}

func (t *thread) tryLaunch(l *launch) (err error) {
	if l.Stream, err = t.stream(l.stream); err != nil {
		return err
	}
	k, err := t.kernel(l.function)
	if err != nil {
		return err
	}
	if err := t.checkStreamDevice(l); err != nil {
		return err
	}
	if err := l.fitBlock(k); err != nil {
		return err
	}
	if l.start != 0 {
		if l.Start, err = nodeEvent(l.start); err != nil {
			return err
		}
	}
	if l.stop != 0 {
		if l.Stop, err = nodeEvent(l.stop); err != nil {
			return err
		}
	}
	// The buffer is taken, in case a callback launches on this thread meanwhile.
	kernarg, err := l.gather(k, t.kernarg)
	t.kernarg = nil
	if err == nil {
		err = t.LaunchRaw(k, l.LaunchConfig, kernarg)
	}
	t.kernarg = kernarg
	return err
}

// gather lays out the arguments in buffer. C gives no sizes, so the metadata does.
func (l *launch) gather(k *hip.Kernel, buffer []byte) ([]byte, error) {
	args, size := k.Args(), k.ArgSize()
	switch {
	case l.args != nil && l.extra != nil:
		return buffer, hip.ErrInvalidValue.Because("the arguments are given both as pointers and in extra")
	case l.args == nil && l.extra != nil:
		packed, err := packedArgs(k, l.extra)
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
// Like ROCm it never reads the size, which programs get wrong, unless the kernel has no metadata to give one.
func packedArgs(k *hip.Kernel, extra *ptr) ([]byte, error) {
	const bufferPointer, bufferSize = 1, 2
	var buffer ptr
	var given *sizeT
	for pair := (*[2]ptr)(unsafe.Pointer(extra)); pair[0] == bufferPointer || pair[0] == bufferSize; pair = (*[2]ptr)(unsafe.Add(unsafe.Pointer(pair), 16)) {
		if pair[0] == bufferPointer {
			buffer = pair[1]
		} else {
			given = (*sizeT)(unsafe.Add(nil, pair[1]))
		}
	}
	size := sizeT(k.ArgSize())
	if given != nil && !k.Code().HasMetadata {
		size = *given
	}
	if given == nil || buffer == 0 && size != 0 || int(size) < 0 {
		return nil, hip.ErrInvalidValue.Because("extra must give HIP_LAUNCH_PARAM_BUFFER_POINTER and HIP_LAUNCH_PARAM_BUFFER_SIZE")
	}
	return bytesAt(buffer, size), nil
}

// fitBlock applies ROCm's rules for a grid that is counted in work-items: the block shrinks to the grid,
// and must divide it if the compiler assumed so.
func (l *launch) fitBlock(k *hip.Kernel) error {
	block, items := &l.Block, l.Items
	if min(items.X, block.X) == 0 || l.blockIsTooLarge() || block.X*block.Y*block.Z > k.MaxBlock() {
		return nil // the grid counts workgroups, or the launch will be refused
	}
	*block = hip.Dim3{X: min(block.X, items.X), Y: min(block.Y, items.Y), Z: min(block.Z, items.Z)}
	if k.Code().UniformWorkgroupSize != 0 && items.X%block.X+items.Y%block.Y+items.Z%block.Z != 0 {
		return hip.ErrInvalidValue.Because("the block %v does not divide the grid %v; compile %s with -fno-offload-uniform-block", *block, items, k.Name())
	}
	return nil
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
	return t.launchFromModule(&launch{LaunchConfig: shape(dim3{gx, gy, gz}, dim3{bx, by, bz}, sizeT(shared)),
		function: function, args: args, extra: extra, stream: stream}, hip.ErrInvalidValue)
}

func hipModuleLaunchCooperativeKernel(t *thread, function uintptr, gx, gy, gz, bx, by, bz, shared uint32, stream handle, args *ptr) error {
	l := &launch{LaunchConfig: shape(dim3{gx, gy, gz}, dim3{bx, by, bz}, sizeT(shared)), function: function, args: args, stream: stream}
	l.Cooperative = true
	return t.launchFromModule(l, hip.ErrInvalidValue)
}

// itemShape is shape for a grid that is counted in work-items.
func itemShape(items, block dim3, shared sizeT) hip.LaunchConfig {
	return hip.LaunchConfig{Items: items.dim(), Block: block.dim(), Shared: shared}
}

func hipExtModuleLaunchKernel(t *thread, function uintptr, gx, gy, gz, bx, by, bz uint32, shared sizeT, stream handle, args, extra *ptr, start, stop handle, flags uint32) error {
	l := &launch{LaunchConfig: itemShape(dim3{gx, gy, gz}, dim3{bx, by, bz}, shared), function: function, args: args, extra: extra, stream: stream, start: start, stop: stop}
	l.AnyOrder = flags&anyOrderLaunch != 0
	if l.blockIsTooLarge() {
		return t.launchFromModule(l, hip.ErrInvalidConfiguration)
	}
	return t.launchFromModule(l, hip.ErrInvalidValue)
}

func hipHccModuleLaunchKernel(t *thread, function uintptr, gx, gy, gz, bx, by, bz uint32, shared sizeT, stream handle, args, extra *ptr, start, stop handle) error {
	return t.launchFromModule(&launch{LaunchConfig: itemShape(dim3{gx, gy, gz}, dim3{bx, by, bz}, shared),
		function: function, args: args, extra: extra, stream: stream, start: start, stop: stop}, hip.ErrInvalidConfiguration)
}

// hipSetupArgument and hipLaunchByPtr are how old compilers launch, after hipConfigureCall.
func hipSetupArgument(t *thread, value ptr, size, offset sizeT) error {
	const most = 1 << 20
	if value == 0 || size > most || offset > most {
		return hip.ErrInvalidValue.Because("the argument is null, or lies past 1 MiB")
	}
	t.setUp = append(t.setUp, make([]byte, max(int(offset+size)-len(t.setUp), 0))...)
	copy(t.setUp[offset:], bytesAt(value, size))
	return nil
}

func hipLaunchByPtr(t *thread, function uintptr) error {
	arguments := t.setUp
	t.setUp = nil
	config, stream, ok := popConfiguration()
	if !ok {
		return failsRun(hip.ErrMissingConfiguration.Because("hipConfigureCall must come first"))
	}
	return failsRun(t.withKernel(function, func(k *hip.Kernel) error {
		return t.onStream(stream, func(s *hip.Stream) error {
			config.Stream = s
			return t.LaunchRaw(k, config, arguments)
		})
	}))
}

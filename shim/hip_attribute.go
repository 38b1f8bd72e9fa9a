//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// The values of hipLaunchAttributeID that a kernel node takes. As in ROCm, only the second has an effect.
const attributeWindow, attributeCooperative, attributePriority = 1, 2, 8

// accessPolicyWindow is hipAccessPolicyWindow.
type accessPolicyWindow struct {
	base     ptr
	hit      int32
	hitRatio float32
	miss     int32
	size     sizeT
}

// kernelAttributes is the note of a kernel node.
type kernelAttributes struct {
	window                accessPolicyWindow
	cooperative, priority int32
}

var errAttribute = hip.ErrInvalidValue.Because("a kernel node has no such attribute, or the value is null or out of range")

func hipGraphKernelNodeSetAttribute(_ *thread, node handle, attribute int32, value unsafe.Pointer) error {
	const persisting = 2
	return withNode(node, hip.KernelNode, func(n *hip.GraphNode) error {
		a := noteOfNode[kernelAttributes](n)
		switch {
		case value == nil:
			return errAttribute
		case attribute == attributeWindow:
			a.window = *(*accessPolicyWindow)(value)
		case attribute == attributeCooperative:
			a.cooperative = *(*int32)(value)
		case attribute == attributePriority:
			a.priority = *(*int32)(value)
		default:
			return errAttribute
		}
		badWindow := a.window.hitRatio < 0 || a.window.hitRatio > 1 || a.window.miss == persisting || a.window.size > 0 // no AMD GPU has a window
		if badWindow || hip.Priority(a.priority) < hip.PriorityHigh || hip.Priority(a.priority) > hip.PriorityLow {
			return errAttribute
		}
		n.Work.Note = noteOf(a)
		if attribute == attributeCooperative {
			n.Work.Launch.Cooperative = a.cooperative != 0
		}
		return nil
	})
}

func hipGraphKernelNodeGetAttribute(_ *thread, node handle, attribute int32, out unsafe.Pointer) error {
	return withNode(node, hip.KernelNode, func(n *hip.GraphNode) error {
		switch a := noteOfNode[kernelAttributes](n); attribute {
		case attributeWindow:
			return put((*accessPolicyWindow)(out), a.window)
		case attributeCooperative:
			return put((*int32)(out), max(a.cooperative, flag(n.Work.Launch.Cooperative)))
		case attributePriority:
			return put((*int32)(out), a.priority)
		}
		return errAttribute
	})
}

func hipGraphKernelNodeCopyAttributes(_ *thread, src, dst handle) error {
	return withNode(src, hip.KernelNode, func(from *hip.GraphNode) error {
		return withNode(dst, hip.KernelNode, func(to *hip.GraphNode) error {
			to.Work.Note, to.Work.Launch.Cooperative = from.Work.Note, from.Work.Launch.Cooperative
			return nil
		})
	})
}

// launchAttribute is hipLaunchAttribute.
type launchAttribute struct {
	id, _ int32
	value [8]uint64
}

// launchAttributes ends both of HIP 7's launch configurations.
type launchAttributes struct {
	stream handle
	list   *launchAttribute
	count  uint32
}

func (a launchAttributes) apply(l *launch) *launch {
	l.stream = a.stream
	if a.list == nil {
		return l
	}
	for _, attribute := range unsafe.Slice(a.list, a.count) {
		if attribute.id == attributeCooperative {
			l.Cooperative = int32(attribute.value[0]) != 0
		}
	}
	return l
}

// launchConfig is hipLaunchConfig_t, and driverLaunchConfig is HIP_LAUNCH_CONFIG.
type (
	launchConfig struct {
		grid, block dim3
		shared      sizeT
		launchAttributes
	}
	driverLaunchConfig struct {
		grid, block dim3
		shared      uint32
		launchAttributes
	}
)

func hipLaunchKernelExC(t *thread, c *launchConfig, function uintptr, args *ptr) error {
	if c == nil {
		return hip.ErrInvalidConfiguration.Because("the configuration is null")
	}
	return t.launch(c.apply(&launch{LaunchConfig: shape(c.grid, c.block, c.shared), function: function, args: args}))
}

func hipDrvLaunchKernelEx(t *thread, c *driverLaunchConfig, function uintptr, args, extra *ptr) error {
	if c == nil {
		return errNull
	}
	return t.launchFromModule(c.apply(&launch{LaunchConfig: shape(c.grid, c.block, sizeT(c.shared)), function: function, args: args, extra: extra}), hip.ErrInvalidConfiguration)
}

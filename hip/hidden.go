package hip

import (
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/memory"
)

// hiddenValue is what the runtime puts in a hidden argument.
type hiddenValue uint8

const (
	hiddenBlockCount hiddenValue = iota
	hiddenGroupSize
	hiddenRemainder
	hiddenGlobalOffset
	hiddenDimensions
	hiddenDynamicLDS
	hiddenPrivateBase
	hiddenSharedBase
	hiddenQueue
	hiddenPrintf
	hiddenHostcall
	hiddenHeap
	hiddenGridSync
)

// hiddenArg is a hidden argument, resolved once for each kernel. The metadata
// gives the offsets, so code objects v4 to v6 need no cases of their own.
type hiddenArg struct {
	value        hiddenValue
	axis         uint8
	offset, size uint32
}

// hiddenKinds leaves out the kinds that stay 0: those of device-side enqueue.
var hiddenKinds = map[codeobject.ArgKind]hiddenArg{
	codeobject.HiddenBlockCountX:    {value: hiddenBlockCount},
	codeobject.HiddenBlockCountY:    {value: hiddenBlockCount, axis: 1},
	codeobject.HiddenBlockCountZ:    {value: hiddenBlockCount, axis: 2},
	codeobject.HiddenGroupSizeX:     {value: hiddenGroupSize},
	codeobject.HiddenGroupSizeY:     {value: hiddenGroupSize, axis: 1},
	codeobject.HiddenGroupSizeZ:     {value: hiddenGroupSize, axis: 2},
	codeobject.HiddenRemainderX:     {value: hiddenRemainder},
	codeobject.HiddenRemainderY:     {value: hiddenRemainder, axis: 1},
	codeobject.HiddenRemainderZ:     {value: hiddenRemainder, axis: 2},
	codeobject.HiddenGlobalOffsetX:  {value: hiddenGlobalOffset},
	codeobject.HiddenGlobalOffsetY:  {value: hiddenGlobalOffset, axis: 1},
	codeobject.HiddenGlobalOffsetZ:  {value: hiddenGlobalOffset, axis: 2},
	codeobject.HiddenGridDims:       {value: hiddenDimensions},
	codeobject.HiddenDynamicLDSSize: {value: hiddenDynamicLDS},
	codeobject.HiddenPrivateBase:    {value: hiddenPrivateBase},
	codeobject.HiddenSharedBase:     {value: hiddenSharedBase},
	codeobject.HiddenQueuePtr:       {value: hiddenQueue},
	codeobject.HiddenPrintfBuffer:   {value: hiddenPrintf},
	codeobject.HiddenHostcallBuffer: {value: hiddenHostcall},
	codeobject.HiddenHeap:           {value: hiddenHeap},
	codeobject.HiddenMultigridSync:  {value: hiddenGridSync},
}

func hiddenArgs(code *codeobject.Kernel) (all []hiddenArg) {
	for _, arg := range code.Args {
		if h, ok := hiddenKinds[arg.Kind]; ok {
			h.offset, h.size = arg.Offset, arg.Size
			all = append(all, h)
		}
	}
	return all
}

// writeHidden fills in a launch's hidden arguments.
func (r *Runtime) writeHidden(segment []byte, s *Stream, k *Kernel, c *LaunchConfig, l *launching) (err error) {
	for _, h := range k.hidden {
		var v uint64
		var at memory.VAddr
		switch items, group := l.packet.Grid[h.axis], uint32(l.packet.Workgroup[h.axis]); h.value {
		case hiddenBlockCount:
			v = uint64(items / group) // full workgroups only
		case hiddenGroupSize:
			v = uint64(group)
		case hiddenRemainder:
			v = uint64(items % group)
		case hiddenGlobalOffset:
			v = c.Offset[h.axis]
		case hiddenDimensions:
			v = uint64(l.packet.Dimensions)
		case hiddenDynamicLDS:
			v = uint64(c.Shared)
		case hiddenPrivateBase:
			at = memory.PrivateAperture >> 32
		case hiddenSharedBase:
			at = memory.SharedAperture >> 32
		case hiddenQueue:
			at = s.queue.control
		case hiddenPrintf:
			at, err = r.printfBuffer(s.device, k, l)
		case hiddenHostcall:
			at, err = r.hostcallBuffer(s.device)
		case hiddenHeap:
			at, err = r.deviceHeap(s.device)
		case hiddenGridSync:
			if c.Cooperative {
				at, err = r.gridSync(s.device, l)
			}
		}
		if err != nil {
			return err
		}
		putUint(segment[h.offset:][:h.size], v|uint64(at))
	}
	return nil
}

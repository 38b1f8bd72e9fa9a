//go:build linux

package amdkfd

import (
	"errors"

	"golang.org/x/sys/unix"
)

// saveArea is the size of each XCD's part of a queue's context save area, and of the control stack at its start.
type saveArea struct{ size, stackSize uint32 }

// saveAreaHeader is the driver's part of kfd_context_save_area_header.
// The stack grows down from its end, and the waves' state up from there.
type saveAreaHeader struct{ stackStart, stackSize, wavesEnd, wavesSize uint32 }

type waveStateArgs struct {
	area                     Pointer
	stackSize, wavesSize, id uint32
}

// getWaveState fills in the save area of a queue that is off the GPU. It returns the first XCD's sizes, as amdkfd does.
func (d *Device) getWaveState(args *waveStateArgs) error {
	const headerSize = 40
	q, err := d.queue(args.id, unix.EFAULT)
	if err != nil {
		return err
	}
	if q.isSDMA() || !q.inactive || !d.config.GPU.CP.CWSR {
		return unix.EINVAL
	}
	for xcd := range d.config.GPU.XCDs {
		saved, area := q.client.Saved(xcd), args.area+Pointer(xcd)*Pointer(q.area.size)
		h := saveAreaHeader{stackSize: uint32(4 * len(saved.Stack)), wavesSize: uint32(len(saved.Waves))}
		if headerSize+h.stackSize > q.area.stackSize || int(q.area.stackSize)+len(saved.Waves) > int(q.area.size) {
			return unix.EINVAL
		}
		h.stackStart, h.wavesEnd = q.area.stackSize-h.stackSize, q.area.stackSize+h.wavesSize
		err := errors.Join(copyOut(area, []saveAreaHeader{h}), copyOut(area+Pointer(h.stackStart), saved.Stack),
			copyOut(area+Pointer(q.area.stackSize), saved.Waves))
		if err != nil {
			return err
		}
		if xcd == 0 {
			args.stackSize, args.wavesSize = h.stackSize, h.wavesSize
		}
	}
	return nil
}

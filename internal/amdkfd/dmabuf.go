//go:build linux

package amdkfd

import (
	"maps"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// A DMA-BUF is a descriptor that stands for a buffer, and keeps it alive. Here it is an empty file, known by its inode.
// Only this process can import it.

type inode struct{ device, number uint64 }

func inodeOf(file *unix.Stat_t) inode { return inode{file.Dev, file.Ino} }

func (d *Device) exportBuffer(args *struct {
	handle handle
	flags  uint32
	fd     int32
}) error {
	o := d.objects[args.handle]
	switch {
	case o == nil:
		return unix.EINVAL
	case o.kind != inVRAM && o.kind != inGTT:
		return unix.EPERM
	}
	fd, err := unix.MemfdCreate("gfxsim-dmabuf", unix.MFD_CLOEXEC*bit(args.flags&unix.O_CLOEXEC != 0))
	if err != nil {
		return err
	}
	var file unix.Stat_t
	_ = unix.Fstat(fd, &file) // it is open
	region, err := d.process.Memory.AliasForeign(0, o.region)
	if err != nil {
		_ = unix.Close(fd) // nothing was written
		return placingError(err)
	}
	d.exports[inodeOf(&file)], args.fd = newObject(o.buffer, region, 0), int32(fd)
	return nil
}

func (d *Device) exported(fd int32) (*object, error) {
	var file unix.Stat_t
	if err := unix.Fstat(int(fd), &file); err != nil {
		return nil, err
	}
	if o := d.exports[inodeOf(&file)]; o != nil {
		return o, nil
	}
	return nil, unix.EINVAL
}

// describeExport has no metadata, which only graphics buffers carry.
func (d *Device) describeExport(args *struct {
	size         sim.Bytes
	_            Pointer
	metadataSize uint32
	gpu          gpuID
	flags        uint32
	fd           int32
}) error {
	o, err := d.exported(args.fd)
	if err == nil {
		args.size, args.metadataSize, args.gpu, args.flags = o.region.Size, 0, o.gpu, o.kind|o.flags&public
	}
	return err
}

func (d *Device) importBuffer(args *struct {
	address memory.VAddr
	handle  handle
	gpu     gpuID
	fd      int32
}) error {
	if _, err := d.gpuOf(args.gpu); err != nil {
		return err
	}
	o, err := d.exported(args.fd)
	if err != nil {
		return err
	}
	region, err := d.process.Memory.AliasForeign(args.address, o.region)
	if err != nil {
		return placingError(err)
	}
	args.handle = d.addObject(o.buffer, region, args.address)
	return nil
}

// dropClosedExports stands for the call that Linux makes at a file's last close. It runs when free memory matters.
func (d *Device) dropClosedExports() {
	const descriptors = "/proc/self/fd/"
	if len(d.exports) == 0 {
		return
	}
	open, err := os.ReadDir(descriptors)
	if err != nil {
		return
	}
	closed := maps.Clone(d.exports)
	for _, entry := range open {
		var file unix.Stat_t
		if unix.Stat(descriptors+entry.Name(), &file) == nil {
			delete(closed, inodeOf(&file))
		}
	}
	for key, o := range closed { // their order changes nothing
		d.process.Memory.Free(o.region)
		d.drop(o)
		delete(d.exports, key)
	}
}

//go:build linux

package amdkfd

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Close gives back what the end of a program would, so that a test can open any number of devices.
func (d *Device) Close() error {
	d.process.Close()
	for _, o := range d.objects {
		d.drop(o)
	}
	for _, o := range d.exports {
		d.drop(o)
	}
	_ = unix.MunmapPtr(unsafe.Pointer(&d.doorbells[0]), uintptr(len(d.doorbells)))
	return d.file.Close()
}

// Package amdkfd is /dev/kfd for AMD's own runtime: the ioctls, the doorbell pages and the sysfs tree
// of Linux's amdkfd, on top of package driver. It runs in the program's own OS process, which has the node.
//
// The runtime maps memory and rings doorbells without a call. So the device's descriptor is a real file in memory,
// which the real mmap can map, and [Device.Look] reads the doorbells before simulated time moves.
package amdkfd

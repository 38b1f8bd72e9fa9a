//go:build linux && cgo

package main

/*
#include "shim.h"
int __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, word *stream);
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, word stream);
*/
import "C"

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// hipConfigureCall shares the calling thread's stack of configurations with <<<...>>>.
func hipConfigureCall(grid, block dim3, shared sizeT, stream handle) error {
	if C.__hipPushCallConfiguration(*(*C.dim3)(unsafe.Pointer(&grid)), *(*C.dim3)(unsafe.Pointer(&block)), C.size_t(shared), C.word(stream)) != 0 {
		return hip.ErrMissingConfiguration.Because("too many launches are configured and not made")
	}
	return nil
}

func popConfiguration() (config hip.LaunchConfig, stream handle, ok bool) {
	var grid, block dim3
	var shared C.size_t
	failed := C.__hipPopCallConfiguration((*C.dim3)(unsafe.Pointer(&grid)), (*C.dim3)(unsafe.Pointer(&block)), &shared, (*C.word)(unsafe.Pointer(&stream)))
	return shape(grid, block, sizeT(shared)), stream, failed == 0
}

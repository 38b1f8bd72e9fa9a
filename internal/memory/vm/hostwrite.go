//go:build !(race && linux)

package vm

import (
	"sync/atomic"
	"unsafe"
)

// mapByWriting writes to a page and changes nothing, even if another thread is writing to it too.
func mapByWriting(page []byte) { atomic.AddUint32((*uint32)(unsafe.Pointer(&page[0])), 0) }

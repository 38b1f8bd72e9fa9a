// Package npy writes the header of a NumPy file.
package npy

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// Magic begins every file.
const Magic = "\x93NUMPY"

// Header returns what precedes n little-endian elements of some size, and of the kind 'i', 'u' or 'f', in one dimension.
func Header(kind byte, size, n int) []byte {
	const alignment, prefix = 64, len(Magic) + 4
	header := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%d,), }", kind, size, n)
	header += strings.Repeat(" ", alignment-1-(prefix+len(header))%alignment) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(header))), header...)
}

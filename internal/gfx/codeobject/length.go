package codeobject

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
)

// Length finds the size of the code object or bundle that starts at offset 0 of r, for the calls of the
// C API that pass a pointer and no size. It reads nothing past the end of a well-formed one.
func Length(r io.ReaderAt) (int64, error) {
	var end uint64
	var err error
	switch magic := (&cursor{r: r}).bytes(4); string(magic) {
	case elf.ELFMAG:
		end, err = elfLength(r)
	case compressedMagic:
		var h compressedHeader
		h, err = readCompressedHeader(r)
		end = h.end
	case bundleMagic[:4]:
		_, end, err = readTable(r)
	default:
		return 0, errNotCode(magic)
	}
	if err != nil {
		return 0, fmt.Errorf("bad code object or offload bundle: %w", err)
	}
	return int64(end), nil
}

func elfLength(r io.ReaderAt) (uint64, error) {
	var header elf.Header64
	if binary.Read(&cursor{r: r}, binary.LittleEndian, &header) != nil {
		return 0, errCutShort
	}
	end := max(elfHeaderSize, header.Shoff, header.Shoff+uint64(header.Shnum)*uint64(header.Shentsize))
	if err := checkFileSize("a code object", end); err != nil {
		return 0, err
	}
	for i := range uint64(header.Shnum) {
		var s elf.Section64
		if binary.Read(&cursor{r: r, offset: header.Shoff + i*uint64(header.Shentsize)}, binary.LittleEndian, &s) != nil {
			return 0, errCutShort
		}
		if elf.SectionType(s.Type) != elf.SHT_NOBITS {
			end = max(end, s.Off, s.Size, s.Off+s.Size)
		}
	}
	return end, checkFileSize("a code object", end)
}

// cursor reads fields in order, and never ahead. After a failed read, fields are zero and err is set.
type cursor struct {
	r      io.ReaderAt
	offset uint64
	err    error
}

func (c *cursor) Read(p []byte) (int, error) {
	n, _ := c.r.ReadAt(p, int64(c.offset))
	c.offset += uint64(n)
	if n < len(p) {
		c.err = errCutShort
	}
	return n, c.err
}

// ReadByte keeps compress/flate from buffering.
func (c *cursor) ReadByte() (byte, error) { return c.bytes(1)[0], c.err }

func (c *cursor) bytes(n int) []byte {
	p := make([]byte, n)
	if _, err := c.Read(p); err != nil {
		clear(p)
	}
	return p
}

// uint reads a little-endian integer of n bytes.
func (c *cursor) uint(n int) uint64 {
	var word [8]byte
	copy(word[:], c.bytes(n))
	return binary.LittleEndian.Uint64(word[:])
}

package lanes

import (
	"encoding/binary"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/raw"
)

// Record begins a store in a journal. An element for each lane follows it, and then a Reg of offsets unless it is Dense.
type Record struct {
	Host   uintptr // where the lowest element goes
	Addr   uint64  // its virtual address
	Extent uint64
	Mask   Mask
	Size   uint32 // of an element
	Min    uint32 // the lowest element's offset
	Dense  bool   // each element follows the one before
	_      [23]byte
}

// MaxRecord is the most bytes that a store takes in a journal.
const MaxRecord = int(unsafe.Sizeof(Record{})) + 16*Max + 4*Max

// Fill writes what follows a record, from registers.
func (r *Record) Fill(rest []byte, data []Reg, offsets *Reg) {
	size := int(r.Size)
	if !r.Dense {
		copy(rest[Max*size:], raw.Bytes(offsets[:]))
	}
	if size == 4 {
		copy(rest, raw.Bytes(data[0][:]))
		return
	}
	for m := r.Mask; m != 0; m &= m - 1 {
		l := lowest(m)
		switch element := rest[l*size:]; size {
		case 1:
			element[0] = byte(data[0][l])
		case 2:
			binary.LittleEndian.PutUint16(element, uint16(data[0][l]))
		default:
			for i := range size / 4 {
				binary.LittleEndian.PutUint32(element[4*i:], data[i][l])
			}
		}
	}
}

// Write carries out the store. Where elements overlap, the highest lane wins.
// Host may be in a Go allocation that was pinned, which its region keeps alive.
//
//go:nocheckptr
func (r *Record) Write(rest []byte) {
	mem := unsafe.Slice((*byte)(unsafe.Add(nil, r.Host)), r.Extent)
	switch {
	case r.Dense:
		copy(mem, rest[lowest(r.Mask)*int(r.Size):])
	case r.Size == 4:
		writeEach[[4]byte](r, mem, rest)
	case r.Size == 8:
		writeEach[[8]byte](r, mem, rest)
	case r.Size == 16:
		writeEach[[16]byte](r, mem, rest)
	case r.Size == 1:
		writeEach[[1]byte](r, mem, rest)
	case r.Size == 2:
		writeEach[[2]byte](r, mem, rest)
	default:
		writeEach[[12]byte](r, mem, rest)
	}
}

func writeEach[Element any](r *Record, mem, rest []byte) {
	stored := (*struct {
		elements [Max]Element
		offsets  Reg
	})(unsafe.Pointer(&rest[0]))
	for m, least := r.Mask, r.Min; m != 0; m &= m - 1 {
		l := lowest(m)
		*(*Element)(unsafe.Pointer(&mem[stored.offsets[l]-least])) = stored.elements[l]
	}
}

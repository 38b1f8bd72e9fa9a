package codeobject

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// Segment is a part of the image that the file holds. The rest of the image is zero.
type Segment struct {
	Offset     uint64
	Data       []byte
	Executable bool
}

// The R_AMDGPU relocations that a linked code object may hold.
const (
	relocNone       = 0
	relocAbs32Lo    = 1
	relocAbs32Hi    = 2
	relocAbs64      = 3
	relocAbs32      = 6
	relocRelative64 = 13
)

type relocation struct {
	kind     uint32
	offset   uint64
	value    uint64
	absolute bool // value does not move with the image
}

func (o *Object) readSegments(f *elf.File, file []byte) error {
	for _, p := range f.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		switch {
		case !within(p.Off, p.Filesz, uint64(len(file))) || p.Filesz > p.Memsz:
			return errors.New("a segment runs past the end of the file")
		case p.Vaddr < o.imageSize:
			return errors.New("segments overlap or are out of order")
		case !within(p.Vaddr, p.Memsz, uint64(MaxImageSize)):
			return fmt.Errorf("the loaded image is past the limit of %d GiB", MaxImageSize/sim.GiB)
		}
		o.imageSize = p.Vaddr + p.Memsz
		if p.Filesz > 0 {
			o.Segments = append(o.Segments, Segment{p.Vaddr, file[p.Off:][:p.Filesz:p.Filesz], p.Flags&elf.PF_X != 0})
		}
	}
	if len(o.Segments) == 0 {
		return errors.New("nothing to load")
	}
	return nil
}

func (o *Object) segmentAt(offset uint64) *Segment {
	for i := range o.Segments {
		if s := &o.Segments[i]; offset-s.Offset < uint64(len(s.Data)) {
			return s
		}
	}
	return nil
}

// bytesAt returns the file's bytes from an offset to the end of its segment.
func (o *Object) bytesAt(offset uint64) []byte {
	if s := o.segmentAt(offset); s != nil {
		return s.Data[offset-s.Offset:]
	}
	return nil
}

func (o *Object) isCode(offset uint64) bool {
	s := o.segmentAt(offset)
	return s != nil && s.Executable
}

func (o *Object) readRelocations(f *elf.File, file []byte) error {
	const entrySize = 24
	var symbols []elf.Symbol
	for _, section := range f.Sections {
		if section.Type != elf.SHT_RELA || section.Flags&elf.SHF_ALLOC == 0 { //nolint:misspell // ELF's own name
			continue
		}
		table, err := sectionBytes(section, file)
		if err == nil && symbols == nil {
			symbols, err = f.DynamicSymbols()
		}
		if err != nil {
			return fmt.Errorf("relocations: %w", err)
		}
		for ; len(table) >= entrySize; table = table[entrySize:] {
			le := binary.LittleEndian
			entry := elf.Rela64{Off: le.Uint64(table), Info: le.Uint64(table[8:]), Addend: int64(le.Uint64(table[16:]))}
			if err := o.addRelocation(entry, symbols); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Object) addRelocation(entry elf.Rela64, symbols []elf.Symbol) error {
	r := relocation{kind: elf.R_TYPE64(entry.Info), offset: entry.Off, value: uint64(entry.Addend)}
	width := 8
	switch r.kind {
	case relocNone:
		return nil
	case relocAbs32Lo, relocAbs32Hi, relocAbs32:
		width = 4
	case relocAbs64, relocRelative64:
	default:
		return fmt.Errorf("relocation type %d is not one that a loader applies", r.kind)
	}
	if len(o.bytesAt(r.offset)) < width {
		return fmt.Errorf("a relocation at offset %#x lies outside the image", r.offset)
	}
	switch index := int(elf.R_SYM64(entry.Info)); {
	case r.kind == relocRelative64:
	case index == 0:
		r.absolute = true
	case index > len(symbols):
		return fmt.Errorf("a relocation names symbol %d of %d", index, len(symbols))
	default:
		s := symbols[index-1] // debug/elf leaves out the null symbol
		r.value += s.Value
		r.absolute = s.Section == elf.SHN_ABS || s.Section == elf.SHN_UNDEF
		if s.Section == elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_WEAK {
			o.undefined = s.Name
		}
	}
	o.relocations = append(o.relocations, r)
	return nil
}

// ImageSize returns the bytes of device memory that the loaded code object takes.
func (o *Object) ImageSize() sim.Bytes { return sim.Bytes(o.imageSize) }

// DataSize returns the length of the image's initialised part. Zero-filled variables, which may be
// large, follow it.
func (o *Object) DataSize() sim.Bytes {
	last := o.Segments[len(o.Segments)-1]
	return sim.Bytes(last.Offset) + sim.Bytes(len(last.Data))
}

// WriteImage writes the image as it must look when loaded at base. dst must be zero already and hold
// at least DataSize bytes; what stays zero is not touched.
func (o *Object) WriteImage(dst []byte, base uint64) error {
	if o.undefined != "" {
		return fmt.Errorf("the code object needs %q, which it does not define", Demangle(o.undefined))
	}
	if sim.Bytes(len(dst)) < o.DataSize() {
		return fmt.Errorf("an image of %d bytes does not fit in %d", uint64(o.DataSize()), len(dst))
	}
	for _, s := range o.Segments {
		copy(dst[s.Offset:], s.Data)
	}
	for _, r := range o.relocations {
		value := r.value
		if !r.absolute {
			value += base
		}
		switch r.kind {
		case relocAbs32Lo, relocAbs32:
			binary.LittleEndian.PutUint32(dst[r.offset:], uint32(value))
		case relocAbs32Hi:
			binary.LittleEndian.PutUint32(dst[r.offset:], uint32(value>>32))
		default:
			binary.LittleEndian.PutUint64(dst[r.offset:], value)
		}
	}
	return nil
}

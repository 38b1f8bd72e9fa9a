package codeobject

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	elfHeaderSize = 64
	osABIHSA      = 64
	oldestVersion = 4
	newestVersion = 6
)

// Object is a code object: the code and data of a module, for one target.
type Object struct {
	ID      TargetID
	Version int
	// File is the ELF file that it was read from.
	File []byte
	// Kernels are in the order of the metadata, followed by those that have none.
	Kernels []*Kernel
	// Symbols and Segments are in order of offset.
	Symbols  []Symbol
	Segments []Segment
	Printf   []PrintfFormat
	// HasLines says that ReadLines will find a table in File.
	HasLines bool

	imageSize   uint64
	relocations []relocation
	undefined   string // a symbol that a relocation needs
	kernels     map[string]*Kernel
	symbols     map[string]Symbol
	functions   []Symbol
}

// Parse reads one ELF code object, for whatever processor.
func Parse(file []byte) (*Object, error) {
	id, err := identify(file)
	if err != nil {
		return nil, err
	}
	o := &Object{ID: id, File: file, Version: versionOf(file), kernels: map[string]*Kernel{}, symbols: map[string]Symbol{}}
	if err := withELF(bytes.NewReader(file), func(f *elf.File) error { return o.read(f, file) }); err != nil {
		return nil, fmt.Errorf("bad code object: %w", err)
	}
	return o, nil
}

func (o *Object) read(f *elf.File, file []byte) error {
	if f.Type != elf.ET_DYN {
		return errors.New("it is not linked: pass it through `ld.lld -shared`, or compile without -c")
	}
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_COMPRESSED != 0 && s.Type != elf.SHT_PROGBITS {
			return fmt.Errorf("section %q is compressed, which only debug information may be", s.Name)
		}
	}
	o.HasLines = f.Section(lineSection) != nil
	if err := o.readSegments(f, file); err != nil {
		return err
	}
	if err := o.readSymbols(f); err != nil {
		return err
	}
	if err := o.readRelocations(f, file); err != nil {
		return err
	}
	if err := o.readMetadata(f, file); err != nil {
		return err
	}
	return o.addBareKernels()
}

func isELF(file []byte) bool { return bytes.HasPrefix(file, []byte(elf.ELFMAG)) }

func isDeviceELF(file []byte) bool {
	return isELF(file) && len(file) >= elfHeaderSize && elf.Machine(binary.LittleEndian.Uint16(file[18:])) == elf.EM_AMDGPU
}

func versionOf(file []byte) int { return int(file[elf.EI_ABIVERSION]) + 2 }

// identify checks a code object's ELF header and returns its target.
func identify(file []byte) (TargetID, error) {
	switch {
	case !isDeviceELF(file):
		return TargetID{}, errNotCode(file)
	case elf.Class(file[elf.EI_CLASS]) != elf.ELFCLASS64 || file[elf.EI_OSABI] != osABIHSA:
		return TargetID{}, errors.New("the code object is not for the HSA ABI: compile with -target amdgcn-amd-amdhsa")
	case versionOf(file) < oldestVersion || versionOf(file) > newestVersion:
		return TargetID{}, fmt.Errorf("code object version %d is not supported, only %d to %d: compile with -mcode-object-version=5",
			versionOf(file), oldestVersion, newestVersion)
	}
	return targetFromFlags(binary.LittleEndian.Uint32(file[48:])), checkFileSize("a code object", uint64(len(file)))
}

func errNotCode(file []byte) error {
	switch {
	case len(file) == 0:
		return errors.New("not a code object: it is empty")
	case isELF(file) && len(file) < elfHeaderSize:
		return fmt.Errorf("bad code object: %w", errCutShort)
	case isELF(file):
		return errors.New("not a code object: it is an ELF file for another kind of processor")
	case bytes.HasPrefix(file, []byte("BC\xc0\xde")):
		return errors.New("not a code object: it is LLVM bitcode, which must be compiled and linked first")
	}
	return fmt.Errorf("not a code object or an offload bundle: it begins with %q", file[:min(len(file), 16)])
}

var errCutShort = errors.New("it is cut short")

// withELF opens an ELF file for use. debug/elf documents that it may panic on a malformed one.
func withELF(r io.ReaderAt, use func(*elf.File) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed ELF file: %v", cause)
		}
	}()
	f, err := elf.NewFile(r)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	if err != nil {
		return err
	}
	return use(f)
}

// sectionBytes returns a section without copying it.
func sectionBytes(s *elf.Section, file []byte) ([]byte, error) {
	if !within(s.Offset, s.FileSize, uint64(len(file))) {
		return nil, fmt.Errorf("section %q runs past the end of the file", s.Name)
	}
	return file[s.Offset:][:s.FileSize], nil
}

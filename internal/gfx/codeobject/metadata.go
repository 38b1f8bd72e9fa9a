package codeobject

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/gfxsim/gfxsim/sim"
)

const (
	metadataNote     = 32 // NT_AMDGPU_METADATA
	maxMetadataDepth = 16
	maxWorkgroupSize = 1024
	descriptorSuffix = ".kd"
)

// readMetadata adds the kernels and printf formats of every metadata note. A code object linked from
// several files has a note for each.
func (o *Object) readMetadata(f *elf.File, file []byte) error {
	for _, section := range f.Sections {
		if section.Type != elf.SHT_NOTE {
			continue
		}
		notes, err := sectionBytes(section, file)
		if err != nil {
			return err
		}
		for len(notes) >= 12 {
			le := binary.LittleEndian
			nameSize := sim.Bytes(le.Uint32(notes))
			size := sim.Bytes(le.Uint32(notes[4:]))
			kind := le.Uint32(notes[8:])
			start := 12 + nameSize.RoundUp(4)
			if start+size > sim.Bytes(len(notes)) {
				return errors.New("a note runs past the end of its section")
			}
			if kind == metadataNote && string(notes[12:12+nameSize]) == "AMDGPU\x00" {
				if err := o.readNote(notes[start : start+size]); err != nil {
					return fmt.Errorf("kernel metadata: %w", err)
				}
			}
			notes = notes[min(start+size.RoundUp(4), sim.Bytes(len(notes))):]
		}
	}
	return nil
}

func (o *Object) readNote(note []byte) error {
	if err := checkShape(msgpack.NewDecoder(bytes.NewReader(note)), 0); err != nil {
		return err
	}
	var document struct {
		Kernels []Metadata `msgpack:"amdhsa.kernels"`
		Printf  []string   `msgpack:"amdhsa.printf"`
	}
	if err := msgpack.Unmarshal(note, &document); err != nil {
		return err
	}
	for _, m := range document.Kernels {
		if err := o.addKernel(&Kernel{Metadata: m, HasMetadata: true}); err != nil {
			return err
		}
	}
	for _, line := range document.Printf {
		format, err := parsePrintfFormat(line)
		if err != nil {
			return err
		}
		o.Printf = append(o.Printf, format)
	}
	return nil
}

// checkShape walks one value. The decoder trusts lengths and recurses without bound, so this first
// proves that every array has the elements it claims.
func checkShape(d *msgpack.Decoder, depth int) error {
	if depth > maxMetadataDepth {
		return fmt.Errorf("nested deeper than %d levels", maxMetadataDepth)
	}
	code, err := d.PeekCode()
	var elements int
	switch {
	case err != nil:
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		elements, err = d.DecodeArrayLen()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		elements, err = d.DecodeMapLen()
		elements *= 2
	default:
		err = d.Skip()
	}
	for i := 0; i < elements && err == nil; i++ {
		err = checkShape(d, depth+1)
	}
	return err
}

// addBareKernels adds the kernels that have a descriptor and no metadata.
func (o *Object) addBareKernels() error {
	described := make(map[string]bool, len(o.Kernels))
	for _, k := range o.Kernels {
		described[k.Symbol] = true
	}
	for _, s := range o.Symbols {
		if s.Kind == KernelDescriptor && !described[s.Name] {
			m := Metadata{Name: strings.TrimSuffix(s.Name, descriptorSuffix), Symbol: s.Name}
			if err := o.addKernel(&Kernel{Metadata: m}); err != nil {
				return err
			}
		}
	}
	return nil
}

// addKernel completes a kernel from its descriptor, and checks what a launch relies on.
func (o *Object) addKernel(k *Kernel) error {
	symbol, found := o.Symbol(k.Symbol)
	raw := o.bytesAt(symbol.Offset)
	if !found || len(raw) < DescriptorSize {
		return fmt.Errorf("kernel %q has no descriptor %q", k.Name, k.Symbol)
	}
	k.DescriptorOffset, k.Descriptor = symbol.Offset, ParseDescriptor([DescriptorSize]byte(raw))
	if d := &k.Descriptor; !k.HasMetadata {
		k.KernargSize, k.KernargAlign = d.KernargSize, 16
		k.GroupSegmentSize = d.GroupSegmentSize
		k.PrivateSegmentSize = d.PrivateSegmentSize
		k.DynamicStack = d.DynamicStack
		k.WavefrontSize = d.WaveSize()
		if t, err := o.ID.Target(); err == nil {
			k.SGPRs = d.SGPRs(t)
			k.VGPRs = d.VGPRs(t)
			k.AGPRs = d.AGPRs(t)
		}
	}
	if k.MaxFlatWorkgroupSize == 0 {
		k.MaxFlatWorkgroupSize = maxWorkgroupSize
	}
	if !o.isCode(k.Entry()) {
		return fmt.Errorf("kernel %q starts at offset %#x, where there is no code", k.Name, k.Entry())
	}
	if sim.Bytes(k.KernargSize) > MaxKernargSize {
		return fmt.Errorf("kernel %q has %d bytes of arguments; the limit is %d", k.Name, k.KernargSize, uint64(MaxKernargSize))
	}
	for i, arg := range k.Args {
		if !within(uint64(arg.Offset), uint64(arg.Size), uint64(k.KernargSize)) {
			return fmt.Errorf("argument %d of kernel %q ends past the %d bytes of its arguments", i, k.Name, k.KernargSize)
		}
	}
	o.Kernels = append(o.Kernels, k)
	o.kernels[k.Name] = k
	return nil
}

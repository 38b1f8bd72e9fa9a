package codeobject

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// ReadFile reads a file for Load, and refuses one past MaxFileSize, or with no end, without reading it.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	if err := checkFileSize("a file", uint64(info.Size())); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return os.ReadFile(path)
}

// Load returns the code object for a target, from anything that Bundles reads. Any xnack or sramecc
// variant will do; LoadFor is for a device that insists. If there is none the error is a *TargetError.
func Load(file []byte, target isa.Target) (*Object, error) {
	return LoadFor(file, TargetID{Processor: target.String()})
}

// LoadFor returns the code object that best fits a device.
func LoadFor(file []byte, device TargetID) (*Object, error) {
	bundles, err := Bundles(file)
	if err != nil {
		return nil, err
	}
	if len(bundles) > 1 {
		return nil, fmt.Errorf("the file holds the code of %d source files, and a module is the code of one", len(bundles))
	}
	entry, err := bundles[0].Select(device)
	if err != nil {
		return nil, err
	}
	return Parse(entry.Data)
}

// Bundles returns all the GPU code in a file, in at least one bundle. The file may be a code object, a
// plain or compressed offload bundle, or a HIP program or library, which has a bundle per source file.
func Bundles(file []byte) ([]Bundle, error) {
	switch {
	case isBundle(file):
		return readBundles(file)
	case isELF(file) && !isDeviceELF(file):
		return hostBundles(file)
	}
	id, err := identify(file)
	if err != nil {
		return nil, err
	}
	return []Bundle{{{ID: id, Data: file}}}, nil
}

// errNoFatBinary says that a host program or library holds no HIP device code.
var errNoFatBinary = errors.New("it is a host program or library with no GPU code (no .hip_fatbin section)")

func hostBundles(file []byte) ([]Bundle, error) {
	var fatbin []byte
	err := withELF(bytes.NewReader(file), func(f *elf.File) (err error) {
		section := f.Section(".hip_fatbin")
		if section == nil || section.FileSize == 0 {
			return errNoFatBinary
		}
		fatbin, err = sectionBytes(section, file)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("not a code object: %w", err)
	}
	return readBundles(fatbin)
}

// checkPlainSize refuses, before any is decompressed, bundles that together would pass MaxFileSize.
func checkPlainSize(data []byte) error {
	for total := uint64(0); isBundle(data); {
		size, err := Length(bytes.NewReader(data))
		if err != nil || size > int64(len(data)) {
			return nil //nolint:nilerr // reading it gives the better message
		}
		if bytes.HasPrefix(data, []byte(compressedMagic)) {
			h, _ := readCompressedHeader(bytes.NewReader(data)) // as Length has
			total += h.plainSize
		}
		if err := checkFileSize("decompressed code", total); err != nil {
			return err
		}
		data = bytes.TrimLeft(data[size:], "\x00")
	}
	return nil
}

// readBundles reads bundles that follow one another, with zero padding between them.
func readBundles(data []byte) ([]Bundle, error) {
	if err := checkPlainSize(data); err != nil {
		return nil, fmt.Errorf("bad offload bundle: %w", err)
	}
	var bundles []Bundle
	for {
		bundle, size, err := readBundle(data)
		if err != nil {
			return nil, fmt.Errorf("bad offload bundle: %w", err)
		}
		bundles = append(bundles, bundle)
		data = bytes.TrimLeft(data[size:], "\x00")
		if !isBundle(data) {
			return bundles, nil
		}
	}
}

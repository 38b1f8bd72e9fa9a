package toolchain

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
)

// Unbundle returns a target's modules in an offload bundle of bitcode.
func Unbundle(file []byte, target isa.Target) (modules [][]byte, err error) {
	bundles, err := codeobject.Bundles(file)
	if err != nil {
		return nil, err
	}
	for _, bundle := range bundles {
		entry, err := bundle.Select(codeobject.TargetID{Processor: target.String()})
		if err != nil {
			return nil, err
		}
		modules = append(modules, entry.Data)
	}
	return modules, nil
}

// UnbundleArchive is Unbundle for each member of an archive, as ar writes it on Linux.
func UnbundleArchive(file []byte, target isa.Target) (modules [][]byte, err error) {
	const headerSize, nameEnd, sizeStart, sizeEnd = 60, 16, 48, 58
	rest, ok := bytes.CutPrefix(file, []byte("!<arch>\n"))
	if !ok {
		return nil, errors.New("it is not an archive")
	}
	for len(rest) > 0 {
		if len(rest) < headerSize {
			return nil, errors.New("the archive ends within a member's header")
		}
		name := strings.TrimSpace(string(rest[:nameEnd]))
		size, err := strconv.Atoi(strings.TrimSpace(string(rest[sizeStart:sizeEnd])))
		rest = rest[headerSize:]
		if err != nil || size < 0 || size > len(rest) {
			return nil, fmt.Errorf("the archive's member %q has a bad size, or is cut short", name)
		}
		if isTable := name == "/" || name == "//" || name == "/SYM64/"; !isTable {
			found, err := Unbundle(rest[:size], target)
			if err != nil {
				return nil, fmt.Errorf("the archive's member %q: %w", name, err)
			}
			modules = append(modules, found...)
		}
		rest = rest[min(size+size%2, len(rest)):] // members start at even offsets
	}
	return modules, nil
}

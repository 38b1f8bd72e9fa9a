package program

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gfxsim/gfxsim/internal/base/cachedir"
)

// systemSoname is as long as soname, whose place it takes.
const systemSoname = "libgfxsim-kfd.so"

// withoutHIP returns the path of a copy of the library that stands in for neither HIP nor OpenCL.
// Making it takes a moment and no compiler, which a second link would need.
func (l Library) withoutHIP() (string, error) {
	cache, err := cachedir.Path()
	if err != nil {
		return "", noPlace(err)
	}
	dir, err := filepath.Abs(filepath.Join(cache, filepath.Base(string(l))+"-system"))
	if err == nil {
		_, err = usable(Library(dir))
	}
	path := filepath.Join(dir, systemSoname)
	if _, absent := os.Stat(path); err != nil || absent == nil {
		return path, err
	}
	image, err := os.ReadFile(l.Path())
	if err == nil {
		err = hideAPI(image)
	}
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", l.Path(), err)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", noPlace(err)
	}
	partial := fmt.Sprintf("%s.%d", path, os.Getpid()) // the rename makes it appear whole
	if err := os.WriteFile(partial, image, 0o777); err != nil {
		return "", noPlace(errors.Join(err, os.Remove(partial)))
	}
	return path, os.Rename(partial, path)
}

// hideAPI renames a library, and makes local the symbols that have a version, which are those of HIP and OpenCL.
func hideAPI(image []byte) error {
	const infoOffset = 4 // in an Elf64_Sym
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return err
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return err
	}
	table, names := file.Section(".dynsym"), file.Section(".dynstr")
	for i, s := range symbols { // they follow the null symbol
		if s.Section != elf.SHN_UNDEF && s.Version != "" {
			image[table.Offset+uint64(i+1)*elf.Sym64Size+infoOffset] = elf.ST_INFO(elf.STB_LOCAL, elf.ST_TYPE(s.Info))
		}
	}
	text := image[names.Offset:][:names.Size]
	copy(text, bytes.ReplaceAll(text, []byte(soname), []byte(systemSoname)))
	return nil
}

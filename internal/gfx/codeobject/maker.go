package codeobject

import (
	"bytes"
	"debug/elf"
	"strconv"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
)

// Maker is what an object's .comment section says of the tools that made it.
type Maker struct {
	Known bool
	// Clang is the newest release that is named, since device libraries name theirs too. It is 0 for assembly.
	Clang int
}

var clangVersion = lazy.Regexp(`clang version (\d{1,4})`)

// ReadMaker knows nothing of a file that is damaged or has no such section.
func ReadMaker(file []byte) (m Maker) {
	var text []byte
	err := withELF(bytes.NewReader(file), func(f *elf.File) (err error) {
		if section := f.Section(".comment"); section != nil {
			text, err = sectionBytes(section, file)
		}
		return err
	})
	m.Known = err == nil && text != nil
	for _, match := range clangVersion().FindAllSubmatch(text, -1) {
		version, _ := strconv.Atoi(string(match[1])) // it has only digits
		m.Clang = max(m.Clang, version)
	}
	return m
}

// DebugFile returns File if it has source lines, or if its Maker matters to the checker. Otherwise it returns nil.
func (o *Object) DebugFile(target isa.Target) []byte {
	if o.HasLines || target.Features().WaitStates.ScalarReads {
		return o.File
	}
	return nil
}

package codeobject

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// Position is a place in a source file. The zero value is no place.
type Position struct {
	// File is relative to Dir, the directory in which the compiler ran, if it lies within that.
	File, Dir string
	Line      int
}

// String returns "file:line", or "" for no place.
func (p Position) String() string {
	if p.Line == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Path returns where the file was when it was compiled.
func (p Position) Path() string {
	if path.IsAbs(p.File) {
		return p.File
	}
	return path.Join(p.Dir, p.File)
}

// LineTable gives the source of each instruction, from the DWARF that a compiler writes under -g
// or -gline-tables-only. A nil one knows nothing.
type LineTable struct {
	rows  []lineRow     // by offset
	calls []inlinedCall // by start, and a caller before what it calls
}

// lineRow holds from its offset to the next row's.
type lineRow struct {
	offset uint64
	ends   bool // a sequence of rows
	Position
}

// inlinedCall is a stretch of the code of a function that was inlined at a Position.
type inlinedCall struct {
	start, end uint64
	depth      int
	outer      int // the index of the call that holds it, or -1
	Position
}

// ReadLines reads the line table of a code object. It is nil if the file has none.
func ReadLines(file []byte) (table *LineTable, err error) {
	err = withELF(bytes.NewReader(file), func(f *elf.File) error {
		section := f.Section(lineSection)
		if section == nil {
			return nil
		}
		programs, err := section.Data()
		if err != nil {
			return err
		}
		data, err := f.DWARF()
		if err != nil {
			return err
		}
		table = &LineTable{}
		return table.read(data, programs)
	})
	if err != nil {
		return nil, fmt.Errorf("bad debug information: %w", err)
	}
	return table, nil
}

const lineSection = ".debug_line"

func (t *LineTable) read(data *dwarf.Data, programs []byte) error {
	var unit compileUnit
	depth := 0
	for entries := data.Reader(); ; {
		entry, err := entries.Next()
		switch {
		case err != nil:
			return err
		case entry == nil:
			t.sort()
			return nil
		case entry.Tag == 0:
			depth--
		case entry.Tag == dwarf.TagCompileUnit:
			unit, err = t.readUnit(data, programs, entry)
		case entry.Tag == dwarf.TagInlinedSubroutine:
			err = t.readCall(data, entry, unit, depth)
		}
		if err != nil {
			return err
		}
		if entry.Children {
			depth++
		}
	}
}

type compileUnit struct {
	name, dir string
	files     []*dwarf.LineFile
}

func (u compileUnit) position(file *dwarf.LineFile, line int) Position {
	if file == nil || line == 0 {
		return Position{}
	}
	name := file.Name
	if path.IsAbs(u.name) && name == path.Join(u.dir, u.name) { // package dwarf joins even an absolute name to its directory
		name = u.name
	}
	return Position{File: strings.TrimPrefix(name, u.dir+"/"), Dir: u.dir, Line: line}
}

func (t *LineTable) readUnit(data *dwarf.Data, programs []byte, entry *dwarf.Entry) (unit compileUnit, err error) {
	unit.name, _ = entry.Val(dwarf.AttrName).(string)
	unit.dir, _ = entry.Val(dwarf.AttrCompDir).(string)
	if at, ok := entry.Val(dwarf.AttrStmtList).(int64); ok {
		if err := checkLineHeader(programs[min(uint64(at), uint64(len(programs))):]); err != nil {
			return unit, err
		}
	}
	lines, err := data.LineReader(entry)
	if err != nil || lines == nil {
		return unit, err
	}
	for {
		var line dwarf.LineEntry
		err := lines.Next(&line)
		if errors.Is(err, io.EOF) {
			unit.files = lines.Files()
			return unit, nil
		}
		if err != nil {
			return unit, err
		}
		row := lineRow{offset: line.Address, ends: line.EndSequence}
		if !row.ends {
			row.Position = unit.position(line.File, line.Line)
		}
		t.rows = append(t.rows, row)
	}
}

func (t *LineTable) readCall(data *dwarf.Data, entry *dwarf.Entry, unit compileUnit, depth int) error {
	file, _ := entry.Val(dwarf.AttrCallFile).(int64)
	line, _ := entry.Val(dwarf.AttrCallLine).(int64)
	ranges, err := data.Ranges(entry)
	if err != nil || file < 0 || file >= int64(len(unit.files)) {
		return err
	}
	for _, r := range ranges {
		t.calls = append(t.calls, inlinedCall{start: r[0], end: r[1], depth: depth, Position: unit.position(unit.files[file], int(line))})
	}
	return nil
}

func (t *LineTable) sort() {
	slices.SortStableFunc(t.rows, func(a, b lineRow) int {
		switch {
		case a.offset != b.offset || a.ends == b.ends:
			return cmp.Compare(a.offset, b.offset)
		case a.ends: // another sequence begins there
			return -1
		}
		return 1
	})
	slices.SortFunc(t.calls, func(a, b inlinedCall) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.depth, b.depth))
	})
	for i := range t.calls {
		t.calls[i].outer = t.holder(i-1, t.calls[i].start)
	}
}

// holder returns the innermost call that holds an offset, among call i and those around it, or -1.
func (t *LineTable) holder(i int, offset uint64) int {
	for i >= 0 && t.calls[i].end <= offset {
		i = t.calls[i].outer
	}
	return i
}

// Stack returns the line of the instruction at an offset in the image, and then each call through
// which it was inlined. It leaves out what the compiler gave no line.
func (t *LineTable) Stack(offset uint64) (stack []Position) {
	if t == nil {
		return nil
	}
	if i := sort.Search(len(t.rows), func(i int) bool { return t.rows[i].offset > offset }); i > 0 {
		stack = append(stack, t.rows[i-1].Position)
	}
	last := sort.Search(len(t.calls), func(i int) bool { return t.calls[i].start > offset }) - 1
	for i := t.holder(last, offset); i >= 0; i = t.holder(t.calls[i].outer, offset) {
		stack = append(stack, t.calls[i].Position)
	}
	return slices.DeleteFunc(stack, func(p Position) bool { return p.Line == 0 })
}

// languageHeader matches the files in which HIP, gfxsim cc, clang, the C++ library and Triton define their built-in functions.
var languageHeader = regexp.MustCompile(`(^|/)(include/hip|include-[0-9a-f]+|lib/clang|include/c\+\+|triton/language)/`)

// At returns the line that a programmer would look for: the first of Stack that is not in the language's own headers.
func (t *LineTable) At(offset uint64) Position {
	stack := t.Stack(offset)
	if len(stack) == 0 {
		return Position{}
	}
	own := slices.IndexFunc(stack, func(p Position) bool { return !languageHeader.MatchString(p.Path()) })
	return stack[max(own, 0)]
}

package codeobject

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// DWARF's forms that compilers use for the directories of a line table.
const (
	formString   = 0x08
	formStrp     = 0x0e
	formLineStrp = 0x1f
)

var errLineCounts = errors.New("a line table names more directories or files than it has room for")

// checkLineHeader refuses a line table of DWARF 5 whose counts are too large. Package dwarf
// allocates by them before it reads an entry, so one damaged byte could take all memory.
func checkLineHeader(table []byte) error {
	const (
		dwarf64     = 0xffffffff
		countedFrom = 5 // the version
		sizeFields  = 2 // of addresses and of segments
		stateFields = 5 // the state machine's constants
	)
	header, offsetSize := bytes.NewBuffer(table), 4
	if length := header.Next(4); len(length) == 4 && binary.LittleEndian.Uint32(length) == dwarf64 {
		offsetSize = len(header.Next(8))
	}
	if version := header.Next(2); len(version) < 2 || binary.LittleEndian.Uint16(version) < countedFrom {
		return nil
	}
	header.Next(sizeFields + offsetSize + stateFields)
	firstSpecialOpcode, _ := header.ReadByte()
	header.Next(max(int(firstSpecialOpcode)-1, 0))

	forms, directories, err := readEntryFormat(header)
	if err != nil {
		return err
	}
	for range directories {
		for _, form := range forms {
			switch form {
			case formString:
				_, _ = header.ReadBytes(0) // if it is cut short, the next count is missing
			case formStrp, formLineStrp:
				header.Next(offsetSize)
			default:
				return fmt.Errorf("a line table's directories have the form %#x", form)
			}
		}
	}
	_, _, err = readEntryFormat(header)
	return err
}

// readEntryFormat reads the form of each field of the entries that follow, and their number.
func readEntryFormat(header *bytes.Buffer) (forms []uint64, count uint64, err error) {
	fields, err := header.ReadByte()
	for i := 0; i < 2*int(fields) && err == nil; i++ {
		var number uint64
		number, err = binary.ReadUvarint(header)
		if i%2 == 1 { // after what the field means
			forms = append(forms, number)
		}
	}
	if err == nil {
		count, err = binary.ReadUvarint(header)
	}
	if err != nil || count > uint64(header.Len()) {
		return nil, 0, errLineCounts
	}
	return forms, count, nil
}

package codeobject

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	bundleMagic  = "__CLANG_OFFLOAD_BUNDLE__"
	deviceTriple = "amdgcn-amd-amdhsa-"
	hostEntryID  = "host-x86_64-unknown-linux-gnu-"
	maxEntryID   = 1024
)

// Entry is a code object that has not been parsed.
type Entry struct {
	ID   TargetID
	Data []byte
}

// Bundle is the code of one module for several targets.
type Bundle []Entry

// Targets lists what the bundle was built for.
func (b Bundle) Targets() []TargetID {
	ids := make([]TargetID, len(b))
	for i, entry := range b {
		ids[i] = entry.ID
	}
	return ids
}

// Select returns the entry that best fits a device, or a *TargetError.
func (b Bundle) Select(device TargetID) (Entry, error) {
	var best Entry
	bestRank := -1
	for _, entry := range b {
		if rank := entry.ID.rank(device); entry.ID.RunsOn(device) && rank > bestRank {
			best, bestRank = entry, rank
		}
	}
	if bestRank < 0 {
		return best, &TargetError{Device: device, Present: b.Targets()}
	}
	return best, nil
}

// Marshal returns the bundle in clang's plain format.
func (b Bundle) Marshal() []byte {
	const align = 8
	ids, contents := []string{hostEntryID}, [][]byte{nil}
	for _, entry := range b {
		ids, contents = append(ids, "hipv4-"+deviceTriple+"-"+entry.ID.String()), append(contents, entry.Data)
	}
	le := binary.LittleEndian
	header := le.AppendUint64([]byte(bundleMagic), uint64(len(ids)))
	file := make([]byte, len(header)+24*len(ids)+len(strings.Join(ids, "")))
	for i, id := range ids {
		file = append(file, make([]byte, -len(file)&(align-1))...)
		for _, field := range []int{len(file), len(contents[i]), len(id)} {
			header = le.AppendUint64(header, uint64(field))
		}
		header, file = append(header, id...), append(file, contents[i]...)
	}
	copy(file, header)
	return file
}

func isBundle(data []byte) bool {
	return bytes.HasPrefix(data, []byte(bundleMagic)) || bytes.HasPrefix(data, []byte(compressedMagic))
}

type tableEntry struct {
	id           string
	offset, size uint64
}

// readTable reads the header of a plain bundle, and finds where the bundle ends.
func readTable(r io.ReaderAt) (table []tableEntry, end uint64, err error) {
	in := &cursor{r: r}
	if string(in.bytes(len(bundleMagic))) != bundleMagic {
		return nil, 0, errors.New("it does not begin with " + bundleMagic)
	}
	count := in.uint(8)
	if count > MaxEntries {
		return nil, 0, fmt.Errorf("it has %d entries; the limit is %d", count, MaxEntries)
	}
	for range count {
		offset := in.uint(8)
		size := in.uint(8)
		idSize := in.uint(8)
		if idSize > maxEntryID {
			return nil, 0, fmt.Errorf("an entry's name has %d bytes; the limit is %d", idSize, maxEntryID)
		}
		if err := checkFileSize("a bundle", max(offset, size, offset+size)); err != nil {
			return nil, 0, err
		}
		table = append(table, tableEntry{string(in.bytes(int(idSize))), offset, size})
		end = max(end, offset+size)
	}
	return table, max(end, in.offset), in.err
}

// readBundle reads the bundle at the start of data, and returns the bytes that it takes there.
func readBundle(data []byte) (Bundle, uint64, error) {
	if !bytes.HasPrefix(data, []byte(compressedMagic)) {
		return readPlain(data)
	}
	plain, size, err := decompress(data)
	if err != nil {
		return nil, 0, err
	}
	bundle, _, err := readPlain(plain)
	return bundle, size, err
}

func readPlain(data []byte) (Bundle, uint64, error) {
	table, size, err := readTable(bytes.NewReader(data))
	if err != nil {
		return nil, 0, err
	}
	if size > uint64(len(data)) {
		return nil, 0, errCutShort
	}
	var bundle Bundle
	for _, entry := range table {
		// An id is kind-triple-target. Older compilers leave out the triple's empty fourth part.
		_, target, forDevice := strings.Cut(entry.id, deviceTriple)
		start := strings.Index(target, "gfx")
		if !forDevice || start < 0 {
			continue
		}
		id, err := ParseTargetID(target[start:])
		if err != nil {
			return nil, 0, err
		}
		bundle = append(bundle, Entry{id, data[entry.offset:][:entry.size:entry.size]})
	}
	return bundle, size, nil
}

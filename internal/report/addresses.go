package report

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/klauspost/compress/gzip"

	"github.com/gfxsim/gfxsim/sim"
)

// AddressTrace streams a GPU's requests to a file, as Ramulator 2's LoadStoreTrace reads them once unzipped.
type AddressTrace struct {
	file   *os.File
	zipped *gzip.Writer
	out    *bufio.Writer
}

// addressFile returns the name of a GPU's trace.
func addressFile(gpu int) string { return fmt.Sprintf("addresses-gpu%d.txt.gz", gpu) }

// CreateAddressTrace starts a GPU's trace in a run directory.
func CreateAddressTrace(dir string, gpu int) (*AddressTrace, error) {
	const buffer = 64 * sim.KiB
	f, err := os.OpenFile(filepath.Join(dir, addressFile(gpu)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, &WriteError{err}
	}
	zipped, _ := gzip.NewWriterLevel(f, gzip.BestSpeed) // a valid level
	return &AddressTrace{f, zipped, bufio.NewWriterSize(zipped, int(buffer))}, nil
}

// Add writes a request. After an error it writes nothing more, and Close returns that too.
func (t *AddressTrace) Add(address uint64, write bool) error {
	verb := "LD 0x"
	if write {
		verb = "ST 0x"
	}
	line := strconv.AppendUint(append(t.out.AvailableBuffer(), verb...), address, 16)
	_, err := t.out.Write(append(line, '\n'))
	return err
}

// Close completes the file.
func (t *AddressTrace) Close() error {
	if err := cmp.Or(t.out.Flush(), t.zipped.Close(), t.file.Close()); err != nil {
		return &WriteError{err}
	}
	return nil
}

package report

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/sim"
)

// file is a table or a timeline being written. It grows by whole rows, so that
// it stays readable if the process is killed or the disk fills.
type file struct {
	os   *os.File
	buf  row    // whole rows not yet written
	size int64  // written, without the tail
	tail string // follows the last row
	err  error  // the first; nothing is written after it
}

func createFile(path string, head row, tail string) (*file, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	created := &file{os: f, buf: head, tail: tail}
	created.flush()
	return created, nil
}

// put takes back the buffer, to which whole rows were appended.
func (f *file) put(buf row) {
	const enough = 128 * sim.KiB
	f.buf = buf
	if sim.Bytes(len(buf)) >= enough {
		f.flush()
	}
}

func (f *file) flush() {
	rows := len(f.buf)
	if rows > 0 && f.err == nil {
		f.buf = append(f.buf, f.tail...)
		if _, f.err = f.os.WriteAt(f.buf, f.size); f.err == nil {
			f.size += int64(rows)
		} else { // drop the torn row; the first error is the one to report
			_ = f.os.Truncate(f.size)
			_, _ = f.os.WriteAt([]byte(f.tail), f.size)
		}
	}
	f.buf = f.buf[:0]
}

// rewrite replaces a table with what edit makes of its rows, header included.
func (f *file) rewrite(edit func(rows *bufio.Scanner, out io.Writer)) {
	f.flush()
	if f.err != nil {
		return
	}
	path := f.os.Name()
	f.err = atomicfile.Write(path, func(out io.Writer) error {
		rows := scanRows(io.NewSectionReader(f.os, 0, f.size), nil)
		edit(rows, out)
		return rows.Err()
	})
	if f.err != nil {
		return
	}
	replaced, err := os.OpenFile(path, os.O_RDWR, 0)
	if f.err = err; err == nil {
		_ = f.os.Close() // its content is no longer wanted
		f.os = replaced
		f.size, f.err = replaced.Seek(0, io.SeekEnd)
	}
}

func (f *file) close() error {
	f.flush()
	return errors.Join(f.err, f.os.Close())
}

package report

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"strconv"

	"github.com/gfxsim/gfxsim/sim"
)

// transferOrder writes transfers in start order, although they arrive in end order. A window
// sorts neighbours; the few that outlast the window are moved to their places at the end.
type transferOrder struct {
	window []sim.Transfer // by start, then arrival
	latest int64          // the latest start written, in nanoseconds
	late   []sim.Transfer // written after a later start
}

const transferWindow = 1024

func (o *transferOrder) add(f *file, t *sim.Transfer) {
	i := len(o.window)
	for i > 0 && o.window[i-1].Start.Nanoseconds() > t.Start.Nanoseconds() {
		i--
	}
	o.window = slices.Insert(o.window, i, *t)
	if len(o.window) == 2*transferWindow {
		o.drain(f, transferWindow)
	}
}

// drain writes all but the last keep transfers.
func (o *transferOrder) drain(f *file, keep int) {
	n := len(o.window) - keep
	for _, t := range o.window[:n] {
		if start := t.Start.Nanoseconds(); start < o.latest {
			o.late = append(o.late, t)
		} else {
			o.latest = start
		}
		f.put(f.buf.transfer(&t))
	}
	o.window = slices.Delete(o.window, 0, n)
}

func (r row) transfer(t *sim.Transfer) row {
	r = r.uint(t.Correlation).text(string(t.Path)).text(t.Engine)
	if t.Buffer < 0 {
		r = r.blank()
	} else {
		r = r.int(t.Buffer)
	}
	return r.bytes(t.Bytes).span(t.Span).int(t.Stream).agent(t.From).agent(t.To).int(t.Process).end()
}

func (o *transferOrder) finish(f *file) {
	o.drain(f, 0)
	if len(o.late) == 0 {
		return
	}
	slices.SortStableFunc(o.late, func(a, b sim.Transfer) int { return cmp.Compare(a.Start.Nanoseconds(), b.Start.Nanoseconds()) })
	f.rewrite(func(rows *bufio.Scanner, out io.Writer) {
		var buf row
		for latest := int64(0); rows.Scan(); {
			start := startOf(rows.Bytes())
			if start < latest {
				continue
			}
			latest, buf = start, buf[:0]
			for ; len(o.late) > 0 && o.late[0].Start.Nanoseconds() < start; o.late = o.late[1:] {
				buf = buf.transfer(&o.late[0])
			}
			buf = append(append(buf, rows.Bytes()...), '\n')
			_, _ = out.Write(buf) // rewrite reports it
		}
	})
}

// startOf returns a row's Start_Timestamp, and 0 for the header.
func startOf(line []byte) int64 {
	const fromEnd = 6
	fields := bytes.Split(line, []byte{','})
	start, _ := strconv.ParseInt(string(fields[len(fields)-fromEnd]), 10, 64)
	return start
}

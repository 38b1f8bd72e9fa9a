package hip

import (
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/hip/internal/cprintf"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/memory"
)

// A printf buffer opens with the bytes used and the capacity, 4 bytes each. Records follow.
const printfHeader = 8

// printfBuffer lends a launch an empty buffer, for OpenCL's printf and HIP's buffered one.
func (r *Runtime) printfBuffer(d *device, k *Kernel, l *launching) (at memory.VAddr, err error) {
	if len(k.module.object.Printf) == 0 {
		return 0, nil
	}
	allocating := len(d.services.idlePrintf) == 0
	if l.printf, err = r.takeOwn(&d.services.idlePrintf, d, Pinned, r.config.PrintfBuffer); err != nil {
		return 0, err
	}
	r.printfHeld++
	if allocating {
		r.printfAllocated++
	}
	le.PutUint64(l.printf.region.Data, uint64(r.config.PrintfBuffer-printfHeader)<<32)
	return l.printf.region.Base, nil
}

// returnPrintf prints what a kernel has left in its buffer, and takes the buffer back even if that is nothing.
func (r *Runtime) returnPrintf(d *device, k *Kernel, buffer *allocation) error {
	r.printfHeld--
	data := buffer.region.Data
	if data == nil { // the device has been reset meanwhile
		return nil
	}
	d.services.idlePrintf = append(d.services.idlePrintf, buffer)
	formats := k.module.object.Printf
	records := data[printfHeader:][:min(int(le.Uint32(data)), len(data)-printfHeader)]
	defer clear(records) // clang leaves some strings' terminators unwritten
	for len(records) > 0 {
		size := 0
		switch {
		case len(records) < 4:
		case formats[0].ID == 0:
			size = r.printBuffered(records, formats)
		default:
			size = r.printOpenCL(records, formats)
		}
		if size == 0 {
			return fail(ErrLaunchFailure, "the printf buffer of %s holds a record that fits none of its formats", k.name)
		}
		records = records[size:]
	}
	return nil
}

// printOpenCL prints a record of a format's id and its arguments. It returns the record's size, or 0 if it is malformed.
func (p *process) printOpenCL(records []byte, formats []codeobject.PrintfFormat) int {
	i := slices.IndexFunc(formats, func(f codeobject.PrintfFormat) bool { return f.ID == le.Uint32(records) })
	if i < 0 {
		return 0
	}
	f, size := formats[i], 4
	for _, n := range f.ArgSizes {
		size += n
	}
	if size > len(records) {
		return 0
	}
	if !strings.HasSuffix(f.Format, "\n") {
		f.Format += "\n"
	}
	p.print(false, f.Format, cprintf.Args{Data: records[4:size], Sizes: append([]int{}, f.ArgSizes...)})
	return size
}

// printBuffered is printOpenCL for a record of a control word, a format or its hash, and the arguments.
func (p *process) printBuffered(records []byte, formats []codeobject.PrintfFormat) int {
	const toStderr, constantFormat = 1, 2
	control := le.Uint32(records)
	size := int(control >> 2)
	if size < 12 || size > len(records) {
		return 0
	}
	if control&constantFormat == 0 {
		p.printMessage(control&toStderr != 0, records[4:size])
		return size
	}
	i := slices.IndexFunc(formats, func(f codeobject.PrintfFormat) bool { return f.Hash == le.Uint64(records[4:]) })
	if i < 0 {
		return 0
	}
	p.print(control&toStderr != 0, formats[i].Format, cprintf.Args{Data: records[12:size]})
	return size
}

// printMessage prints a format that is padded to 8 bytes and followed by its arguments.
func (p *process) printMessage(toStderr bool, message []byte) int {
	format := cprintf.CString(message)
	return p.print(toStderr, format, cprintf.Args{Data: message[min((len(format)+8)&^7, len(message)):]})
}

// print writes a kernel's text, and returns its length.
func (p *process) print(toStderr bool, format string, args cprintf.Args) int {
	text, w := cprintf.Append(nil, format, args), p.options.Stdout
	if toStderr {
		w = p.options.Log
	}
	if strings.Contains(format, "Device-side assertion") {
		p.asserted = true
	}
	n, _ := w.Write(text) // as in C, the kernel learns of a failure from the count
	return n
}

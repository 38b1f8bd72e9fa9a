package codeobject

import (
	"fmt"
	"strconv"
	"strings"
)

// PrintfFormat is a format string that kernels refer to by number.
type PrintfFormat struct {
	// ID opens an OpenCL record. It is 0 for HIP's buffered printf, whose records carry Hash.
	ID   uint32
	Hash uint64
	// ArgSizes has the bytes that each argument takes in an OpenCL record.
	ArgSizes []int
	// Format is as the program wrote it.
	Format string
}

var unescapeFormat = strings.NewReplacer(`\a`, "\a", `\b`, "\b", `\f`, "\f", `\n`, "\n", `\r`, "\r", `\v`, "\v", `\72`, ":")

// parsePrintfFormat reads "id:count:size1:...:sizeN:format", or HIP's "0:0:hash,format".
func parsePrintfFormat(line string) (PrintfFormat, error) {
	rest, ok := line, true
	number := func(end string, base, bits int) uint64 {
		field, after, found := strings.Cut(rest, end)
		n, err := strconv.ParseUint(field, base, bits)
		rest, ok = after, ok && found && err == nil
		return n
	}
	f := PrintfFormat{ID: uint32(number(":", 10, 32))}
	for count := number(":", 10, 16); count > 0 && ok; count-- {
		f.ArgSizes = append(f.ArgSizes, int(number(":", 10, 24)))
	}
	if f.ID == 0 {
		f.Hash = number(",", 16, 64)
		f.Format = rest
	} else {
		f.Format = unescapeFormat.Replace(rest)
	}
	if !ok {
		return PrintfFormat{}, fmt.Errorf("printf entry %.80q is malformed", line)
	}
	return f, nil
}

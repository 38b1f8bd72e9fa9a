// Package textfile reads the text that users write, and keeps it text in a spreadsheet.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gfxsim/gfxsim/sim"
)

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read returns a file of at most limit bytes as UTF-8 with plain newlines and no byte-order mark.
func Read(path string, limit sim.Bytes) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if sim.Bytes(len(data)) > limit {
		return "", fmt.Errorf("%s is larger than the limit of %v", path, limit)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return newlines.Replace(string(data)), nil
}

package sweep

import (
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
)

// absent is the digest of a file that a point looked for in vain.
const absent = ""

// digests reads each version of a file once.
type digests struct{ known sync.Map }

// of returns a hash of a file, or absent if it is not a regular file that can be read.
func (d *digests) of(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	version := fmt.Sprint(path, info.Size(), info.ModTime())
	hash, _ := d.known.LoadOrStore(version, sync.OnceValue(func() string { return digestFile(path) }))
	return hash.(func() string)()
}

func digestFile(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	h := xxh3.New() // SHA-256 of gfxsim itself would take twice as long as a tiny sweep
	if _, err := io.Copy(h, f); err != nil {
		return ""
	}
	return hex.EncodeToString(h.Sum(nil))
}

func digestText(text string) string {
	return fmt.Sprintf("%016x", xxh3.HashString(text))
}

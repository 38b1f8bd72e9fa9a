package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync"
)

// digests hashes each file once.
type digests struct{ byPath sync.Map }

// of returns a file's SHA-256, or "" if it is not a regular file that can be read.
func (d *digests) of(path string) string {
	hash, _ := d.byPath.LoadOrStore(path, sync.OnceValue(func() string { return digestFile(path) }))
	return hash.(func() string)()
}

func digestFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return ""
	}
	return hex.EncodeToString(h.Sum(nil))
}

func digestText(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

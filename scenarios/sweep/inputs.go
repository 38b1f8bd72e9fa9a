package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
)

// digests looks at each file once.
type digests struct{ byPath, libraries sync.Map }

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

var resolvedLibrary = regexp.MustCompile(`(?m)=> (.+) \(0x[0-9a-f]+\)$`)

// ownLibraries lists the shared libraries that a program links, which may hold its kernels.
// The system's are left out, since they differ between the nodes of a cluster.
func (d *digests) ownLibraries(program string) []string {
	list, _ := d.libraries.LoadOrStore(program, sync.OnceValue(func() (paths []string) {
		listing, _ := exec.Command("ldd", "--", program).Output() // it fails for a script or a static program, which have none
		for _, m := range resolvedLibrary.FindAllStringSubmatch(string(listing), -1) {
			if !strings.HasPrefix(strings.TrimPrefix(m[1], "/usr"), "/lib") {
				paths = append(paths, m[1])
			}
		}
		return paths
	}))
	return list.(func() []string)()
}

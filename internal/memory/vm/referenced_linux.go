package vm

import (
	"errors"
	"os"
	"sort"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/base/extents"
)

// ClearReferences makes all of this OS process's pages Untouched. Those of the parts also leave the CPUs' TLBs, which would hide an access.
func ClearReferences(parts []extents.Extent) error {
	for _, part := range parts {
		_ = advise(part, unix.MADV_COLD) // a failure leaves that to the next switch of processes
	}
	return os.WriteFile("/proc/self/clear_refs", []byte("1"), 0)
}

func advise(part extents.Extent, advice uintptr) error {
	if _, _, errno := unix.Syscall(unix.SYS_MADVISE, uintptr(part.Start), uintptr(part.End-part.Start), advice); errno != 0 {
		return errno
	}
	return nil
}

// readReferences makes each part a mapping of its own for a moment, since Linux gives only a sum for each mapping.
// Advice about reading ahead does that, and has no other effect.
func readReferences(parts []extents.Extent) ([]Reference, error) {
	found := make([]Reference, len(parts))
	for i, part := range parts {
		if errors.Is(advise(part, [...]uintptr{unix.MADV_RANDOM, unix.MADV_SEQUENTIAL}[i%2]), unix.ENOMEM) {
			found[i] = Unmapped
		}
	}
	smaps, err := os.ReadFile("/proc/self/smaps")
	for _, part := range parts {
		_ = advise(part, unix.MADV_NORMAL) // it fails only where the other advice did
	}
	touched := referencedMappings(string(smaps))
	for i, part := range parts {
		n := sort.Search(len(touched), func(n int) bool { return touched[n].End > part.Start })
		if n < len(touched) && touched[n].Start < part.End && found[i] == Untouched {
			found[i] = Touched
		}
	}
	return found, err
}

func referencedMappings(smaps string) (touched []extents.Extent) {
	var heading string
	for line := range strings.Lines(smaps) {
		if isField := line[0] >= 'A' && line[0] <= 'Z'; !isField {
			heading = line
		} else if size, ok := strings.CutPrefix(line, "Referenced:"); ok && strings.TrimSpace(size) != "0 kB" {
			touched = append(touched, mappingOf(heading))
		}
	}
	return touched
}

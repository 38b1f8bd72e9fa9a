package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const openLogVariable = "GFXSIM_OPENED"

// openLog is a file to which the shim in each process adds the files that it opens.
type openLog string

func newOpenLog() (openLog, error) {
	f, err := os.CreateTemp("", "gfxsim-opened-")
	if err != nil {
		return "", err
	}
	return openLog(f.Name()), f.Close()
}

// systemDirs hold what is no input of a program's, and differs between the nodes of a cluster.
var systemDirs = []string{"/proc", "/sys", "/dev/pts", "/etc", "/run", "/var/cache", "/var/lib", "/bin", "/sbin", "/lib", "/lib64",
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share"}

// report removes the log, and passes on the files that were only read.
func (l openLog) report(shim Library, read func(path string)) {
	defer os.Remove(string(l))
	text, _ := os.ReadFile(string(l))             // if the program has removed it, nothing is known
	own, _ := filepath.EvalSymlinks(string(shim)) // it has just been loaded
	ignored := append(slices.Clone(systemDirs), own)
	files, written := map[string]string{}, map[string]bool{} // what each path leads to; and which of those
	for _, entry := range slices.Compact(slices.Sorted(strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == 0 }))) {
		if file, err := filepath.EvalSymlinks(entry[1:]); err == nil {
			files[entry[1:]], written[file] = file, written[file] || entry[0] == 'w'
		}
	}
	for path, file := range files {
		if !written[file] && !slices.ContainsFunc(ignored, func(dir string) bool { return strings.HasPrefix(file, dir+"/") }) {
			read(path)
		}
	}
}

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
	text, _ := os.ReadFile(string(l)) // if the program has removed it, nothing is known
	written := map[string]bool{}
	for entry := range strings.SplitSeq(string(text), "\x00") {
		if entry != "" {
			written[entry[1:]] = written[entry[1:]] || entry[0] == 'w'
		}
	}
	own, _ := filepath.EvalSymlinks(string(shim)) // it has just been loaded
	ignored := append(slices.Clone(systemDirs), own)
	for path, output := range written {
		if !output && !slices.ContainsFunc(ignored, func(dir string) bool { return strings.HasPrefix(path, dir+"/") }) {
			read(path)
		}
	}
}

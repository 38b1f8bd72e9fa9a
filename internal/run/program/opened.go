package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const openLogVariable = "GFXSIM_OPENED"

// openLog is a file to which the shim in each process adds the files and the variables that it uses.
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

// The letters that begin the log's entries.
const (
	fileWritten  = 'w'
	variableRead = 'e'
)

// Reads is what a program and its children took as input.
type Reads struct {
	// Files were read or looked for, and not written. Some may not exist.
	Files []string
	// Variables were asked for through getenv.
	Variables []string
}

// reads removes the log, and returns what it tells.
func (l openLog) reads(shim Library) (r Reads) {
	defer os.Remove(string(l))
	text, _ := os.ReadFile(string(l))             // if the program has removed it, nothing is known
	own, _ := filepath.EvalSymlinks(string(shim)) // it has just been loaded
	ignored := append(slices.Clone(systemDirs), own)
	leadsTo := map[string]string{}
	written := map[string]bool{}
	entries := slices.Sorted(strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == 0 }))
	for _, entry := range slices.Compact(entries) {
		letter, name := entry[0], entry[1:]
		if letter == variableRead {
			r.Variables = append(r.Variables, name)
			continue
		}
		file, err := filepath.EvalSymlinks(name)
		if err != nil { // it is absent
			file = filepath.Clean(name)
		}
		leadsTo[name] = file
		written[file] = written[file] || letter == fileWritten
	}
	for path, file := range leadsTo {
		within := func(dir string) bool { return strings.HasPrefix(file, dir+"/") }
		if !written[file] && !slices.ContainsFunc(ignored, within) {
			r.Files = append(r.Files, path)
		}
	}
	return r
}

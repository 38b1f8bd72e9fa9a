package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
)

const dependencyFile = "dependencies"

var (
	makeWord        = lazy.Regexp(`(?:\\[ #]|\S)+`)
	makeEscapes     = strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$")
	assemblerSource = lazy.Regexp(`\.(include|incbin)\s+"([^"]+)"`)
)

// includes lists the user's files that a compiled job read besides its source. System headers are left out.
func (job *Job) includes(w workspace, source string) []string {
	var files []string
	rule, _ := os.ReadFile(w.path(dependencyFile)) // plain assembly has none
	_, prerequisites, _ := strings.Cut(strings.ReplaceAll(string(rule), "\\\n", " "), ": ")
	for _, word := range makeWord().FindAllString(prerequisites, -1) {
		if path := filepath.Clean(makeEscapes.Replace(word)); !strings.HasPrefix(path, string(w)) {
			files = append(files, path)
		}
	}
	if job.Language == Assembly || job.Language == PreprocessedAssembly {
		files = job.addAssemblerIncludes(files, source)
	}
	return files
}

// addAssemblerIncludes follows the assembler's own directives, which clang does not report.
func (job *Job) addAssemblerIncludes(files []string, source string) []string {
	dirs := []string{"", filepath.Dir(job.File)}
	for i, option := range job.Options {
		if dir, ok := strings.CutPrefix(option, "-I"); ok && dir != "" {
			dirs = append(dirs, dir)
		} else if ok && i+1 < len(job.Options) {
			dirs = append(dirs, job.Options[i+1])
		}
	}
	text, _ := textfile.Read(source, MaxSourceSize) // the assembler has refused what cannot be read
	for _, m := range assemblerSource().FindAllStringSubmatch(text, -1) {
		for _, dir := range dirs {
			path := filepath.Join(dir, m[2])
			if _, err := os.Stat(path); err == nil && !slices.Contains(files, path) {
				files = append(files, path)
				if m[1] == "include" {
					files = job.addAssemblerIncludes(files, path)
				}
			}
		}
	}
	return files
}

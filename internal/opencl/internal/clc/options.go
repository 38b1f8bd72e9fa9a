package clc

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
)

// ErrOptions marks options that the compiler does not take.
var ErrOptions = errors.New("invalid build options")

// Options is the option string of a build, compilation or link.
type Options struct {
	Text string // as the program gave it
	// Library is the linker's -create-library.
	Library bool
	// Temps is the prefix of the files that -save-temps keeps, or empty.
	Temps string
	flags []string // for clang
}

var (
	optionWord = lazy.Regexp(`(?:\\"|"(?:\\"|[^"])*"|[^\s"])+|"`)
	unquote    = strings.NewReplacer(`\"`, `"`, `"`, "")
	clangFlag  = lazy.Regexp(`^-([DUI].|cl-|[Wfm].|O[0-3sz]?$|[wg]$)`)
)

// Parse splits an option string. Double quotes group words, and \" is a quote itself.
// As in AMD's runtime, the environment can add options.
func Parse(text string) (Options, error) {
	o := Options{Text: text}
	text += " " + os.Getenv("AMD_OCL_BUILD_OPTIONS_APPEND")
	for words := optionWord().FindAllString(text, -1); len(words) > 0; words = words[1:] {
		switch word := unquote.Replace(words[0]); {
		case slices.Contains([]string{"-D", "-U", "-I"}, word) && len(words) > 1:
			words = words[1:]
			o.flags = append(o.flags, word+unquote.Replace(words[0]))
		case slices.Contains([]string{"-Xclang", "-mllvm", "-include"}, word) && len(words) > 1:
			words = words[1:]
			o.flags = append(o.flags, word, unquote.Replace(words[0]))
		case word == "-save-temps":
			o.Temps = "_temp"
		case strings.HasPrefix(word, "-save-temps="):
			o.Temps = strings.TrimPrefix(word, "-save-temps=")
		case word == "-create-library":
			o.Library = true
		case word == "-enable-link-options":
		case word == "-cl-opt-disable": // which -O2 would otherwise override
			o.flags = append(o.flags, "-O0")
		case clangFlag().MatchString(word):
			o.flags = append(o.flags, word)
		default:
			return o, fmt.Errorf("%w: %s is not an option of OpenCL C, or lacks its value or closing quote", ErrOptions, words[0])
		}
	}
	return o, nil
}

package toolchain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
)

// Argument is an option of clang's with its value, or an input file.
type Argument struct {
	Words   []string
	IsInput bool
	// Language is what an earlier -x says of an input. It is empty if the file's name decides.
	Language Language
}

// Arguments is a command line for clang or hipcc, in order.
type Arguments []Argument

// takesValue lists the options whose value may be the next word, which is then not an input.
var takesValue = strings.Fields(`-o -x -D -U -I -L -l -z -u -e -T -B -include -include-pch -imacros -isystem -iquote -idirafter
	-isysroot --sysroot -target -mllvm --param -MF -MT -MQ -MJ -rpath -resource-dir --serialize-diagnostics --offload-arch`)

// TakesValue reports whether the word after an option is its value. That holds for every -X, such as -Xlinker.
func TakesValue(option string) bool {
	return slices.Contains(takesValue, option) || strings.HasPrefix(option, "-X") && !strings.Contains(option, "=") || strings.HasPrefix(option, "-Xopenmp-target")
}

// ParseArguments tells a command line's inputs from its options.
func ParseArguments(words []string) (args Arguments) {
	var language Language
	for len(words) > 0 {
		first, n := words[0], 1
		if TakesValue(first) {
			n = min(2, len(words))
		}
		arg := Argument{Words: words[:n:n]}
		words = words[n:]
		switch {
		case strings.HasPrefix(first, "-x"):
			language = Language(arg.value("-x"))
			if language == byName {
				language = ""
			}
			continue // each input says its own
		case first == "-", !strings.HasPrefix(first, "-") && !strings.HasPrefix(first, "@"):
			arg.IsInput, arg.Language = true, language
		}
		args = append(args, arg)
	}
	return args
}

// byName is what -x takes to let the files' names decide again.
const byName Language = "none"

// value returns an option's value, whether it is joined to it or is the next word.
func (a Argument) value(option string) string {
	return strings.TrimPrefix(strings.Join(a.Words, ""), option)
}

// Has reports whether any of some options is given.
func (args Arguments) Has(options ...string) bool {
	return slices.ContainsFunc(args, func(a Argument) bool { return slices.Contains(options, a.Words[0]) })
}

// HasPrefix reports whether an option that begins in some way is given.
func (args Arguments) HasPrefix(prefix string) bool {
	return slices.ContainsFunc(args, func(a Argument) bool { return strings.HasPrefix(a.Words[0], prefix) })
}

// Inputs returns the input files.
func (args Arguments) Inputs() Arguments {
	return slices.DeleteFunc(slices.Clone(args), func(a Argument) bool { return !a.IsInput })
}

// Options returns the words of all options.
func (args Arguments) Options() (words []string) {
	for _, a := range args {
		if !a.IsInput {
			words = append(words, a.Words...)
		}
	}
	return words
}

// words returns the command line again, with -x before each input whose language differs from the last one's.
func (args Arguments) words() (words []string) {
	current := byName
	for _, a := range args {
		if language := cmp.Or(a.Language, byName); a.IsInput && language != current {
			words = append(words, "-x", string(language))
			current = language
		}
		words = append(words, a.Words...)
	}
	return words
}

// MakesNoCode reports whether the options ask only to preprocess or check the sources.
func (args Arguments) MakesNoCode() bool { return args.Has("-E", "-M", "-MM", "-fsyntax-only") }

// Links reports whether the last step is the linker's.
func (args Arguments) Links() bool {
	hasInput := len(args.Inputs()) > 0 || args.HasPrefix("@")
	return hasInput && !args.MakesNoCode() && !args.Has("-c", "-S", "--cuda-device-only", "--offload-device-only", "--emit-static-lib")
}

var (
	targetOption  = lazy.Regexp(`^(--offload-arch=?|--amdgpu-target=|--cuda-gpu-arch=)`)
	processorName = lazy.Regexp(`^gfx\d+([\da-f]{2}|(-\d)?-generic)$`)
)

// Targets takes the options that name targets out of a command line. "native" means the defaults, as does naming none.
// Targets that gfxsim does not simulate are left out and noted, since a project lists all that it supports.
func (args Arguments) Targets(defaults []codeobject.TargetID) (rest Arguments, ids []codeobject.TargetID, note string, err error) {
	var names []string
	for _, a := range args {
		if option := targetOption().FindString(a.Words[0]); option != "" {
			names = append(names, strings.FieldsFunc(strings.ToLower(a.value(option)), func(r rune) bool { return strings.ContainsRune(",; ", r) })...)
		} else {
			rest = append(rest, a)
		}
	}
	if len(names) == 0 {
		return rest, defaults, "", nil
	}
	var lacking []string
	var firstLack error
	add := func(id codeobject.TargetID) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, name := range names {
		if name == "native" {
			for _, id := range defaults {
				add(id)
			}
			continue
		}
		id, err := codeobject.ParseTargetID(name)
		if err != nil {
			return nil, nil, "", err
		}
		switch _, err := id.Target(); {
		case err == nil:
			add(canonical(id))
		case processorName().MatchString(id.Processor):
			lacking, firstLack = append(lacking, name), cmp.Or(firstLack, err)
		default:
			return nil, nil, "", err
		}
	}
	if len(ids) == 0 {
		return nil, nil, "", firstLack
	}
	if len(lacking) > 0 {
		note = fmt.Sprintf("gfxsim: not compiling for %s, which gfxsim does not simulate\n", strings.Join(lacking, ", "))
	}
	return rest, ids, note, nil
}

// canonical gives a processor the name that clang knows.
func canonical(id codeobject.TargetID) codeobject.TargetID {
	if target, err := isa.ParseTarget(id.Processor); err == nil {
		id.Processor = target.String()
	}
	return id
}

package machine

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
)

// Default is the machine used when none is named.
const Default = "mi300x"

//go:embed presets/*.yaml
var presets embed.FS

// Presets lists the bundled machines' names.
func Presets() []string {
	names, _ := fs.Glob(presets, "presets/*.yaml") // the pattern is well formed
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	// A shorter model number is a smaller one.
	family := func(name string) string { return name[:strings.IndexAny(name+"0", "0123456789")] }
	number := func(name string) int { return len(strings.Trim(name, "abcdefghijklmnopqrstuvwxyz")) }
	slices.SortStableFunc(names, func(a, b string) int {
		if family(a) != family(b) {
			return strings.Compare(a, b)
		}
		return number(a) - number(b)
	})
	return names
}

// Source returns a preset's file.
func Source(preset string) (string, error) {
	name, err := presetName(preset)
	if err != nil {
		return "", err
	}
	text, err := presets.ReadFile("presets/" + name + ".yaml")
	return string(text), err
}

var separators = strings.NewReplacer(" ", "", "-", "", "_", "")

// presetName finds a preset however it is spaced or capitalised: "MI300X", "RX 6900 XT".
func presetName(typed string) (string, error) {
	names := Presets()
	for _, name := range names {
		if strings.EqualFold(separators.Replace(name), separators.Replace(typed)) {
			return name, nil
		}
	}
	return "", suggest.Unknown("machine", typed, names)
}

// presetFiles parses each preset at most once, as a sweep loads one for every point.
var presetFiles = sync.OnceValue(func() map[string]func() (*file, error) {
	files := map[string]func() (*file, error){}
	for _, name := range Presets() {
		files[name] = sync.OnceValues(func() (*file, error) {
			text, err := Source(name)
			if err != nil {
				return nil, err
			}
			return parseFile(name+".yaml", text, true)
		})
	}
	return files
})

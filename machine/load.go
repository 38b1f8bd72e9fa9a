package machine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/sim"
)

// Limits on machine files.
const (
	maxFileSize = 128 * sim.KiB
	maxExtends  = 32
	maxTokens   = 4000 // the parser's memory grows with the square of their nesting
)

// Load resolves a preset's name or a machine file's path ("" is [Default]),
// applies overrides written as key=value, and validates the result.
func Load(machine string, overrides ...string) (Config, error) {
	return LoadPreferring(machine, nil, overrides)
}

// LoadPreferring is [Load] with further key=value pairs, such as a scenario asks for,
// which replace a preset's values but give way to a machine file's and to the overrides.
func LoadPreferring(machine string, preferred, overrides []string) (Config, error) {
	if err := errors.Join(extension.Mistakes(), errors.Join(theSchema().mistakes...)); err != nil {
		return Config{}, err
	}
	settings, err := gather(setting{value: cmp.Or(machine, Default)}, "", nil)
	if err != nil {
		return Config{}, err
	}
	own := slices.IndexFunc(append(settings, setting{}), func(s setting) bool { return !s.bundled })
	weak, weakErr := parsePairs("", preferred)
	strong, strongErr := parsePairs("--set ", overrides)
	if err := cmp.Or(weakErr, strongErr); err != nil {
		return Config{}, err
	}
	return resolve(slices.Concat(settings[:own], weak, settings[own:], strong))
}

// Files lists the files that a machine is read from, or none if it cannot be.
func Files(machine string) (paths []string) {
	settings, _ := gather(setting{value: cmp.Or(machine, Default)}, "", nil)
	for _, s := range settings {
		if s.file != "" {
			paths = append(paths, s.file)
		}
	}
	return paths
}

func parsePairs(flag string, pairs []string) (settings []setting, err error) {
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%s%s: write it as key=value, such as gpu.l2.size=8MiB", flag, pair)
		}
		settings = append(settings, setting{key: canonical(key), value: value, origin: flag + pair})
	}
	return settings, nil
}

// gather returns a machine's settings, those of the machines that it extends first.
// A relative path starts from dir. The chain holds the files that led here.
func gather(ref setting, dir string, chain []string) ([]setting, error) {
	f, path, err := open(ref.value, dir)
	switch {
	case err != nil && ref.origin != "":
		return nil, fmt.Errorf("%s: extends: %w", ref.origin, err)
	case err != nil:
		return nil, err
	case slices.Contains(chain, path) || len(chain) > maxExtends:
		return nil, fmt.Errorf("%s: extends goes round in a circle, or deeper than %d files: %s",
			ref.origin, maxExtends, strings.Join(append(chain, path), " -> "))
	}
	var settings []setting
	if f.extends.origin != "" {
		if settings, err = gather(f.extends, filepath.Dir(path), append(chain, path)); err != nil {
			return nil, err
		}
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	own := []setting{{key: "name", value: name, bundled: true, source: name}, {key: "description", bundled: true, source: name}}
	if !f.bundled {
		own[0].file = path
	}
	return slices.Concat(settings, own, f.settings), nil
}

// open parses a preset or a file. A preset's name means the preset even if a file has that name too.
func open(ref, dir string) (f *file, path string, err error) {
	name, presetErr := presetName(ref)
	if presetErr == nil {
		f, err = presetFiles()[name]()
		return f, name, err
	}
	path = filepath.Clean(ref)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if info, err := os.Stat(path); (err != nil || info.IsDir()) && !strings.ContainsAny(ref, `./\`) {
		return nil, "", fmt.Errorf("%w, or the path of a .yaml file", presetErr)
	}
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, "", err
	}
	f, err = parseFile(path, text, false)
	return f, path, err
}

// resolve applies settings in order to the defaults. The runtime profile lies
// beneath them all, so that choosing one undoes no value given explicitly.
func resolve(settings []setting) (Config, error) {
	c := defaults()
	profile := setting{value: defaultRuntime().Profile}
	for _, s := range settings {
		if s.key == "runtime.profile" {
			profile = s
		}
	}
	var err error
	if c.Runtime, err = runtimeProfile(strings.ToLower(strings.TrimSpace(profile.value))); err != nil {
		return Config{}, fmt.Errorf("%s: %w", profile.origin, err)
	}
	for rest := settings; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].source == rest[0].source {
			n++
		}
		if err := c.apply(rest[:n]); err != nil {
			return Config{}, err
		}
		rest = rest[n:]
	}
	if section, err := c.validate(); err != nil {
		return Config{}, fmt.Errorf("%s: %w", cmp.Or(blame(settings, section), "machine "+c.Name), err)
	}
	return c, nil
}

// apply makes the settings of one source.
func (c *Config) apply(settings []setting) error {
	before := c.GPU
	for _, s := range settings {
		key, err := FindKey(s.key)
		if err == nil {
			err = key.set(c, s.value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.origin, err)
		}
	}
	if !settings[0].bundled {
		c.GPU.followMemory(&before, settings)
		c.followPinning(settings)
	}
	return nil
}

// blame lists where the user last set values in a section.
func blame(settings []setting, section string) string {
	const most = 3
	var origins []string
	for _, s := range settings {
		if !s.bundled && within(s.key, section) {
			origins = append(origins, s.origin)
		}
	}
	return strings.Join(origins[max(len(origins)-most, 0):], ", ")
}

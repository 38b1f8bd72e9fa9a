package sweep

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/sim"
)

// environment holds a short digest of each variable's value.
type environment map[string]string

// digestDigits is enough to notice a change, and too few to give away a secret.
const digestDigits = 5

// ofTheLogin matches the variables that differ between terminals, logins and jobs. Shells and libraries read them, and no result depends on them.
var ofTheLogin = lazy.Regexp(`^(_|PWD|OLDPWD|SHLVL|HOSTNAME|TMPDIR|DISPLAY|COLUMNS|LINES|COLORTERM|LS_COLORS|STY|WINDOW|WINDOWID|` +
	`(TERM|TMUX|SSH_|XDG_SESSION|XDG_RUNTIME|DBUS_|SLURM|GFXSIM_).*)$`)

func currentEnvironment() environment {
	e := environment{}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !ofTheLogin().MatchString(name) {
			e[name] = digestText(entry)[:digestDigits]
		}
	}
	return e
}

// changedSince returns the variables that were set, unset or given another value.
func (e environment) changedSince(old environment) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(e)), maps.Keys(old))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return e[name] == old[name] })
}

// changedVariable names a variable that a complete point read and that is now different, or returns "".
func (s *Sweep) changedVariable(old environment) string {
	changed := s.manifest.Environment.changedSince(old)
	if len(changed) == 0 {
		return ""
	}
	// A shell or Python takes the whole environment at once, with no call to note.
	// So a variable also counts as read if the command, or a file that was read, has its name.
	var quoted []string
	for _, name := range changed {
		quoted = append(quoted, regexp.QuoteMeta(strings.ToValidUTF8(name, "?")))
	}
	mention := regexp.MustCompile(`\b(` + strings.Join(quoted, "|") + `)\b`)
	searched := map[string]bool{}
	for point, o := range s.outcomes {
		if o == nil || o.Status != report.Complete {
			continue
		}
		_, command := s.point(point)
		read := append(mention.FindAllString(strings.Join(command[1:], " "), 1), o.Variables...)
		for _, path := range slices.Sorted(maps.Keys(o.Inputs)) {
			if !searched[path] {
				searched[path] = true
				read = append(read, mention.FindString(scriptText(path)))
			}
		}
		if i := slices.IndexFunc(changed, func(name string) bool { return slices.Contains(read, name) }); i >= 0 {
			return "the environment variable " + changed[i] + " has changed"
		}
	}
	return ""
}

// scriptText returns a file's text if it could be a script.
func scriptText(path string) string {
	const largestScript = sim.MiB
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || sim.Bytes(info.Size()) > largestScript {
		return ""
	}
	data, _ := os.ReadFile(path) // one that cannot be read has changed, which is found first
	if slices.Contains(data, 0) {
		return ""
	}
	return string(data)
}

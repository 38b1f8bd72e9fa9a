// Package suggest words the error for a name that does not exist.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that a mistyped one most resembles, or "" if none does.
func Nearest(name string, known []string) string {
	const longest = 200
	name = strings.ToLower(name[:min(len(name), longest)])
	best, least := "", len(name)/3+2
	for _, k := range known {
		d := levenshtein.ComputeDistance(name, strings.ToLower(k))
		if strings.HasSuffix(k, "."+name) { // the right key without its section
			d = 1
		}
		if d < least {
			best, least = k, d
		}
	}
	return best
}

// Unknown returns an error for a name of some kind, such as "machine", that is not among the known ones.
func Unknown(kind, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; there are none", kind, name)
	}
	hint := ";"
	if near := Nearest(name, known); near != "" {
		hint = fmt.Sprintf(" (did you mean %s?);", near)
	}
	return fmt.Errorf("unknown %s %q%s allowed: %s", kind, name, hint, strings.Join(known, ", "))
}

// Package shell writes command lines.
package shell

import (
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
)

var plainWord = lazy.Regexp(`^[\w@%+=:,./-]+$`)

// Join quotes words so that a POSIX shell takes none of them for syntax.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord().MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Package lazy puts off work that every run would otherwise do as it starts.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles an expression when first called.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

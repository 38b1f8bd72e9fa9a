// Package registry holds the implementations that a machine file may choose by name.
package registry

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
)

// Registry maps names to implementations. It is filled during package initialisation, and only read after.
type Registry[T any] struct {
	kind    string
	entries map[string]T
}

// New returns a registry of the built-in entries. kind names them in messages.
func New[T any](kind string, entries map[string]T) Registry[T] { return Registry[T]{kind, entries} }

// Add registers an entry. Like database/sql.Register, it panics if the name is taken.
func (r Registry[T]) Add(name string, entry T) {
	name = strings.ToLower(name)
	if _, taken := r.entries[name]; taken {
		panic(fmt.Sprintf("the %s %q is registered twice", r.kind, name))
	}
	r.entries[name] = entry
}

// Get returns an entry, whatever the case of its name, or an error that lists the names.
func (r Registry[T]) Get(name string) (T, error) {
	entry, ok := r.entries[strings.ToLower(name)]
	if !ok {
		return entry, suggest.Unknown(r.kind, name, slices.Sorted(maps.Keys(r.entries)))
	}
	return entry, nil
}

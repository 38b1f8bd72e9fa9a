//go:build !linux

package vm

import (
	"errors"

	"github.com/gfxsim/gfxsim/internal/base/extents"
)

var errNotLinux = errors.New("only Linux shows which pages a program has touched")

func mappedPages([]byte) ([]bool, error)   { return nil, errNotLinux }
func secondMapping([]byte) ([]byte, error) { return nil, errNotLinux }

func readReferences([]extents.Extent) ([]Reference, error) { return nil, errNotLinux }

// ClearReferences needs Linux.
func ClearReferences([]extents.Extent) error { return errNotLinux }

//go:build !linux

package vm

import "errors"

var errNotLinux = errors.New("only Linux shows which pages a program has touched")

func mappedPages([]byte) ([]bool, error)   { return nil, errNotLinux }
func secondMapping([]byte) ([]byte, error) { return nil, errNotLinux }

// Package gfxsim is the root of an AMD GPU simulator. Go programs use package hip.
package gfxsim

import "embed"

// Source is all that the shim is built from. The gfxsim command carries it, so
// that wherever it is run it can build a library that matches it exactly.
//
//go:embed go.mod go.sum cp driver ext gfx hip internal machine memory sdma shim sim
var Source embed.FS

// CommandSource is the rest of what the command is built from, for `gfxsim build`.
//
//go:embed source.go cmd/gfxsim/*.go scenarios
var CommandSource embed.FS

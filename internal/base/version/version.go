// Package version says which gfxsim this is.
package version

import (
	"runtime/debug"
	"strings"
)

// Module is gfxsim's module path.
const Module = "github.com/gfxsim/gfxsim"

const devel = "devel"

// release is set by the linker in release archives.
var release string

// String returns the release, or else the module version that the Go tool recorded, or else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == Module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return devel
}

// Exact reports whether String identifies the source, which it does not for a build of an edited or unversioned tree.
func Exact() bool { return String() != devel && !strings.HasSuffix(String(), "+dirty") }

// Package version says which gfxsim this is.
package version

import "runtime/debug"

// Module is gfxsim's module path.
const Module = "github.com/gfxsim/gfxsim"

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
	return "devel"
}

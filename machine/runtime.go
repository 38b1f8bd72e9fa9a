package machine

import "github.com/gfxsim/gfxsim/internal/suggest"

// Runtime describes the HIP runtime.
type Runtime struct {
	Profile string `yaml:"profile" choices:"rocm-6,hcc-2016" doc:"the release whose behaviour the other runtime values start from"`
}

// DefaultRuntime returns the default profile.
func DefaultRuntime() Runtime { return Runtime{Profile: "rocm-6"} }

// RuntimeProfile returns the values of a named profile.
func RuntimeProfile(name string) (Runtime, error) {
	if name != "rocm-6" && name != "hcc-2016" {
		return Runtime{}, suggest.Unknown("runtime.profile", name, []string{"rocm-6", "hcc-2016"})
	}
	return Runtime{Profile: name}, nil
}

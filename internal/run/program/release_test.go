package program_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
)

// The codes are those of HIP's notes on what 7.0 changed.
func TestRulesAreThoseOfTheLinkedRelease(t *testing.T) {
	const six, seven = "last error 0, null free 1\n32 text\n", "last error 2, null free 0\n32 text\n"
	library, app := build(t, "release.hip")
	run := func(command []string, set ...string) string {
		r := execute(t.Context(), t, program.Program{Command: command, Library: library, Settings: session.Settings{Set: set}})
		assert.Zero(t, r.Status, r.stderr)
		return r.stdout
	}
	// A library with HIP 7's soname makes the program ask for that name, whichever headers are installed.
	forSeven := compile(t, "release.hip", "-Wl,--no-as-needed,"+compile(t, "plugin.hip", "-shared", "-fPIC", "-Wl,-soname,libamdhip64.so.7"))
	assert.Equal(t, seven, run([]string{forSeven}))
	assert.Equal(t, six, run([]string{forSeven}, "runtime.profile=rocm-6"))
	assert.Equal(t, seven, run([]string{app}, "runtime.profile=rocm-7"))

	codes := compile(t, "codes.hip")
	for _, release := range []string{"6", "7"} {
		settings := session.Settings{Set: []string{"gpus=2", "runtime.profile=rocm-" + release}}
		r := execute(t.Context(), t, program.Program{Command: []string{codes, release}, Library: library, Settings: settings})
		assert.Equal(t, "done\n", r.stdout, "HIP %s: %s", release, r.stderr)
	}
}

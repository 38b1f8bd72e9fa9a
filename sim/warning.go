package sim

import "fmt"

// WarningKind says in what way a run's figures are less than they seem.
type WarningKind string

// The kinds, as run.json spells them.
const (
	// WarnNotReproducible: the same input may give other figures.
	WarnNotReproducible WarningKind = "not-reproducible"
	// WarnUnsupported: the program called a function that gfxsim lacks, so the run lacks its work.
	WarnUnsupported WarningKind = "unsupported"
	// WarnFailedCall: a runtime call failed, so the run lacks its work.
	WarnFailedCall WarningKind = "failed-call"
	// WarnUntimed: some work ran with no timing model.
	WarnUntimed WarningKind = "untimed"
	// WarnNotModelled: the run met something that hardware would treat differently.
	WarnNotModelled WarningKind = "not-modelled"
	// WarnProgram: the program has a bug that hardware lets pass, such as a lost atomic.
	WarnProgram WarningKind = "program"
)

// Warning is a Record of something that makes a run's figures less than they seem.
type Warning struct {
	Kind WarningKind `json:"kind"`
	Text string      `json:"text"`
}

func (*Warning) record() {}

// Warn emits a Warning, unless the engine has had the same one.
// Keep what varies, such as an address, out of the text, so that a loop warns once.
func (c *Component) Warn(kind WarningKind, format string, args ...any) {
	warning := Warning{Kind: kind, Text: fmt.Sprintf(format, args...)}
	if c.Engine.warned[warning] {
		return
	}
	c.Engine.warned[warning] = true
	c.Emit(&warning)
}

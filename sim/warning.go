package sim

import (
	"fmt"
	"slices"
	"sync"
)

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
	// WarnEstimated: sampled mode estimated some times.
	WarnEstimated WarningKind = "estimated"
	// WarnNotModelled: the run met something that hardware would treat differently.
	WarnNotModelled WarningKind = "not-modelled"
	// WarnProgram: the program has a bug that hardware lets pass, such as a lost atomic.
	WarnProgram WarningKind = "program"
	// WarnTrace: a trace lacks some or all of what was asked for.
	WarnTrace WarningKind = "trace"
)

// Warning is a Record of something that makes a run's figures less than they seem.
type Warning struct {
	Kind WarningKind `json:"kind"`
	Text string      `json:"text"`
}

func (*Warning) record() {}

// String returns the line that is printed for the warning.
func (w Warning) String() string { return "gfxsim: warning: " + w.Text }

// maxWarningsOfAKind bounds what is printed and kept. One more warning says that the rest are left out.
const maxWarningsOfAKind = 20

// warningList holds the warnings that an engine has given.
type warningList struct {
	mutex  sync.Mutex
	all    []Warning
	ofKind map[WarningKind]int
}

// add returns the warning as it is kept, or false if it is a repeat or past the bound.
func (l *warningList) add(w Warning) (Warning, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	earlier := l.ofKind[w.Kind]
	if earlier > maxWarningsOfAKind || slices.Contains(l.all, w) {
		return w, false
	}
	if earlier == maxWarningsOfAKind {
		w.Text = fmt.Sprintf("there are more than %d warnings of the kind %q, and the rest are left out", maxWarningsOfAKind, w.Kind)
	}
	l.ofKind[w.Kind]++
	l.all = append(l.all, w)
	return w, true
}

// Warn prints a Warning on the engine's Log and emits it, unless the engine has had the same one.
// Keep what varies, such as an address, out of the text, so that a loop warns once.
// Any goroutine may call it, and the hooks then run on that goroutine.
func (c *Component) Warn(kind WarningKind, format string, args ...any) {
	warning, isNew := c.Engine.warnings.add(Warning{Kind: kind, Text: fmt.Sprintf(format, args...)})
	if isNew {
		_, _ = fmt.Fprintln(c.Engine.Log, warning) // the record still reaches the hooks
		c.Emit(&warning)
	}
}

// Warnings returns the warnings given so far, in order.
func (e *Engine) Warnings() []Warning {
	e.warnings.mutex.Lock()
	defer e.warnings.mutex.Unlock()
	return slices.Clone(e.warnings.all)
}

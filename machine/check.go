package machine

import (
	"errors"

	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/sim"
)

// setUpChecking makes the checker that the options ask for, and gives them its hooks.
func (n *Node) setUpChecking(o *Options) (err error) {
	switch {
	case !o.Check && len(o.Suppress) > 0:
		return errors.New("Suppress needs Check") //nolint:staticcheck // a field's name
	case !o.Check:
		return nil
	case o.Sampled || o.Hooks != nil:
		return errors.New("a checked run must see every instruction itself, so Check cannot go with Sampled or Hooks")
	}
	if n.checker, err = check.New(n.Engine, o.Suppress); err == nil {
		o.Hooks = n.checker.Hooks()
	}
	return err
}

// Findings returns the bugs that Options.Check has found so far, with those that are suppressed.
func (n *Node) Findings() []sim.Finding {
	if n.checker == nil {
		return nil
	}
	return n.checker.Findings()
}

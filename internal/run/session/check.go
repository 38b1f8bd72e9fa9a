package session

import (
	"errors"

	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/report"
)

// validateChecking refuses what cannot go with --check, or without it.
func (s Settings) validateChecking() error {
	switch {
	case !s.Checked && len(s.Suppress) > 0:
		return errors.New("--suppress needs --check")
	case s.Checked && s.mode() == Sampled:
		return errors.New("--check must see every instruction, so it cannot go with --mode sampled; use --mode functional, which is the quickest")
	}
	return check.ValidateSuppressions(s.Suppress)
}

// checks returns the counts with which run.json begins.
func (s Settings) checks() *report.Checks {
	if !s.Checked {
		return nil
	}
	return &report.Checks{}
}

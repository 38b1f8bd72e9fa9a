package session

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/base/wavetrace"
	"github.com/gfxsim/gfxsim/sim"
)

var gpuAndCU = lazy.Regexp(`^(?:(\d{1,9}):)?(\d{1,9})$`)

// waveTrace returns an empty trace of the chosen CU, or nil if none is.
func (s Settings) waveTrace() (trace *wavetrace.Trace, err error) {
	if s.TraceCU == "" {
		return trace, nil
	}
	m := gpuAndCU().FindStringSubmatch(strings.TrimSpace(s.TraceCU))
	if m == nil {
		return nil, fmt.Errorf("--trace-cu %s: write a CU's number, as in 0, or GPU:CU, as in 1:5", s.TraceCU)
	}
	gpu, _ := strconv.Atoi(m[1]) // 0 if it is left out
	cu, _ := strconv.Atoi(m[2])
	return &wavetrace.Trace{GPU: gpu, CU: cu}, nil
}

func (s *Session) closeWaveTrace() error {
	t := s.Node.Options.WaveTrace
	s.Node.Options.WaveTrace = nil // a session may be closed twice
	switch {
	case t == nil:
		return nil
	case t.Full:
		s.Warn(sim.WarnTrace, fmt.Sprintf("the trace of CU %d stops after about %s instructions; choose later work with --time-kernel or --time-dispatch",
			t.CU, humanize.Comma(wavetrace.Limit)))
	case len(t.Steps) == 0:
		s.Warn(sim.WarnTrace, fmt.Sprintf("the trace is empty: no timed wave ran on CU %d of GPU %d", t.CU, t.GPU))
	}
	return s.Report.WriteWaves(t)
}

package session

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheBarMovesThoughNoWorkgroupHasEnded(t *testing.T) {
	assert.Equal(t, " [   =                ] 0 of 8 workgroups ended, 1.5 M instructions", progressLine(23, 1_500_000, 0, 8))
	assert.Equal(t, " [=====               ] 2 of 8 workgroups ended, 7 instructions", progressLine(23, 7, 2, 8))
}

func TestProgressGivesWayToTheProgram(t *testing.T) {
	var screen strings.Builder
	inCall := false
	p := Progress{Terminal: &screen, Simulating: func() bool { return inCall }}
	p.draw("early")
	p.Hide()
	assert.Empty(t, screen.String())

	inCall = true
	p.draw("line")
	_, _ = io.WriteString(p.Above(&screen), "printed")
	p.Hide()
	assert.Regexp(t, `^\x1b7.*line.*\x1b8\x1b\[Kprinted$`, screen.String())
}

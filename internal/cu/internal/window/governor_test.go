package window

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheGovernorComesWithinFivePercentOfTheFasterWay(t *testing.T) {
	const serial, windows = 100 * time.Microsecond, 50_000
	for _, parallel := range []time.Duration{serial / 2, 2 * serial} {
		var g governor
		start := time.Unix(1, 0)
		now := start
		for range windows {
			if g.parallel(now, 1000) {
				now = now.Add(parallel)
			} else {
				now = now.Add(serial)
			}
		}
		assert.InEpsilon(t, (windows * min(serial, parallel)).Seconds(), now.Sub(start).Seconds(), 0.05)
	}
}

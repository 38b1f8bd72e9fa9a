package session

import (
	"fmt"
	"io"
	"time"
)

// slowRun is how long a run in timing mode goes on before it mentions sampled mode.
const slowRun = time.Minute

// mentionSampling prints one line after a while, unless the returned function is called first.
func mentionSampling(log io.Writer, progress *Progress, after time.Duration) (stop func()) {
	if progress != nil {
		log = progress.Above(log)
	}
	timer := time.AfterFunc(after, func() {
		_, _ = fmt.Fprintln(log, "gfxsim: this is a long run; --mode sampled gives the same results much sooner, with estimated times")
	})
	return func() { timer.Stop() }
}

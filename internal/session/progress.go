package session

import (
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"github.com/gfxsim/gfxsim/machine"
)

// showProgress draws a bar once a run has lasted a moment, until the returned function erases it.
// How long a program will run cannot be known, so the bar is of the latest kernel's workgroups.
func showProgress(terminal io.Writer, node *machine.Node) (stop func()) {
	const delay, period, steps = time.Second, 125 * time.Millisecond, 1000
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		var bar *progressbar.ProgressBar
		for wait := delay; ; wait = period {
			select {
			case <-done:
				if bar != nil {
					_ = bar.Clear() // progress is a courtesy
				}
				return
			case <-time.After(wait):
			}
			if bar == nil {
				bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(terminal), progressbar.OptionSetWidth(20),
					progressbar.OptionSetPredictTime(false))
			}
			var ended, total uint64
			for _, g := range node.GPUs {
				e, t := g.CP.Progress()
				ended, total = ended+e, total+t
			}
			bar.Describe(humanize.SIWithDigits(float64(node.Array.Instructions()), 1, "") + " instructions; workgroups ended:")
			_ = bar.Set(min(int(steps*float64(ended)/float64(max(total, 1))), steps-1)) // a full bar is never drawn again
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

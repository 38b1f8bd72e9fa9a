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
// How many instructions a program will run cannot be known, so the bar shows their count.
func showProgress(terminal io.Writer, node *machine.Node) (stop func()) {
	const delay, period = time.Second, 125 * time.Millisecond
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
				bar = progressbar.NewOptions64(-1, progressbar.OptionSetWriter(terminal), progressbar.OptionSpinnerType(9),
					progressbar.OptionSetSpinnerChangeInterval(0))
			}
			bar.Describe("simulating: " + humanize.SIWithDigits(float64(node.Array.Instructions()), 1, "") + " instructions")
			_ = bar.Add(1)
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

package session

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/gfxsim/gfxsim/machine"
)

// Terminal returns stderr if it is a terminal that can show progress, and otherwise nil.
func Terminal() io.Writer {
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		return os.Stderr
	}
	return nil
}

// Progress shows how a long run is going. It draws after the cursor and does not move it,
// so a line that a program has half printed is kept.
type Progress struct {
	Terminal io.Writer // nil shows nothing
	// Simulating, if set, says whether to draw: a program that is outside a GPU call may print at any moment.
	Simulating func() bool

	mutex sync.Mutex
	shown atomic.Bool
}

// Hide erases the line until it is next drawn. Call it before printing, and after Simulating becomes false.
func (p *Progress) Hide() {
	if !p.shown.Load() {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.shown.Swap(false) {
		_, _ = io.WriteString(p.Terminal, "\x1b[K") // progress is a courtesy
	}
}

// Above returns a writer that hides the line before it writes to w.
func (p *Progress) Above(w io.Writer) io.Writer { return above{p, w} }

type above struct {
	progress *Progress
	w        io.Writer
}

func (a above) Write(text []byte) (int, error) {
	a.progress.Hide()
	return a.w.Write(text)
}

func (p *Progress) draw(line string) {
	const saveCursorAndClip, restoreCursorAndWrap = "\x1b7\x1b[?7l", "\x1b[?7h\x1b8"
	p.mutex.Lock()
	defer p.mutex.Unlock()
	was := p.shown.Swap(true) // before asking, so that a Hide that comes after the answer waits for the line
	if p.Simulating != nil && !p.Simulating() {
		p.shown.Store(was)
		return
	}
	_, _ = io.WriteString(p.Terminal, saveCursorAndClip+"\x1b[K"+line+restoreCursorAndWrap)
}

// follow draws once a run has lasted a moment, until the returned function is called.
func (p *Progress) follow(node *machine.Node) (stop func()) {
	const delay, period = time.Second, 125 * time.Millisecond
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for frame, wait := 0, delay; ; frame, wait = frame+1, period {
			select {
			case <-done:
				p.Hide()
				return
			case <-time.After(wait):
			}
			var ended, total uint64
			for _, g := range node.GPUs {
				e, t := g.CP.Progress()
				ended, total = ended+e, total+t
			}
			p.draw(progressLine(frame, node.Array.Instructions(), ended, total))
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

// progressLine has a bar of the latest kernel's workgroups, since how long a program will run cannot be known.
// Until one ends, neither can how long they take, and a mark sweeps the bar instead.
func progressLine(frame int, instructions, ended, total uint64) string {
	const width = 20
	bar := strings.Repeat(" ", frame%width) + "="
	if ended > 0 {
		bar = strings.Repeat("=", int(width*float64(ended)/float64(total)))
	}
	return fmt.Sprintf(" [%-*s] %d of %d workgroups ended, %s instructions",
		width, bar, ended, total, strings.TrimSpace(humanize.SIWithDigits(float64(instructions), 1, "")))
}

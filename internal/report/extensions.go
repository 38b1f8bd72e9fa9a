package report

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/sim"
)

// extensionTable has the totals of a run whose extensions have counters.
var extensionTable = table{"extension_counters.csv", "Counter_Name,Counter_Value,Meaning"}

// Extension is one that a run's machine uses.
type Extension struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Package string `json:"package"`
	Doc     string `json:"doc,omitempty"`
	// Counters take the places from sim.ExtensionCounters on, after those of the extensions before it.
	Counters []ExtensionCounter `json:"counters,omitempty"`
}

// ExtensionCounter is one of an extension's counters, and its total for the run.
type ExtensionCounter struct {
	Name  string `json:"name"`
	Doc   string `json:"doc,omitempty"`
	Total uint64 `json:"total"`
}

// extensionCounters lists those of all of a run's extensions, in the order of their places.
func (r *Run) extensionCounters() (all []*ExtensionCounter) {
	for _, e := range r.Extensions {
		for i := range e.Counters {
			all = append(all, &e.Counters[i])
		}
	}
	return all
}

// withExtensions returns the rows that each dispatch of a run has in counter_collection.csv.
func withExtensions(run *Run) []counter {
	list := counters[:len(counters):len(counters)]
	for i, c := range run.extensionCounters() {
		place := sim.ExtensionCounters + sim.Counter(i)
		list = append(list, counter{place.Info(), spent(place), row{}.text(c.Name)})
	}
	return list
}

// AddUncharged adds to the extensions' totals what they counted for no dispatch.
func (w *Writer) AddUncharged(count *sim.Counters) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.addToExtensions(count)
}

func (w *Writer) addToExtensions(count *sim.Counters) {
	for i, c := range w.extensionTotals {
		c.Total += count[int(sim.ExtensionCounters)+i]
	}
}

func (w *Writer) closeExtensions() error {
	if len(w.extensionTotals) == 0 {
		return nil
	}
	var r row
	for _, c := range w.extensionTotals {
		r = r.text(c.Name).uint(c.Total).textIfAny(c.Doc).end()
	}
	return w.writeTable(extensionTable, r)
}

// writeTable writes an occasional table whole.
func (w *Writer) writeTable(t table, rows row) error {
	return atomicfile.Write(filepath.Join(w.dir, t.name), func(out io.Writer) error {
		_, err := out.Write(header(strings.Split(t.columns, ",")).fields(rows))
		return err
	})
}

func (s Summary) extensionRows() [][]string {
	rows := [][]string{{"Extension's counter", "Total"}}
	for _, c := range s.Run.extensionCounters() {
		rows = append(rows, []string{c.Name, humanize.Comma(int64(c.Total))})
	}
	return rows
}

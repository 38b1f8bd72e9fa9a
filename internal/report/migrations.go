package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gfxsim/gfxsim/sim"
)

const migrationColumns = "Cause,Address,Size,Bytes,Source_Agent_Id,Destination_Agent_Id,Agent_Id,Faults," +
	"Request_Timestamp,Start_Timestamp,End_Timestamp,Correlation_Id,Process_Id"

// migrationTotal sums up what the driver did to unified memory.
type migrationTotal struct {
	rows, faults   int
	moved, evicted sim.Bytes
	time           sim.Time
	unserved       sim.Time         // for which faults waited though the driver was idle
	idleSince      map[int]sim.Time // by process
}

func (w *Writer) migration(m *sim.Migration) {
	var moved sim.Bytes
	if m.From != m.To {
		moved = m.Size
	}
	f := w.files[migrationsCSV]
	r := f.buf.text(m.Cause).uint(m.Address).bytes(m.Size).bytes(moved).agent(m.From).agent(m.To).agent(m.By).int(m.Faults)
	f.put(r.time(m.Request).span(m.Span).uint(m.Correlation).int(m.Process).end())
	w.summary.migrations.add(m, moved)

	t := &w.timeline
	p := t.reserve(trackKey{agent: sim.Host, format: "migrations", a: m.Process}, m.Span, func() string { return "Process " + strconv.Itoa(m.Process) + " migrations" })
	t.end(t.slice("migration", p, m.Span).word(m.Cause).number(`,"args":{"bytes":`, uint64(moved)).number(`,"faults":`, uint64(m.Faults)))
}

func (t *migrationTotal) add(m *sim.Migration, moved sim.Bytes) {
	t.rows++
	t.faults += m.Faults
	t.moved += moved
	t.time += m.Duration()
	if t.idleSince == nil {
		t.idleSince = map[int]sim.Time{}
	}
	t.unserved += max(m.Start-max(m.Request, t.idleSince[m.Process]), 0)
	t.idleSince[m.Process] = m.End
	if m.Cause == "eviction" {
		t.evicted += moved
	}
}

func (t *migrationTotal) print(b *strings.Builder, run *Run) {
	const dominant = 0.5
	if t.rows == 0 {
		return
	}
	line := fmt.Sprintf("Unified memory: %s moved and %s served, in an estimated %s", humanize.IBytes(uint64(t.moved)), plural(uint64(t.faults), "GPU fault"), t.time.Rounded())
	if t.evicted > 0 {
		line += fmt.Sprintf("; %s of that was evicted from a full GPU", humanize.IBytes(uint64(t.evicted)))
	}
	line += ".\n"
	if t.unserved > t.time {
		line += fmt.Sprintf("Faults waited another %s for the driver, which ignores them for paging.fault_pause after it has mapped pages nearby.\n", t.unserved.Rounded())
	}
	if share := float64((t.time + t.unserved).Nanoseconds()) / float64(run.SimulatedNs); share >= dominant && !run.Untimed {
		line += fmt.Sprintf("Migration dominates: it goes on for %.0f%% of the run. %s has each step.\n", 100*min(share, 1), tables[migrationsCSV].name)
	}
	b.WriteString(line)
}

package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/gfxsim/gfxsim/sim"
)

// Summary is what a run came to.
type Summary struct {
	Run      Run
	Dir      string
	Hardware Hardware
	Kernels  []*Kernel // largest total first
	Copies   []CopyTotal
	tenants  []*tenant

	Preemptions int
	SavedBytes  sim.Bytes
	migrations  migrationTotal

	ResultColumns []string
	Results       [][]string // the first rows; one may be shorter than ResultColumns
	ResultRows    int
}

// CopyTotal sums up the copies in one direction.
type CopyTotal struct {
	Direction string
	Count     int
	Bytes     sim.Bytes
	Time      sim.Time
}

func (s *Summary) addCopy(c *sim.Copy) {
	name := direction(c.From, c.To)
	i := slices.IndexFunc(s.Copies, func(t CopyTotal) bool { return t.Direction == name })
	if i < 0 {
		i, s.Copies = len(s.Copies), append(s.Copies, CopyTotal{Direction: name})
	}
	t := &s.Copies[i]
	t.Count++
	t.Bytes += c.Bytes
	t.Time += c.Duration()
}

func plural(n uint64, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

func nanos(ns int64) string { return (sim.Time(ns) * sim.Nanosecond).Rounded() }

// Print writes the summary for a terminal.
func (s Summary) Print(out io.Writer) error {
	var b strings.Builder
	name := subject(s.Run.Scenario, s.Run.Command)
	hardware := fmt.Sprintf("%s, %d CUs", s.Hardware.Target, s.Hardware.CUs)
	if s.Hardware.GPUs > 1 {
		hardware = fmt.Sprintf("%d x %s each", s.Hardware.GPUs, hardware)
	}
	fmt.Fprintf(&b, "%s on %s (%s): %s\n", cell(name), cell(s.Run.Machine["name"]), hardware, s.Run.Status)
	for _, rows := range [][][]string{s.kernelRows(), s.copyRows(), s.tenantRows(), s.extensionRows(), s.resultRows()} {
		if len(rows) > 1 {
			b.WriteByte('\n')
			printTable(&b, rows)
		}
	}
	b.WriteByte('\n')
	if s.Preemptions > 0 {
		fmt.Fprintf(&b, "Preemptions: %d, saving %s\n", s.Preemptions, humanize.IBytes(uint64(s.SavedBytes)))
	}
	s.migrations.print(&b, &s.Run)
	var copying sim.Time
	for _, c := range s.Copies {
		copying += c.Time
	}
	if ratio := float64(copying.Nanoseconds()) / float64(s.Run.KernelNs); finite(ratio) && ratio >= 2 && !s.Run.Untimed {
		fmt.Fprintf(&b, "Copies take %.1f times as long as kernels.\n", ratio)
	}
	if len(s.Kernels) > 0 && s.Kernels[0].Calls > 0 {
		b.WriteString(s.Kernels[0].describeFindings())
	} else if len(s.Kernels) > 0 && len(s.Run.TimedOnly) > 0 {
		fmt.Fprintf(&b, "No dispatch was timed: none matched %s\n", cell(strings.Join(s.Run.TimedOnly, " ")))
	}
	if s.Run.Sampling != nil {
		fmt.Fprintf(&b, "Sampled: %s.\n", describeSampling(&s.Run))
	}
	simulated := " over " + nanos(s.Run.SimulatedNs) + " of simulated time"
	if s.Run.Untimed {
		simulated = ""
	}
	fmt.Fprintf(&b, "Ran %s%s in %.3g s\n", plural(s.Run.Instructions, "wavefront instruction"), simulated, s.Run.WallSeconds)
	if n := len(s.Run.Warnings); n > 0 {
		fmt.Fprintf(&b, "The run has %s, printed above and kept in %s\n", plural(uint64(n), "warning"), RunFile)
	}
	fmt.Fprintf(&b, "Results are in %s\n", s.Dir)
	_, err := io.WriteString(out, b.String())
	return err
}

func (s Summary) kernelRows() [][]string {
	const most = 10
	rows, total := [][]string{{"Kernel", "Calls", "Total", "Mean", "Share"}}, s.Run.KernelNs
	for _, k := range s.Kernels[:min(len(s.Kernels), most)] {
		if k.Calls > 0 {
			rows = append(rows, []string{k.Name, strconv.Itoa(k.Calls), nanos(k.Total), nanos(k.Total / int64(k.Calls)),
				fmt.Sprintf("%.1f%%", 100*float64(k.Total)/float64(max(total, 1)))})
		}
		if k.Untimed > 0 {
			rows = append(rows, []string{k.Name, strconv.Itoa(k.Untimed), "untimed", "-", "-"})
		}
	}
	return andMore(s.withBounds(rows), len(s.Kernels)-most, tables[kernelAnalysis].name)
}

func (s Summary) copyRows() [][]string {
	rows := [][]string{{"Copies", "Calls", "Total", "Bytes", "Rate"}}
	for _, c := range s.Copies {
		rate := "-"
		if c.Time > 0 {
			rate = fmt.Sprintf("%.4g GB/s", float64(c.Bytes)/c.Time.Seconds()/float64(sim.GBps))
		}
		name := strings.ToLower(strings.ReplaceAll(c.Direction, "_", " "))
		rows = append(rows, []string{name, strconv.Itoa(c.Count), c.Time.Rounded(), humanize.IBytes(uint64(c.Bytes)), rate})
	}
	return rows
}

func (s Summary) resultRows() [][]string {
	rows := [][]string{s.ResultColumns}
	for _, values := range s.Results {
		shown := make([]string, len(s.ResultColumns))
		for i, v := range values {
			shown[i] = v
			if isNumber(v) && strings.Contains(v, ".") && len(v) > 8 {
				f, _ := strconv.ParseFloat(v, 64)
				shown[i] = strconv.FormatFloat(f, 'g', 7, 64)
			}
		}
		rows = append(rows, shown)
	}
	return andMore(rows, s.ResultRows-len(s.Results), tables[resultsCSV].name)
}

func andMore(rows [][]string, more int, file string) [][]string {
	if more <= 0 {
		return rows
	}
	return append(rows, []string{fmt.Sprintf("and %d more in %s", more, file)})
}

func printTable(b *strings.Builder, rows [][]string) {
	var aligned strings.Builder
	t := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, r := range rows {
		cells := make([]string, len(r))
		for i, text := range r {
			cells[i] = cell(text)
		}
		_, _ = fmt.Fprintln(t, strings.Join(cells, "\t")) // a Builder cannot fail
	}
	_ = t.Flush()
	for line := range strings.Lines(aligned.String()) {
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

// cell shortens a user's text, and keeps control characters from the terminal.
func cell(text string) string {
	const widest = 60
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
	if len(runes) > widest {
		return string(runes[:widest-3]) + "..."
	}
	return string(runes)
}

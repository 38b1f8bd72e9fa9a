package report

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/sim"
)

const profileColumns = "Kernel_Name,Offset,Instruction,Count,Cycles,Percentage,Memory_Wait_Cycles,LDS_Scalar_Wait_Cycles,Barrier_Cycles," +
	"Fetch_Wait_Cycles,Caused_Wait_Cycles,Charged_Percent,Active_Lanes,Lines_Per_Access," +
	"L1_Hit_Percent,L2_Hit_Percent,L3_Hit_Percent,Bank_Conflict_Cycles,File,Line"

// sourceTable is written for a profile of code that has line tables.
var sourceTable = table{"source_profile.csv", "Kernel_Name,File,Line,Source,Count,Cycles,Percentage,Caused_Wait_Cycles,Charged_Percent"}

// instruction is one of a kernel's profile.
type instruction struct {
	*sim.InstructionProfile
	activity
	source string // the text of its line, if known
}

// charged is its cycles, with the waits that it caused in place of those at which it stood.
func (in *instruction) charged() float64 {
	return float64(in.Cycles) - in.waiting() + float64(in.CausedWait)
}

func (in *instruction) describe() string {
	if in.Line == 0 {
		return fmt.Sprintf("at %+#x: %s", in.Offset, in.Text)
	}
	opcode, _, _ := strings.Cut(in.Text, " ")
	return strings.TrimSpace(fmt.Sprintf("at %s:%d (%s)  %s", cell(in.File), in.Line, opcode, cell(strings.TrimSpace(in.source))))
}

func (w *Writer) profile(p *sim.Profile) {
	var total float64
	var list []*instruction
	for _, in := range p.Instructions {
		total += float64(in.Cycles)
		list = append(list, &instruction{&in, activity{Counters: in.Counters, hardware: &w.hardware}, w.sources.line(in.Path, in.Line)})
	}
	f := w.files[instructionProfile]
	for _, in := range list {
		f.put(f.buf.text(p.Kernel).instruction(in, total).end())
	}
	w.sources.addKernel(p.Kernel, list, total)
	if k := w.kernels.byName[p.Kernel]; k != nil {
		k.instructions = list
	}
}

func (r row) instruction(in *instruction, total float64) row {
	r = r.int(int(in.Offset)).text(in.Text).uint(in.Count).uint(in.Cycles).float(100 * float64(in.Cycles) / total)
	r = r.uint(in.MemoryWait).uint(in.LGKMWait).uint(in.Barrier).float(in.of(sim.FetchWaitCycles))
	r = r.uint(in.CausedWait).float(100 * in.charged() / total)
	lanes, conflicts := notApplicable, notApplicable
	if in.of(sim.LDSCycles) > 0 {
		conflicts = in.of(sim.LDSConflictCycles)
	}
	if in.Lanes > 0 || in.of(sim.VALUCycles)+in.vectorAccesses() > 0 {
		lanes = float64(in.Lanes) / float64(in.Count)
	}
	r = r.float(lanes).float(in.linesPerAccess()).float(in.l1Hit()).float(in.l2Hit()).float(in.share(sim.L3Hits, sim.L3Misses))
	return r.float(conflicts).source(in.InstructionProfile)
}

// source writes an instruction's file and line.
func (r row) source(in *sim.InstructionProfile) row {
	if in.Line == 0 {
		return r.blank().blank()
	}
	return r.text(in.File).int(in.Line)
}

// activeLanes returns the mean over the time of the vector ALUs, or NaN without a profile.
func (k *Kernel) activeLanes() float64 {
	var lanes, cycles float64
	for _, in := range k.instructions {
		lanes += float64(in.Lanes) / float64(max(in.Count, 1)) * in.of(sim.VALUCycles)
		cycles += in.of(sim.VALUCycles)
	}
	return lanes / cycles
}

// sourceLine is a line of a file.
type sourceLine struct {
	file string
	line int
}

// culprit returns the weightiest instruction of the weightiest source line, or nil.
func (k *Kernel) culprit(weigh func(*instruction) float64) (worst *instruction) {
	if weigh == nil {
		return nil
	}
	ofLine := map[sourceLine]float64{}
	for _, in := range k.instructions {
		if weight := weigh(in); weight > 0 && in.Line > 0 {
			ofLine[sourceLine{in.File, in.Line}] += weight
		}
	}
	var most []float64
	for _, in := range k.instructions {
		weight := weigh(in)
		rank := []float64{max(ofLine[sourceLine{in.File, in.Line}], weight), weight}
		if weight > 0 && slices.Compare(rank, most) > 0 {
			worst, most = in, rank
		}
	}
	return worst
}

// sources reads source files, and gathers the rows of source_profile.csv.
type sources struct {
	files map[string][]string // by path
	rows  row
}

// line returns the text of a line as the file is now, or "" if it has gone.
func (s *sources) line(path string, n int) string {
	const largestFile, longestLine = 16 * sim.MiB, 400
	if n < 1 {
		return ""
	}
	lines, known := s.files[path]
	if !known {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			text, _ := textfile.Read(path, largestFile) // the line's number is of use without its text
			lines = strings.Split(text, "\n")
		}
		if s.files == nil {
			s.files = map[string][]string{}
		}
		s.files[path] = lines
	}
	if n > len(lines) {
		return ""
	}
	text := lines[n-1]
	return strings.ToValidUTF8(text[:min(len(text), longestLine)], "")
}

// lineSum is the instructions of a source line together.
type lineSum struct {
	path                  string
	count, cycles, caused uint64
	charged               float64
}

// addKernel adds a row for each line that has instructions, and for the short runs of lines between those.
func (s *sources) addKernel(kernel string, list []*instruction, total float64) {
	const longestGap = 8
	sums := map[sourceLine]lineSum{}
	for _, in := range list {
		if in.Line > 0 {
			at := sourceLine{in.File, in.Line}
			sum := sums[at]
			sums[at] = lineSum{in.Path, sum.count + in.Count, sum.cycles + in.Cycles, sum.caused + in.CausedWait, sum.charged + in.charged()}
		}
	}
	var last sourceLine
	for _, at := range slices.SortedFunc(maps.Keys(sums), func(a, b sourceLine) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	}) {
		sum := sums[at]
		begin := func(line int) row {
			return s.rows.text(kernel).text(at.file).int(line).textIfAny(s.line(sum.path, line))
		}
		near := at.file == last.file && at.line-last.line-1 <= longestGap
		for line := last.line + 1; near && line < at.line; line++ {
			s.rows = begin(line).blank().blank().blank().blank().blank().end()
		}
		r := begin(at.line).uint(sum.count).uint(sum.cycles).float(100 * float64(sum.cycles) / total)
		s.rows = r.uint(sum.caused).float(100 * sum.charged / total).end()
		last = at
	}
}

func (w *Writer) closeSources() error {
	if len(w.sources.rows) == 0 {
		return nil
	}
	return w.writeTable(sourceTable, w.sources.rows)
}

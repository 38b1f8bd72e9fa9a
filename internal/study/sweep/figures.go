package sweep

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/internal/report"
)

// Bounds on the figures of one point, for a program that prints its data.
const (
	maxFigureColumns = 100
	maxFigureRows    = 10_000
	maxFigureLine    = 4096 // bytes
)

const (
	numberForm = `[-+]?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`
	// A unit is in brackets, or is one word.
	unitForm = `\([^()]*\)|\[[^\[\]]*\]|%|\pL[\pL/]*`
)

// lazily compiles a pattern when it is first used, so that other commands do not pay for it as they start.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// A clause is what lies between commas, semicolons and bars.
	clauseEnd = lazily(`,\s|[;|]`)
	// As in "time: 1.5 ms" or "n=4". Several may share a clause.
	labelled = lazily(`^\s*([^:=]*\pL[^:=]*?)\s*[:=]\s*(` + numberForm + `)(?:\s*(` + unitForm + `))?\.?(?:\s+|$)`)
	// As in "Average time 1.5 (s)". It must be the whole clause.
	worded = lazily(`^\s*(\pL[^:=]*?\pL[\d)\]]*)\s+(` + numberForm + `)(?:\s*(` + unitForm + `))?\.?\s*$`)
	// As in "Copy: " before "time = 1".
	heading   = lazily(`^\s*([^:=]*?)\s*:\s`)
	separator = lazily(`^[:=]`)
	colour    = lazily(`\x1b\[[\d;]*m`)
)

// labelledFigures returns each number of a line that has a label, named "label (unit)".
func labelledFigures(line string) (figures []report.Field) {
	prefix := ""
	for _, clause := range clauseEnd().Split(line, -1) {
		for clause != "" {
			m := labelled().FindStringSubmatch(clause)
			if m != nil && m[3] != "" && separator().MatchString(clause[len(m[0]):]) {
				// What looked like a unit is the next label, as in "x = 1 y = 2".
				m[0], m[3] = m[0][:strings.LastIndex(m[0], m[3])], ""
			}
			if m == nil {
				m = worded().FindStringSubmatch(clause)
			}
			if m != nil {
				figures = append(figures, figure(prefix+m[1], m[2], m[3]))
			} else if m = heading().FindStringSubmatch(clause); m != nil {
				prefix += m[1] + " "
			} else {
				break
			}
			clause = clause[len(m[0]):]
		}
	}
	return figures
}

func figure(label, number, unit string) report.Field {
	name := strings.Join(strings.Fields(strings.TrimLeft(label, "-*#> ")), " ")
	if unit != "" {
		name += " (" + strings.Trim(unit, "()[] ") + ")"
	}
	return report.Field{Name: name, Value: strings.ReplaceAll(number, ",", "")}
}

// figurePattern is one --figure.
type figurePattern struct {
	name    string
	pattern *regexp.Regexp // its one group is the value
}

func parseFigures(texts []string) (patterns []figurePattern, err error) {
	for _, text := range texts {
		name, expression, _ := strings.Cut(text, "=")
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return nil, fmt.Errorf("--figure %s: %w", text, err)
		}
		name = strings.TrimSpace(name)
		if name == "" || pattern.NumSubexp() != 1 {
			return nil, fmt.Errorf(`--figure %s: write a name and a pattern with one group, as in 'triad=Triad +(\S+)'`, text)
		}
		patterns = append(patterns, figurePattern{name, pattern})
	}
	return patterns, nil
}

func (p *plan) figuresOf(line string) (figures []report.Field) {
	if len(p.figures) == 0 {
		return labelledFigures(line)
	}
	for _, f := range p.figures {
		if m := f.pattern.FindStringSubmatch(line); m != nil {
			figures = append(figures, report.Field{Name: f.name, Value: m[1]})
		}
	}
	return figures
}

// readFigures returns the figures in a program's output as rows. A row ends before a line that repeats one of its names.
// Past a bound it leaves the rest out, and says so.
func (p *plan) readFigures(output io.Reader) (rows [][]report.Field, whole bool) {
	columns := map[string]bool{}
	lines := bufio.NewReaderSize(output, maxFigureLine)
	for afterLongLine := false; ; {
		line, long, err := lines.ReadLine()
		if err != nil {
			return rows, true
		}
		skip := long || afterLongLine || strings.HasPrefix(string(line), "gfxsim: ")
		afterLongLine = long
		if skip {
			continue
		}
		figures := p.figuresOf(colour().ReplaceAllString(string(line), ""))
		if len(figures) == 0 {
			continue
		}
		if len(rows) == 0 || shareAName(rows[len(rows)-1], figures) {
			rows = append(rows, nil)
		}
		for _, f := range figures {
			columns[f.Name] = true
			if len(columns) > maxFigureColumns || len(rows) > maxFigureRows {
				return slices.DeleteFunc(rows, func(r []report.Field) bool { return r == nil }), false
			}
			if shareAName(rows[len(rows)-1], []report.Field{f}) { // within one line
				rows = append(rows, nil)
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], f)
		}
	}
}

func shareAName(a, b []report.Field) bool {
	return slices.ContainsFunc(a, func(x report.Field) bool {
		return slices.ContainsFunc(b, func(y report.Field) bool { return x.Name == y.Name })
	})
}

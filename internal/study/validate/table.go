// Package validate sets simulated results beside measurements of real hardware, reports the
// errors, and fits machine files. docs/accuracy.md describes its tables.
package validate

import (
	"cmp"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/internal/study/micro"
	"github.com/gfxsim/gfxsim/sim"
)

// Program is the benchmark of a row whose parameters are a command line, to run under `gfxsim exec`.
const Program = "program"

const maxTable = 64 * sim.MiB

// Point is one measurement of real hardware.
type Point struct {
	Machine   string // a preset or a file; empty for the one that the user names
	Set       string // changes to it, as key=value pairs
	Suite     string
	Benchmark string // a microbenchmark, or Program
	Params    string // name=value pairs, the first of which plots vary; or a command line
	Measured  float64
	Unit      micro.Unit
	Source    string
	LeftOut   string // why it is not simulated, if it is not

	published bool // it is from the collection, not from a user's own table
}

//go:embed quoted.csv
var quoted string

// Quoted returns the published figures that the project quotes.
func Quoted() ([]Point, error) { return parseTable("quoted.csv", quoted) }

// Read reads a table, or all the tables in a directory.
func Read(path string) ([]Point, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		text, err := textfile.Read(path, maxTable)
		if err != nil {
			return nil, err
		}
		return parseTable(path, text)
	}
	entries, err := os.ReadDir(path)
	var all []Point
	for _, e := range entries {
		if !strings.EqualFold(filepath.Ext(e.Name()), ".csv") || e.IsDir() {
			continue
		}
		points, err := Read(filepath.Join(path, e.Name()))
		if err != nil && !errors.Is(err, errNoMeasurements) {
			return nil, err
		}
		all = append(all, points...)
	}
	if err == nil && all == nil {
		err = fmt.Errorf("%s holds no .csv table of measurements", path)
	}
	return all, err
}

var errNoMeasurements = errors.New("it holds no measurements")

// row is a table's row, by column.
type row map[string]string

var (
	firstSeparator = lazy.Regexp(`(?m)^[^#,;\t\n][^,;\t\n]*([,;\t])`)
	headerLine     = lazy.Regexp(`(?im)^([^#\n].*[,;\t])?[ "]*measured[ "]*([,;\t]|$)`)
	thousands      = lazy.Regexp(`^[1-9]\d{0,2}\.\d{3}$`)
)

// withoutTitle blanks the lines above the header, such as a title or a spreadsheet's sep=, and keeps their count.
func withoutTitle(text string) string {
	start := 0
	if at := headerLine().FindStringIndex(text); at != nil {
		start = at[0]
	}
	return strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:]
}

// separator returns what follows the first name in the header.
func separator(text string) rune {
	if m := firstSeparator().FindStringSubmatch(text); m != nil {
		return rune(m[1][0])
	}
	return ','
}

func parseTable(path, text string) ([]Point, error) {
	text = withoutTitle(text)
	in := csv.NewReader(strings.NewReader(text))
	in.Comment = '#'
	in.Comma = separator(text)
	in.FieldsPerRecord = -1
	in.TrimLeadingSpace = in.Comma != '\t'
	header, err := in.Read()
	if errors.Is(err, io.EOF) {
		err = errNoMeasurements
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for i, name := range header {
		header[i] = strings.ToLower(strings.TrimSpace(name))
	}
	convert, err := converter(path, header)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var points []Point
	for {
		cells, err := in.Read()
		switch {
		case errors.Is(err, io.EOF) && points == nil:
			return nil, fmt.Errorf("%s: %w", path, errNoMeasurements)
		case errors.Is(err, io.EOF):
			return points, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		case strings.TrimSpace(strings.Join(cells, "")) == "":
			continue
		}
		line, _ := in.FieldPos(0)
		if len(cells) != len(header) {
			return nil, fmt.Errorf("%s:%d: it has %d cells, but the header has %d", path, line, len(cells), len(header))
		}
		r := row{}
		for i, cell := range cells {
			r[header[i]] = strings.TrimSpace(cell)
		}
		if in.Comma == ';' { // as a spreadsheet writes where the decimal mark is a comma
			if thousands().MatchString(r["measured"]) {
				return nil, fmt.Errorf("%s:%d: measured is %q, which is ambiguous beside semicolons: use a decimal comma and no thousands mark", path, line, r["measured"])
			}
			r["measured"] = strings.Replace(r["measured"], ",", ".", 1)
		}
		p, err := convert(r)
		if err == nil && p.LeftOut == "" {
			err = p.check()
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line, err)
		}
		points = append(points, p)
	}
}

var (
	required = []string{"benchmark", "measured", "unit"}
	columns  = []string{"machine", "set", "suite", "benchmark", "params", "measured", "unit", "source", "left_out"}
)

// converter returns what makes a point of a row.
func converter(path string, header []string) (func(row) (Point, error), error) {
	for i, name := range header {
		if name != "" && slices.Contains(header[:i], name) {
			return nil, fmt.Errorf("it has two columns named %s", name)
		}
	}
	if slices.Contains(header, "device") && slices.Contains(header, "gfx") {
		return publishedConverter(header)
	}
	for _, name := range required {
		if !slices.Contains(header, name) {
			return nil, fmt.Errorf("it has no column named %s; the first line names the columns, with commas between them, from: %s",
				name, strings.Join(columns, ", "))
		}
	}
	for _, name := range header { // other columns are the user's notes, but a misspelt one would change the result
		if near := suggest.Nearest(name, columns); near != "" && !slices.Contains(header, near) && !slices.Contains(outcomeColumns, name) {
			return nil, fmt.Errorf("it has a column named %s: did you mean %s?", name, near)
		}
	}
	return func(r row) (Point, error) {
		p := Point{Machine: r["machine"], Set: r["set"], Benchmark: strings.ToLower(r["benchmark"]), Params: r["params"],
			Unit: micro.Unit(strings.NewReplacer("µ", "u", "μ", "u").Replace(r["unit"])), Source: r["source"], LeftOut: r["left_out"]}
		p.Suite = cmp.Or(strings.ToLower(r["suite"]), p.Benchmark)
		if strings.Contains(p.Machine, ".") && !filepath.IsAbs(p.Machine) {
			p.Machine = filepath.Join(filepath.Dir(path), p.Machine)
		}
		var err error
		if p.Measured, err = strconv.ParseFloat(r["measured"], 64); err != nil && p.LeftOut == "" {
			return p, fmt.Errorf("measured is %q, which is not a number", r["measured"])
		}
		return p, nil
	}, nil
}

// check refuses a point that cannot be simulated.
func (p Point) check() error {
	if !(p.Measured > 0) || math.IsInf(p.Measured, 0) {
		return fmt.Errorf("measured is %v, but must be above 0", p.Measured)
	}
	units := []micro.Unit{micro.Nanoseconds, micro.Microseconds, micro.Milliseconds}
	if p.Benchmark == Program {
		if command := strings.Fields(p.Params); len(command) == 0 || !filepath.IsLocal(command[0]) {
			return fmt.Errorf("params is %q, but must start with the name of a program in the directory that --programs gives", p.Params)
		}
	} else {
		b, _, err := p.resolve()
		if err != nil {
			return err
		}
		units = b.Units
	}
	if !slices.Contains(units, p.Unit) {
		return fmt.Errorf("unit is %q, but for %s must be one of %v", p.Unit, p.Benchmark, units)
	}
	return nil
}

// resolve returns the point's microbenchmark, and all its parameters.
func (p Point) resolve() (*micro.Benchmark, map[string]string, error) {
	b, err := micro.Find(p.Benchmark)
	if err != nil {
		return nil, nil, fmt.Errorf("%w, or %s", err, Program)
	}
	given := map[string]string{}
	for pair := range strings.FieldsSeq(p.Params) {
		name, value, ok := strings.Cut(pair, "=")
		if _, twice := given[name]; !ok || twice {
			return nil, nil, fmt.Errorf("params is %q, but must give each name=value once, with spaces only between the pairs", p.Params)
		}
		given[name] = value
	}
	values, err := b.Resolve(given)
	return b, values, err
}

package report

import (
	"strconv"

	"github.com/gfxsim/gfxsim/sim"
)

// seriesTable is written for a run that has an interval.
var seriesTable = table{"timeseries.csv", "Agent_Id,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp"}

// timeSeries writes samples as rows, and as counter tracks of the timeline.
type timeSeries struct {
	file  *file // or nil
	end   sim.Time
	lines []seriesLine // in the order of a sample's readings
}

// seriesLine is one series of one agent.
type seriesLine struct {
	agent sim.Agent
	field row    // its agent and name
	json  []byte // its name
	value float64
}

func (w *Writer) sample(s *sim.Sample) {
	t := &w.series
	for _, r := range s.Readings[len(t.lines):] {
		t.lines = append(t.lines, seriesLine{agent: r.Agent, field: row{}.agent(r.Agent).text(r.Name), json: quoteJSON(r.Name)})
	}
	w.idleUntil(s.Start)
	for i, r := range s.Readings {
		w.reading(&t.lines[i], r.Value, s.Span)
	}
	t.end = s.End
}

// idleUntil writes one row of 0 for each series, for all the intervals in which nothing happened.
func (w *Writer) idleUntil(end sim.Time) {
	t := &w.series
	for i := 0; t.end < end && i < len(t.lines); i++ {
		w.reading(&t.lines[i], 0, sim.Span{Start: t.end, End: end})
	}
}

func (w *Writer) reading(l *seriesLine, value float64, s sim.Span) {
	f := w.series.file
	f.put(f.buf.fields(l.field).float(value).span(s).end())
	w.timeline.counter(l, value, s.Start)
}

// closeSeries takes the series to the run's end, and brings their tracks back to 0.
func (w *Writer) closeSeries(now sim.Time) {
	w.idleUntil(now)
	for i := range w.series.lines {
		w.timeline.counter(&w.series.lines[i], 0, w.series.end)
	}
}

// counter moves a counter track to a value. One that is always 0 is left out.
func (t *timeline) counter(l *seriesLine, value float64, at sim.Time) {
	if value == l.value {
		return
	}
	l.value = value
	p := place{pid: t.process(l.agent)}
	e := append(event(t.file.buf).raw(`,{"ph":"C"`).at(p, at).raw(`,"name":`), l.json...)
	const digits = 5
	t.end(strconv.AppendFloat(e.raw(`,"args":{"value":`), value, 'g', digits, 64))
}

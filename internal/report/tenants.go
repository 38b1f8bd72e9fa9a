package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

var tenantColumns = "Process_Id,Priority,Agent_Id,Top_Kernel,Kernels,Share_Percent,First_Timestamp,Last_Timestamp,Total_Wait_Ns,Preemptions,Restarts" +
	distributionColumns("Wait") + distributionColumns("Latency") + ",Requests" + distributionColumns("Request")

// tenantID is the work of one process, at one priority, on one GPU.
type tenantID struct {
	process, priority int
	agent             sim.Agent
}

// tenant sums up timed dispatches. One that was cut short counts in all but the distributions.
type tenant struct {
	tenantID
	span                     sim.Span // from the first doorbell to the last end
	waveCycles               uint64
	share                    float64 // of its GPU's wave cycles, in percent; set at the end
	waited                   sim.Time
	preemptions, restarts    int
	kernelTime               map[string]sim.Time
	waits, latency, requests distribution
}

// request is a tenant's kernels that have ended since the thread that launched them last waited for the GPU.
type request struct {
	tenant *tenant
	sim.Span
}

type hostThread struct{ process, thread int }

type tenantSet struct {
	byID map[tenantID]*tenant
	open map[hostThread][]request
	// To save each launch a look-up and an allocation:
	last  *tenant
	spare []request
}

func (s *tenantSet) dispatch(d *sim.Dispatch) {
	if !d.Timed {
		return
	}
	id := tenantID{d.Process, d.Priority, d.Agent}
	t := s.last
	if t == nil || t.tenantID != id {
		t = s.byID[id]
	}
	if t == nil {
		if s.byID == nil {
			s.byID, s.open = map[tenantID]*tenant{}, map[hostThread][]request{}
		}
		t = &tenant{tenantID: id, span: sim.Span{Start: d.Queued}, kernelTime: map[string]sim.Time{}}
		s.byID[id] = t
	}
	s.last = t
	t.span = extended(t.span, d)
	t.waveCycles += d.Counters[sim.WaveCycles]
	t.waited += d.Waited
	t.preemptions += d.Preemptions
	t.restarts += d.Restarts
	t.kernelTime[d.Kernel] += d.Duration()
	if d.Cut != "" {
		return
	}
	t.waits.add(d.Waited.Nanoseconds())
	t.latency.add(d.End.Nanoseconds() - d.Queued.Nanoseconds())

	thread := hostThread{d.Process, d.Thread}
	open := s.open[thread]
	if open == nil {
		open, s.spare = s.spare, nil
	}
	if i := slices.IndexFunc(open, func(r request) bool { return r.tenant == t }); i >= 0 {
		open[i].Span = extended(open[i].Span, d)
	} else {
		s.open[thread] = append(open, request{t, sim.Span{Start: d.Queued, End: d.End}})
	}
}

func extended(s sim.Span, d *sim.Dispatch) sim.Span {
	return sim.Span{Start: min(s.Start, d.Queued), End: max(s.End, d.End)}
}

// waitsForGPU reports whether a call is one by which a program collects its results.
func waitsForGPU(function string) bool {
	if strings.HasPrefix(function, "hipMemcpy") {
		return !strings.Contains(function, "Async")
	}
	return strings.HasSuffix(function, "Synchronize") || function == "clFinish" || function == "clWaitForEvents" ||
		strings.HasPrefix(function, "clEnqueueRead") || strings.HasPrefix(function, "clEnqueueMap")
}

func (s *tenantSet) apiCall(c *sim.APICall) {
	if len(s.open) > 0 && waitsForGPU(c.Function) {
		s.endRequests(hostThread{c.Process, c.Thread})
	}
}

func (s *tenantSet) endRequests(thread hostThread) {
	open := s.open[thread]
	for _, r := range open {
		r.tenant.requests.add(r.End.Nanoseconds() - r.Start.Nanoseconds())
	}
	delete(s.open, thread)
	s.spare = open[:0]
}

// finish returns the tenants in order, with their shares.
func (s *tenantSet) finish() []*tenant {
	all := slices.SortedFunc(maps.Values(s.byID), func(a, b *tenant) int {
		return cmp.Or(a.process-b.process, b.priority-a.priority, cmp.Compare(a.agent, b.agent))
	})
	cycles := map[sim.Agent]uint64{}
	for _, t := range all {
		cycles[t.agent] += t.waveCycles
	}
	for _, t := range all {
		t.share = percent(t.waveCycles, cycles[t.agent])
	}
	return all
}

// topKernel names the kernel that took most time, by which a reader can tell the tenants apart.
func (t *tenant) topKernel() string {
	return slices.MaxFunc(slices.Sorted(maps.Keys(t.kernelTime)), func(a, b string) int { return cmp.Compare(t.kernelTime[a], t.kernelTime[b]) })
}

func (w *Writer) tenantTable() {
	f := w.files[tenantsCSV]
	w.summary.tenants = w.tenants.finish()
	for _, t := range w.summary.tenants {
		r := f.buf.int(t.process).int(t.priority).agent(t.agent).text(t.topKernel()).int(t.latency.n).float(t.share).span(t.span)
		r = r.time(t.waited).int(t.preemptions).int(t.restarts).distribution(&t.waits).distribution(&t.latency)
		f.put(r.int(t.requests.n).distribution(&t.requests).end())
	}
}

// tenantRows is the summary's table. It is empty unless there are several processes or priorities.
func (s Summary) tenantRows() [][]string {
	const most = 10
	differs := func(t *tenant) bool { return t.process != s.tenants[0].process || t.priority != s.tenants[0].priority }
	if !slices.ContainsFunc(s.tenants, differs) {
		return nil
	}
	rows := [][]string{{"Process", "Priority", "GPU", "Top kernel", "Share", "Waited", "Requests", "p50", "p99"}}
	for _, t := range s.tenants[:min(len(s.tenants), most)] {
		p50, p99 := "-", "-"
		if t.requests.n > 0 {
			p50, p99 = nanos(t.requests.percentile(50)), nanos(t.requests.percentile(99))
		}
		rows = append(rows, []string{strconv.Itoa(t.process), strconv.Itoa(t.priority), strconv.Itoa(t.agent.GPU()), t.topKernel(),
			fmt.Sprintf("%.1f%%", t.share), t.waited.Rounded(), strconv.Itoa(t.requests.n), p50, p99})
	}
	return andMore(rows, len(s.tenants)-most, tables[tenantsCSV].name)
}

package report

import (
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// table is one file of a run directory.
type table struct{ name, columns string }

type tableID int

const (
	kernelTrace tableID = iota
	copyTrace
	apiTrace
	counterCollection
	kernelStats
	agentInfo
	transfersCSV
	preemptionsCSV
	migrationsCSV
	tenantsCSV
	kernelAnalysis
	kernelMemory
	findingsCSV
	instructionProfile
	resultsCSV
	traceJSON
	numTables
)

// The first six are rocprofv3's, and must keep exactly its columns.
var tables = [numTables]table{
	kernelTrace: {"kernel_trace.csv", "Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id," +
		"Start_Timestamp,End_Timestamp,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count," +
		"Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z"},
	copyTrace: {"memory_copy_trace.csv",
		"Kind,Direction,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Correlation_Id,Start_Timestamp,End_Timestamp"},
	apiTrace: {"hip_api_trace.csv", "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"},
	counterCollection: {"counter_collection.csv", "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size," +
		"Kernel_Id,Kernel_Name,Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count," +
		"Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp"},
	kernelStats: {"kernel_stats.csv", "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev"},
	agentInfo:   {"agent_info.csv", agentColumns},
	transfersCSV: {"transfers.csv",
		"Correlation_Id,Path,Engine,Buffer,Bytes,Start_Timestamp,End_Timestamp,Stream_Id,Source_Agent_Id,Destination_Agent_Id,Process_Id"},
	preemptionsCSV: {"preemptions.csv",
		"Queue_Id,Reason,Waves,Bytes,Request_Timestamp,Saved_Timestamp,Restore_Timestamp,Resumed_Timestamp,Agent_Id,Process_Id"},
	migrationsCSV:      {"migrations.csv", migrationColumns},
	tenantsCSV:         {"tenants.csv", tenantColumns},
	kernelAnalysis:     {"kernel_analysis.csv", analysisColumns()},
	kernelMemory:       {"kernel_memory.csv", levelColumns},
	findingsCSV:        {"findings.csv", findingColumns},
	instructionProfile: {"instruction_profile.csv", profileColumns},
	resultsCSV:         {"results.csv", "Result"}, // until the first row names its own
	traceJSON:          {name: "trace.json"},
}

// occasionalTables are those that only some runs have.
var occasionalTables = []table{seriesTable, extensionTable, sourceTable, waveTable}

// The values of kernel_trace.csv's Kind. An untimed dispatch's timestamps order it, and measure nothing.
const (
	timedKind   = "KERNEL_DISPATCH"
	untimedKind = "KERNEL_DISPATCH_UNTIMED"
	// estimatedSuffix marks a dispatch or a copy that sampled mode did not time in full.
	estimatedSuffix = "_ESTIMATED"
)

func (w *Writer) apiCall(c *sim.APICall) {
	f := w.files[apiTrace]
	f.put(f.buf.fields(row(`"HIP_RUNTIME_API_EXT",`)).text(c.Function).int(c.Process).int(c.Thread).uint(c.Correlation).span(c.Span).end())
	w.timeline.apiCall(c)
	w.tenants.apiCall(c)
}

func (w *Writer) dispatch(d *sim.Dispatch) {
	kind := timedKind
	if !d.Timed {
		kind, w.run.Untimed = untimedKind, true
	}
	if d.Estimate.Method != "" {
		kind += estimatedSuffix
	}
	var k *Kernel
	var name row
	if d.Cut == "" {
		k = w.kernels.add(d, &w.hardware)
		name = k.field
	} else {
		k, name = cutShort(d, &w.hardware), row{}.text(d.Kernel)
		kind += "_" + strings.ToUpper(string(d.Cut))
	}
	f := w.files[kernelTrace]
	r := f.buf.text(kind).agent(d.Agent).int(d.Queue).int(d.Stream).int(d.Thread).uint(d.ID).int(d.KernelID).fields(name)
	r = r.uint(d.Correlation).span(d.Span).resources(d)
	for _, sizes := range [...][3]uint32{d.Workgroup, d.Grid} {
		r = r.uint(uint64(sizes[0])).uint(uint64(sizes[1])).uint(uint64(sizes[2]))
	}
	f.put(r.end())
	w.counterRows(d, k)
	w.addToExtensions(&d.Counters)
	w.timeline.dispatch(d, k)
	w.tenants.dispatch(d)
}

func (r row) resources(d *sim.Dispatch) row {
	const ldsBlock = 512
	return r.bytes(d.LDS.RoundUp(ldsBlock)).bytes(d.Scratch).int(d.VGPRs).int(d.AGPRs).int(d.SGPRs)
}

func volume(d [3]uint32) uint64 { return uint64(d[0]) * uint64(d[1]) * uint64(d[2]) }

func direction(from, to sim.Agent) string {
	switch {
	case from == sim.Host && to == sim.Host:
		return "HOST_TO_HOST"
	case from == sim.Host:
		return "HOST_TO_DEVICE"
	case to == sim.Host:
		return "DEVICE_TO_HOST"
	}
	return "DEVICE_TO_DEVICE"
}

func (w *Writer) copy(c *sim.Copy) {
	f := w.files[copyTrace]
	kind := "MEMORY_COPY"
	if w.shortcuts.until > c.Start {
		kind += estimatedSuffix
	}
	r := f.buf.text(kind).text("MEMORY_COPY_" + direction(c.From, c.To))
	f.put(r.int(c.Stream).agent(c.From).agent(c.To).uint(c.Correlation).span(c.Span).end())
	w.summary.addCopy(c)
	w.timeline.copy(c)
}

func (w *Writer) transfer(t *sim.Transfer) {
	w.transfers.add(w.files[transfersCSV], t)
	w.timeline.transfer(t)
}

func (w *Writer) preemption(p *sim.Preemption) {
	f := w.files[preemptionsCSV]
	r := f.buf.int(p.Queue).text(p.Reason).int(p.Waves).bytes(p.Bytes).time(p.Request)
	for _, t := range [...]sim.Time{p.Saved, p.Restore, p.Resumed} {
		if t == 0 { // it never came
			r = r.blank()
		} else {
			r = r.time(t)
		}
	}
	f.put(r.agent(p.Agent).int(p.Process).end())
	w.summary.Preemptions++
	w.summary.SavedBytes += p.Bytes
	w.timeline.preemption(p)
}

// The page's sections, for a run and for a sweep.

const [analysis, profile, preemptions, tenants, results, points, machine] =
  ["kernel_analysis", "instruction_profile", "preemptions", "tenants", "results", "points", "machine"]
    .map((name) => new Table(report.tables[name]));
const [traffic, extensionCounters, differences] = ["kernel_memory", "extension_counters", "differences"].map((name) => new Table(report.tables[name]));
const isSweep = points.rows.length > 0;
const timed = analysis.rows.filter((row) => row.get("Calls") > 0);
const pointLabel = (row) => report.keys.map((key) => `${key}=${shownValue(row, key)}`).join(" ");
const kernelLabel = (row) => `${pointLabel(row)} ${shownValue(row, "Kernel_Name")}`.trim();
const kernelRanks = new Map(distinct(analysis.values("Kernel_Name")).map((name, i) => [name, i]));
const kernelColor = (name) => palette[(kernelRanks.get(name) ?? palette.length - 1) % palette.length];
const trafficByKernel = Map.groupBy(traffic.rows, kernelLabel);
const [findingsByKernel, linesByKernel] = ["findings", "source_profile"].map((name) => Map.groupBy(new Table(report.tables[name]).rows, kernelLabel));

function section(title, ...content) {
  if (content.flat(Infinity).some((node) => node)) document.querySelector("main").append(el("section", {}, el("h2", {}, title), content));
}

const figures = (...all) => all.some((figure) => figure) && el("div", { class: "figures" }, all);

function findings() {
  const longest = [...Map.groupBy(timed, pointLabel).values()].flatMap((rows) => rows.slice(0, differences.file ? 2 : 5));
  return longest.slice(0, 10).map((row) => {
    const label = kernelLabel(row);
    const found = findingsByKernel.get(label); // which an earlier release did not write
    return [el("p", { class: "finding" }, el("b", {}, shorten(label, 120)), ` (${duration(+row.get("TotalDurationNs"))})`, !found && ` is ${row.get("Finding")}.`),
      found && findingList(found, linesByKernel.get(label) ?? [])];
  });
}

function timelines() {
  const all = report.timelines ?? [];
  if (!all.length) return null;
  if (differences.file) return all.map((t) => [el("h3", {}, t.label), timeline(t, kernelColor)]);
  const holder = el("div", {}, timeline(all[0], kernelColor));
  return [report.keys.length > 0 && select(isSweep ? "Point" : "Process", all.map((t) => t.label), 0, (i) => holder.replaceChildren(timeline(all[i], kernelColor))), holder];
}

/** Returns a kernel's memory chart and its roofline, either of which may be null. */
function memoryFigures(kernel, prefix = "") {
  const levels = trafficByKernel.get(kernelLabel(kernel));
  return levels ? [saveable(prefix + "Memory chart", memoryChart(levels)), saveable(prefix + "Roofline of each level", levelRoofline(kernel, levels))] : [];
}

function memory() {
  const kernels = timed.filter((row) => trafficByKernel.has(kernelLabel(row)));
  if (!kernels.length) return null;
  const holder = el("div", {}, figures(...memoryFigures(kernels[0])));
  const draw = (i) => holder.replaceChildren(figures(...memoryFigures(kernels[i])));
  return [kernels.length > 1 && el("p", {}, select("Kernel", kernels.map(kernelLabel), 0, draw)), holder];
}

function breakdown() {
  const most = 200;
  const bar = (row) => el("div", { class: "bar" }, report.states.map(([column, label], i) => {
    const share = +row.get(column);
    return el("span", { style: `width:${share}%;background:${palette[i]}`, title: `${label}: ${share}%` }, share >= 7 && `${Math.round(share)}%`);
  }));
  const rows = timed.slice(0, most).map((row) =>
    el("tr", { title: row.get("Finding") }, el("td", { class: "wraps" }, shorten(kernelLabel(row), 200)), el("td", { class: "number" }, duration(+row.get("TotalDurationNs"))), el("td", {}, bar(row))));
  return timed.length > 0 && [
    legend(report.states.map(([, label], i) => [label, palette[i]])),
    el("div", { class: "scroll" }, el("table", {}, rows)),
    timed.length > most && note(`The rest are in ${analysis.file}.`),
  ];
}

function kernelTable() {
  const topics = [
    ["Calls", "Untimed_Calls", "OccupancyPercent", "Max_Occupancy_Percent", "Occupancy_Limit", "VALUBusy", "MfmaUtil", "LDSBankConflict"],
    ["L1CacheHit", "L2CacheHit", "L3CacheHit", "TLB_Misses", "FETCH_SIZE", "WRITE_SIZE", "Bandwidth_GBps", "Memory_Roof_GBps", "DRAM_Percent"],
    ["FLOPs", "Arithmetic_Intensity", "GFLOPs", "Compute_Roof_GFLOPs", "Roofline_Bound"],
  ];
  return analysis.rows.length > 0 && topics.slice(0, timed.length ? 3 : 1).map((columns) => analysis.draw([...report.keys, "Kernel_Name", ...columns]));
}

function tenantTables() {
  const names = [...report.keys, "Process_Id", "Priority", "Agent_Id"];
  const of = (prefix) => tenants.columns.filter((column) => column.startsWith(prefix));
  const topics = [["Top_Kernel", "Kernels", "Share_Percent", "Total_Wait_Ns", "Preemptions", "Restarts"], of("Request"), of("Latency_"), of("Wait_")];
  const points = Map.groupBy(tenants.rows, (row) => JSON.stringify(report.keys.map((key) => row.get(key))));
  const several = (rows) => distinct(rows.map((row) => `${row.get("Process_Id")} ${row.get("Priority")}`)).length > 1;
  return [...points.values()].some(several) && topics.map((columns) => tenants.draw([...names, ...columns]));
}

section("Bugs", checkFindings());
const resultDimensions = distinct([...report.keys, ...results.columns.filter((column) => !results.numeric(column))]);
if (isSweep) {
  const byKernel = [...report.keys, "Kernel_Name"];
  const hasKernels = points.values("Kernel_Ns").some((ns) => ns > 0);
  section("Plots", figures(
    explorer(points, report.keys, hasKernels ? ["Kernel_Ns"] : ["Simulated_Ns"]),
    explorer(analysis, byKernel, ["L2CacheHit"]),
    explorer(results, resultDimensions, []),
    explorer(extensionCounters, [...report.keys, "Counter_Name"], ["Counter_Value"]),
    roofline(timed, (row) => (analysis.varies("Kernel_Name") ? kernelLabel(row) : pointLabel(row)))));
  section("Points", points.draw());
} else {
  section("Findings", findings());
}
const compared = comparison(timed, extensionCounters.rows, pointLabel, memoryFigures);
section("Comparison", compared);
section("What differs", differences.file && (differences.rows.length ? differences.draw() : note("No setting does.")));
section("Tenants", tenantTables());
section("Timeline", timelines());
section("Where wave cycles went", breakdown());
section("Memory", !compared && memory());
const needsRoofline = !isSweep && (timed.filter(hasFLOPs).length > 1 || !traffic.rows.length); // one kernel has its own, above
section("Kernels", kernelTable(), needsRoofline && figures(roofline(timed, kernelLabel, compared ? undefined : (row) => kernelColor(row.get("Kernel_Name")))));
section("Extensions", extensionCounters.rows.length > 0 && extensionCounters.draw());
section("Instructions", profile.rows.length ? profiles(profile, linesByKernel, analysis.rows, kernelLabel)
  : timed.length > 0 && note("Run with --profile to see cycles and stalls beside each instruction."));
section("Waves of one CU", waveTimelines(report.waves, timed[0]?.get("Kernel_Name")));
section("Preemptions", preemptions.rows.length > 0 && preemptions.draw());
section("Results", !isSweep && figures(explorer(results, resultDimensions, [])), results.rows.length > 0 && results.draw());
section("Machine", machine.rows.length > 0 && el("details", {}, el("summary", {}, "Every value"), machine.draw()));

// Two runs, or two points of a sweep, side by side.

const comparedMetrics = [
  ["TotalDurationNs", "time", duration], ["Calls", "calls", rounded], ["OccupancyPercent", "occupancy", percent],
  ["VALUBusy", "vector ALUs busy", percent], ["MfmaUtil", "matrix units busy", percent], ["LDSBankConflict", "LDS bank conflicts", percent],
  ["Memory_Wait_Percent", "waiting on memory", percent], ["L1CacheHit", "L1 hits", percent], ["L2CacheHit", "L2 hits", percent],
  ["L3CacheHit", "L3 hits", percent], ["FETCH_SIZE", "read beyond L2", (n) => bytes(n * 1024)],
  ["WRITE_SIZE", "written beyond L2", (n) => bytes(n * 1024)], ["DRAM_Percent", "DRAM's share of its peak", percent],
];

/** Says how the second of two numbers differs from the first: in points, if they are percentages. */
function change(a, b, format) {
  if (a === undefined || b === undefined || a === b) return "";
  const sign = b > a ? "+" : "−";
  if (format === percent) return Math.abs(b - a) < 0.05 ? "" : `${sign}${Math.abs(b - a).toFixed(1)} points`;
  return a === 0 ? "" : sign + percent((100 * Math.abs(b - a)) / a);
}

/** Draws lines, each [label, first, second, format]. A number that is missing is undefined. */
function sideBySide(heading, lines) {
  const cell = (text) => el("td", { class: "number" }, text);
  const head = el("tr", {}, el("th", { class: "wraps" }, heading), ["A", "B", "Change"].map((text) => el("th", { class: "number" }, text)));
  const body = lines.filter(([, a, b]) => a || b).map(([label, a, b, format]) =>
    el("tr", {}, el("td", { class: "wraps", title: label }, shorten(label, 80)), [a, b].map((n) => cell(n === undefined ? "–" : format(n))), cell(change(a, b, format))));
  return body.length > 0 && el("div", { class: "scroll" }, el("table", {}, head, body));
}

/** Compares two of some groups of kernels. charts draws one kernel's. */
function comparison(kernels, counters, groupOf, charts) {
  const groups = distinct(kernels.map(groupOf));
  if (groups.length < 2) return null;
  const chosen = [0, 1];
  const names = distinct(kernels.map((row) => row.get("Kernel_Name")));
  let name = names[0];
  const holder = el("div");

  function draw() {
    const pair = (rows, column, value) => chosen.map((i) => rows.find((row) => groupOf(row) === groups[i] && row.get(column) === value));
    const numbers = (rows, column) => rows.map((row) => (row?.get(column) ? +row.get(column) : undefined));
    const both = pair(kernels, "Kernel_Name", name);
    const times = names.map((each) => [shownKernel(each), ...numbers(pair(kernels, "Kernel_Name", each), "TotalDurationNs"), duration]);
    const counts = distinct(counters.map((row) => row.get("Counter_Name")))
      .map((each) => [each, ...numbers(pair(counters, "Counter_Name", each), "Counter_Value"), formatNumber]);
    holder.replaceChildren(
      el("div", { class: "figures" },
        sideBySide(shorten(shownKernel(name), 30), comparedMetrics.map(([column, label, format]) => [label, ...numbers(both, column), format])),
        names.length > 1 && sideBySide("Kernel", times), sideBySide("Extension's counter", counts)),
      el("div", { class: "figures" }, [0, 1].map((chart) => both.map((row, side) => row && charts(row, "AB"[side] + ": ")[chart]))));
  }

  draw();
  return [
    el("p", {}, ["A", "B"].map((side, i) => select(side, groups, i, (n) => ((chosen[i] = n), draw()))),
      names.length > 1 && select("Kernel", names.map(shownKernel), 0, (i) => ((name = names[i]), draw()))),
    holder,
  ];
}

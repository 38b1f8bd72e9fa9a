// Why kernels take their time: findings, source beside assembly, and the waves of one CU.

const hex = (offset) => (offset < 0 ? "-0x" : "0x") + Math.abs(offset).toString(16);
const placeOf = (row) => (row.get("Line") ? `${row.get("File")}:${row.get("Line")}` : "");

/** Lists a kernel's findings, each with its line and the machine's value behind it. */
function findingList(found, lines) {
  return el("ol", { class: "findings" }, found.map((row) => {
    const source = lines.find((line) => placeOf(line) === placeOf(row))?.get("Source").trim();
    const where = row.get("Instruction") && [placeOf(row) || hex(+row.get("Offset")), source || row.get("Instruction")].join("  ");
    return el("li", {}, `It is ${row.get("Finding")}.`,
      row.get("Machine_Key") && el("span", { class: "note" }, ` To test this, change ${row.get("Machine_Key")}.`),
      where && el("div", { class: "code" }, shorten(where, 200)));
  }));
}

/** Writes a count in full, or not at all if it is 0, and a mean or a percentage to a tenth. */
function figureText(column, value) {
  if (column !== "Count" && !column.endsWith("_Cycles")) return String(+value.toFixed(1));
  return value === 0 ? "" : value.toLocaleString("en");
}

// Each is a column of instruction_profile.csv, its heading, and what it means.
const instructionColumns = [
  ["Count", "Count", "times that a wave issued it"],
  ["Percentage", "Stood %", "of the waves' time, spent getting to issue it"],
  ["Active_Lanes", "Lanes", "active lanes"],
  ["Lines_Per_Access", "Lines", "cache lines an access"],
  ["L1_Hit_Percent", "L1 %", "hits in L1"],
  ["L2_Hit_Percent", "L2 %", "hits in L2"],
  ["L3_Hit_Percent", "L3 %", "hits in L3"],
  ["Bank_Conflict_Cycles", "Conflicts", "cycles lost to LDS bank conflicts"],
  ["Caused_Wait_Cycles", "Caused wait", "cycles that waves waited for it, wherever they stood"],
  ["Memory_Wait_Cycles", "Memory wait", "cycles that waves stood here for vector memory"],
  ["LDS_Scalar_Wait_Cycles", "LDS, scalar wait", "cycles that waves stood here for LDS or scalar loads"],
  ["Barrier_Cycles", "Barrier", "cycles at this barrier"],
  ["Fetch_Wait_Cycles", "Fetch", "cycles that waves waited for its fetch"],
];

// An earlier release charged a wait only to where it stood.
const chargeOf = (row) => +(row.get("Charged_Percent") || row.get("Percentage") || 0);

/** Draws rows as a table whose first column is their share of the time. Each column is [heading, title, class, text of a row]. */
function listing(rows, columns, choose) {
  const most = rows.reduce((greatest, row) => Math.max(greatest, chargeOf(row)), 0);
  const share = (charge) => el("td", { class: "number", style: `background:linear-gradient(to left, #ffd8b5 ${(100 * charge) / (most || 1)}%, transparent 0)` },
    charge >= 0.05 && charge.toFixed(1));
  const head = el("tr", {}, el("th", { class: "number", title: "of the waves' time, with each wait charged to what caused it" }, "Time %"),
    columns.map(([heading, title, kind]) => el("th", { class: kind, title }, heading)));
  const body = rows.map((row) => el("tr", { "data-place": placeOf(row), onclick: () => choose(placeOf(row)) },
    share(chargeOf(row)), columns.map(([, , kind, text]) => el("td", { class: kind, title: text(row) }, text(row)))));
  return el("div", { class: "scroll listing" }, el("table", {}, head, body));
}

/** Draws a kernel's source lines beside its instructions. Choosing a row of either marks its line in both. */
function sideBySideCode(instructions, lines) {
  const panes = el("div", { class: lines.length ? "panes" : "" });
  const choose = (place, pane) => {
    for (const row of panes.querySelectorAll("tr[data-place]")) row.classList.toggle("chosen", place !== "" && row.dataset.place === place);
    const first = pane.querySelector(".chosen");
    if (first) pane.scrollTop = first.offsetTop - pane.clientHeight / 4;
  };
  const severalFiles = distinct(lines.map((row) => row.get("File"))).length > 1;
  const line = ["Line", "", "number", (row) => (severalFiles ? placeOf(row).replace(/.*\//, "") : row.get("Line"))];
  const figures = instructionColumns.filter(([column]) => instructions.some((row) => +row.get(column) > 0))
    .map(([column, heading, title]) => [heading, title, "number", (row) => row.get(column) && figureText(column, +row.get(column))]);
  const source = listing(lines, [line, [severalFiles ? "Source" : lines[0]?.get("File"), "", "code", (row) => row.get("Source")]],
    (place) => choose(place, assembly));
  const assembly = listing(instructions, [["Offset", "from the kernel's entry", "number", (row) => hex(+row.get("Offset"))],
    ...(lines.length ? [line] : []), ["Instruction", "", "code", (row) => row.get("Instruction")], ...figures], (place) => choose(place, source));
  if (!lines.length) return [note("Compile with -g to see the source beside the instructions."), fill(panes, {}, [assembly])];
  const hottest = placeOf(lines.reduce((a, b) => (chargeOf(b) > chargeOf(a) ? b : a)));
  queueMicrotask(() => [source, assembly].forEach((pane) => choose(hottest, pane))); // once they are in the page
  return [note("Click a line to find its instructions, or an instruction to find its line."), fill(panes, {}, [source, assembly])];
}

/** Draws the profile of each kernel, in the order of kernels, as it is opened. */
function profiles(profile, linesByKernel, kernels, labelOf) {
  const rank = new Map(kernels.map((row, i) => [labelOf(row), i]));
  const groups = [...Map.groupBy(profile.rows, labelOf)].sort(([a], [b]) => (rank.get(a) ?? rank.size) - (rank.get(b) ?? rank.size));
  return [groups.map(([label, rows], i) => {
    const open = (event) => event.target.childElementCount === 1 && fill(event.target, {}, sideBySideCode(rows, linesByKernel.get(label) ?? []));
    return el("details", { ontoggle: open, ...(i === 0 && { open: "" }) }, el("summary", {}, label));
  }), profile.more > 0 && note(`${profile.more} more rows are in ${profile.file}.`)];
}

/** Draws the waves of the traced CU, for one dispatch at a time: at first, one of the kernel that takes longest. */
function waveTimelines(all, longest) {
  if (!all?.length) return null;
  report.states.forEach(([, label], i) => (sliceColors[label] = palette[i]));
  const first = Math.max(all.findIndex((t) => t.label.endsWith(`: ${longest}`)), 0);
  const holder = el("div", {}, timeline(all[first]));
  return [
    select("Dispatch", all.map((t) => t.label), first, (i) => holder.replaceChildren(timeline(all[i]))), holder,
    note("A row is a wave slot, and time runs from the first wave's start. A wait is named after the instruction that caused it. wave_trace.json has every dispatch, for Perfetto."),
  ];
}

// Line and scatter plots, as SVG that stands alone when it is saved.

/** Returns a scale for some values: where each lies from 0 to 1, and the ticks. */
function makeScale(values, { log = false, zero = false } = {}) {
  let low = values.reduce((a, b) => Math.min(a, b));
  let high = values.reduce((a, b) => Math.max(a, b));
  if (log) {
    [low, high] = [Math.floor(Math.log10(low)), Math.floor(Math.log10(high)) + 1];
    const ticks = Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i));
    return { at: (v) => (Math.log10(v) - low) / (high - low), ticks: ticks.map((v) => [v, rounded(v)]) };
  }
  if (zero) [low, high] = [Math.min(low, 0), Math.max(high, 0)];
  if (high === low) high = low + 1;
  const step = niceStep((high - low) / 5);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
  return { at: (v) => (v / step - first) / (last - first), ticks: ticks.map((v) => [v, rounded(v)]) };
}

function niceStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((m) => m * power >= rough);
}

/** Returns a scale over the values of a key, labelled as they were typed. Text is spaced evenly. */
function keyScale(texts) {
  const quantities = new Map(Object.entries(report.quantities));
  const number = (text) => (isNumber(text) ? +text : quantities.get(text));
  const numeric = texts.every((text) => number(text) !== undefined);
  if (numeric) texts = texts.toSorted((a, b) => number(a) - number(b));
  const numbers = texts.map((text, i) => (numeric ? number(text) : i));
  const [low, middle, high] = [numbers[0], numbers[numbers.length >> 1], numbers.at(-1)];
  const log = numeric && low > 0 && numbers.length > 2 && middle < low + 0.35 * (high - low);
  const spread = log ? Math.log : (v) => v;
  const margin = numeric ? 0.03 : 0.5 / texts.length;
  const at = (v) => (high === low ? 0.5 : margin + ((1 - 2 * margin) * (spread(v) - spread(low))) / (spread(high) - spread(low)));
  const ticks = [];
  const room = Math.min(texts.reduce((most, text) => Math.max(most, text.length), 0), 16) * 0.014 + 0.015;
  texts.forEach((text, i) => {
    if (!ticks.length || at(numbers[i]) - at(ticks.at(-1)[0]) >= room) ticks.push([numbers[i], shorten(text, 16)]);
  });
  return { at, ticks, numeric, number: new Map(texts.map((text, i) => [text, numbers[i]])) };
}

/** Draws series, each {name, points: [[x, y, tooltip]], line, marks, color}. */
function plot({ x, y, xLabel, yLabel, series }) {
  const named = series.filter((s) => s.name).slice(0, palette.length);
  const [width, left, right, top, bottom] = [560, 66, 544, 14, 286];
  const height = bottom + 46 + 16 * Math.ceil(named.length / 2);
  const px = (v) => +(left + x.at(v) * (right - left)).toFixed(1);
  const py = (v) => +(bottom - y.at(v) * (bottom - top)).toFixed(1);
  const grid = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, stroke: "#e4e8ec" });
  const text = (x, y, anchor, words, more = {}) => svg("text", { x, y, "text-anchor": anchor, ...more }, words);
  series.forEach((s, i) => (s.color ??= palette[i % palette.length]));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, width, height, "font-family": "sans-serif", "font-size": 12, role: "img" },
    svg("title", {}, `${yLabel} against ${xLabel}`),
    svg("rect", { width, height, fill: "#fff" }),
    x.ticks.map(([v, label]) => [grid(px(v), top, px(v), bottom), text(px(v), bottom + 16, "middle", label)]),
    y.ticks.map(([v, label]) => [grid(left, py(v), right, py(v)), text(left - 6, py(v) + 4, "end", label)]),
    text((left + right) / 2, bottom + 36, "middle", xLabel),
    text(-(top + bottom) / 2, 12, "middle", yLabel, { transform: "rotate(-90)" }),
    series.map((s) => [
      s.line && svg("polyline", { points: s.points.map(([a, b]) => `${px(a)},${py(b)}`).join(" "), fill: "none", stroke: s.color, "stroke-width": 2 }),
      s.marks && s.points.map(([a, b, tip]) =>
        svg("circle", { cx: px(a), cy: py(b), r: s.points.length > 60 ? 1.5 : 4, fill: s.color }, svg("title", {}, tip))),
    ]),
    named.map((s, i) => {
      const [a, b] = [left + (i % 2) * 245, bottom + 56 + 16 * (i >> 1)];
      return [svg("circle", { cx: a, cy: b - 4, r: 4, fill: s.color }), text(a + 9, b, "start", shorten(s.name, 31))];
    }));
}

function saveButton(holder) {
  const save = () => {
    const file = new Blob([new XMLSerializer().serializeToString(holder.firstChild)], { type: "image/svg+xml" });
    el("a", { href: URL.createObjectURL(file), download: "plot.svg" }).click();
  };
  return el("button", { onclick: save }, "Save SVG");
}

const timeLabels = new Map([["Kernel_Ns", "kernel time"], ["Simulated_Ns", "simulated time"], ["TotalDurationNs", "kernel time"]]);

/** Plots one column of a table against another, both the reader's to choose. The other dimensions make the series. */
function explorer(table, dimensions, preferred) {
  const ys = table.columns.filter((column) => table.numeric(column) && !dimensions.includes(column));
  const xs = [...dimensions, ...ys].filter((column) => table.varies(column));
  if (!xs.length || !ys.length) return null;
  let yColumn = [...preferred, ...ys.filter((column) => table.varies(column)).reverse()].find((column) => ys.includes(column)) ?? ys[0];
  const measurable = (column) => column !== yColumn && keyScale(distinct(table.values(column))).numeric;
  const keys = xs.filter((column) => report.keys.includes(column));
  let xColumn = keys.find(measurable) ?? keys[0] ?? xs.find(measurable) ?? xs[0];
  const holder = el("div");

  function draw() {
    const rows = table.rows.filter((row) => row.get(xColumn) !== "" && row.get(yColumn) !== "");
    if (!rows.length) return holder.replaceChildren(note("No row has both values."));
    const x = keyScale(distinct(rows.map((row) => row.get(xColumn))));
    const isTime = timeLabels.has(yColumn) || yColumn.endsWith("_ns");
    const [unit, length] = isTime ? timeUnit(rows.reduce((most, row) => Math.max(most, row.get(yColumn)), 0)) : ["", 1];
    const others = dimensions.filter((column) => column !== xColumn && table.varies(column));
    const label = (row) => others.map((column) => (column === "Kernel_Name" ? "" : column + "=") + row.get(column)).join(" ");
    const series = [...Map.groupBy(rows, label)].map(([name, members]) => {
      const points = members.map((row) =>
        [x.number.get(row.get(xColumn)), row.get(yColumn) / length, `${name} ${xColumn}=${row.get(xColumn)}: ${row.get(yColumn)}`]);
      const single = distinct(points.map(([v]) => v)).length === points.length;
      return { name, points: points.sort((a, b) => a[0] - b[0]), line: x.numeric && single, marks: true };
    });
    const y = makeScale(series.flatMap((s) => s.points.map(([, v]) => v)), { zero: true });
    const yLabel = isTime ? `${timeLabels.get(yColumn) ?? yColumn.slice(0, -3)} (${unit})` : yColumn;
    holder.replaceChildren(plot({ x, y, xLabel: xColumn, yLabel, series }));
  }

  draw();
  return el("figure", {},
    select("Plot", ys, ys.indexOf(yColumn), (i) => ((yColumn = ys[i]), draw())),
    select("against", xs, xs.indexOf(xColumn), (i) => ((xColumn = xs[i]), draw())),
    saveButton(holder), holder);
}

/** Places each kernel under its two roofs: memory bandwidth, and the peak for its own mix of instructions. */
function roofline(rows, label) {
  rows = rows.filter((row) => row.get("Arithmetic_Intensity") > 0 && row.get("GFLOPs") > 0).slice(0, palette.length);
  if (!rows.length) return null;
  const read = (row) => ["Arithmetic_Intensity", "GFLOPs", "Memory_Roof_GBps", "Compute_Roof_GFLOPs"].map((column) => +row.get(column));
  const x = makeScale(rows.map(read).flatMap(([intensity, , memory, compute]) => [intensity, compute / memory]), { log: true });
  const [least, most] = [x.ticks[0][0], x.ticks.at(-1)[0]];
  const roofs = rows.map(read).map(([, , memory, compute]) =>
    ({ points: [[least, least * memory], [compute / memory, compute], [most, compute]], line: true, color: "#afb8c1" }));
  const kernels = rows.map((row, i) => {
    const [intensity, rate] = read(row);
    const tip = `${label(row)}: ${rounded(rate)} GFLOP/s at ${rounded(intensity)} FLOP/B`;
    return { name: label(row), points: [[intensity, rate, tip]], marks: true, color: palette[i] };
  });
  const series = [...roofs, ...kernels];
  const y = makeScale(series.flatMap((s) => s.points.map(([, v]) => v)), { log: true });
  const holder = el("div", {}, plot({ x, y, xLabel: "FLOPs for each byte beyond L2", yLabel: "GFLOP/s", series }));
  return el("figure", {}, el("label", {}, "Roofline"), saveButton(holder), holder);
}

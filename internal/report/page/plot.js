// Line and scatter plots, as SVG that stands alone when it is saved.

const letterWidth = 6.7; // at most, on average, in the plots' font

/** Returns the width for a figure, which on a narrow screen is drawn narrower and not smaller. */
const figureWidth = (most) => Math.max(Math.min(most, document.querySelector("main").clientWidth), 300);

const svgText = (x, y, anchor, words, more = {}) => svg("text", { x, y, "text-anchor": anchor, ...more }, words);

const picture = (width, height, title, ...content) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, width, height, "font-family": "sans-serif", "font-size": 12, role: "img" },
    svg("title", {}, title), svg("rect", { width, height, fill: "#fff" }), content);

/** Writes a tick briefly, in the notation that suits the largest on its axis. */
function tickLabel(v, largest) {
  if (v !== 0 && Math.abs(v) < 1e-3) return (+v.toPrecision(4)).toExponential();
  return largest >= 1e5 ? (v < 0 ? "-" : "") + scaled(Math.abs(v)).replace(" ", "") : rounded(v);
}

/** Returns a scale for some values: where each lies from 0 to 1, and the ticks. */
function makeScale(values, { log = false, zero = false } = {}) {
  let low = values.reduce((a, b) => Math.min(a, b));
  let high = values.reduce((a, b) => Math.max(a, b));
  if (log) {
    [low, high] = [Math.floor(Math.log10(low)), Math.floor(Math.log10(high)) + 1];
    const ticks = Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i));
    return { at: (v) => (Math.log10(v) - low) / (high - low), ticks: ticks.map((v) => [v, tickLabel(v, v < 1 ? v : Infinity)]) };
  }
  if (zero) [low, high] = [Math.min(low, 0), Math.max(high, 0)];
  if (high === low) high = low + 1;
  const step = niceStep((high - low) / 5);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
  return { at: (v) => (v / step - first) / (last - first), ticks: ticks.map((v) => [v, tickLabel(v, Math.max(-low, high))]) };
}

function niceStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((m) => m * power >= rough);
}

/** Returns a scale over the values of a key, labelled as they were typed. Text is spaced evenly. */
function keyScale(texts, shown = (text) => text) {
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
  const ticks = texts.map((text, i) => [numbers[i], shown(text)]);
  return { at, ticks, numeric, number: new Map(texts.map((text, i) => [text, numbers[i]])) };
}

/** Cuts names to a length, each from where it first differs from the others, so that no two read alike. */
function tellApart(names, most) {
  return names.map((name) => {
    const alike = names.filter((other) => other !== name && shorten(other, most) === shorten(name, most));
    if (!alike.length) return shorten(name, most);
    const same = Math.max(...alike.map((other) => name.split("").findIndex((letter, i) => letter !== other[i])), 0) || name.length;
    const head = Math.floor(most / 3);
    return name.slice(0, head) + "…" + shorten(name.slice(Math.max(same - head, head)), most - head - 1);
  });
}

/** Chooses the labels along the x axis. Numbers that would overlap are left out, and text is slanted. */
function xLabels(x, length) {
  const mostLetters = 24;
  const labels = tellApart(x.ticks.map(([, label]) => label), mostLetters);
  const longest = Math.max(...labels.map((label) => label.length)) * letterWidth;
  const slanted = x.numeric === false && longest + 8 > length / x.ticks.length;
  const room = slanted ? 16 : longest + 8;
  const kept = [];
  x.ticks.forEach(([v], i) => {
    if (!kept.length || (x.at(v) - x.at(kept.at(-1)[0])) * length >= room) kept.push([v, labels[i]]);
  });
  return { kept, slanted, height: slanted ? longest * Math.SQRT1_2 + 14 : 18 };
}

/** Lays out a legend in lines. A name that is longer than a line goes on in the next. */
function legendOf(series, width, top) {
  const named = series.filter((s) => s.name);
  const perLine = Math.floor((width - 26) / letterWidth);
  const names = tellApart(named.slice(0, palette.length).map((s) => s.name), 2 * perLine);
  let [x, y] = [8, top];
  const nodes = names.map((name, i) => {
    const lines = name.length <= perLine ? [name] : [name.slice(0, perLine), name.slice(perLine)];
    const length = lines[0].length * (letterWidth + 0.4) + 24;
    if (x > 8 && x + length > width) [x, y] = [8, y + 16];
    const entry = [svg("circle", { cx: x, cy: y - 4, r: 4, fill: named[i].color }), lines.map((line, n) => svgText(x + 9, y + 14 * n, "start", line))];
    x += length;
    y += 14 * (lines.length - 1);
    return entry;
  });
  if (named.length > names.length) nodes.push(svgText(4, (y += 16), "start", `and ${named.length - names.length} more: point at one for its name`));
  return { nodes, bottom: named.length ? y + 8 : top - 10 };
}

/** Writes each line's label along it, where it covers least of the labels so far, the marks and the other lines. */
function lineLabels(series, px, py) {
  const [above, below, across] = [-4, 12, 4]; // from the line to the foot of the letters
  const inPixels = (s) => s.points.map(([a, b]) => [px(a), py(b)]);
  const lines = series.filter((s) => s.label);
  const taken = series.filter((s) => s.marks).flatMap(inPixels); // and then points of the labels
  const distanceToLine = ([a, b], [[x1, y1], [x2, y2]]) =>
    (a < x1 || a > x2 ? Infinity : Math.abs((x2 - x1) * (b - y1) - (y2 - y1) * (a - x1)) / Math.hypot(x2 - x1, y2 - y1));
  return lines.map((s) => {
    const [[x1, y1], [x2, y2]] = inPixels(s);
    const [angle, length, own] = [Math.atan2(y2 - y1, x2 - x1), Math.hypot(x2 - x1, y2 - y1), s.label.length * 6];
    const point = (d, lift) => [x1 + d * Math.cos(angle) - lift * Math.sin(angle), y1 + d * Math.sin(angle) + lift * Math.cos(angle)];
    const others = lines.filter((other) => other !== s).map(inPixels);
    const harm = (p) =>
      100 * taken.some(([a, b]) => Math.hypot(a - p[0], b - p[1]) < 12) + others.some((line) => distanceToLine(p, line) < 7);
    const places = [];
    for (let along = 14; along + own <= Math.max(length, own + 14); along += 8) {
      for (const offset of [above, below, across]) {
        const start = y1 === y2 ? length - own - along : along;
        const covered = Array.from({ length: own / 6 + 1 }, (_, i) => point(start + 6 * i, offset - across));
        places.push({ start, offset, covered, harm: covered.reduce((sum, p) => sum + harm(p), offset === across ? 0.5 : 0) });
      }
    }
    const best = places.reduce((a, b) => (b.harm < a.harm ? b : a));
    taken.push(...best.covered);
    return svg("g", { transform: `translate(${point(best.start, best.offset)}) rotate(${(angle * 180) / Math.PI})` },
      best.offset === across && svg("rect", { x: -2, y: -across - 2, width: own + 6, height: 4, fill: "#fff" }),
      svgText(0, 0, "start", s.label, { fill: s.color, "font-size": 11, stroke: "#fff", "stroke-width": 3, "paint-order": "stroke" }));
  });
}

/** Draws series, each {name, points: [[x, y, tooltip]], line, marks, bars, color}. One of two points may have a label. */
function plot({ x, y, xLabel, yLabel, series }) {
  series.forEach((s, i) => (s.color ??= palette[i % palette.length]));
  const width = figureWidth(560);
  const [top, bottom, right] = [14, width < 450 ? 246 : 286, width - 22];
  let left = 26 + Math.max(...y.ticks.map(([, label]) => label.length)) * letterWidth;
  let labels = xLabels(x, right - left);
  if (labels.slanted) left = Math.max(left, labels.kept[0][1].length * letterWidth * Math.SQRT1_2 - x.at(labels.kept[0][0]) * (right - left) / 2);
  labels = xLabels(x, right - left);
  const px = (v) => +(left + x.at(v) * (right - left)).toFixed(1);
  const py = (v) => +(bottom - y.at(v) * (bottom - top)).toFixed(1);
  const grid = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, stroke: "#e4e8ec" });
  const xTick = ([v, label]) => labels.slanted
    ? svgText(0, 0, "end", label, { transform: `translate(${px(v) + 4},${bottom + 12}) rotate(-45)` })
    : svgText(Math.min(px(v), width - (label.length * letterWidth) / 2), bottom + 16, "middle", label);
  const barWidth = Math.min((0.8 * (right - left)) / x.ticks.length / series.length, 44);
  const bar = (s, i) => ([a, b, tip]) => svg("rect", {
    x: px(a) + (i - series.length / 2) * barWidth, y: Math.min(py(b), py(0)), width: barWidth, height: Math.abs(py(b) - py(0)), fill: s.color,
  }, svg("title", {}, tip));
  const names = legendOf(series, width, bottom + labels.height + 38);
  return picture(width, names.bottom, `${yLabel} against ${xLabel}`,
    labels.kept.map((tick) => [x.numeric !== false && grid(px(tick[0]), top, px(tick[0]), bottom), xTick(tick)]),
    y.ticks.map(([v, label]) => [grid(left, py(v), right, py(v)), svgText(left - 6, py(v) + 4, "end", label)]),
    svgText((left + right) / 2, bottom + labels.height + 18, "middle", xLabel),
    svgText(-(top + bottom) / 2, 12, "middle", shorten(yLabel, Math.floor((bottom - top) / letterWidth)), { transform: "rotate(-90)" }),
    series.map((s) =>
      s.line && svg("polyline", { points: s.points.map(([a, b]) => `${px(a)},${py(b)}`).join(" "), fill: "none", stroke: s.color, "stroke-width": 2 })),
    lineLabels(series, px, py),
    series.map((s, i) => [
      s.bars && s.points.map(bar(s, i)),
      s.marks && s.points.map(([a, b, tip]) =>
        svg("circle", { cx: px(a), cy: py(b), r: s.radius ?? (s.points.length > 60 ? 1.5 : 4), fill: s.color }, svg("title", {}, tip))),
    ]),
    names.nodes);
}

/** Makes a figure of a picture, if there is one. */
function saveable(caption, drawing) {
  const holder = el("div", {}, drawing);
  return drawing && el("figure", {}, el("label", {}, caption), saveButton(holder), holder);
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
    const x = keyScale(distinct(rows.map((row) => row.get(xColumn))), keyValues.get(xColumn));
    const isTime = timeLabels.has(yColumn) || yColumn.endsWith("_ns");
    const [unit, length] = isTime ? timeUnit(rows.reduce((most, row) => Math.max(most, row.get(yColumn)), 0)) : ["", 1];
    const others = dimensions.filter((column) => column !== xColumn && table.varies(column));
    const label = (row) => others.map((column) => (column.endsWith("_Name") ? "" : column + "=") + shownValue(row, column)).join(" ");
    const series = [...Map.groupBy(rows, label)].map(([name, members]) => {
      const points = members.map((row) =>
        [x.number.get(row.get(xColumn)), row.get(yColumn) / length, `${name} ${xColumn}=${row.get(xColumn)}: ${row.get(yColumn)}`]);
      const single = distinct(points.map(([v]) => v)).length === points.length;
      return { name, points: points.sort((a, b) => a[0] - b[0]), line: x.numeric && single, bars: !x.numeric && single, marks: x.numeric || !single };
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

// A kernel's traffic at each level of memory, as a chart and as a roofline.

const levelColors = { LDS: "#8250df", L1: "#0969da", GL1: "#0e8a94", L2: "#1a7f37", L3: "#9a6700", DRAM: "#d1520c", PCIe: "#bf3989", xGMI: "#57606a" };

/** Draws the levels as boxes, from the waves down. Each is a row of kernel_memory.csv. */
function memoryChart(levels) {
  const named = (names) => names.flatMap((name) => levels.filter((row) => row.get("Level") === name));
  const chain = named(["L1", "GL1", "L2", "L3", "DRAM"]);
  const belowL2 = 2 + chain.findIndex((row) => row.get("Level") === "L2");
  const [width, gutter, boxHeight, gap, top] = [figureWidth(440), 20, 52, 34, 26];
  const boxWidth = (width - gutter - 2) / 2;
  const boxTop = (line) => top + gap + (line - 1) * (boxHeight + gap);
  const middle = (line) => (line === 0 ? top / 2 : boxTop(line) + boxHeight / 2);
  const wire = (d) => svg("path", { d, fill: "none", stroke: "#8c959f", "stroke-width": 1.5 });

  function box(row, x, line) {
    const [y, name, share] = [boxTop(line), row.get("Level"), +row.get("Peak_Percent")];
    const [read, written] = [+row.get("Read_Bytes"), +row.get("Write_Bytes")];
    const traffic = name === "LDS" ? [`↕ ${bytes(read)}`] : [`↑ ${bytes(read)} read`, `↓ ${bytes(written)} written`];
    return svg("g", { opacity: read + written > 0 ? 1 : 0.5 },
      svg("title", {}, `${name}: ${rate(+row.get("GBps"))} of a peak of ${rate(+row.get("Peak_GBps"))}`),
      traffic.map((words, i) => svgText(x + 22, y - 6 - 13 * (traffic.length - 1 - i), "start", words, { "font-size": 11 })),
      svg("rect", { x, y, width: boxWidth, height: boxHeight, rx: 4, fill: "#f6f8fa", stroke: levelColors[name] }),
      svgText(x + 7, y + 16, "start", name, { "font-weight": "bold", fill: levelColors[name] }),
      row.get("Hit_Percent") && svgText(x + boxWidth - 7, y + 16, "end", `${percent(+row.get("Hit_Percent"))} hit`),
      svgText(x + 7, y + 33, "start", rate(+row.get("GBps")), { "font-size": 11 }),
      svgText(x + boxWidth - 7, y + 33, "end", `${percent(share)} of peak`, { "font-size": 11 }),
      svg("rect", { x: x + 7, y: y + 39, width: boxWidth - 14, height: 6, fill: "#d8dee4" }),
      svg("rect", { x: x + 7, y: y + 39, width: ((boxWidth - 14) * Math.min(share, 100)) / 100, height: 6, fill: levelColors[name] }));
  }

  const sideX = 1 + boxWidth + gutter;
  const beside = (row, from, line) => [wire(`M${1 + boxWidth},${middle(from)}h${gutter / 2}V${middle(line)}H${sideX}`), box(row, sideX, line)];
  const links = named(["PCIe", "xGMI"]);
  const height = boxTop(Math.max(chain.length, belowL2 + links.length - 1)) + boxHeight + 2;
  return picture(width, height, "Traffic at each level of memory",
    wire(`M15,${top}V${boxTop(chain.length)}`),
    svg("rect", { x: 1, y: 1, width: boxWidth, height: top - 1, rx: 4, fill: "#f6f8fa", stroke: "#57606a" }),
    svgText(8, 18, "start", "Waves", { "font-weight": "bold" }),
    chain.map((row, i) => box(row, 1, i + 1)),
    named(["LDS"]).map((row) => beside(row, 0, 1)),
    links.map((row, i) => beside(row, belowL2 - 1, belowL2 + i)));
}

/** Draws roofs, each {name, value, color}, and marks, each {name, intensity, rate, color}. Slopes are in GB/s, ceilings in GFLOP/s. */
function roofPlot({ slopes, ceilings, marks, xLabel }) {
  const [highest, steepest] = [ceilings, slopes].map((roofs) => Math.max(...roofs.map((roof) => roof.value)));
  const ridges = slopes.map((slope) => highest / slope.value);
  const x = makeScale([...marks.map((m) => m.intensity), ...ridges.flatMap((ridge) => [ridge / 10, 2 * ridge])], { log: true });
  const [least, most] = [x.ticks[0][0], x.ticks.at(-1)[0]];
  const y = makeScale([...marks.map((m) => m.rate / 1.5), ...ceilings.map((c) => c.value), 1.5 * highest, highest / 30], { log: true });
  const lowest = y.ticks[0][0];
  const line = (roof, points) => ({ points, line: true, color: roof.color, label: roof.name });
  const rising = slopes.toSorted((a, b) => b.value - a.value).map((roof) => {
    const start = Math.max(least, lowest / roof.value);
    return line(roof, [[start, start * roof.value], [highest / roof.value, highest]]);
  });
  const flat = ceilings.toSorted((a, b) => b.value - a.value).map((roof) =>
    line(roof, [[Math.max(least, roof.value / steepest), roof.value], [most, roof.value]]));
  const isNear = (a, b) => Math.abs(x.at(a.intensity) - x.at(b.intensity)) + Math.abs(y.at(a.rate) - y.at(b.rate)) < 0.012;
  const points = marks.map((m, i) => ({
    radius: Math.min(4 + 2.5 * marks.slice(i + 1).filter((later) => isNear(m, later)).length, 12), // so that it shows behind those
    name: m.name, marks: true, color: m.color, points: [[m.intensity, m.rate, `${m.name}: ${rounded(m.rate)} GFLOP/s at ${rounded(m.intensity)} FLOP/B`]],
  }));
  return plot({ x, y, xLabel, yLabel: "GFLOP/s", series: [...rising, ...flat, ...points] });
}

const computeRoof = (value, color = "#57606a") => ({ name: `${scaled(value * 1e9)}FLOP/s`, value, color });
const hasFLOPs = (row) => row.get("GFLOPs") > 0 && row.get("Compute_Roof_GFLOPs") > 0;

/** Places one kernel under a roof for each level that it used, and under the peak for its own mix of instructions. */
function levelRoofline(kernel, levels) {
  const used = levels.filter((row) => row.get("GBps") > 0 && (row.get("Peak_Percent") >= 1 || !["PCIe", "xGMI"].includes(row.get("Level"))));
  if (!hasFLOPs(kernel) || !used.length) return null;
  const of = (row) => ({ name: row.get("Level"), color: levelColors[row.get("Level")] });
  return roofPlot({
    slopes: used.map((row) => ({ ...of(row), name: `${row.get("Level")} ${rate(+row.get("Peak_GBps"))}`, value: +row.get("Peak_GBps") })),
    ceilings: [computeRoof(+kernel.get("Compute_Roof_GFLOPs"))],
    marks: used.map((row) => ({ ...of(row), intensity: kernel.get("GFLOPs") / row.get("GBps"), rate: +kernel.get("GFLOPs") })),
    xLabel: "FLOPs for each byte of the level",
  });
}

/** Places several kernels under their roofs for the traffic beyond L2. */
function roofline(rows, label, color = (_, i) => palette[i]) {
  const all = rows.filter((row) => hasFLOPs(row) && row.get("Arithmetic_Intensity") > 0 && row.get("Memory_Roof_GBps") > 0);
  rows = all.slice(0, palette.length);
  if (!rows.length) return null;
  // Kernels share a roof that is the same to two digits. One that a kernel has to itself takes that kernel's colour.
  const roofs = (column) => [...Map.groupBy(rows, (row) => (+row.get(column)).toPrecision(2)).values()].map(([first, ...others]) =>
    ({ value: +first.get(column), color: others.length ? "#57606a" : color(first, rows.indexOf(first)) }));
  return saveable(all.length > rows.length ? `Roofline of the first ${rows.length} of ${all.length}` : "Roofline", roofPlot({
    slopes: roofs("Memory_Roof_GBps").map((roof) => ({ ...roof, name: rate(roof.value) })),
    ceilings: roofs("Compute_Roof_GFLOPs").map((roof) => computeRoof(roof.value, roof.color)),
    marks: rows.map((row, i) => ({ name: label(row), color: color(row, i), intensity: +row.get("Arithmetic_Intensity"), rate: +row.get("GFLOPs") })),
    xLabel: "FLOPs for each byte beyond L2",
  }));
}

// The timeline: a row for each host thread, queue and engine, on a canvas that zooms and pans.

const sliceColors = { api: "#8c959f", untimed: "#b6d4f5", copy: "#7d6b57", transfer: "#3d4753", preemption: "#cf222e", migration: "#8250df" };

/** Returns a series' name without its unit, and how to write its values. */
function seriesUnit(name) {
  if (name.endsWith("_GBps")) return [name.slice(0, -5).replaceAll("_", " "), rate];
  return name === "OccupancyPercent" ? ["Occupancy", percent] : [name, rounded];
}

function timeline({ lanes, kinds, series }, kernelColor) {
  const byGroup = (a, b) => (a.group === "Host" ? "" : a.group).localeCompare(b.group === "Host" ? "" : b.group, "en", { numeric: true });
  series = (series ?? []).toSorted(byGroup);
  lanes = (lanes ?? []).filter((lane) => lane.slices?.length);
  const order = (lane) => (lane.group === "Host" ? "" : lane.group) + " " + lane.name;
  lanes.sort((a, b) => order(a).localeCompare(order(b), "en", { numeric: true }));
  if (!lanes.length) return note("Nothing happened.");
  const [axisHeight, rowHeight, seriesHeight, mostLanes] = [22, 22, 30, 300];
  const labelWidth = Math.min(250, Math.round(0.38 * document.querySelector("main").clientWidth));
  const hidden = lanes.splice(mostLanes).length;
  const end = Math.max(...lanes.map((lane) => lane.slices.at(-1)[1]), 0.001);
  const seriesTop = axisHeight + lanes.length * rowHeight + 4;
  const height = seriesTop + series.length * seriesHeight;
  let [from, to] = [0, end]; // microseconds
  const hint = "Scroll to zoom, drag to pan, double-click to see all.";
  const hover = el("div", { class: "note hover" }, hint);
  const canvas = el("canvas", { style: `height:${height}px`, role: "img", "aria-label": [...lanes, ...series].map((l) => `${l.group}: ${l.name}`).join(", ") });
  const perPixel = () => (to - from) / (canvas.clientWidth - labelWidth);
  const timeAt = (event) => from + (event.offsetX - labelWidth) * perPixel();

  function draw() {
    const width = canvas.clientWidth;
    if (width <= labelWidth) return;
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const g = canvas.getContext("2d");
    g.scale(devicePixelRatio, devicePixelRatio);
    g.font = "11px sans-serif";
    const px = (t) => Math.min(Math.max(labelWidth + (t - from) / perPixel(), labelWidth), width);
    const step = niceStep((to - from) / Math.min(8, (width - labelWidth) / 70));
    const [unit, length] = timeUnit(to * 1e3);
    for (let i = Math.ceil(from / step); i * step <= to; i++) {
      g.fillStyle = "#e4e8ec";
      g.fillRect(px(i * step), 4, 1, height);
      g.fillStyle = "#59636e";
      const label = `${+((i * step * 1e3) / length).toPrecision(10)} ${unit}`;
      if (px(i * step) + g.measureText(label).width + 4 < width) g.fillText(label, px(i * step) + 4, 14);
    }
    lanes.forEach((lane, row) => {
      const y = axisHeight + row * rowHeight;
      g.fillStyle = "#1c2128";
      const name = labelWidth < 200 ? lane.name.replace("Process ", "P").replace("preemptions", "preempt.") : lane.name;
      g.fillText(`${lane.group}: ${name}`, 0, y + 14, labelWidth - 8);
      for (const [start, stop, kind, count] of lane.slices) {
        if (stop < from || start > to) continue;
        const [category, name] = kinds[kind];
        const w = px(stop) - px(start);
        g.fillStyle = category === "kernel" ? kernelColor(name) : sliceColors[category];
        g.globalAlpha = name === "preempted" ? 0.45 : 1;
        g.fillRect(Math.min(px(start), width - 1), y + 2, w > 3 ? w - 1 : Math.max(w, 1), rowHeight - 4);
        g.globalAlpha = 1;
        g.fillStyle = category === "untimed" ? "#1c2128" : "#fff";
        if (w > 36) g.fillText(shorten(count > 1 ? `${count} slices` : shownKernel(name), Math.floor(w / 6.8)), px(start) + 4, y + 15, w - 6);
      }
    });
    series.forEach((s, row) => drawSeries(g, s, seriesTop + row * seriesHeight, px));
  }

  /** Draws a series up to its own highest value, which its label gives. */
  function drawSeries(g, { group, name, steps }, y, px) {
    const [words, format] = seriesUnit(name);
    const highest = steps.reduce((most, [, , value]) => Math.max(most, value), 0);
    g.fillStyle = "#1c2128";
    g.fillText(`${group}: ${words}`, 0, y + 12, labelWidth - 8);
    g.fillStyle = "#59636e";
    g.fillText(`up to ${format(highest)}`, 0, y + 24, labelWidth - 8);
    g.fillStyle = "#d8dee4";
    g.fillRect(labelWidth, y + seriesHeight - 3, canvas.clientWidth, 1);
    g.fillStyle = Object.entries(levelColors).find(([level]) => name.toUpperCase().startsWith(level.toUpperCase() + "_"))?.[1] ?? "#57606a";
    for (const [start, stop, value] of steps) {
      const [left, tall] = [Math.floor(px(start)), ((seriesHeight - 6) * value) / highest];
      if (stop >= from && start <= to) g.fillRect(left, y + seriesHeight - 3 - tall, Math.max(Math.ceil(px(stop)) - left, 1), tall);
    }
  }

  function show(start, span) {
    span = Math.min(Math.max(span, 0.01), end);
    from = Math.min(Math.max(start, 0), end - span);
    to = from + span;
    draw();
  }

  function describe(event) {
    const [t, reach] = [timeAt(event), 2 * perPixel()];
    const under = series[Math.floor((event.offsetY - seriesTop) / seriesHeight)];
    if (under && event.offsetX >= labelWidth) {
      const [words, format] = seriesUnit(under.name);
      return `${words}: ${format(under.steps.find(([a, b]) => a <= t && t < b)?.[2] ?? 0)}, at ${duration(t * 1e3)}`;
    }
    const slices = lanes[Math.floor((event.offsetY - axisHeight) / rowHeight)]?.slices ?? [];
    const found = slices.find(([a, b]) => a <= t && t <= b) ?? slices.find(([a, b]) => a - reach <= t && t <= b + reach);
    if (!found || event.offsetX < labelWidth) return hint;
    const [start, stop, kind, count, bytes] = found;
    const what = kinds[kind][1] + (count > 1 ? ` and ${count - 1} more` : "") + (bytes ? `, ${bytes.toLocaleString("en")} bytes` : "");
    return `${what}: ${kinds[kind][0] === "untimed" ? "untimed" : duration((stop - start) * 1e3)}, at ${duration(start * 1e3)}`;
  }

  fill(canvas, {
    onwheel(event) {
      if (event.offsetX < labelWidth) return;
      event.preventDefault();
      const [t, factor] = [timeAt(event), Math.exp(event.deltaY / 400)];
      show(t - (t - from) * factor, (to - from) * factor);
    },
    onpointermove(event) {
      if (event.buttons) show(from - event.movementX * perPixel(), to - from);
      hover.textContent = describe(event);
    },
    ondblclick: () => show(0, end),
  }, []);
  new ResizeObserver(draw).observe(canvas);
  const used = distinct(kinds.map(([category]) => category));
  const kernels = kinds.filter(([category]) => category === "kernel").map(([, name]) => name).slice(0, palette.length);
  const others = Object.entries(sliceColors).filter(([category]) => category !== "kernel" && used.includes(category));
  const spans = lanes.flatMap((lane) => lane.slices.filter(([, , kind]) => kinds[kind][0] === "kernel"));
  const first = spans.reduce((least, [start]) => Math.min(least, start), end);
  const last = spans.reduce((most, [, stop]) => Math.max(most, stop), 0);
  return el("div", {}, legend([...others, ...tellApart(kernels.map(shownKernel), 40).map((name, i) => [name, kernelColor(kernels[i])])]),
    last - first < end / 2 && last > first && el("button", { onclick: () => show(first - (last - first) / 50, 1.04 * (last - first)) }, "Zoom to the kernels"),
    el("div", { class: series.length ? "scroll tall" : "scroll" }, canvas), hover, hidden && note(`${hidden} more tracks are in trace.json, which Perfetto opens.`));
}

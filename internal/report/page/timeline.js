// The timeline: a row for each host thread, queue and engine, on a canvas that zooms and pans.

const sliceColors = { api: "#8c959f", kernel: "#0969da", untimed: "#b6d4f5", copy: "#9a6700", transfer: "#1a7f37", preemption: "#cf222e" };

function timeline({ lanes, kinds }) {
  lanes = (lanes ?? []).filter((lane) => lane.slices?.length);
  const order = (lane) => (lane.group === "Host" ? "" : lane.group) + " " + lane.name;
  lanes.sort((a, b) => order(a).localeCompare(order(b), "en", { numeric: true }));
  if (!lanes.length) return note("Nothing happened.");
  const [labelWidth, axisHeight, rowHeight, mostLanes] = [250, 22, 22, 300];
  const hidden = lanes.splice(mostLanes).length;
  const end = Math.max(...lanes.map((lane) => lane.slices.at(-1)[1]), 0.001);
  const height = axisHeight + lanes.length * rowHeight;
  let [from, to] = [0, end]; // microseconds
  const hint = "Scroll to zoom, drag to pan, double-click to see all.";
  const hover = el("div", { class: "note hover" }, hint);
  const canvas = el("canvas", { style: `height:${height}px`, role: "img", "aria-label": lanes.map((l) => `${l.group}: ${l.name}`).join(", ") });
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
    const step = niceStep((to - from) / 8);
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
      g.fillText(`${lane.group}: ${lane.name}`, 0, y + 14, labelWidth - 8);
      for (const [start, stop, kind, count] of lane.slices) {
        if (stop < from || start > to) continue;
        const [category, name] = kinds[kind];
        const w = px(stop) - px(start);
        g.fillStyle = sliceColors[category];
        g.globalAlpha = name === "preempted" ? 0.45 : 1;
        g.fillRect(Math.min(px(start), width - 1), y + 2, w > 3 ? w - 1 : Math.max(w, 1), rowHeight - 4);
        g.globalAlpha = 1;
        g.fillStyle = category === "untimed" ? "#1c2128" : "#fff";
        if (w > 36) g.fillText(shorten(count > 1 ? `${count} slices` : name, Math.floor(w / 6.8)), px(start) + 4, y + 15, w - 6);
      }
    });
  }

  function show(start, span) {
    span = Math.min(Math.max(span, 0.01), end);
    from = Math.min(Math.max(start, 0), end - span);
    to = from + span;
    draw();
  }

  function describe(event) {
    const [t, reach] = [timeAt(event), 2 * perPixel()];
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
  return el("div", {}, legend(Object.entries(sliceColors).filter(([category]) => used.includes(category))),
    el("div", { class: "scroll" }, canvas), hover, hidden && note(`${hidden} more tracks are in trace.json, which Perfetto opens.`));
}

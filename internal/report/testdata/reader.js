// Does what a reader would on a sweep's page, and leaves what it saw in an <output>.
{
  const seen = {};
  const canvas = () => document.querySelector("canvas");
  const [labelWidth, axisHeight, rowHeight] = [250, 22, 22];
  const width = canvas().clientWidth - labelWidth;
  const row = canvas().getAttribute("aria-label").split(", ").findIndex((name) => /queue \d+$/.test(name));
  const send = (Kind, type, x, more) => {
    const box = canvas().getBoundingClientRect();
    const where = { clientX: box.left + labelWidth + x, clientY: box.top + axisHeight + (row + 0.5) * rowHeight };
    canvas().dispatchEvent(new Kind(type, { ...where, ...more }));
  };
  const atRightEdge = () => (send(PointerEvent, "pointermove", width - 2), document.querySelector(".hover").textContent);
  const choose = (label, text) => {
    const menu = [...document.querySelectorAll("label")].find((l) => l.firstChild.data === label + " ").lastChild;
    menu.selectedIndex = [...menu.options].findIndex((option) => option.text.startsWith(text));
    menu.dispatchEvent(new Event("change"));
  };

  seen.whole = atRightEdge();
  const [end, span] = [Math.max(...report.timelines[0].lanes.map((lane) => lane.slices?.at(-1)[1] ?? 0)), 1.05];
  send(WheelEvent, "wheel", 0, { deltaY: 400 * Math.log(span / end) });
  seen.zoomed = atRightEdge();
  send(PointerEvent, "pointermove", 0, { buttons: 1, movementX: -width / span });
  seen.panned = atRightEdge();
  send(MouseEvent, "dblclick", 0);
  seen.reset = atRightEdge();
  choose("Point", "size=2MiB");
  seen.otherPoint = atRightEdge();

  choose("Plot", "Instructions");
  window.Blob = class extends Blob {
    constructor(parts, options) {
      super(parts, options);
      seen.file = parts.join("");
    }
  };
  HTMLAnchorElement.prototype.click = function () {
    if (this.href.startsWith("blob:")) seen.fileName = this.download;
  };
  document.querySelector("button").click();
  document.querySelector("main").append(el("output", {}, JSON.stringify(seen)));
}

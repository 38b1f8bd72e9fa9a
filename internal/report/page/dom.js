// Elements and tables. Users' text enters the page only as text nodes and attribute values.

const palette = ["#0969da", "#d1520c", "#1a7f37", "#8250df", "#bf3989", "#9a6700", "#0e8a94", "#57606a",
  "#54aeff", "#fb8f44", "#4ac26b", "#c297ff"];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child));
  return node;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const isNumber = (text) => text !== "" && Number.isFinite(+text);
const distinct = (values) => [...new Set(values)];
const shorten = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);
const rounded = (n) => n.toLocaleString("en", { maximumSignificantDigits: 4 });
const percent = (n) => `${n.toLocaleString("en", { maximumFractionDigits: n < 100 ? 1 : 0 })}%`;

/** Keeps every digit of a whole number, and four of any other. */
const formatNumber = (n) => (Math.abs(n) >= 1000 || Number.isInteger(n) ? Math.round(n).toLocaleString("en") : rounded(n));

/** Returns three digits, a space and an SI prefix. */
function scaled(n) {
  const [prefix, size] = [["P", 1e15], ["T", 1e12], ["G", 1e9], ["M", 1e6], ["k", 1e3]].find(([, size]) => n >= size) ?? ["", 1];
  return `${+(n / size).toPrecision(3)} ${prefix}`;
}

const rate = (gigabytes) => `${scaled(gigabytes * 1e9)}B/s`;

function bytes(n) {
  const [unit, size] = [["TiB", 2 ** 40], ["GiB", 2 ** 30], ["MiB", 2 ** 20], ["KiB", 2 ** 10]].find(([, size]) => n >= size) ?? ["B", 1];
  return `${rounded(n / size)} ${unit}`;
}

/** Drops the directories and the file extension that all of some names share. */
function trimmed(names) {
  const shared = (pattern) => distinct(names.map((name) => name.match(pattern)?.[0]).filter((part) => part));
  const drop = (pattern) => shared(pattern).length === 1 && (names = names.map((name) => name.replace(pattern, "")));
  const whole = names;
  drop(/^[^\s=]*\//);
  drop(/\.(ya?ml|star)$/);
  return distinct(names).length === distinct(whole).length ? names : whole;
}

/** Returns a function that gives a key's value as the page shows it. */
function shownValues(values) {
  const short = trimmed(values);
  const byValue = new Map(values.map((value, i) => [value, short[i]]));
  return (value) => byValue.get(value) ?? value;
}

const keyValues = new Map(report.keys.map((key) => {
  const stored = [report.tables.points, report.tables.kernel_analysis].find((table) => table?.rows?.length);
  return [key, shownValues(distinct((stored?.rows ?? []).map((row) => row[stored.columns.indexOf(key)])))];
}));

/** Returns a C++ kernel's name without its result and its arguments. */
function bareName(name) {
  if (!name.endsWith(")")) return name;
  let [at, depth] = [name.length, 0];
  do depth += { ")": 1, "(": -1 }[name[--at]] ?? 0;
  while (depth > 0 && at > 0);
  return name.slice(0, at).replace(/^void /, "") || name;
}

const namesakes = Map.groupBy(
  distinct((report.tables.kernel_analysis?.rows ?? []).map((row) => row[report.tables.kernel_analysis.columns.indexOf("Kernel_Name")] ?? "")), bareName);

/** Returns a kernel's bare name, unless that is another's too. */
const shownKernel = (name) => (namesakes.get(bareName(name))?.length === 1 ? bareName(name) : name);

/** Returns a row's value in a column, which is shortened if that is a key's or a kernel's name. */
function shownValue(row, column) {
  const value = row.get(column);
  return column === "Kernel_Name" ? shownKernel(value ?? "") : keyValues.get(column)?.(value) ?? value;
}

const note = (text) => el("p", { class: "note" }, text);

/** Returns the unit of time, and its length, in which ns nanoseconds read best. */
function timeUnit(ns) {
  return [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, length]) => ns >= length) ?? ["ns", 1];
}

function duration(ns) {
  const [unit, length] = timeUnit(ns);
  return `${rounded(ns / length)} ${unit}`;
}

function select(label, options, chosen, change) {
  const items = options.map((text, i) => el("option", i === chosen ? { selected: "" } : {}, text));
  return el("label", {}, label + " ", el("select", { onchange: (e) => change(e.target.selectedIndex) }, items));
}

const legend = (entries) =>
  el("div", { class: "legend" }, entries.map(([text, color]) => el("span", {}, el("i", { style: `background:${color}` }), text)));

/** A CSV file, whose rows are Maps from column to text. */
class Table {
  constructor(stored) {
    this.file = stored?.file;
    this.columns = stored?.columns ?? [];
    this.rows = (stored?.rows ?? []).map((row) => new Map(this.columns.map((column, i) => [column, row[i] ?? ""])));
    this.more = stored?.more ?? 0;
  }

  values(column) {
    return this.rows.map((row) => row.get(column) ?? "").filter((text) => text !== "");
  }

  numeric(column) {
    const values = this.values(column);
    return values.length > 0 && values.every(isNumber);
  }

  varies(column) {
    return distinct(this.values(column)).length > 1;
  }

  /** Draws some columns of some rows. */
  draw(columns = this.columns, rows = this.rows) {
    const most = 1000;
    const shown = columns.filter((column) => this.values(column).length > 0);
    const classes = shown.map((column) => (this.numeric(column) ? "number" : column === "Instruction" ? "code" : column === "Kernel_Name" ? "name" : ""));
    const isQuantity = (column, i) => classes[i] === "number" && !report.keys.includes(column) && !/_Id$|^seed$/.test(column) && this.file !== "run.json";
    const format = (row, column, i) => (isQuantity(column, i) && row.get(column) ? formatNumber(+row.get(column)) : shownValue(row, column));
    const body = rows.slice(0, most).map((row) =>
      el("tr", {}, shown.map((column, i) =>
        el("td", { class: classes[i], title: row.get(column) }, format(row, column, i)))));
    const head = el("tr", {}, shown.map((column, i) => el("th", { class: classes[i] }, column.replaceAll("_", " "))));
    const left = Math.max(rows.length - most, 0) + this.more;
    return [el("div", { class: "scroll" }, el("table", {}, head, body)), left > 0 && note(`${left} more rows are in ${this.file}.`)];
  }
}

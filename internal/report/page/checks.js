// The findings of --check.

function checkFindings() {
  const checks = new Table(report.tables.checks);
  if (!checks.columns.length) return null;
  if (!checks.rows.length) return note("--check found nothing.");
  const place = (row, prefix) => {
    const [source, symbol, instruction] = ["Source", "Function", "Instruction"].map((column) => row.get(prefix + column));
    return symbol && [`${source} ${symbol}: `, el("code", {}, instruction)];
  };
  const id = (row, of) => `(${["X", "Y", "Z"].map((axis) => row.get(`${of}_${axis}`)).join(", ")})`;
  const describe = (row) => {
    const point = report.keys.map((key) => ` with ${key}=${row.get(key)}`).join("");
    const [at, other] = [place(row, ""), place(row, "Other_")];
    const first = `First by work-item ${id(row, "Work_Item")} of workgroup ${id(row, "Workgroup")}, in dispatch ${row.get("Dispatch_Id")}`;
    return el("div", {},
      el("p", {}, el("b", {}, row.get("Kind")), ` in ${row.get("Kernel_Name")}${point}, count ${row.get("Count")}: ${row.get("Description")}`),
      el("ul", {}, at && [el("li", {}, "At ", at), el("li", {}, first)], other && el("li", {}, "Other: ", other)));
  };
  const most = 200;
  const [suppressed, counted] = ["true", "false"].map((value) => checks.rows.filter((row) => row.get("Suppressed") === value));
  const left = Math.max(counted.length - most, 0) + Math.max(suppressed.length - most, 0) + checks.more;
  return [
    counted.slice(0, most).map(describe),
    suppressed.length > 0 && el("details", {}, el("summary", {}, `${suppressed.length} suppressed`), suppressed.slice(0, most).map(describe)),
    left > 0 && note(`${left} more are in ${checks.file}.`),
  ];
}

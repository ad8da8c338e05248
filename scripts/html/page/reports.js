// The views that show a report's result as it is: its totals, plot, tables and notes.

/** @typedef {{name: string, table: PackedTable}} NamedTable */
/** @typedef {{tables: NamedTable[], summary: Row, partial: string[], notes: string[], plot?: string, failed?: string}} Result */

/** @type {(summary: Row, partial: string[]) => HTMLElement} */
function figures(summary, partial) {
  const cards = Object.entries(summary).map(([name, value]) =>
    element(
      "div",
      {},
      element("dt", {}, name.replaceAll("_", " ")),
      element("dd", { id: `figure-${name}` }, showCell(value, { name, partial: partial.includes(name) })),
    ),
  );
  return element("dl", { className: "figures" }, ...cards);
}

/** @type {(named: NamedTable, view: View, domain?: Domain) => HTMLElement} */
function tableSection({ name, table }, view, domain) {
  const rows = rowsOf(table);
  const isTelling = (/** @type {Column} */ column) => column.name !== "bar" && !(domain && column.name === "domain");
  const columns = table.columns.filter(isTelling);
  const title = name === "rows" ? view.title : name.replaceAll("_", " ");
  const link = element("a", { hidden: true }, "Show in the trace");
  const grid = new Grid(columns, rows, {
    label: title,
    height: name === "rows" ? 520 : 320,
    bar: ["cycles", "total", "samples", "total_ns", "busy", "inside"].find((key) => rows[0] && key in rows[0]),
    onSelect(row) {
      const line = row.line ?? row.header;
      if (name === "rows") place.set({ row: rows.indexOf(row) });
      link.hidden = !domain || typeof line !== "number";
      link.href = `#${new URLSearchParams({ view: "trace", domain: domain?.name ?? "", line })}`;
    },
  });
  const count = element(
    "span",
    { className: "count" },
    `${NUMBERS.format(rows.length)} ${rows.length === 1 ? "row" : "rows"}`,
  );
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter ${title}` });
  filter.oninput = () => {
    const wanted = filter.value.toLowerCase();
    grid.setRows(rows.filter((row) => columns.some((column) => `${row[column.name]}`.toLowerCase().includes(wanted))));
    count.textContent = `${NUMBERS.format(grid.rows.length)} of ${NUMBERS.format(rows.length)} rows`;
  };
  const chosen = name === "rows" && rows[Number(place.get("row") ?? -1)];
  if (chosen) requestAnimationFrame(() => grid.choose(chosen));
  const save = button("Save JSON", () => downloadJson(`${view.id}-${name}`, grid.rows));
  const bar = element(
    "div",
    { className: "toolbar" },
    element("h2", {}, title),
    count,
    link,
    rows.length > 12 && filter,
    save,
  );
  return element("section", { id: `table-${name}` }, bar, grid.node);
}

/** @type {(view: View, domain?: Domain) => Promise<(HTMLElement | false)[]>} */
async function reportView(view, domain) {
  /** @type {Result} */
  const result = await unpackJson(view.blob ?? "");
  const svg = result.plot ? await unpackText(result.plot) : "";
  const plot = Object.assign(imageOf(svg), { className: "plot", alt: `A plot of ${view.title}` });
  return [
    Boolean(result.failed) && element("p", { className: "warning" }, result.failed),
    figures(result.summary, result.partial),
    Boolean(svg) &&
      element(
        "section",
        {},
        element("div", { className: "toolbar" }, element("h2", {}, "Plot"), ...saveButtons(view.id, () => svg)),
        plot,
      ),
    ...result.tables.map((named) => named.table.rows.length > 0 && tableSection(named, view, domain)),
    noteList(result.notes),
  ];
}

/** @type {(view: View, about: Row) => Promise<(HTMLElement | false)[]>} */
async function summaryView(view, about) {
  /** @type {Result} */
  const result = await unpackJson(view.blob ?? "");
  const [findings, states] = result.tables.map((named) => rowsOf(named.table));
  const kernels = findings.filter((row) => row.topic === "kernel");
  const bars = states.map((row) => {
    const bar = element("div", { className: row.name.endsWith("_[c]") ? "running" : "waiting" });
    bar.style.width = `${100 * row.share}%`;
    const share = showCell(row.share, { name: "share" });
    return element(
      "div",
      {},
      element("span", {}, row.name.replace(/_\[.\]$/, "")),
      element("b", {}, share),
      element("div", {}, bar),
    );
  });
  const list = findings
    .filter((row) => row.topic !== "kernel")
    .flatMap((row) => [element("dt", {}, row.topic), element("dd", {}, row.finding.replaceAll("`", ""))]);
  const embedded = about.sources.length
    ? `This page embeds copies of these source files: ${about.sources.join(", ")}.`
    : "This page embeds no source file.";
  return [
    ...kernels.map((row) => element("p", { className: "kernel" }, row.finding)),
    ...about.warnings.map((/** @type {string} */ text) => element("p", { className: "warning" }, text)),
    figures(result.summary, result.partial),
    bars.length > 0 &&
      element("section", {}, element("h2", {}, "Where the time went"), element("div", { className: "bars" }, ...bars)),
    element("section", {}, element("h2", {}, "Findings"), element("dl", { className: "findings" }, ...list)),
    noteList([...result.notes, embedded]),
  ];
}

/** @type {(view: View) => Promise<HTMLElement[]>} */
async function flameView(view) {
  /** @type {View[]} */
  const graphs = await unpackJson(view.blob ?? "");
  const holder = element("div");
  let svg = "";
  const savers = saveButtons("flame-graph", () => svg);
  /** @param {string} id */
  async function show(id) {
    const graph = graphs.find((other) => other.id === id) ?? graphs[0];
    svg = graph.blob ? await unpackText(graph.blob) : "";
    for (const saver of savers) saver.hidden = !svg;
    const [, width, height] = svg.match(/viewBox="0 0 (\d+) (\d+)"/) ?? [];
    const srcdoc = `<style>body{margin:0;overflow:hidden}svg{width:100%;height:auto}</style>${svg.replace(/^<\?.*/, "")}`;
    const frame = element("iframe", { srcdoc, title: graph.title, className: "plot", sandbox: "allow-scripts" });
    frame.name = String(new URLSearchParams({ zoom: place.get("zoom") ?? "", search: place.get("search") ?? "" }));
    window.onmessage = ({ source, data }) =>
      source === frame.contentWindow && place.set({ zoom: data.zoom, search: data.search });
    frame.style.aspectRatio = `${width} / ${height}`;
    holder.replaceChildren(svg ? frame : absence(graph.absence ?? ""));
  }
  const first = place.get("graph") ?? graphs.find((graph) => graph.blob)?.id ?? "";
  await show(first);
  const choices = graphs.map((graph) => [graph.id, graph.title + (graph.blob ? "" : " (not collected)")]);
  const choose = chooser("graph", "Stacks", choices, first, (id) => {
    place.set({ graph: id, zoom: undefined });
    show(id);
  });
  return [element("div", { className: "toolbar" }, choose, ...savers), holder];
}

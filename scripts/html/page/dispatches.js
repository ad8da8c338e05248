// Each dispatch: a timeline of those that the host traced, and links to those that have a thread trace.
import { shorten, showNumber } from "./cells.js";
import { groupRows, unpackJson } from "./data.js";
import { button, element, toolbar } from "./elements.js";
import { extentOf, nameColours, spanLane } from "./lanes.js";
import { place } from "./place.js";
import { noteList } from "./prose.js";
import { totalsOf } from "./reports.js";
import { saveButtons } from "./saving.js";
import { reportTable } from "./tables.js";
import { Timeline } from "./timeline.js";

/** @import {Column, Content, Context, Row} from "./data.js" */
/** @import {Result} from "./reports.js" */
/** @import {Scene} from "./scene.js" */

/** @type {(rows: Row[], selected?: Row) => Scene} */
function sceneOf(rows, selected) {
  const spans = rows
    .filter((row) => row.start_ns !== null && row.duration_ns !== null)
    .map((row) => ({ row, name: row.kernel ?? "?", start: row.start_ns, stop: row.start_ns + row.duration_ns }));
  const hasRuns = rows.some((row) => row.run !== rows[0].run);
  const { colourOf, legend } = nameColours(spans);
  const queues = groupRows(spans, ({ row }) => [hasRuns && row.run, row.device, row.queue].filter(Boolean).join(" "));
  /** @type {(span: Row) => Row} */
  const hitOf = ({ row, name }) => ({
    row,
    text: `${shorten(name, 100)}\ndispatch ${row.dispatch ?? "?"}: ${showNumber(row.duration_ns)} ns, from ${showNumber(row.start_ns)}`,
  });
  const lanes = [...queues].map(([label, own]) => spanLane(label, own, colourOf, hitOf));
  const marks = [...queues.values()].flatMap((own, i) =>
    own.filter(({ row }) => row === selected).map(({ start, stop }) => ({ lane: lanes[i], start, stop })),
  );
  const caption = `Dispatches on each queue, from the first${hasRuns ? " of each run" : ""}`;
  return { caption, unit: "ns", lanes, ...extentOf(spans), legend, marks };
}

/** @type {(context: Context) => Promise<Content>} */
export async function dispatchView(context) {
  /** @type {Result} */
  const result = await unpackJson(context.view.blob);
  const timeline = new Timeline("dispatches", ({ row }) => row && hosted?.grid.choose(row));
  // A row of the host's numbers its dispatch in another way, and leads to the first of its domain.
  /** @type {(row: Row, column: Column) => Row | undefined} */
  function linkOf(row, column) {
    if (column.name !== "domain") return undefined;
    const own = context.index.domains.find(
      ({ domain, dispatch }) => domain === row.domain && (!("elapsed_cycles" in row) || dispatch === row.dispatch),
    );
    return own && { ...place.inDomain(own.name), view: "summary" };
  }
  /** @type {(row: Row) => void} */
  function onSelect(row) {
    timeline.show(sceneOf(hosted?.rows ?? [], row));
    timeline.reveal(row.start_ns, row.start_ns + row.duration_ns);
  }
  const tables = result.tables.filter(({ count }) => count > 0);
  const sections = tables.map((named) =>
    reportTable(named, context, named.name === "rows" ? { linkOf, onSelect } : { linkOf }),
  );
  const hosted = tables[0].name === "rows" ? sections[0].table : undefined;
  const savers = saveButtons(context, "dispatches", () => timeline.toSvg());
  const bar = toolbar(
    element("h2", {}, "Timeline"),
    button("Fit", () => timeline.fit()),
    ...savers,
  );
  const notes = [
    ...(context.index.omission ? [`${context.index.omission} Only those are links.`] : []),
    ...result.notes,
  ];
  return {
    nodes: [
      totalsOf(result),
      hosted && element("section", { id: "queues" }, bar, timeline.node),
      ...sections.map(({ node }) => node),
      noteList(notes, context),
    ],
    onShown: () => hosted && timeline.show(sceneOf(hosted.rows, hosted.rows[place.number("row.dispatches.rows")])),
  };
}

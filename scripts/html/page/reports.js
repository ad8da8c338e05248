// The views that show a report's result as it is: its totals, plot, tables and notes.
import { causeBar } from "./causes.js";
import { showCell } from "./cells.js";
import { rowsOf, unpackJson, unpackText } from "./data.js";
import { element, figures } from "./elements.js";
import { toWorst } from "./place.js";
import { plotSection } from "./plots.js";
import { noteList, warning } from "./prose.js";
import { reportTable } from "./tables.js";

/** @import {Content, Context, Row} from "./data.js" */
/** @import {Changes} from "./place.js" */
/** @import {NamedTable} from "./tables.js" */
/**
 * @typedef {object} Result
 * @property {NamedTable[]} tables
 * @property {Row} summary
 * @property {string[]} partial
 * @property {string[]} notes
 * @property {string} [plot]
 * @property {string} [failed]
 * @property {string[]} [lead] Sentences that come first.
 * @property {string[]} [remarks] Notes that come before the tables.
 * @property {Record<string, string>} [styles] Of columns, by name: "share" or "change".
 * @property {Record<string, string>} [colours] Its causes are those of elapsed time, and have these.
 */

/** @type {(row: Row, column: string, isCharge: boolean) => Changes | undefined} */
function targetOf(row, column, isCharge) {
  if (column === "header" || column === "parent") return toWorst("loop", row[column]);
  if (isCharge && column === "line") return toWorst("charge", row.line, row.cause);
  if (isCharge && column === "cause") return toWorst("charge", undefined, row.cause);
  return column === "line" || column === "from_line" ? toWorst("cycles", row[column]) : undefined;
}

/** @type {(result: Result) => HTMLElement | false} */
export function totalsOf({ summary, partial }) {
  const entries = Object.entries(summary).filter(([, value]) => value !== null);
  const shown = entries.map(([name, value]) => [name, showCell(value, { name, partial: partial.includes(name) })]);
  return shown.length > 0 && figures(shown);
}

/** @type {(context: Context) => Promise<Content>} */
export async function reportView(context) {
  /** @type {Result} */
  const result = await unpackJson(context.view.blob);
  const { colours, styles, lead = [] } = result;
  const tables = result.tables.filter(({ count }) => count > 0);
  for (const column of tables.flatMap(({ table }) => table.columns)) column.style = styles?.[column.name];
  const causes = tables.find(({ name }) => name === "causes");
  const hasTrace = context.domain?.views.some(({ id, blob }) => id === "trace" && blob);
  const options = {
    linkOf: (/** @type {Row} */ row, /** @type {string} */ column) =>
      hasTrace ? targetOf(row, column, Boolean(colours)) : undefined,
    classOf: (/** @type {Row} */ row) => (styles ? `is-${row.verdict}`.replace(" ", "-") : ""),
  };
  const nodes = [
    ...lead.map((text, i) => element("p", { className: i ? "" : "lead" }, text)),
    result.failed ? warning(result.failed, context) : undefined,
    totalsOf(result),
    result.remarks && noteList(result.remarks, context),
    colours && causes && causeBar(rowsOf(causes.table), colours),
    result.plot ? plotSection(await unpackText(result.plot), context) : undefined,
    ...tables.map((named) => reportTable(named, context, options).node),
    noteList(result.notes, context),
  ];
  return { nodes };
}

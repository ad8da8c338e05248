// The views that show a report's result as it is: its totals, plot, tables and notes.
import { causeBar } from "./causes.js";
import { showCell } from "./cells.js";
import { rowsOf, unpackJson, unpackText } from "./data.js";
import { element, figures } from "./elements.js";
import { toWorst } from "./place.js";
import { plotSection } from "./plots.js";
import { noteList, warning } from "./prose.js";
import { reportTable } from "./tables.js";

/** @import {Column, Content, Context, Row} from "./data.js" */
/** @import {Changes} from "./place.js" */
/** @import {NamedTable} from "./tables.js" */
/**
 * @typedef {object} Result
 * @property {NamedTable[]} tables
 * @property {Row} summary
 * @property {Column[]} [totals] The entries of `summary`, described as columns.
 * @property {string[]} notes
 * @property {string} [plot]
 * @property {string} [failed]
 * @property {string[]} [lead] Sentences that come first.
 * @property {string[]} [remarks] Notes that come before the tables.
 * @property {boolean} [has_verdicts] Its rows are coloured by their `verdict`.
 * @property {Record<string, string>} [colours] Its causes are those of elapsed time, and have these.
 */

/** @type {(row: Row, column: Column, isCharge: boolean) => Changes | undefined} */
function targetOf(row, { name, style }, isCharge) {
  if (style === "loop") return toWorst("loop", row[name]);
  if (style === "instruction") return isCharge ? toWorst("charge", row[name], row.cause) : toWorst("cycles", row[name]);
  return isCharge && style === "cause" ? toWorst("charge", undefined, row[name]) : undefined;
}

/** @type {(result: Result) => HTMLElement | false} */
export function totalsOf({ summary, totals = [] }) {
  const known = totals.filter(({ name }) => summary[name] !== null);
  return known.length > 0 && figures(known.map((total) => [total.name, showCell(summary[total.name], total)]));
}

/** @type {(context: Context) => Promise<Content>} */
export async function reportView(context) {
  /** @type {Result} */
  const result = await unpackJson(context.view.blob);
  const { colours, has_verdicts, lead = [] } = result;
  const tables = result.tables.filter(({ count }) => count > 0);
  const causes = tables.find(({ name }) => name === "causes");
  const hasTrace = context.domain?.views.some(({ id, blob }) => id === "trace" && blob);
  const options = {
    linkOf: (/** @type {Row} */ row, /** @type {Column} */ column) =>
      hasTrace ? targetOf(row, column, Boolean(colours)) : undefined,
    classOf: (/** @type {Row} */ row) => (has_verdicts ? `is-${row.verdict}`.replace(" ", "-") : ""),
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

// The reports' sentences, with links to what they name.
import { element } from "./elements.js";
import { link, toWorst } from "./place.js";

/** @import {Context, Row} from "./data.js" */
/** @import {Changes} from "./place.js" */

/** @type {Record<string, Changes>} Reports whose view has another id. */
const VIEW_OF_REPORT = {
  advise: { view: "summary" },
  annotate: { view: "trace" },
  check: { view: "evidence" },
  wallclock: { view: "flames", graph: "states", zoom: undefined },
  waves: { view: "trace" },
};
const CODE = /`(?:sqttlua (?<report>\w+)[^`]*|(?<code>[^`]+))`/;

/** @type {(report: string, context: Context) => HTMLElement | undefined} */
export function linkToReport(report, { index, domain }) {
  const changes = VIEW_OF_REPORT[report] ?? { view: report };
  const view = [...(domain?.views ?? []), ...index.views].find(({ id }) => id === changes.view);
  return view && link(changes, view.title);
}

/** @type {(reference: Row) => Changes} */
function targetOf({ header, line, cause, is_wait }) {
  if (header !== null) return toWorst("loop", header);
  return toWorst(is_wait ? "cycles" : "charge", line ?? undefined, cause ?? undefined);
}

/** @type {(found: RegExpExecArray, context: Context, references: Row[]) => Node} */
function nodeOf({ 0: text, groups = {} }, context, references) {
  const reference = references.find((own) => own.text === text);
  if (reference) return link(targetOf(reference), text);
  return (groups.report && linkToReport(groups.report, context)) || element("code", {}, text.slice(1, -1));
}

/** @type {(text: string) => string} The reader has no command line. What says how to collect a trace stays. */
function withoutOptions(text) {
  const isOurs = (/** @type {string} */ clause) =>
    / --(?!att|kernel-trace)\w/.test(clause) && !/rocprofv3|`/.test(clause);
  return text
    .replace(/ \(--(?!att)[a-z-]+\)/g, "")
    .replace(/(; |(?<=\.) )(?:[^;.]|\.(?=\S))*\.?/g, (clause, start) =>
      isOurs(clause) ? (start === "; " && clause.endsWith(".") ? "." : "") : clause,
    );
}

/**
 * The words that `references` has, as rows of the reports' table of that name, lead into the trace.
 * @type {(text: string, context: Context, references?: Row[]) => (Node | string)[]}
 */
export function prose(sentences, context, references = []) {
  const text = withoutOptions(sentences);
  const longestFirst = references.map((own) => own.text).sort((a, b) => b.length - a.length);
  const literals = longestFirst.map((words) => `(?<!\\w)${words.replace(/\W/g, "\\$&")}(?!\\w)`);
  const parts = [];
  let end = 0;
  for (const found of text.matchAll(new RegExp([CODE.source, ...literals].join("|"), "g"))) {
    parts.push(text.slice(end, found.index), nodeOf(found, context, references));
    end = found.index + found[0].length;
  }
  return [...parts, text.slice(end)];
}

/** @type {(notes: string[], context: Context) => HTMLElement} */
export function noteList(notes, context) {
  return element("ul", { className: "notes" }, ...notes.map((note) => element("li", {}, ...prose(note, context))));
}

/** @type {(text: string, context: Context) => HTMLElement} */
export function warning(text, context) {
  return element("p", { className: "warning" }, ...prose(text, context));
}

/** @type {(text: string, context: Context) => HTMLElement} */
export function absence(text, context) {
  const lead = element("strong", {}, "Not in this capture. ");
  return element("p", { className: "absence" }, lead, ...prose(text, context));
}

// The reports' sentences, with links to what they name.
import { element } from "./elements.js";
import { link, toWorst } from "./place.js";

/** @import {Context} from "./data.js" */
/** @import {Changes, Ranking} from "./place.js" */

/** @type {Record<string, Changes>} Reports whose view has another id. */
const VIEW_OF_REPORT = {
  advise: { view: "summary" },
  annotate: { view: "trace" },
  check: { view: "evidence" },
  wallclock: { view: "flames", graph: "states", zoom: undefined },
  waves: { view: "trace" },
};
const CODE = /`(?:sqttlua (?<report>\w+)[^`]*|(?<code>[^`]+))`/;
const IN_TRACE = [
  /loop at instruction (?<header>\d+)|(?<main>main loop)/,
  /instructions? (?<line>\d+)/,
  /(?<=wait at |waited for (?:at once )?by )(?<wait>\d+)/,
  /\b(?<cause>[a-z_]+_(?:wait|stall|issue))\b(?!, instruction)/,
];

/** @type {(report: string, context: Context) => HTMLElement | undefined} */
export function linkToReport(report, { index, domain }) {
  const changes = VIEW_OF_REPORT[report] ?? { view: report };
  const view = [...(domain?.views ?? []), ...index.views].find(({ id }) => id === changes.view);
  return view && link(changes, view.title);
}

/** @type {(found: RegExpExecArray, context: Context, ranking: Ranking) => Node} */
function nodeOf({ 0: text, groups = {} }, context, ranking) {
  const { report, code, header, main, line, wait, cause } = groups;
  if (report || code) return (report && linkToReport(report, context)) || element("code", {}, text.slice(1, -1));
  if (header || main) return link(toWorst("loop", header), text);
  return link(wait ? toWorst("cycles", wait) : toWorst(cause ? "charge" : ranking, line, cause), text);
}

/**
 * With a ranking, instructions, loops and causes lead into the trace.
 * @type {(text: string, context: Context, ranking?: Ranking) => (Node | string)[]}
 */
export function prose(text, context, ranking) {
  const pattern = new RegExp([CODE, ...(ranking ? IN_TRACE : [])].map(({ source }) => source).join("|"), "g");
  const parts = [];
  let end = 0;
  for (const found of text.matchAll(pattern)) {
    parts.push(text.slice(end, found.index), nodeOf(found, context, ranking ?? "cycles"));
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

// The first screen: how long the kernel took, where the time went, and what to change.
import { causeBar } from "./causes.js";
import { groupRows, rowsOf, unpackJson, unpackText } from "./data.js";
import { element, figures, section } from "./elements.js";
import { link, toWorst } from "./place.js";
import { plotCard } from "./plots.js";
import { absence, linkToReport, noteList, prose, warning } from "./prose.js";

/** @import {Content, Context, Row} from "./data.js" */

const LONGEST_NAME = 120;
const MOST_LINES = 8;
const SHARES =
  "Shares are of the traced SIMDs' time, in which each cycle counts once. They say where to look, and promise no gain.";
const SHAPES = "A finding marked * sees the same cycles from another side, and does not add to the rest.";

/** @type {(name: string) => HTMLElement} */
function kernelName(name) {
  if (name.length <= LONGEST_NAME) return element("p", { className: "kernel" }, name);
  return element("details", { className: "kernel" }, element("summary", {}, name), name);
}

/** @type {(finding: Row, references: Row[], context: Context) => HTMLElement} */
function findingItem({ rank, rule, kind, finding, evidence, advice, lines, gain }, references, context) {
  const own = references.filter((reference) => reference.rule === rule);
  /** @type {(text: string, className?: string) => HTMLElement} */
  const sentence = (text, className = "") => element("p", { className }, ...prose(text, context, own));
  /** @type {number[]} */
  const first = (lines ?? []).slice(0, MOST_LINES);
  const links = first.flatMap((line) => [" ", link(toWorst("charge", line), String(line))]);
  return element(
    "li",
    {},
    element("b", {}, `${rank}  ${rule}${kind === "shape" ? "*" : ""}`),
    element(
      "div",
      {},
      sentence(finding, "lead"),
      ...evidence.split("\n").map((/** @type {string} */ text) => sentence(text, "evidence")),
      first.length > 1 && element("p", { className: "evidence" }, "instructions, the costliest first:", ...links),
      sentence(advice),
      gain && element("p", { className: "gain" }, `Gain: ${gain}.`),
    ),
  );
}

/** @type {(data: Row, context: Context) => HTMLElement | false} */
function findingSection(data, context) {
  const findings = rowsOf(data.findings).filter(({ superseded_by }) => !superseded_by);
  const superseded = rowsOf(data.findings).filter(({ superseded_by }) => superseded_by);
  const later = [...groupRows(superseded, ({ superseded_by }) => superseded_by)].map(([winner, own]) =>
    element("p", {}, `Of no use until ${winner} is mended: ${own.map(({ rule }) => rule).join(", ")}.`),
  );
  const items = findings.map((finding) => findingItem(finding, rowsOf(data.references), context));
  if (!items.length && data.no_causes !== undefined) return false;
  return section(
    "Findings",
    items.length
      ? element("ol", { id: "findings", className: "card" }, ...items)
      : element("p", {}, "No rule reached its threshold."),
    ...later,
  );
}

/** @type {(title: string, facts: Row[], references: Row[], context: Context) => HTMLElement | false} */
function factSection(title, facts, references, context) {
  const entries = [...groupRows(facts, ({ topic }) => topic)].flatMap(([topic, own]) => {
    const sentences = own.map(({ finding }) => element("p", {}, ...prose(finding, context, references)));
    const more = own[0].report && linkToReport(own[0].report, context);
    return [element("dt", {}, topic), element("dd", {}, ...sentences), element("dd", {}, more)];
  });
  return entries.length > 0 && section(title, element("dl", { className: "facts card" }, ...entries));
}

/** @type {(data: Row, context: Context) => string[]} */
function notesOf(data, { index }) {
  const unjudged = [...groupRows(rowsOf(data.unjudged), ({ reason }) => reason)];
  return [
    ...(data.no_causes === undefined ? [SHARES] : []),
    ...(rowsOf(data.findings).some(({ kind }) => kind === "shape") ? [SHAPES] : []),
    ...unjudged.map(([reason, own]) => `Not judged (${own.map(({ rule }) => rule).join(", ")}): ${reason}.`),
    index.sources.length
      ? `This page embeds copies of these source files: ${index.sources.join(", ")}.`
      : "This page embeds no source file.",
  ];
}

/** @type {(context: Context) => Promise<Content>} */
export async function summaryView(context) {
  const data = await unpackJson(context.view.blob);
  const causes =
    data.no_causes === undefined
      ? causeBar(rowsOf(data.causes), data.colours)
      : absence(data.no_causes || "No wave was traced instruction by instruction.", context);
  const bound = factSection("How far from the limit", rowsOf(data.bound), [], context);
  const overview = element("div", {}, figures(data.figures), bound);
  const roofline = data.roofline && (await unpackText(data.roofline));
  const nodes = [
    kernelName(data.kernel ?? ""),
    ...[...data.warnings, ...data.notes].map((text) => warning(text, context)),
    element(
      "div",
      { className: "beside" },
      overview,
      roofline && Object.assign(plotCard(roofline), { id: "roofline" }),
    ),
    section("Where the time went", causes, data.sample && element("small", {}, data.sample)),
    findingSection(data, context),
    factSection("In the code", rowsOf(data.facts), rowsOf(data.fact_references), context),
    noteList(notesOf(data, context), context),
  ];
  return { nodes };
}

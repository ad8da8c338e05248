// The ISA reference: every instruction, and which GPUs have each matrix instruction.
import { unpackJson } from "./data.js";
import { chooser, element, toolbar } from "./elements.js";
import { place } from "./place.js";
import { noteList } from "./prose.js";
import { reportTable } from "./tables.js";

/** @import {Content, Context, Row} from "./data.js" */
/** @import {Result} from "./reports.js" */

/** @type {(word: string) => RegExp} It loses its encoding, and * is any text. */
function patternOf(word) {
  const literal = word.replace(/(_e32|_e64|_dpp|_sdwa)+$/i, "").replace(/[^\w*]/g, "\\$&");
  return new RegExp(literal.replaceAll("*", ".*"), "i");
}

/** @type {(text: string) => RegExp[]} One for each word; but a pasted instruction loses its operands. */
function patternsOf(text) {
  const words = text.trim().split(/\s+/);
  const isPasted = words[0].includes("_") && /^([vsa]\d|\d)|[,[(]/.test(words[1] ?? "");
  return (isPasted ? words.slice(0, 1) : words).map(patternOf);
}

/** @type {(row: Row, architecture?: string) => boolean} */
function isOn(row, architecture) {
  return !architecture || (row.architectures?.includes(architecture) ?? (row[architecture] ?? "no") !== "no");
}

/** @type {(context: Context) => Promise<Content>} */
export async function referenceView(context) {
  /** @type {Result} */
  const { tables, notes } = await unpackJson(context.view.blob);
  const [forms, matrix, types] = tables.map((named) => reportTable(named, context));
  const searched = [forms, matrix].map(({ table }) => ({ table, all: table.rows }));
  function update() {
    const [patterns, architecture] = [patternsOf(place.get("instruction") ?? ""), place.get("architecture")];
    for (const { table, all } of searched) {
      table.rows = all.filter((row) => patterns.every((pattern) => pattern.test(row.name)) && isOn(row, architecture));
      table.filter.hidden = true;
      table.update();
    }
  }
  /** @type {(key: string, value: string) => void} */
  function choose(key, value) {
    place.set({ [key]: value });
    update();
  }
  const search = element("input", {
    id: "instruction",
    type: "search",
    size: 44,
    value: place.get("instruction") ?? "",
  });
  search.placeholder = "A name, parts of one, or ds_read*b64";
  search.oninput = () => choose("instruction", search.value);
  const names = [...new Set(searched[0].all.flatMap((row) => row.architectures.split(" ")))].sort();
  const choices = [["", "any"], ...names.map((name) => [name, name])];
  const architecture = chooser("architecture", "Architecture", choices, place.get("architecture") ?? "", (name) =>
    choose("architecture", name),
  );
  update();
  const bar = toolbar(element("label", {}, "Instruction", search), architecture);
  return { nodes: [bar, forms.node, matrix.node, types.node, noteList(notes, context)] };
}

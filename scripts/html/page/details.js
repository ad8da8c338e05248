// What is known of the selected instruction, and of this very execution of it.
import { showCount, showNumber } from "./cells.js";
import { groupRows, rowAt, rowsOf } from "./data.js";
import { element } from "./elements.js";
import { link, toWorst } from "./place.js";
import { CLASSES } from "./trace.js";

/** @import {Row} from "./data.js" */
/** @import {Child} from "./elements.js" */
/** @import {Chosen, Trace} from "./trace.js" */

const MOST_FLOWS = 8;

/** @type {(trace: Trace, execution: number, text: string, id?: string) => HTMLElement} */
function linkToExecution(trace, execution, text, id = "") {
  const { line, time } = rowAt(trace.executed, execution);
  const changes = { wave: trace.waveOf(execution).wave, line, at: time, source: undefined, reveal: 1 };
  return Object.assign(link({ ...changes, "filter.trace.code": undefined }, text), { id });
}

/** @type {(trace: Trace, chosen: Chosen) => Child[]} */
function aboutExecution(trace, { wave, line, execution }) {
  const worst = Object.assign(link(toWorst("charge", line), "worst"), { id: "worst" });
  if (execution === undefined) {
    const own = trace.executionsOf(wave, line);
    const ran = own.length
      ? `it ran this instruction ${showCount(own.length, "time")}`
      : "it never ran this instruction";
    const first = own.length > 0 && linkToExecution(trace, own[0], "first");
    return [
      element("p", { id: "execution" }, `${wave.wave}: ${trace.lackOf(wave) ?? ran}. `, first, first && " ", worst),
    ];
  }
  const [all, { time, duration, stall, idle }] = [trace.executionsOf(wave, line), rowAt(trace.executed, execution)];
  const at = all.indexOf(execution);
  /** It keeps its place, and the focus, where it leads nowhere. @type {(name: string, other?: number) => Child[]} */
  const step = (name, other) => [
    other === undefined
      ? element("span", { id: name, tabIndex: -1, ariaDisabled: true }, name)
      : linkToExecution(trace, other, name, name),
    " ",
  ];
  const costs = [
    showCount(duration, "cycle"),
    stall && `${showNumber(stall)} stalled`,
    idle && `${showNumber(idle)} idle before`,
  ];
  return [
    element("p", {}, ...step("previous", all[at - 1]), ...step("next", all[at + 1]), worst),
    element("p", {}, `Execution ${at + 1} of ${all.length} in this wave`),
    element("p", { id: "execution" }, `At ${showNumber(time)}: ${costs.filter(Boolean).join(", ")}`),
  ];
}

/** @type {(trace: Trace, execution: number) => Child[]} */
function aboutPartners(trace, execution) {
  const partners = trace.partnersOf(execution);
  const isWait = partners.length ? partners[0] < execution : CLASSES[trace.classAt[execution]] === "wait";
  if (!partners.length) return isWait ? [element("p", {}, "It had nothing left to wait for.")] : [];
  const items = partners.reverse().map((other) => {
    const [wait, load] = isWait ? [execution, other] : [other, execution];
    const bound = trace.timesOf(wait).stop - trace.executed.time[load] - (trace.executed.stall[load] || 0);
    const note = isWait
      ? `done within ${showCount(bound, "cycle")}`
      : `for ${showCount(trace.executed.duration[wait], "cycle")}`;
    const text = trace.textOf(trace.executed.line[other]);
    return element("li", {}, linkToExecution(trace, other, text), " ", element("small", {}, note));
  });
  return [
    element("h2", {}, isWait ? "Waited for" : "Waited for by"),
    element("ul", { id: isWait ? "loads" : "waits" }, ...items),
  ];
}

/** @type {(trace: Trace, wave: Row, stay: Row) => Child[]} */
function aboutBarrier(trace, wave, stay) {
  const last = trace.byId.get(stay.last_wave_id);
  if (!last || last === wave) {
    return [element("p", { id: "last" }, last ? "This wave arrived last." : "The last wave to arrive was not traced.")];
  }
  const arrival = trace.firstFrom(last, stay.last_arrived);
  const name =
    arrival < last.end
      ? linkToExecution(trace, arrival, last.wave)
      : link({ wave: last.wave, at: undefined }, last.wave);
  const delay = `, ${showCount(stay.last_arrived - stay.arrived, "cycle")} later`;
  return [element("h2", {}, "Last to arrive"), element("p", { id: "last" }, name, delay)];
}

/** @type {(trace: Trace, role: string, title: string, lines: number[]) => Child[]} */
function aboutValues(trace, role, title, lines) {
  const changes = { at: undefined, source: undefined, "filter.trace.code": undefined };
  const items = lines
    .slice(0, MOST_FLOWS)
    .map((line) => element("li", {}, link({ ...changes, line }, trace.textOf(line))));
  const more = lines.length > MOST_FLOWS && element("li", {}, `and ${showNumber(lines.length - MOST_FLOWS)} more`);
  return items.length ? [element("h2", {}, title), element("ul", { id: `${role}s` }, ...items, more)] : [];
}

/** @type {(trace: Trace, opcode: string) => Child[]} */
function aboutOpcode(trace, opcode) {
  const entries = rowsOf(trace.data.reference).filter(({ mnemonic }) => mnemonic === opcode);
  if (!entries.length) return [element("p", {}, "The ISA reference does not have this instruction.")];
  const forms = groupRows(
    entries,
    ({ encoding, opcode, operands, m, n, k, cycles }) =>
      `${encoding} ${opcode}: ${operands || "no operands"}${m ? `; ${m}×${n}×${k}` : ""}${cycles ? `, ${cycles} cycles` : ""}`,
  );
  const items = [...forms].map(([form, own]) =>
    element("li", {}, form, element("small", {}, ` ${own.map(({ architecture }) => architecture).join(" ")}`)),
  );
  const heading = link({ view: "isa", instruction: entries[0].name, architecture: undefined }, "ISA reference");
  return [element("h2", {}, heading), element("ul", { id: "reference" }, ...items)];
}

/** @type {(trace: Trace, chosen: Chosen, remark?: string) => Child[]} */
export function describe(trace, chosen, remark) {
  const { wave, line, execution } = chosen;
  const row = trace.code.get(line);
  const stay = execution === undefined ? undefined : trace.stayOf(execution);
  const said = remark && element("p", { id: "remark" }, remark);
  if (!row || line === undefined) return [said || "Select an instruction."];
  return [
    element("p", { className: "kernel" }, trace.textOf(line)),
    ...aboutExecution(trace, chosen),
    said,
    ...(execution === undefined ? [] : stay ? aboutBarrier(trace, wave, stay) : aboutPartners(trace, execution)),
    ...aboutValues(trace, "producer", "Reads what these wrote", trace.flowsOf(line, "consumer", "producer")),
    ...aboutValues(trace, "consumer", "Its result is read by", trace.flowsOf(line, "producer", "consumer")),
    ...aboutOpcode(trace, row.opcode),
  ];
}

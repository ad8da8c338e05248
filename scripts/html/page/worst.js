// Where a link to an instruction, a cause or a loop leads: its worst execution of those that the page has.
import { showCount } from "./cells.js";
import { greatest, rowAt, rowsOf } from "./data.js";

/** @import {Row} from "./data.js" */
/** @import {Trace} from "./trace.js" */
/** @typedef {{line?: number, execution?: number, wave?: Row, start?: number, stop?: number, remark: string}} Worst */

/** @type {(sizes: Float64Array, isWanted: (position: number) => boolean) => number | undefined} */
function largest(sizes, isWanted) {
  let best;
  for (let i = 0; i < sizes.length; i++) if ((best === undefined || sizes[i] > sizes[best]) && isWanted(i)) best = i;
  return best;
}

/** @type {(trace: Trace) => string} */
function amongWaves({ waves }) {
  return waves.some(({ isLeftOut, traced }) => isLeftOut && traced) ? " of those in this page" : "";
}

/** @type {(trace: Trace, line?: number) => Worst} The one that took its wave longest. */
function byCycles(trace, line) {
  const { cycles, line: lines } = trace.executed;
  const execution = largest(cycles, (i) => lines[i] === line);
  if (execution === undefined) {
    const hasRun = trace.code.get(line)?.hits !== 0;
    return { line, remark: hasRun ? "The page has none of its executions." : "No traced wave ran it." };
  }
  const { start, stop } = trace.timesOf(execution);
  const remark = `The longest execution${amongWaves(trace)}: ${showCount(cycles[execution], "cycle")}, with the gap before it.`;
  return { execution, start: Math.min(start, stop - cycles[execution]), stop, remark };
}

/** @type {(trace: Trace, line?: number, cause?: string) => Worst} The one that held up its SIMD longest. */
function byCharge(trace, line, cause) {
  /** @type {(ownLine: number, ownCause: string) => boolean} */
  const isWanted = (ownLine, ownCause) => (line ?? ownLine) === ownLine && (cause ?? ownCause) === ownCause;
  const { spans, causes } = trace;
  const ofAll = greatest(
    trace.longest.filter((row) => isWanted(row.line, row.cause)),
    "cycles",
  );
  const position = largest(spans.cycles, (i) => isWanted(spans.line[i], causes[spans.cause[i]]));
  const span = position === undefined ? undefined : rowAt(spans, position);
  const elsewhere =
    ofAll && ofAll.cycles > (span?.cycles ?? 0)
      ? ` The worst of all, ${showCount(ofAll.cycles, "cycle")}, is in ${trace.byId.get(ofAll.wave_id)?.wave}, whose detail is left out.`
      : "";
  if (position === undefined || !span) {
    const other = byCycles(trace, line ?? ofAll?.line);
    return { ...other, remark: other.remark + elsewhere };
  }
  const late = trace.byId.get(span.late_wave_id);
  const lack = late && trace.lackOf(late) ? ` (${trace.lackOf(late)})` : "";
  const through = late ? `, through a barrier that waited for ${late.wave}${lack}` : "";
  return {
    line: span.line,
    execution: trace.executionBehind(position),
    wave: trace.byId.get(span.wave_id),
    start: span.start,
    stop: span.start + span.cycles,
    remark: `The worst execution${elsewhere && " in this page"}: a SIMD is charged ${showCount(span.cycles, "cycle")} on end to it, as ${causes[span.cause]}${through}.${elsewhere}`,
  };
}

/** @type {(trace: Trace, line?: number) => Worst} Its longest iteration. */
function ofLoop(trace, line = trace.data.main_loop) {
  const iteration = rowsOf(trace.data.detail.iterations).find(({ header }) => header === line);
  const wave = trace.byId.get(iteration?.wave_id);
  if (!iteration || !wave || line === undefined) return { line, remark: "The page has no iteration of this loop." };
  const { start, cycles } = iteration;
  const remark = `The longest iteration${amongWaves(trace)} starts here, and takes ${showCount(cycles, "cycle")}.`;
  return { line, wave, execution: trace.executionAt(wave, line, start), start, stop: start + cycles, remark };
}

/** @type {(trace: Trace, ranking: string, line?: number, cause?: string) => Worst} */
export function findWorst(trace, ranking, line, cause) {
  return (ranking === "loop" ? ofLoop : ranking === "charge" ? byCharge : byCycles)(trace, line, cause);
}

/** @type {(trace: Trace, worst: Worst) => {from?: number, to?: number}} With what it waited for, and a margin. */
export function rangeAround(trace, { execution, start, stop }) {
  if (start === undefined || stop === undefined) return {};
  const near = execution === undefined ? [] : [execution, ...trace.partnersOf(execution)].map((i) => trace.timesOf(i));
  const [from, to] = [Math.min(start, ...near.map((own) => own.start)), Math.max(stop, ...near.map((own) => own.stop))];
  const margin = Math.max(60, Math.round((to - from) / 4));
  return { from: from - margin, to: to + margin };
}

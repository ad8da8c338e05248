// One domain's waves and what they executed. An execution is a position in `executed`, where each wave's are together.
import { firstThat, groupRows, rowAt, rowsOf, unpackColumns, unpackJson, unpackRows } from "./data.js";
import { extentOf, nameColours } from "./lanes.js";

/** @import {Columns, Row} from "./data.js" */
/** @typedef {{wave: Row, line?: number, execution?: number}} Chosen */

export const CLASSES = "matrix valu salu smem vmem flat lds branch wait barrier nop message other".split(" ");
// An instruction that starts earlier may still be running; so many are looked back over.
export const LOOK_BACK = 32;

/** @type {(wave: Row) => string} */
export function simdOf({ se, cu, simd }) {
  return `${se} ${cu} ${simd}`;
}

/** @type {(ids: Float64Array) => Map<number, [number, number]>} The first row of each wave, and the one after its last. */
function rangesOf(ids) {
  const ranges = new Map();
  for (let first = 0, end = 1; first < ids.length; first = end++) {
    while (ids[end] === ids[first]) end++;
    ranges.set(ids[first], [first, end]);
  }
  return ranges;
}

export class Trace {
  /** @param {Row} data @param {Columns[]} detail @param {Row[][]} overview */
  constructor(data, [executed, retired, stays, spans, flows], [charges, residency]) {
    this.data = data;
    this.executed = executed;
    this.retired = retired;
    this.stays = stays;
    this.spans = spans;
    this.flows = flows;
    this.retiredRanges = rangesOf(retired.wave_id);
    this.stayRanges = rangesOf(stays.wave_id);
    /** @type {string[]} A span's cause is a position in these, from 1. */
    this.causes = ["", ...data.causes];
    this.charges = groupRows(charges, simdOf);
    this.residency = residency;
    this.activity = rowsOf(data.overview.activity);
    this.longest = rowsOf(data.longest);
    this.loadBytes = new Map(rowsOf(data.loads).map(({ line, bytes }) => [line, bytes]));
    /** @type {Map<string, Row[]>} Of the bytes in flight, by the name of a wave or a CU. */
    this.flightSteps = new Map();
    /** @type {Map<number | undefined, Row>} Each has the `places` of its inline chain. */
    this.code = new Map(rowsOf(data.code).map((row) => [row.line, Object.assign(row, { places: [] })]));
    for (const { line, location } of rowsOf(data.chains)) this.code.get(line)?.places.push(location);
    const kinds = new Map([...this.code].map(([line, row]) => [line, CLASSES.indexOf(row.class)]));
    this.classAt = Uint8Array.from(executed.line, (line) => kinds.get(line) ?? CLASSES.length - 1);
    const scopes = rowsOf(data.detail.scopes);
    this.scopes = groupRows(scopes, ({ wave_id }) => wave_id);
    this.scopeColours = nameColours(scopes);
    this.waves = rowsOf(data.waves).filter(({ start }) => start !== null);
    this.byId = new Map(this.waves.map((wave) => [wave.wave_id, wave]));
    this.cus = groupRows(this.waves, (wave) => this.cuName(wave));
    /** @type {Map<number, number>} Each engine's first launch. */
    this.origins = new Map();
    /** @type {Map<string, Uint32Array>} */
    this.sortedSpans = new Map();
    this.completeWaves();
  }

  completeWaves() {
    const [ranges, detailed] = [rangesOf(this.executed.wave_id), new Set(this.data.detailed)];
    const kernels = rowsOf(this.data.kernels);
    for (const [se, own] of groupRows(this.waves, (wave) => wave.se)) {
      const last = own.reduce((most, wave) => Math.max(most, wave.stop ?? wave.start), 0);
      for (const wave of own) {
        [wave.first, wave.end] = ranges.get(wave.wave_id) ?? [0, 0];
        wave.stop ??= last;
        wave.kernel = kernels[wave.kernel_number].kernel;
        wave.isLeftOut = Boolean(wave.traced || wave.records) && !detailed.has(wave.wave_id);
      }
      this.origins.set(se, extentOf(own).from);
    }
  }

  /** @param {Row} row */
  cuName({ se, cu }) {
    return `SE${se}/${this.data.cu_names[cu]}`;
  }

  /** @param {Row} wave */
  neighbours(wave) {
    return this.cus.get(this.cuName(wave)) ?? [];
  }

  /** Why the page has no instructions of a wave, if it has none. @param {Row} wave */
  lackOf(wave) {
    if (wave.end) return undefined;
    if (wave.isLeftOut) return "detail left out of this page";
    return this.data.absent ? "not traced, or its file is absent" : "not traced";
  }

  /** @param {number} line */
  textOf(line) {
    return Number.isNaN(line) ? "[unknown line]" : `${line}  ${this.code.get(line)?.text ?? ""}`;
  }

  /** The wave's first execution from that time on, or its `end`. @param {Row} wave @param {number} time */
  firstFrom(wave, time) {
    return firstThat(wave.first, wave.end, (i) => this.executed.time[i] >= time);
  }

  /** At least those that overlap the range. @param {Row} wave @param {number} from @param {number} to */
  around(wave, from, to) {
    const [first, end] = [this.firstFrom(wave, from) - LOOK_BACK, this.firstFrom(wave, to) + LOOK_BACK];
    return [Math.max(wave.first, first), Math.min(wave.end, end)];
  }

  /** @param {Row} wave @param {number | undefined} line */
  executionsOf(wave, line) {
    const found = [];
    for (let i = wave.first; i < wave.end; i++) if (this.executed.line[i] === line) found.push(i);
    return found;
  }

  /** @param {Row} wave @param {number} line @param {number} time */
  executionAt(wave, line, time) {
    for (let i = this.firstFrom(wave, time); i < wave.end && this.executed.time[i] === time; i++) {
      if (this.executed.line[i] === line) return i;
    }
    return undefined;
  }

  /** @param {number} execution */
  waveOf(execution) {
    return /** @type {Row} */ (this.byId.get(this.executed.wave_id[execution]));
  }

  /** @param {number} execution */
  timesOf(execution) {
    const start = this.executed.time[execution];
    return { start, stop: start + this.executed.duration[execution] };
  }

  /**
   * For a wait, the operations that it retired; for an operation, the wait that retired it.
   * @param {number} execution @returns {number[]}
   */
  partnersOf(execution) {
    const [wave, { line, time, wait_line, wait_time }] = [this.waveOf(execution), this.retired];
    const [ownLine, ownTime] = [this.executed.line[execution], this.executed.time[execution]];
    const found = [];
    for (let [i, end] = this.retiredRanges.get(wave.wave_id) ?? [0, 0]; i < end; i++) {
      if (wait_time[i] === ownTime && wait_line[i] === ownLine) found.push(this.executionAt(wave, line[i], time[i]));
      if (time[i] === ownTime && line[i] === ownLine) found.push(this.executionAt(wave, wait_line[i], wait_time[i]));
    }
    return found.filter((other) => other !== undefined);
  }

  /** The lines at one end of the flows that have this line at the other. @param {number} line @param {string} own @param {string} other */
  flowsOf(line, own, other) {
    return [...this.flows[other].filter((_, i) => this.flows[own][i] === line).sort()];
  }

  /** A wave's loads from vector memory, each from its issue to the end of the wait that retired it. @param {Row} wave */
  flightsOf(wave) {
    const { line, time, wait_line, wait_time } = this.retired;
    const flights = [];
    for (let [i, end] = this.retiredRanges.get(wave.wave_id) ?? [0, 0]; i < end; i++) {
      const bytes = this.loadBytes.get(line[i]);
      const load = bytes ? this.executionAt(wave, line[i], time[i]) : undefined;
      const wait = load === undefined ? undefined : this.executionAt(wave, wait_line[i], wait_time[i]);
      if (load === undefined || wait === undefined) continue;
      flights.push({ start: time[i] + (this.executed.stall[load] || 0), stop: this.timesOf(wait).stop, bytes });
    }
    return flights;
  }

  /** For a barrier, its row of `capture:barriers()`. @param {number} execution */
  stayOf(execution) {
    const [first, end] = this.stayRanges.get(this.executed.wave_id[execution]) ?? [0, 0];
    const found = firstThat(first, end, (i) => this.stays.released[i] >= this.timesOf(execution).stop);
    return CLASSES[this.classAt[execution]] === "barrier" && found < end ? rowAt(this.stays, found) : undefined;
  }

  /** The positions in `spans` of a SIMD's, in the order of time. @param {Row} wave Any on that SIMD. */
  spansOn(wave) {
    const [simd, { wave_id, start }] = [simdOf(wave), this.spans];
    let sorted = this.sortedSpans.get(simd);
    if (sorted) return sorted;
    const ids = new Set(this.neighbours(wave).flatMap((other) => (simdOf(other) === simd ? [other.wave_id] : [])));
    const own = [];
    for (let i = 0; i < start.length; i++) if (ids.has(wave_id[i])) own.push(i);
    sorted = Uint32Array.from(own.sort((a, b) => start[a] - start[b]));
    this.sortedSpans.set(simd, sorted);
    return sorted;
  }

  /** The execution that a span is charged to, if the page has it. @param {number} span */
  executionBehind(span) {
    const { wave_id, late_wave_id, start, line, cause } = rowAt(this.spans, span);
    const wave = this.byId.get(late_wave_id ?? wave_id);
    if (!wave?.end) return undefined;
    const next = this.firstFrom(wave, start + 1);
    const isOwn = (/** @type {number} */ i) => this.executed.line[i] === line;
    // A gap is charged to the instruction that ends it, and a wait to the newest operation that it retired.
    if (/^(idle|ending)$/.test(this.causes[cause]) && next < wave.end && isOwn(next)) return next;
    const awaited = this.causes[cause].endsWith("_wait") && next > wave.first ? this.partnersOf(next - 1) : [];
    return (
      awaited.filter(isOwn).at(-1) ??
      this.executionsOf(wave, line)
        .filter((i) => i < next)
        .at(-1)
    );
  }
}

/** @type {{blob?: string, trace?: Promise<Trace>}} Only the last is kept, since each can take 100 MB. */
const loaded = {};

/** @type {(blob?: string) => Promise<Trace>} */
async function load(blob) {
  const data = await unpackJson(blob);
  const packed = ["executed", "retired", "stays", "spans"].map((name) => data.detail[name]);
  const detail = [...packed, data.flows].map(unpackColumns);
  const overview = ["charges", "residency"].map((name) => unpackRows(data.overview[name]));
  return new Trace(data, await Promise.all(detail), await Promise.all(overview));
}

/** @type {(blob?: string) => Promise<Trace>} */
export function loadTrace(blob) {
  if (!loaded.trace || loaded.blob !== blob) loaded.trace = load(blob);
  loaded.blob = blob;
  return loaded.trace;
}

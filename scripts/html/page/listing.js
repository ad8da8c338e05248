// The disassembly and the source, with the costs of all waves, of one, or of a range of time.
import { greatest, groupRows, rowsOf } from "./data.js";
import { FilteredTable } from "./tables.js";

/** @import {Column, Row} from "./data.js" */
/** @import {Trace} from "./trace.js" */
/** @typedef {{waves: Row[], from: number, to: number}} Part Of the trace: what passed in that range. */

const COSTS = ["hits", "cycles", "stall"];

/** @type {(indent: string) => string} The pane is narrow. */
function narrowed(indent) {
  return " ".repeat(Math.ceil(indent.replaceAll("\t", "    ").length / 4));
}

/** @type {(trace: Trace) => Row[]} The lines of the embedded files, and of any other file those that have instructions. */
function sourceRows({ data, code }) {
  const texts = new Map(rowsOf(data.sources).map(({ path, number, text }) => [`${path}:${number}`, text]));
  const sources = new Set([...texts.keys(), ...[...code.values()].flatMap(({ places }) => places)]);
  const order = new Intl.Collator("en", { numeric: true });
  return [...sources]
    .sort(order.compare)
    .map((source) => ({ source, text: texts.get(source)?.replace(/^\s+/, narrowed) ?? null }));
}

/** @type {(trace: Trace, part: Part) => {costs?: Map<number, Row>, isPartial: boolean}} No costs if all are unknown. */
function costsOf(trace, { waves, from, to }) {
  const { line, time, duration, cycles, stall } = trace.executed;
  /** @type {(start: number, stop: number) => number} */
  const within = (start, stop) => Math.max(0, Math.min(stop, to) - Math.max(start, from));
  const costs = new Map();
  for (const [key, row] of trace.code) costs.set(key, { hits: 0, cycles: 0, stall: row.stall === null ? null : 0 });
  const resident = waves.filter(({ start, stop }) => stop >= from && start <= to);
  for (const wave of resident) {
    for (let [i, end] = trace.around(wave, from, to); i < end; i++) {
      // Its cycles include the gap before it.
      const [cost, stop] = [costs.get(line[i]), time[i] + duration[i]];
      const spent = within(stop - cycles[i], stop);
      if (!cost || !(spent || (time[i] >= from && time[i] < to))) continue;
      cost.hits++;
      cost.cycles += spent;
      cost.stall += within(time[i], time[i] + stall[i]);
    }
  }
  const isPartial = resident.some(({ end }) => !end);
  return { costs: waves.length && (!isPartial || resident.some(({ end }) => end)) ? costs : undefined, isPartial };
}

export class Listing {
  /** @param {Trace} trace @param {(line?: number, source?: string) => void} onSelect */
  constructor(trace, onSelect) {
    this.trace = trace;
    this.isPartial = false;
    /** @type {{places: string[], partners: number[], source?: string}} What stands out beside the selection. */
    this.related = { places: [], partners: [] };
    const charges = groupRows(trace.longest, ({ line }) => line);
    /** @type {(rows?: Row[]) => number} */
    const sum = (rows = []) => rows.reduce((total, row) => total + row.total, 0);
    const whole = sum(trace.longest);
    /** @type {Row[]} */
    this.lines = [...trace.code.values()].map((row) => ({
      ...row,
      elapsed_share: whole ? sum(charges.get(row.line)) / whole : null,
    }));
    this.code = new FilteredTable(this.lines, [], [], {
      key: "trace.code",
      label: "Instructions",
      bar: "cycles",
      onSelect: ({ line }) => onSelect(line),
      classOf: ({ line, places }) =>
        this.related.partners.includes(line) ? "partner" : places.includes(this.related.source) ? "related" : "",
    });
    this.source = new FilteredTable(sourceRows(trace), [], [], {
      key: "trace.source",
      label: "Source",
      bar: "cycles",
      onSelect: ({ source }) => {
        const costliest = greatest(
          this.lines.filter(({ places }) => places.includes(source)),
          "cycles",
        );
        onSelect(costliest?.line, source);
      },
      classOf: ({ source }) => (this.related.places.includes(source) ? "related" : ""),
    });
  }

  /** @param {boolean} isMean @param {Part} [part] By default, everything. */
  count(isMean, part) {
    const { trace } = this;
    const { costs, isPartial } = part
      ? costsOf(trace, part)
      : { costs: trace.code, isPartial: trace.data.is_partial && !isMean };
    const bySource = new Map();
    for (const row of this.lines) {
      const cost = costs?.get(row.line) ?? {};
      for (const name of COSTS) {
        const divisor = isMean && name !== "hits" ? cost.hits : 1;
        row[name] = divisor && Number.isFinite(cost[name]) ? cost[name] / divisor : null;
      }
      for (const source of row.cycles === null ? [] : new Set(row.places)) {
        bySource.set(source, (bySource.get(source) ?? 0) + row.cycles);
      }
    }
    for (const row of this.source.rows) row.cycles = bySource.get(row.source) ?? null;
    this.isPartial = isPartial;
    this.chooseColumns(isMean, Boolean(part));
  }

  /** @param {boolean} isMean @param {boolean} isPart The elapsed shares and samples are of the whole domain. */
  chooseColumns(isMean, isPart) {
    /** @type {(rows: Iterable<Row>, name: string) => boolean} */
    const isFilled = (rows, name) => [...rows].some((row) => row[name] !== null);
    /** @type {(name: string) => Column} */
    const cost = (name) => ({ name, type: isMean && name !== "hits" ? "real" : "integer", partial: this.isPartial });
    const whole = [
      { name: "elapsed_share", type: "real", style: "share" },
      { name: "samples", type: "integer" },
    ];
    this.code.main = [
      { name: "line", type: "integer", style: "instruction" },
      ...COSTS.filter((name) => isFilled(this.trace.code.values(), name)).map(cost),
      ...whole.filter(({ name }) => !isPart && isFilled(this.lines, name)),
      ...(isFilled(this.lines, "live_vgprs") ? [{ name: "live_vgprs", type: "integer" }] : []),
      { name: "text" },
    ];
    this.source.main = [
      cost("cycles"),
      ...(isFilled(this.source.rows, "text") ? [{ name: "text" }] : []),
      { name: "source", style: "source" },
    ];
    this.code.update();
    this.source.update();
  }

  /** @param {number | undefined} line @param {number[]} partners Their lines. @param {string} [source] Of its chain. */
  select(line, partners, source) {
    const row = this.lines.find((other) => other.line === line);
    const places = row?.places ?? [];
    this.related = { places, partners, source: !row || places.includes(source) ? source : places[0] };
    this.code.grid.select(row);
    this.source.grid.select(this.source.rows.find((other) => other.source === this.related.source));
  }
}

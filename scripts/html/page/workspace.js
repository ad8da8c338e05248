// The trace view: the timeline, the disassembly and the source, with one selection between them.
import { showCell, showCount } from "./cells.js";
import { greatest, rowAt } from "./data.js";
import { describe } from "./details.js";
import { button, chooser, element, refill, toolbar } from "./elements.js";
import { Listing } from "./listing.js";
import { place } from "./place.js";
import { PROJECTIONS } from "./projections.js";
import { absence } from "./prose.js";
import { saveButtons, saveJson } from "./saving.js";
import { split } from "./splitter.js";
import { Timeline } from "./timeline.js";
import { loadTrace } from "./trace.js";
import { findWorst, rangeAround } from "./worst.js";

/** @import {Content, Context, Row} from "./data.js" */
/** @import {Chosen, Trace} from "./trace.js" */

const HELP = "Scroll to zoom, drag to pan, click to select.";
const NO_CODE = "There is no disassembly: rocprofv3 --att writes it for the waves that reach --att-target-cu.";
const NO_SOURCE = "Source lines need -g.";

/** @type {(key: string) => number | undefined} */
function numberIn(key) {
  return Number.isNaN(place.number(key)) ? undefined : place.number(key);
}

class Workspace {
  /** @param {Trace} trace @param {Context} context */
  constructor(trace, context) {
    this.trace = trace;
    this.context = context;
    /** @type {Chosen} */
    this.chosen = {
      wave: trace.waves.find(({ end }) => end) ?? trace.waves.find(({ traced }) => traced) ?? trace.waves[0],
    };
    this.timeline = new Timeline(
      "",
      (hit) => this.onPick(hit),
      () => this.scope === "range" && this.count(),
    );
    this.listing = new Listing(trace, (line, source) => this.selectLine(line, source));
    this.choosers = element("span", { className: "choosers" });
    this.scopeChooser = element("span");
    this.sourceName = element("small", { id: "source-name" });
    this.details = element("div", { id: "details", className: "card", ariaLive: "polite" });
  }

  get projection() {
    const { waves, scopes } = this.trace;
    const usual = scopes.size || waves.some(({ end }) => end) ? "cu" : "residency";
    return Object.keys(PROJECTIONS).find((key) => key === place.get("projection")) ?? usual;
  }

  get scope() {
    return Object.keys(this.scopeNames()).find((key) => key === place.get("scope")) ?? "sum";
  }

  /** @returns {Record<string, string>} */
  scopeNames() {
    const { wave } = this.chosen;
    return {
      sum: "Sum over all traced waves",
      mean: "Mean for one execution",
      wave: "The chosen wave",
      range: `The visible range, of ${this.projection === "wave" ? "the chosen wave" : this.trace.cuName(wave)} alone`,
    };
  }

  nodes() {
    const { timeline, context } = this;
    const { code, source } = this.listing;
    const saveTable = button("Save table", () =>
      saveJson(context, "instructions", { ...this.basis(), filter: code.filter.value, rows: code.grid.rows }),
    );
    const instructions = element(
      "section",
      { id: "isa" },
      toolbar(element("h2", {}, "Instructions"), this.scopeChooser, ...code.controls),
      code.rows.length ? code.grid.node : absence(NO_CODE, context),
    );
    const sources = element(
      "section",
      { id: "source" },
      toolbar(element("h2", {}, "Source"), this.sourceName),
      source.grid.node,
    );
    const listings = source.rows.length ? split("instructions", "row", 60, instructions, sources) : instructions;
    const leftOut = this.trace.waves.filter(({ isLeftOut }) => isLeftOut).length;
    const omission = `The detail of ${showCount(leftOut, "wave")} is left out to keep the page small; sums and means cover all.`;
    return [
      toolbar(
        this.choosers,
        button("Fit", () => timeline.fit()),
        ...saveButtons(context, "timeline", () => timeline.toSvg()),
        button("Save selection", () => saveJson(context, "selection", this.selection())),
        saveTable,
      ),
      split("timeline", "column", 48, split("details", "row", 74, timeline.node, this.details), listings),
      element(
        "small",
        { id: "omitted" },
        [leftOut && omission, !source.rows.length && NO_SOURCE, HELP].filter(Boolean).join(" "),
      ),
    ];
  }

  /** Takes up what the address says, once the nodes are in the page. */
  restore() {
    const { trace, chosen } = this;
    chosen.wave = trace.waves.find(({ wave }) => wave === place.get("wave")) ?? chosen.wave;
    const [ranking, line, reveals] = [place.get("worst"), numberIn("line"), place.get("reveal")];
    let remark;
    if (ranking || (line === undefined && !place.get("wave"))) {
      remark = this.chooseWorst(ranking, line);
    } else {
      const exact = line === undefined ? undefined : trace.executionAt(chosen.wave, line, place.number("at"));
      Object.assign(chosen, { line, execution: exact ?? this.nearest(chosen.wave, line) });
    }
    place.set({ worst: undefined, cause: undefined, reveal: undefined });
    this.showScene();
    this.count();
    this.showSelection(remark);
    if (reveals) this.reveal();
  }

  /** @param {string | undefined} ranking Without one, the costliest is chosen and the zoom stays. @param {number} [line] */
  chooseWorst(ranking, line) {
    const { trace, chosen } = this;
    const costliest = greatest(this.listing.lines, trace.longest.length ? "elapsed_share" : "cycles");
    const worst = findWorst(trace, ranking ?? "charge", ranking ? line : costliest?.line, place.get("cause"));
    Object.assign(chosen, { wave: worst.wave ?? chosen.wave, line: worst.line, execution: undefined });
    if (worst.execution !== undefined) this.chooseExecution(worst.execution);
    if (ranking && worst.start !== undefined) place.set({ projection: "wave", ...rangeAround(trace, worst) });
    return worst.remark;
  }

  /** @param {number} execution */
  chooseExecution(execution) {
    Object.assign(this.chosen, {
      execution,
      wave: this.trace.waveOf(execution),
      line: this.trace.executed.line[execution],
    });
  }

  /** The execution nearest to the selected time, or else to the visible range. @param {Row} wave @param {number} [line] */
  nearest(wave, line) {
    const [at, from, to] = ["at", "from", "to"].map(place.number);
    const time = at < from || at > to || Number.isNaN(at) ? (from + to) / 2 || 0 : at;
    const distance = (/** @type {number} */ execution) => Math.abs(this.trace.executed.time[execution] - time);
    return this.trace
      .executionsOf(wave, line)
      .sort((a, b) => distance(a) - distance(b))
      .at(0);
  }

  /** @param {number} [line] None, for a source line that has no instruction. @param {string} [source] */
  selectLine(line, source) {
    place.set({ source });
    Object.assign(this.chosen, { line, execution: this.nearest(this.chosen.wave, line) });
    this.showScene();
    this.showSelection(line === undefined ? "No instruction comes from this source line." : undefined);
    this.reveal();
  }

  /** @param {Row} hit A wave, an execution or a span. */
  onPick({ wave, span, execution = span === undefined ? undefined : this.trace.executionBehind(span) }) {
    const { chosen, trace } = this;
    const before = chosen.wave;
    if (execution !== undefined) this.chooseExecution(execution);
    else if (span !== undefined) Object.assign(chosen, { wave, line: trace.spans.line[span], execution });
    else if (wave) Object.assign(chosen, { wave, execution: this.nearest(wave, chosen.line) });
    // A range is on one engine's clock. Where all are shown it stays on the screen, and elsewhere it means nothing.
    if (chosen.wave.se !== before.se) {
      const shift = (trace.origins.get(chosen.wave.se) ?? 0) - (trace.origins.get(before.se) ?? 0);
      place.set({ from: place.number("from") + shift || undefined, to: place.number("to") + shift || undefined });
    }
    this.showScene();
    if (this.scope === "wave" || this.scope === "range") this.count();
    this.showSelection();
  }

  reveal() {
    const { execution } = this.chosen;
    if (execution === undefined) return;
    const [{ start, stop }, origin] = [this.trace.timesOf(execution), this.timeline.scene.origin ?? 0];
    this.timeline.reveal(start - origin, stop - origin);
  }

  showScene() {
    const scene = PROJECTIONS[this.projection].scene(this.trace, this.chosen);
    this.timeline.show({ ...scene, caption: `${this.context.domain?.name}: ${scene.caption}.` });
    this.showChoosers();
  }

  showChoosers() {
    const { trace, chosen } = this;
    const projections = Object.entries(PROJECTIONS).map(([key, { title }]) => [key, title]);
    const cus = [...trace.cus].map(([name, own]) => [
      name,
      name + (own.some(({ traced }) => traced) ? ", traced" : ""),
    ]);
    const neighbours = trace.neighbours(chosen.wave);
    const waves = neighbours.map((wave) => [
      wave.wave,
      wave.wave.replace(/^.*?SIMD/, "SIMD") + (wave.isLeftOut ? ", left out" : ""),
    ]);
    /** @type {(changes: Row) => void} */
    const change = (changes) => {
      place.set(changes);
      this.showScene();
      this.count();
    };
    /** @type {(own: Row[]) => void} */
    const chooseAmong = (own) => {
      this.onPick({ wave: own.find(({ end }) => end) ?? own[0] });
      // Its lane shows other waves at other times.
      const origin = this.timeline.scene.origin ?? 0;
      this.timeline.reveal(chosen.wave.start - origin, chosen.wave.stop - origin);
    };
    refill(
      this.choosers,
      chooser("projection", "Timeline", projections, this.projection, (projection) => change({ projection })),
      chooser("cu", "CU", cus, trace.cuName(chosen.wave), (name) => chooseAmong(trace.cus.get(name) ?? [])),
      chooser("wave", "Wave", waves, chosen.wave.wave, (label) =>
        chooseAmong(neighbours.filter(({ wave }) => wave === label)),
      ),
    );
    refill(
      this.scopeChooser,
      chooser("scope", "Costs", Object.entries(this.scopeNames()), this.scope, (scope) => change({ scope })),
    );
  }

  /** @param {string} [remark] */
  showSelection(remark) {
    const { trace, chosen } = this;
    const { wave, line, execution } = chosen;
    const partners =
      execution === undefined ? [] : trace.partnersOf(execution).map((other) => trace.executed.line[other]);
    place.set({ wave: wave.wave, line, at: execution === undefined ? undefined : trace.executed.time[execution] });
    this.listing.select(line, partners, place.get("source"));
    this.sourceName.textContent = showCell(this.listing.related.source ?? "", { name: "source", style: "source" });
    refill(this.details, ...describe(trace, chosen, remark));
  }

  /** The visible range, on the clock of the chosen wave's engine. */
  range() {
    const { from, to, scene } = this.timeline;
    return { from: Math.ceil(from) + (scene.origin ?? 0), to: Math.floor(to) + (scene.origin ?? 0) };
  }

  count() {
    const { scope, chosen } = this;
    const onCu = this.trace.neighbours(chosen.wave).filter(({ traced }) => traced);
    const waves = scope === "wave" || this.projection === "wave" ? [chosen.wave] : onCu;
    const range = scope === "range" ? this.range() : { from: 0, to: Number.POSITIVE_INFINITY };
    this.listing.count(scope === "mean", scope === "wave" || scope === "range" ? { waves, ...range } : undefined);
  }

  /** What the listing's costs are of. */
  basis() {
    return {
      wave: this.chosen.wave.wave,
      ...this.range(),
      clock: `cycles of SE${this.chosen.wave.se}`,
      axis_origin: this.timeline.scene.origin ?? 0,
      costs: this.scopeNames()[this.scope],
      partial: this.listing.code.main.filter(({ partial }) => partial).map(({ name }) => name),
    };
  }

  selection() {
    const { trace, listing } = this;
    const { wave, line, execution } = this.chosen;
    const lack = trace.lackOf(wave);
    const executions = trace
      .executionsOf(wave, line)
      .map((own) => ({ ...rowAt(trace.executed, own), selected: own === execution }));
    return {
      ...this.basis(),
      instruction: listing.lines.find((row) => row.line === line),
      executions: lack ? null : executions,
      missing: lack,
    };
  }
}

/** @type {(context: Context) => Promise<Content>} */
export async function traceView(context) {
  const workspace = new Workspace(await loadTrace(context.view.blob), context);
  return { nodes: workspace.nodes(), onShown: () => workspace.restore() };
}

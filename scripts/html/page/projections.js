// What the timeline shows of a trace. Each engine has its own clock; where several are shown, each starts at 0.
import { showCount, showNumber, showShare } from "./cells.js";
import { groupRows } from "./data.js";
import { themeColour } from "./elements.js";
import { extentOf, levelLane, nameColours, spanAt, spanLane } from "./lanes.js";
import { CLASSES } from "./trace.js";
import {
  CLASS_COLOURS,
  chargeLane,
  flightLanes,
  hitWave,
  paintInstructions,
  pickInstruction,
  scopeLanes,
  shareLane,
  waveColour,
  waveLane,
} from "./trace_lanes.js";

/** @import {Row} from "./data.js" */
/** @import {Lane, Point, Scene} from "./scene.js" */
/** @import {Chosen, Trace} from "./trace.js" */

const LEVEL_COLOUR = "#5b93f0";
const NO_TRACED_WAVE = "no wave here was traced instruction by instruction; --att-target-cu chooses the CU";

/** @type {(heading: string, entries: string[][]) => string[][]} */
function legendPart(heading, entries) {
  return entries.length ? [[`${heading}:`], ...entries] : [];
}

/** @type {(trace: Trace, waves: Row[]) => string[][]} What their lanes can hold. */
function waveLegend(trace, waves) {
  const used = new Set([...trace.code.values()].map((row) => row.hits && row.class));
  const classes = waves.some(({ end }) => end) ? Object.entries(CLASS_COLOURS).filter(([name]) => used.has(name)) : [];
  const lacks = new Map(waves.filter(({ end }) => !end).map((wave) => [trace.lackOf(wave) ?? "", waveColour(wave)]));
  return [
    ...legendPart("classes, pale while stalled", classes),
    ...legendPart("scopes", trace.scopeColours.legend),
    ...legendPart(
      "waves",
      [...lacks].map(([text, name]) => [text, themeColour(name)]),
    ),
  ];
}

/** @type {(trace: Trace) => string[][]} */
function causeLegend({ causes, data }) {
  return legendPart(
    "charges",
    causes
      .slice(1)
      .sort()
      .map((cause) => [cause, data.colours[cause]]),
  );
}

/** @type {(trace: Trace, chosen: Chosen) => {wave: Row, time: number} | undefined} If another came last to its barrier. */
function lastToArrive(trace, { wave, execution }) {
  const stay = execution === undefined ? undefined : trace.stayOf(execution);
  const last = trace.byId.get(stay?.last_wave_id);
  return last && last !== wave ? { wave: last, time: stay?.last_arrived } : undefined;
}

/**
 * Outlines the selected execution, and joins it to what it waited for or what waited for it.
 * @type {(trace: Trace, chosen: Chosen, laneOf: (wave: Row, execution?: number) => Lane) => Pick<Scene, "marks" | "links">}
 */
function selectionOf(trace, chosen, laneOf) {
  const { wave, execution } = chosen;
  if (execution === undefined) return {};
  /** @type {(execution: number) => Point} */
  const pointOf = (execution) => {
    const { start, stop } = trace.timesOf(execution);
    return { lane: laneOf(wave, execution), time: (start + stop) / 2 };
  };
  const last = lastToArrive(trace, chosen);
  const ends = last ? [{ lane: laneOf(last.wave), time: last.time }] : trace.partnersOf(execution).map(pointOf);
  return {
    marks: [{ lane: laneOf(wave, execution), ...trace.timesOf(execution) }],
    links: ends.map((end) => [pointOf(execution), end]),
  };
}

/** @type {(trace: Trace, chosen: Chosen) => Scene} */
function oneWave(trace, chosen) {
  const { wave } = chosen;
  const kinds = [...new Set(trace.classAt.subarray(wave.first, wave.end))].sort((a, b) => a - b);
  /** @type {Lane[]} */
  const classes = kinds.map((kind) => ({
    label: CLASSES[kind],
    paint: (band) => paintInstructions(band, trace, wave, chosen, kind),
    pick: (time, slack) => pickInstruction(trace, wave, time, slack, kind),
  }));
  const last = lastToArrive(trace, chosen)?.wave;
  const late = last ? [{ ...waveLane(trace, "last to arrive", [last], chosen), least: 14 }] : [];
  const hasCharges = wave.traced && trace.causes.length > 1;
  return {
    caption: `${wave.wave}, on its engine's clock`,
    unit: "cycles",
    lanes: [
      ...(hasCharges ? [chargeLane(trace, `SIMD${wave.simd}'s charge`, wave)] : []),
      ...scopeLanes(trace, [wave], Number.POSITIVE_INFINITY),
      ...(wave.end ? classes : [waveLane(trace, "wave", [wave], chosen)]),
      ...flightLanes(trace, wave.wave, [wave]),
      ...late,
    ],
    ...extentOf([wave, ...(trace.scopes.get(wave.wave_id) ?? [])]),
    legend: [...(hasCharges ? causeLegend(trace) : []), ...waveLegend(trace, last ? [wave, last] : [wave])],
    ...selectionOf(trace, chosen, (_, at) => (at === undefined ? late[0] : classes[kinds.indexOf(trace.classAt[at])])),
  };
}

/** @type {(trace: Trace, chosen: Chosen) => Scene} */
function wholeCu(trace, chosen) {
  const waves = [...trace.neighbours(chosen.wave)].sort((a, b) => a.simd - b.simd || a.slot - b.slot);
  const slotOf = (/** @type {Row} */ wave) => `SIMD${wave.simd} slot ${wave.slot}`;
  const slots = [...groupRows(waves, slotOf)].map(([label, own]) => ({
    own,
    lane: waveLane(trace, label, own, chosen),
  }));
  const laneOf = (/** @type {Row} */ wave) => (slots.find(({ own }) => own.includes(wave)) ?? slots[0]).lane;
  const { marks = [], links } = selectionOf(trace, chosen, laneOf);
  const { start, stop } = chosen.wave;
  return {
    caption: `${trace.cuName(chosen.wave)}, on its engine's clock. A crowded pixel shows the class that fills most of it`,
    unit: "cycles",
    lanes: [
      ...slots.flatMap(({ own, lane }) => (lane.isChosen ? [...scopeLanes(trace, own, 3), lane] : [lane])),
      ...flightLanes(trace, trace.cuName(chosen.wave), waves),
    ],
    ...extentOf(waves),
    legend: waveLegend(trace, waves),
    marks: [{ lane: laneOf(chosen.wave), start, stop, role: "wave" }, ...marks],
    links,
  };
}

/** @type {(trace: Trace, chosen: Chosen) => Scene} */
function charges(trace, { wave, execution }) {
  const traced = trace.causes.length > 1 ? trace.neighbours(wave).filter((other) => other.traced) : [];
  const lanes = [...groupRows(traced, ({ simd }) => simd)].flatMap(([simd, own]) => [
    { ...chargeLane(trace, `SIMD${simd}`, own[0]), isChosen: simd === wave.simd },
    ...(own.some(({ isLeftOut }) => isLeftOut) ? [shareLane(trace, `SIMD${simd}, all waves`, own[0])] : []),
  ]);
  const lane = lanes.find(({ isChosen }) => isChosen);
  const about = "what each SIMD's time is charged to. A crowded pixel shows the shares";
  const lack = trace.causes.length > 1 ? NO_TRACED_WAVE : "the trace has no stalls, so nothing is charged";
  return {
    caption: `${trace.cuName(wave)}: ${lanes.length ? about : lack}`,
    unit: "cycles",
    lanes,
    ...extentOf(trace.neighbours(wave)),
    legend: [
      ...causeLegend(trace),
      ...waveLegend(
        trace,
        traced.filter(({ isLeftOut }) => isLeftOut),
      ),
    ],
    marks: lane && execution !== undefined ? [{ lane, ...trace.timesOf(execution) }] : [],
  };
}

/** @type {(waves: Row[], time: number) => Row | undefined} One that is resident, and if possible has its detail. */
function residentAt(waves, time) {
  return (
    spanAt(
      waves.filter(({ end }) => end),
      time,
    ) ?? spanAt(waves, time)
  );
}

/** @type {(trace: Trace, chosen: Chosen) => Scene} */
function utilisation(trace, { wave }) {
  const own = trace.activity.filter(({ se, cu }) => se === wave.se && cu === wave.cu);
  const shareOf = (/** @type {Row} */ { busy, start, stop }) => busy / (stop - start) || 0;
  const peak = own.reduce((most, row) => Math.max(most, shareOf(row)), 0);
  const steps = own.map((row) => ({ ...row, level: shareOf(row) / peak }));
  const colourOf = (/** @type {string} */ name) => CLASS_COLOURS[name] ?? LEVEL_COLOUR;
  const busy = [...groupRows(steps, (row) => `${row.simd === null ? "other" : `SIMD${row.simd}`} ${row.class}`)].filter(
    ([, rows]) => rows.some((row) => row.busy),
  );
  const lanes = busy.map(([label, rows]) =>
    levelLane(label, rows, colourOf(rows[0].class), ({ level, simd }, time) => ({
      text: `${label}: ${showShare(level * peak)} busy at ${showNumber(Math.round(time))}`,
      wave: residentAt(
        trace.neighbours(wave).filter((other) => other.simd === simd),
        time,
      ),
    })),
  );
  const about = `the share of the time in which each class issued, over all traced waves. A full lane is ${showShare(peak)}`;
  return {
    caption: `${trace.cuName(wave)}: ${lanes.length ? about : NO_TRACED_WAVE}`,
    unit: "cycles",
    lanes,
    ...extentOf(trace.neighbours(wave)),
    legend: legendPart(
      "classes",
      [...new Set(busy.map(([, rows]) => rows[0].class))].map((name) => [name, colourOf(name)]),
    ),
  };
}

/** @type {(trace: Trace, chosen: Chosen) => Scene} */
function residency(trace, { wave }) {
  const originOf = (/** @type {Row} */ { se }) => trace.origins.get(se) ?? 0;
  const peak = trace.residency.reduce((most, { waves }) => Math.max(most, waves), 1);
  const steps = trace.residency.map((row) => {
    const start = row.time - originOf(row);
    return { se: row.se, cu: row.cu, waves: row.waves, start, stop: start + row.duration, level: row.waves / peak };
  });
  const lanes = [...groupRows(steps, (step) => trace.cuName(step))].map(([label, own]) => ({
    ...levelLane(label, own, LEVEL_COLOUR, (step, time) => ({
      text: `${label}: ${showCount(step.waves, "wave")} at ${showNumber(Math.round(time))}`,
      wave: residentAt(trace.neighbours(step), time + originOf(step)),
    })),
    isChosen: label === trace.cuName(wave),
    least: label === trace.cuName(wave) ? 12 : 0,
  }));
  return {
    caption: "Each CU on which a wave was seen, from its engine's first launch",
    unit: "cycles",
    lanes,
    ...extentOf(steps),
    legend: [[`resident waves; a full lane is ${peak}`, LEVEL_COLOUR]],
    origin: originOf(wave),
  };
}

/** @type {(trace: Trace, chosen: Chosen) => Scene} */
function kernels(trace, { wave }) {
  const spans = [...groupRows(trace.waves, ({ se, kernel_number }) => `${se} ${kernel_number}`).values()].map(
    (waves) => {
      const [{ from, to }, origin] = [extentOf(waves), trace.origins.get(waves[0].se) ?? 0];
      return { waves, start: from - origin, stop: to - origin, name: waves[0].kernel ?? "an unknown kernel" };
    },
  );
  const { colourOf, legend } = nameColours(spans);
  /** @type {(span: Row) => Row} */
  const hitOf = ({ waves, start, stop }) => ({
    ...hitWave(trace, waves.find((/** @type {Row} */ { end }) => end) ?? waves[0]),
    text: `${showCount(waves.length, "wave")} in ${showCount(stop - start, "cycle")}`,
  });
  return {
    caption: "Each kernel on each engine, to its last retire, from the engine's first launch",
    unit: "cycles",
    lanes: spans.map((span) => ({
      ...spanLane(`SE${span.waves[0].se}`, [span], colourOf, hitOf),
      isChosen: span.waves.includes(wave),
    })),
    ...extentOf(spans),
    legend,
    origin: trace.origins.get(wave.se),
  };
}

/** @type {Record<string, {title: string, scene: (trace: Trace, chosen: Chosen) => Scene}>} */
export const PROJECTIONS = {
  wave: { title: "One wave, by class", scene: oneWave },
  cu: { title: "The CU's waves", scene: wholeCu },
  charges: { title: "SIMD time, by charge", scene: charges },
  simd: { title: "SIMD utilisation", scene: utilisation },
  residency: { title: "Residency on all CUs", scene: residency },
  dispatches: { title: "Kernels on all engines", scene: kernels },
};

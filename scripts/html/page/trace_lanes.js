// Lanes of a trace: a wave's instructions, its scopes, and what a SIMD's time is charged to.
import { showCount, showNumber, showShare } from "./cells.js";
import { firstThat, groupRows } from "./data.js";
import { themeColour } from "./elements.js";
import { Cover, levelLane, paintRuns, paintSpan, paintStacked, spanAt, spanLane } from "./lanes.js";
import { GUTTER } from "./scene.js";
import { CLASSES, LOOK_BACK, simdOf } from "./trace.js";

/** @import {Row} from "./data.js" */
/** @import {Band, Lane} from "./scene.js" */
/** @import {Chosen, Trace} from "./trace.js" */

/** @type {Record<string, string>} */
export const CLASS_COLOURS = {
  matrix: "#f2694b",
  valu: "#8ccf5f",
  salu: "#f2c94c",
  smem: "#e0a43c",
  vmem: "#2fb594",
  flat: "#8fd3c0",
  lds: "#4cc3e0",
  branch: "#ee7fb0",
  wait: "#4f8fe8",
  barrier: "#9d9ff5",
  nop: "#b4b9c2",
  message: "#b79c85",
  other: "#8c96a5",
};
const SOLID = CLASSES.map((name) => CLASS_COLOURS[name]);
const PALE = SOLID.map((colour) =>
  colour.replace(/\w\w/g, (part) => Math.round(0.6 * Number.parseInt(part, 16) + 0.4 * 255).toString(16)),
);
export const ANY_CLASS = -1;
const [SHADES, DEEPEST_STRIP, SCOPE_HEIGHT] = [7, 3, 13];

/** @type {(wave: Row) => string} The ground under its instructions. */
export function waveColour(wave) {
  return wave.end ? "traced" : wave.isLeftOut ? "left-out" : "untraced";
}

/**
 * Each pixel gets the class that fills most of it, as strongly as instructions cover it.
 * @type {(band: Band, trace: Trace, first: number, end: number, only: number) => void}
 */
function paintCrowd(band, trace, first, end, only) {
  const { time, duration } = trace.executed;
  const cover = new Cover(band, CLASSES.length, time[first], trace.timesOf(end - 1).stop);
  for (let i = first; i < end; i++) {
    if (only === ANY_CLASS || trace.classAt[i] === only) cover.add(time[i], time[i] + duration[i], trace.classAt[i], 1);
  }
  /** @param {number} x */
  function keyOf(x) {
    let [best, sum] = [0, 0];
    for (let kind = 0; kind < CLASSES.length; kind++) {
      sum += cover.at(x, kind);
      if (cover.at(x, kind) > cover.at(x, best)) best = kind;
    }
    return sum && best * SHADES + Math.min(SHADES - 1, Math.ceil((0.2 + sum) * SHADES));
  }
  paintRuns(cover.first, cover.end, keyOf, (x, width, key) =>
    band.painter.rect(
      GUTTER + x,
      band.y,
      width,
      band.height,
      SOLID[Math.floor(key / SHADES)],
      (key % SHADES) / (SHADES - 1),
    ),
  );
}

/** @type {(band: Band, trace: Trace, wave: Row, chosen: Chosen, only: number) => void} */
export function paintInstructions(band, trace, wave, chosen, only) {
  const { time, duration, stall, line } = trace.executed;
  const [first, end] = trace.around(wave, band.from, band.to);
  const pixels =
    ((Math.min(wave.stop, band.to) - Math.max(wave.start, band.from)) * band.width) / (band.to - band.from);
  const isCrowded = end - first > Math.max(0, pixels / 2) + Math.min(2 * LOOK_BACK, 8 * Math.max(0, pixels));
  if (isCrowded) paintCrowd(band, trace, first, end, only);
  const underline = { ...band, y: band.y + band.height * 0.85, height: band.height * 0.15 };
  for (let i = first; i < end; i++) {
    const [kind, stop] = [trace.classAt[i], time[i] + duration[i]];
    if (only !== ANY_CLASS && kind !== only) continue;
    if (!isCrowded) {
      paintSpan(band, time[i], stop, stall[i] > 0 ? PALE[kind] : SOLID[kind], trace.textOf(line[i]));
      if (stall[i] > 0 && stall[i] < duration[i]) paintSpan(band, time[i] + stall[i], stop, SOLID[kind]);
    }
    if (line[i] === chosen.line) paintSpan(underline, time[i], stop, band.ink);
  }
}

/** @type {(trace: Trace, wave: Row, at: number, slack: number, only: number) => Row | undefined} */
export function pickInstruction(trace, wave, at, slack, only) {
  const { time, duration, stall, line } = trace.executed;
  let [best, nearest] = [-1, slack];
  for (let [i, end] = trace.around(wave, at - slack, at + slack); i < end; i++) {
    const distance = Math.max(0, time[i] - at, at - time[i] - duration[i]);
    if ((only === ANY_CLASS || trace.classAt[i] === only) && distance <= nearest) [best, nearest] = [i, distance];
  }
  if (best < 0) return undefined;
  const stalled = stall[best] > 0 ? `, ${showNumber(stall[best])} of them stalled` : "";
  const cost = `${showCount(duration[best], "cycle")} from ${showNumber(time[best])}${stalled}`;
  return { text: `${trace.textOf(line[best])}\n${cost}\n${wave.wave}`, execution: best };
}

/** @type {(trace: Trace, wave: Row) => Row} */
export function hitWave(trace, wave) {
  return { text: `${wave.wave}\n${trace.lackOf(wave) ?? showCount(wave.stop - wave.start, "cycle")}`, wave };
}

/** @type {(trace: Trace, label: string, waves: Row[], chosen: Chosen) => Lane} Waves one after another, as in a slot. */
export function waveLane(trace, label, waves, chosen) {
  const grounds = new Map(["traced", "left-out", "untraced"].map((name) => [name, themeColour(name)]));
  const isChosen = waves.includes(chosen.wave);
  return {
    label,
    isChosen,
    least: isChosen ? 18 : 0,
    paint(band) {
      for (const wave of waves.filter(({ start, stop }) => stop >= band.from && start <= band.to)) {
        paintSpan(
          band,
          wave.start,
          wave.stop,
          grounds.get(waveColour(wave)) ?? "",
          trace.lackOf(wave) ?? " ",
          band.ink,
        );
        const scopes = (!isChosen && trace.scopes.get(wave.wave_id)) || [];
        const strips = scopes.length ? (DEEPEST_STRIP * band.height) / 8 : 0;
        const below = { ...band, y: band.y + strips, height: band.height - strips };
        if (wave.end) paintInstructions(below, trace, wave, chosen, ANY_CLASS);
        for (const { start, stop, name, depth } of scopes) {
          const strip = { ...band, y: band.y + (depth * band.height) / 8, height: band.height / 8 };
          if (depth < DEEPEST_STRIP) paintSpan(strip, start, stop, trace.scopeColours.colourOf(name), " ");
        }
      }
    },
    pick(time, slack) {
      const wave = spanAt(waves, time, slack);
      return wave && (pickInstruction(trace, wave, time, slack, ANY_CLASS) ?? hitWave(trace, wave));
    },
  };
}

/** @type {(trace: Trace, waves: Row[], deepest: number) => Lane[]} One for each depth. */
export function scopeLanes(trace, waves, deepest) {
  const scopes = waves.flatMap(({ wave_id }) => trace.scopes.get(wave_id) ?? []).filter(({ depth }) => depth < deepest);
  /** @type {(scope: Row) => Row} */
  const hitOf = ({ name, start, stop, wave_id }) => ({
    text: `${name}\n${showCount(stop - start, "cycle")} from ${showNumber(start)}`,
    wave: trace.byId.get(wave_id),
  });
  return [...groupRows(scopes, ({ depth }) => depth)]
    .sort(([a], [b]) => a - b)
    .map(([depth, own]) => ({
      ...spanLane(`scopes, depth ${depth}`, own, trace.scopeColours.colourOf, hitOf),
      least: depth < DEEPEST_STRIP ? SCOPE_HEIGHT : 0,
    }));
}

/** @type {(trace: Trace) => string[]} By the positions that spans have. */
function causeColours(trace) {
  return trace.causes.map((cause) => trace.data.colours[cause]);
}

/** @type {(trace: Trace, label: string, wave: Row) => Lane} Each charge on that wave's SIMD; or their shares, if crowded. */
export function chargeLane(trace, label, wave) {
  const [spans, colours, { start, cycles, line, cause }] = [trace.spansOn(wave), causeColours(trace), trace.spans];
  const lacking = trace.neighbours(wave).filter((other) => other.isLeftOut && other.traced && other.simd === wave.simd);
  const ground = themeColour("left-out");
  const firstAfter = (/** @type {number} */ time) =>
    firstThat(0, spans.length, (i) => start[spans[i]] + cycles[spans[i]] > time);
  return {
    label,
    least: 18,
    paint(band) {
      for (const other of lacking) paintSpan(band, other.start, other.stop, ground);
      const visible = spans.subarray(firstAfter(band.from), firstAfter(band.to) + 1);
      const cover = visible.length > band.width ? new Cover(band, colours.length) : undefined;
      for (const i of visible) {
        const stop = start[i] + cycles[i];
        if (cover) cover.add(start[i], stop, cause[i], 1);
        else paintSpan(band, start[i], stop, colours[cause[i]], `${trace.causes[cause[i]]}: ${trace.textOf(line[i])}`);
      }
      if (cover) paintStacked(band, cover, colours);
    },
    pick(time) {
      const i = spans[firstAfter(time)];
      const other = spanAt(lacking, time);
      if (!(start[i] <= time)) return other && hitWave(trace, other);
      const through = Number.isNaN(trace.spans.late_wave_id[i]) ? "" : ", through a barrier";
      const text = `${trace.causes[cause[i]]}${through}: ${showCount(cycles[i], "cycle")}\n${trace.textOf(line[i])}`;
      return { text, span: i, wave: trace.byId.get(trace.spans.wave_id[i]) };
    },
  };
}

/** @type {(trace: Trace, label: string, wave: Row) => Lane} The same for all waves, in steps of time. */
export function shareLane(trace, label, wave) {
  const [rows, { step }, colours] = [trace.charges.get(simdOf(wave)) ?? [], trace.data.overview, causeColours(trace)];
  return {
    label,
    paint(band) {
      const cover = new Cover(band, colours.length);
      for (const { bin, cause, cycles } of rows) cover.add(bin, bin + step, cause, cycles / step);
      paintStacked(band, cover, colours);
    },
    pick(time) {
      const own = rows.filter(({ bin }) => bin <= time && time < bin + step).sort((a, b) => b.cycles - a.cycles);
      const shares = own.map(({ cause, cycles }) => `${trace.causes[cause]} ${showShare(cycles / step)}`);
      return own[0] && { text: [`${showCount(step, "cycle")} from ${showNumber(own[0].bin)}`, ...shares].join("\n") };
    },
  };
}

/** @type {(trace: Trace, waves: Row[]) => Row[]} */
function stepsInFlight(trace, waves) {
  const changes = waves
    .flatMap((wave) => trace.flightsOf(wave))
    .flatMap(({ start, stop, bytes }) => [
      [start, bytes],
      [stop, -bytes],
    ])
    .sort((a, b) => a[0] - b[0]);
  const steps = [];
  for (let i = 0, bytes = 0; i + 1 < changes.length; i++) {
    bytes += changes[i][1];
    if (changes[i + 1][0] > changes[i][0]) steps.push({ start: changes[i][0], stop: changes[i + 1][0], bytes });
  }
  const peak = steps.reduce((most, { bytes }) => Math.max(most, bytes), 0);
  return steps.map((step) => ({ ...step, peak, level: step.bytes / peak }));
}

/** @type {(trace: Trace, name: string, waves: Row[]) => Lane[]} None if they load nothing. */
export function flightLanes(trace, name, waves) {
  const steps = trace.flightSteps.get(name) ?? stepsInFlight(trace, waves);
  trace.flightSteps.set(name, steps);
  const least = waves.some(({ end }) => !end) ? "≥" : "";
  /** @type {(step: Row) => Row} */
  const hitOf = ({ bytes, peak }) => ({
    text: `${least}${showCount(bytes, "byte")} in flight\na full lane is ${showNumber(peak)}`,
  });
  return steps.length ? [{ ...levelLane(`${least}bytes in flight`, steps, CLASS_COLOURS.vmem, hitOf), least: 18 }] : [];
}

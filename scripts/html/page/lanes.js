// The kinds of lane that know nothing of instructions.
import { shorten } from "./cells.js";
import { groupRows } from "./data.js";
import { CHARACTER } from "./painters.js";
import { GUTTER } from "./scene.js";

/** @import {Row} from "./data.js" */
/** @import {Band, Lane} from "./scene.js" */

// All fills are light and opaque, so that one ink reads on them in both themes.
const LABEL_INK = "#111111";
const NAME_COLOURS = ["#e3c98f", "#9fc5f8", "#b5dba1", "#f0a8a8", "#cdb4e8", "#8fd8cf", "#f5b97f", "#d6d68a"];
const OTHER_NAMES = "#c9c4bd";
const LOWEST_HEIGHTS = 8;

/** @type {(band: Band, start: number, stop: number, colour: string, label?: string, ink?: string) => void} */
export function paintSpan(band, start, stop, colour, label = "", ink = LABEL_INK) {
  if (stop < band.from || start > band.to) return;
  const scale = band.width / (band.to - band.from);
  const left = Math.max(0, (start - band.from) * scale);
  const width = Math.min(band.width, (stop - band.from) * scale) - left;
  band.painter.rect(GUTTER + left, band.y, Math.max(1, width - (label && width > 4 ? 1 : 0)), band.height, colour);
  const room = Math.floor((width - 6) / CHARACTER);
  if (label && room > 3 && band.height >= 10) {
    band.painter.text(shorten(label, room), GUTTER + left + 3, band.y + band.height / 2 + 4, ink);
  }
}

/**
 * Paints neighbouring pixels with one key together, and leaves out those whose key is 0.
 * @type {(from: number, to: number, keyOf: (x: number) => number, paint: (x: number, width: number, key: number) => void) => void}
 */
export function paintRuns(from, to, keyOf, paint) {
  for (let x = from, start = from, open = 0; x < to + 1; x++) {
    const key = x < to ? keyOf(x) : 0;
    if (key === open) continue;
    if (open) paint(start, x - start, open);
    start = x;
    open = key;
  }
}

/** How much of each pixel of a band each of some kinds fills. */
export class Cover {
  /** @param {Band} band @param {number} kinds @param {number} [start] With `stop`, the only times that it is given. @param {number} [stop] */
  constructor(band, kinds, start = band.from, stop = band.to) {
    this.from = band.from;
    this.scale = band.width / (band.to - band.from);
    this.kinds = kinds;
    this.first = Math.max(0, Math.floor((start - band.from) * this.scale));
    this.end = Math.max(this.first, Math.ceil(Math.min(band.width, (stop - band.from) * this.scale)));
    this.shares = new Float32Array((this.end - this.first) * kinds);
  }

  /** @param {number} start @param {number} stop @param {number} kind @param {number} density */
  add(start, stop, kind, density) {
    const left = Math.max(this.first, (start - this.from) * this.scale);
    const right = Math.min(this.end, (stop - this.from) * this.scale);
    for (let x = Math.floor(left); x < right; x++) {
      this.shares[(x - this.first) * this.kinds + kind] += density * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }

  /** @param {number} x @param {number} kind */
  at(x, kind) {
    return this.shares[(x - this.first) * this.kinds + kind];
  }
}

/** @type {(band: Band, cover: Cover, colours: string[]) => void} The kinds stand on each other, the first lowest. */
export function paintStacked({ painter, y, height }, cover, colours) {
  const grades = 2 * Math.ceil(height);
  const tops = new Float32Array(cover.end);
  const levels = colours.map((_, kind) => {
    for (let x = cover.first; x < cover.end; x++) tops[x] += cover.at(x, kind);
    return tops.map((top) => Math.min(grades, Math.ceil(top * grades - 0.05)));
  });
  for (let kind = colours.length - 1; kind >= 0; kind--) {
    paintRuns(
      cover.first,
      cover.end,
      (x) => (levels[kind][x] > (levels[kind - 1]?.[x] ?? 0) ? levels[kind][x] : 0),
      (x, run, level) =>
        painter.rect(GUTTER + x, y + height * (1 - level / grades), run, (height * level) / grades, colours[kind]),
    );
  }
}

/** @type {(spans: Row[], time: number, slack?: number) => Row | undefined} */
export function spanAt(spans, time, slack = 0) {
  const within = (/** @type {number} */ margin) =>
    spans.find(({ start, stop }) => start - margin <= time && time < stop + margin);
  return within(0) ?? within(slack);
}

/** @type {(label: string, spans: Row[], colourOf: (name: string) => string, hitOf: (span: Row) => Row) => Lane} */
export function spanLane(label, spans, colourOf, hitOf) {
  return {
    label,
    paint(band) {
      for (const { start, stop, name } of spans) paintSpan(band, start, stop, colourOf(name), name);
    },
    pick(time, slack) {
      const span = spanAt(spans, time, slack);
      return span && hitOf(span);
    },
  };
}

/**
 * A height over time, or in a low lane a strength: in each pixel, the mean of the steps' `level`, from 0 to 1.
 * @type {(label: string, steps: Row[], colour: string, hitOf: (step: Row, time: number) => Row) => Lane}
 */
export function levelLane(label, steps, colour, hitOf) {
  return {
    label,
    paint(band) {
      const cover = new Cover(band, 1);
      for (const { start, stop, level } of steps) cover.add(start, stop, 0, level);
      if (band.height >= LOWEST_HEIGHTS) return paintStacked(band, cover, [colour]);
      paintRuns(
        0,
        cover.end,
        (x) => Math.min(1, Math.ceil(cover.at(x, 0) * 16 - 0.05) / 16),
        (x, run, level) => band.painter.rect(GUTTER + x, band.y, run, band.height, colour, level),
      );
    },
    pick(time) {
      const step = spanAt(steps, time);
      return step && hitOf(step, time);
    },
  };
}

/** @type {(spans: Row[]) => {from: number, to: number}} */
export function extentOf(spans) {
  const from = spans.reduce((least, { start }) => Math.min(least, start), spans[0]?.start ?? 0);
  return { from, to: spans.reduce((most, { stop }) => Math.max(most, stop), from + 1) };
}

/** @type {(spans: Row[]) => {colourOf: (name: string) => string, legend: string[][]}} For the names that last longest. */
export function nameColours(spans) {
  const totals = [...groupRows(spans, ({ name }) => name)].map(([name, own]) => ({
    name,
    total: own.reduce((sum, { start, stop }) => sum + stop - start, 0),
  }));
  const longest = totals.sort((a, b) => b.total - a.total).slice(0, NAME_COLOURS.length);
  const colours = new Map(longest.map(({ name }, i) => [name, NAME_COLOURS[i]]));
  const legend = [...colours, ...(totals.length > colours.size ? [["others", OTHER_NAMES]] : [])];
  return { colourOf: (name) => colours.get(name) ?? OTHER_NAMES, legend };
}

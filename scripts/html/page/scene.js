// Paints a scene between two times: its caption, axis, lanes, marks and legend.
import { shorten, showNumber } from "./cells.js";
import { themeColour } from "./elements.js";
import { CHARACTER } from "./painters.js";

/** @import {Row} from "./data.js" */
/** @import {Painter} from "./painters.js" */
/** @typedef {{painter: Painter, y: number, height: number, width: number, from: number, to: number, ink: string}} Band */
/**
 * @typedef {object} Lane
 * @property {string} label
 * @property {(band: Band) => void} paint
 * @property {(time: number, slack: number) => Row | undefined} pick What is there; its `text` is shown on hover.
 * @property {number} [least] Its height, however many others there are.
 * @property {boolean} [isChosen]
 */
/** @typedef {{lane: Lane, time: number}} Point */
/**
 * @typedef {object} Scene
 * @property {string} caption
 * @property {string} unit
 * @property {Lane[]} lanes
 * @property {number} from
 * @property {number} to
 * @property {string[][]} legend Names with their colours; one without a colour is a heading.
 * @property {{lane: Lane, start: number, stop: number, role?: string}[]} [marks] Outlined, however short.
 * @property {[Point, Point][]} [links]
 * @property {number} [origin] The cycle on the chosen engine's clock at which the axis has 0.
 */
/** @typedef {{width: number, height: number, from: number, to: number}} Frame */

export const GUTTER = 128;
const TIME_UNITS = ["ns", "µs", "ms", "s"];
const LONGEST_ENTRY = 48;
const [CAPTION, AXIS, LEGEND_ROW, TALLEST_LANE, NARROWEST_MARK, TICK_ROOM] = [17, 16, 14, 34, 6, 90];

/** @type {(scene: Scene, width: number) => {x: number, row: number, name: string, colour?: string}[]} */
function placeLegend({ legend }, width) {
  let [x, row] = [8, 0];
  return legend.map(([full, colour]) => {
    const plain = full.length > LONGEST_ENTRY ? full.replace(/^void |(\w+|\(anonymous namespace\))::/g, "") : full;
    const name = shorten(plain, LONGEST_ENTRY);
    const needed = name.length * CHARACTER + (colour ? 22 : 8);
    if (x + needed > width && x > 8) [x, row] = [8, row + 1];
    x += needed;
    return { x: x - needed, row, name, colour };
  });
}

/** @type {(scene: Scene, frame: Frame) => Map<Lane, {y: number, height: number}>} */
export function placeLanes(scene, { width, height }) {
  const legendRows = (placeLegend(scene, width).at(-1)?.row ?? -1) + 1;
  const room = height - CAPTION - AXIS - legendRows * LEGEND_ROW - 6;
  const even = Math.min(TALLEST_LANE, room / scene.lanes.length);
  const taller = scene.lanes.filter(({ least = 0 }) => least > even);
  const left = room - taller.reduce((sum, { least = 0 }) => sum + least, 0);
  const usual = Math.max(0.25, Math.min(even, left / (scene.lanes.length - taller.length || 1)));
  let y = CAPTION + AXIS;
  return new Map(
    scene.lanes.map((lane) => {
      const own = taller.includes(lane) ? (lane.least ?? 0) : usual;
      y += own;
      return [lane, { y: y - own, height: own }];
    }),
  );
}

/** @type {(painter: Painter, unit: string, frame: Frame, bottom: number) => void} */
function paintAxis(painter, unit, { width, from, to }, bottom) {
  const scale = (width - GUTTER) / (to - from);
  const room = Math.max(TICK_ROOM, (showNumber(Math.ceil(to)).length + 2) * CHARACTER);
  const power = 10 ** Math.max(0, Math.floor(Math.log10(room / scale)));
  const step = power * ([1, 2, 5].find((factor) => factor * power * scale >= room) ?? 10);
  const thousands = unit === "ns" ? Math.min(TIME_UNITS.length - 1, Math.floor(Math.log10(step) / 3)) : 0;
  painter.text(thousands ? TIME_UNITS[thousands] : unit, 8, CAPTION + 11, themeColour("faint"));
  // Counted, since a tick past 2^53 may not grow.
  for (let i = 0, tick = Math.ceil(from / step) * step; tick <= to && i < 99; i++, tick += step) {
    const x = GUTTER + (tick - from) * scale;
    painter.rect(x, CAPTION + 2, 1, bottom - CAPTION - 2, themeColour("rule"));
    const label = showNumber(tick / 1000 ** thousands);
    if (x + 4 + label.length * CHARACTER <= width) painter.text(label, x + 4, CAPTION + 11, themeColour("faint"));
  }
}

/** @type {(painter: Painter, scene: Scene, frame: Frame, places: ReturnType<placeLanes>) => void} */
function paintMarks(painter, { marks = [], links = [] }, { width, from, to }, places) {
  const xOf = (/** @type {number} */ time) =>
    GUTTER + Math.max(0, Math.min(1, (time - from) / (to - from))) * (width - GUTTER - 1);
  const boxOf = (/** @type {Lane} */ lane) => places.get(lane) ?? { y: 0, height: 0 };
  for (const { lane, start, stop, role = "selected" } of marks.filter(
    ({ start, stop }) => stop >= from && start <= to,
  )) {
    const { y, height } = boxOf(lane);
    const size = Math.max(NARROWEST_MARK, xOf(stop) - xOf(start));
    const left = (xOf(start) + xOf(stop) - size) / 2;
    const outline = themeColour(role === "selected" ? "ink" : "accent");
    painter.stroke(`M${left} ${y - 1}h${size}v${height}h${-size}z`, outline, role);
    const pointer = `M${left + size / 2 - 4} ${CAPTION + AXIS - 6}h8l-4 5z`;
    if (role === "selected") painter.stroke(pointer, themeColour("mark"), "pointer");
  }
  for (const ends of links.filter(([a, b]) => Math.max(a.time, b.time) >= from && Math.min(a.time, b.time) <= to)) {
    const [a, b] = ends.map(({ lane, time }) => ({ x: xOf(time), y: boxOf(lane).y + boxOf(lane).height / 2 }));
    const bend = a.y === b.y ? -Math.min(24, 8 + Math.abs(a.x - b.x) / 8) : 0;
    const curve = `M${a.x} ${a.y}Q${(a.x + b.x) / 2} ${b.y + bend} ${b.x} ${b.y}`;
    painter.stroke(`${curve}m-2 0a2 2 0 1 0 4 0a2 2 0 1 0 -4 0`, themeColour("mark"), "link");
  }
}

/** @type {(painter: Painter, scene: Scene, frame: Frame) => void} */
export function paintScene(painter, scene, frame) {
  const { width, height, from, to } = frame;
  const [faint, ink] = ["faint", "ink"].map(themeColour);
  const places = placeLanes(scene, frame);
  const last = [...places.values()].at(-1) ?? { y: CAPTION + AXIS, height: 0 };
  painter.rect(0, 0, width, height, themeColour("panel"));
  painter.text(shorten(scene.caption, Math.floor((width - 16) / CHARACTER)), 8, 13, ink);
  paintAxis(painter, scene.unit, frame, last.y + last.height);
  const chosen = [...places].filter(([lane]) => lane.isChosen).map(([, { y, height }]) => y + height / 2);
  let labelled = 0;
  for (const [lane, { y, height }] of places) {
    const middle = y + height / 2;
    if (lane.isChosen) painter.rect(0, y, GUTTER, height, themeColour("chosen"));
    if (lane.isChosen || [labelled, ...chosen].every((other) => Math.abs(middle - other) >= 11)) {
      painter.text(shorten(lane.label, 17), 8, middle + 3, lane.isChosen ? ink : faint);
      labelled = middle;
    }
    lane.paint({
      painter,
      y,
      height: height - Math.min(2, Math.floor(height / 5)),
      width: width - GUTTER,
      from,
      to,
      ink,
    });
  }
  paintMarks(painter, scene, frame, places);
  for (const { x, row, name, colour } of placeLegend(scene, width)) {
    const y = last.y + last.height + 4 + row * LEGEND_ROW;
    if (colour) painter.rect(x, y + 1, 10, 10, colour);
    painter.text(name, x + (colour ? 13 : 0), y + 10, colour ? ink : faint);
  }
}

// A scene to zoom and pan. Its visible range is kept in the address.
import { element, showTip } from "./elements.js";
import { canvasPainter, paintSvg } from "./painters.js";
import { place } from "./place.js";
import { GUTTER, paintScene, placeLanes } from "./scene.js";

/** @import {Row} from "./data.js" */
/** @import {Scene} from "./scene.js" */

const [SHORTEST_RANGE, LONGEST_CLICK, REST] = [16, 3, 120];
const HELP = "Timeline. Scroll or use ↑ ↓ to zoom, drag or use ← → to pan, click to select; 0 shows everything.";

export class Timeline {
  /**
   * @param {string} name Before the keys `from` and `to` in the address, if it is not empty.
   * @param {(hit: Row) => void} onPick
   * @param {() => void} [onRest] Called once it has stopped moving.
   */
  constructor(name, onPick, onRest) {
    this.keys = ["from", "to"].map((key) => (name ? `${name}.${key}` : key));
    /** @type {Scene} */
    this.scene = { caption: "", unit: "", lanes: [], from: 0, to: 1, legend: [] };
    this.from = 0;
    this.to = 1;
    this.onRest = onRest;
    this.request = 0;
    this.timer = 0;
    this.canvas = element("canvas", { id: "timeline", tabIndex: 0, role: "img", ariaLabel: HELP });
    this.node = element("div", { className: "timeline card" }, this.canvas);
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    this.listenToPointer(onPick);
    this.listenToKeys();
  }

  get frame() {
    return { width: this.canvas.clientWidth, height: this.canvas.clientHeight, from: this.from, to: this.to };
  }

  /** Of the lanes. */
  get width() {
    return Math.max(1, this.canvas.clientWidth - GUTTER);
  }

  /** @param {MouseEvent} event */
  hitAt({ offsetX, offsetY }) {
    const perPixel = (this.to - this.from) / this.width;
    const [lane] =
      [...placeLanes(this.scene, this.frame)].find(([, { y, height }]) => offsetY >= y && offsetY < y + height) ?? [];
    return offsetX < GUTTER
      ? lane && { text: lane.label }
      : lane?.pick(this.from + (offsetX - GUTTER) * perPixel, 2 * perPixel);
  }

  /** @param {(hit: Row) => void} onPick */
  listenToPointer(onPick) {
    let dragged = 0;
    this.canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
      dragged = 0;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (/** @type {PointerEvent} */ event) => {
      if (event.buttons) dragged += Math.abs(event.movementX);
      if (event.buttons && dragged > LONGEST_CLICK) this.pan(-event.movementX / this.width);
      showTip(event.buttons ? undefined : this.hitAt(event)?.text, event);
    };
    this.canvas.onpointerleave = () => showTip();
    this.canvas.onclick = (/** @type {MouseEvent} */ event) => {
      const hit = dragged <= LONGEST_CLICK && this.hitAt(event);
      if (hit) onPick(hit);
    };
    this.canvas.onwheel = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.width);
      else this.zoom(Math.exp(event.deltaY / 400), Math.max(0, (event.offsetX - GUTTER) / this.width));
    };
  }

  listenToKeys() {
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.pan(-0.2),
      ArrowRight: () => this.pan(0.2),
      ArrowUp: () => this.zoom(0.5),
      ArrowDown: () => this.zoom(2),
      0: () => this.fit(),
    };
    this.canvas.onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    };
  }

  /** Keeps the range of the address, if the scene has a part of that. @param {Scene} scene */
  show(scene) {
    this.scene = scene;
    const [from, to] = this.keys.map((key) => place.number(key) - (scene.origin ?? 0));
    if (to > from && to > scene.from && from < scene.to) this.moveTo(from, to);
    else this.fit();
  }

  fit() {
    this.moveTo(this.scene.from, this.scene.to);
  }

  /** @param {number} share Of the width. */
  pan(share) {
    const step = share * (this.to - this.from);
    this.moveTo(this.from + step, this.to + step);
  }

  /** @param {number} factor @param {number} anchor The share of the width that stays in place. */
  zoom(factor, anchor = 0.5) {
    const span = Math.max(SHORTEST_RANGE, (this.to - this.from) * factor);
    const from = this.from + anchor * (this.to - this.from - span);
    this.moveTo(from, from + span);
  }

  /** Pans to what is out of sight. @param {number} start @param {number} stop */
  reveal(start, stop) {
    const half = (this.to - this.from) / 2;
    if (stop < this.from || start > this.to) this.moveTo(start - half, start + half);
  }

  /** @param {number} from @param {number} to */
  moveTo(from, to) {
    const { scene } = this;
    const span = Math.max(1, Math.min(to - from, scene.to - scene.from));
    this.from = Math.max(scene.from, Math.min(from, scene.to - span));
    this.to = this.from + span;
    const kept = (/** @type {number} */ time) =>
      span < scene.to - scene.from ? Math.round(10 * time) / 10 + (scene.origin ?? 0) : undefined;
    place.set({ [this.keys[0]]: kept(this.from), [this.keys[1]]: kept(this.to) });
    this.redraw();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.canvas.isConnected && this.onRest?.(), REST);
  }

  redraw() {
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(
      () => this.canvas.isConnected && paintScene(canvasPainter(this.canvas), this.scene, this.frame),
    );
  }

  toSvg() {
    const { frame } = this;
    return paintSvg(frame.width, frame.height, (painter) => paintScene(painter, this.scene, frame));
  }
}

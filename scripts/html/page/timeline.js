// Lanes over a time axis, to zoom and pan. They are painted through one small interface, to a canvas or to SVG.

/** @typedef {{rect: (x: number, y: number, width: number, height: number, colour: string, opacity?: number) => void,
 *   text: (text: string, x: number, y: number, colour: string) => void}} Painter */
/** @typedef {{painter: Painter, y: number, height: number, width: number, from: number, to: number, ink: string}} Band */
/** @typedef {{text: string, wave?: Row, line?: number}} Hit */
/** @typedef {{label: string, paint: (band: Band) => void, pick: (time: number, slack: number) => Hit | undefined}} Lane */
/** @typedef {{lanes: Lane[], from: number, to: number, note: string, legend: string[][]}} Scene */

const GUTTER = 150;
const AXIS = 22;
const TIMELINE_HEIGHT = 270;
const CHARACTER = 6.7;
const FONT = "11px ui-monospace, monospace";

/** @type {(name: string) => string} */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @type {(band: Band, start: number, stop: number, colour: string, opacity?: number, label?: string) => void} */
function paintSpan(band, start, stop, colour, opacity = 1, label = "") {
  if (stop < band.from || start > band.to) return;
  const scale = band.width / (band.to - band.from);
  const left = Math.max(0, (start - band.from) * scale);
  const width = Math.min(band.width, (stop - band.from) * scale) - left;
  band.painter.rect(
    GUTTER + left,
    band.y,
    Math.max(1, width - (label && width > 4 ? 1 : 0)),
    band.height,
    colour,
    opacity,
  );
  const room = Math.floor((width - 6) / CHARACTER);
  if (label && room > 3 && band.height >= 11) {
    band.painter.text(label.slice(0, room), GUTTER + left + 3, band.y + band.height / 2 + 4, "#111");
  }
}

class Timeline {
  /** @param {(hit: Hit) => void} onPick @param {() => void} onMove Called once the view has come to rest. */
  constructor(onPick, onMove) {
    /** @type {Scene} */
    this.scene = { lanes: [], from: 0, to: 1, note: "", legend: [] };
    this.from = 0;
    this.to = 1;
    this.onMove = onMove;
    this.frame = 0;
    this.timer = 0;
    this.status = element("p", { className: "status" });
    const ariaLabel = "Timeline. Arrow keys pan and zoom, and 0 shows everything.";
    this.canvas = element("canvas", { id: "timeline", tabIndex: 0, role: "img", ariaLabel });
    this.canvas.style.height = `${TIMELINE_HEIGHT}px`;
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    this.listen(onPick);
  }

  get width() {
    return Math.max(1, this.canvas.clientWidth - GUTTER);
  }

  get laneHeight() {
    return Math.min(30, (TIMELINE_HEIGHT - AXIS) / this.scene.lanes.length);
  }

  /** @param {(hit: Hit) => void} onPick */
  listen(onPick) {
    let dragged = 0;
    const shareAt = (/** @type {MouseEvent} */ event) => (event.offsetX - GUTTER) / this.width;
    const hitAt = (/** @type {MouseEvent} */ event) => {
      const span = this.to - this.from;
      const lane =
        shareAt(event) >= 0 ? this.scene.lanes[Math.floor((event.offsetY - AXIS) / this.laneHeight)] : undefined;
      return lane?.pick(this.from + shareAt(event) * span, (2 * span) / this.width);
    };
    this.canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
      dragged = 0;
      this.canvas.setPointerCapture(event.pointerId);
    };
    this.canvas.onpointermove = (/** @type {PointerEvent} */ event) => {
      if (event.buttons) dragged += Math.abs(event.movementX);
      if (event.buttons && dragged > 3) this.pan(-event.movementX / this.width);
      else this.status.textContent = hitAt(event)?.text ?? this.scene.note;
    };
    this.canvas.onclick = (/** @type {MouseEvent} */ event) => {
      const hit = dragged <= 3 && hitAt(event);
      if (hit) onPick(hit);
    };
    this.canvas.onwheel = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.width);
      else this.zoom(Math.exp(event.deltaY / 400), Math.max(0, shareAt(event)));
    };
    /** @type {Row} */
    const keys = {
      ArrowLeft: () => this.pan(-0.2),
      ArrowRight: () => this.pan(0.2),
      ArrowUp: () => this.zoom(0.5),
      ArrowDown: () => this.zoom(2),
      0: () => this.fit(),
    };
    this.canvas.onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (keys[event.key]) event.preventDefault();
      keys[event.key]?.();
    };
  }

  /** @param {Scene} scene */
  show(scene) {
    this.scene = scene;
    this.status.textContent = scene.note;
    this.fit();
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
    const span = Math.max(16, (this.to - this.from) * factor);
    const from = this.from + anchor * (this.to - this.from - span);
    this.moveTo(from, from + span);
  }

  /** @param {number} from @param {number} to */
  moveTo(from, to) {
    const span = Math.max(1, Math.min(to - from, this.scene.to - this.scene.from));
    this.from = Math.max(this.scene.from, Math.min(from, this.scene.to - span));
    this.to = this.from + span;
    this.redraw();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.canvas.isConnected && this.onMove(), 120);
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.paintCanvas());
  }

  paintCanvas() {
    this.canvas.width = this.canvas.clientWidth * devicePixelRatio;
    this.canvas.height = TIMELINE_HEIGHT * devicePixelRatio;
    const context = Object.assign(this.canvas.getContext("2d"), { font: FONT });
    context.scale(devicePixelRatio, devicePixelRatio);
    let lastColour = "";
    /** Setting a colour parses it. @type {(colour: string, opacity: number) => CanvasRenderingContext2D} */
    const use = (colour, opacity) => {
      if (colour !== lastColour) context.fillStyle = lastColour = colour;
      context.globalAlpha = opacity;
      return context;
    };
    this.paint({
      rect(x, y, width, height, colour, opacity = 1) {
        use(colour, opacity).fillRect(x, y, width, height);
      },
      text: (text, x, y, colour) => use(colour, 1).fillText(text, x, y),
    });
  }

  toSvg() {
    /** @type {(tag: string, attributes: Row) => Element} */
    const make = (tag, attributes) => {
      const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
      for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
      return node;
    };
    const svg = make("svg", { width: this.canvas.clientWidth, height: TIMELINE_HEIGHT, style: `font: ${FONT}` });
    this.paint({
      rect: (x, y, width, height, fill, opacity = 1) =>
        svg.append(make("rect", { x, y, width, height, fill, opacity })),
      text: (text, x, y, fill) => svg.appendChild(make("text", { x, y, fill })).append(text),
    });
    return new XMLSerializer().serializeToString(svg);
  }

  /** @param {Painter} painter */
  paint(painter) {
    const { from, to, width, laneHeight } = this;
    const [faint, rule, ink] = ["faint", "rule", "ink"].map(themeColour);
    painter.rect(0, 0, GUTTER + width, TIMELINE_HEIGHT, themeColour("panel"));
    painter.text("cycles", 8, 15, faint);
    const power = 10 ** Math.max(0, Math.floor(Math.log10(((to - from) * 110) / width)));
    const step = power * ([1, 2, 5].find((factor) => (factor * power * width) / (to - from) >= 110) ?? 10);
    for (let tick = Math.ceil(from / step); tick * step <= to && tick < from / step + 99; tick++) {
      const x = GUTTER + ((tick * step - from) / (to - from)) * width;
      painter.rect(x, 4, 1, TIMELINE_HEIGHT, rule);
      painter.text(NUMBERS.format(tick * step), x + 4, 15, faint);
    }
    const labelEvery = Math.ceil(12 / laneHeight);
    for (const [i, lane] of this.scene.lanes.entries()) {
      const y = AXIS + i * laneHeight;
      if (i % labelEvery === 0) painter.text(lane.label.slice(0, 20), 8, y + Math.max(8, laneHeight / 2 + 3), faint);
      lane.paint({ painter, y, height: laneHeight - Math.min(2, Math.floor(laneHeight / 5)), width, from, to, ink });
    }
  }
}

// One small interface for drawing, to a canvas or to SVG, so that a saved picture is that of the screen.

/**
 * @typedef {object} Painter
 * @property {(x: number, y: number, width: number, height: number, colour: string, opacity?: number) => void} rect
 * @property {(text: string, x: number, y: number, colour: string) => void} text
 * @property {(path: string, colour: string, role: string) => void} stroke A path as SVG has it; `role` is its class there.
 */

export const CHARACTER = 6.7;
const FONT = '11px ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace';
const LINE_WIDTH = 1.5;

/** @type {(canvas: HTMLCanvasElement) => Painter} It clears the canvas. */
export function canvasPainter(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  Object.assign(context, { font: FONT, lineWidth: LINE_WIDTH });
  context.scale(devicePixelRatio, devicePixelRatio);
  let lastColour = "";
  /** Setting a colour parses it. @type {(colour: string, opacity: number) => CanvasRenderingContext2D} */
  function use(colour, opacity) {
    if (colour !== lastColour) context.fillStyle = lastColour = colour;
    context.globalAlpha = opacity;
    return context;
  }
  return {
    rect: (x, y, width, height, colour, opacity = 1) => use(colour, opacity).fillRect(x, y, width, height),
    text: (text, x, y, colour) => use(colour, 1).fillText(text, x, y),
    stroke: (path, colour) => Object.assign(use(colour, 1), { strokeStyle: colour }).stroke(new Path2D(path)),
  };
}

/** @type {(width: number, height: number, paint: (painter: Painter) => void) => string} */
export function paintSvg(width, height, paint) {
  /** @type {(tag: string, attributes: Record<string, any>) => Element} */
  function make(tag, attributes) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  }
  const svg = make("svg", { width, height, style: `font: ${FONT}; white-space: pre`, "stroke-width": LINE_WIDTH });
  paint({
    rect: (x, y, width, height, fill, opacity = 1) => svg.append(make("rect", { x, y, width, height, fill, opacity })),
    text: (text, x, y, fill) =>
      svg.appendChild(make("text", { x, y, fill })).append(text.replace(/\p{Cc}/gu, "\ufffd")),
    stroke: (d, stroke, role) => svg.append(make("path", { d, stroke, fill: "none", class: role })),
  });
  return new XMLSerializer().serializeToString(svg);
}

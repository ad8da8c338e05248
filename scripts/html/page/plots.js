// A report's plot, which says what is under the pointer. sqtt.plot draws it, and puts the values in its attributes.
import { showNumber, showShare } from "./cells.js";
import { element, showTip, toolbar } from "./elements.js";
import { saveButtons } from "./saving.js";

/** @import {Context} from "./data.js" */

const THEME = `
  svg { display: block; max-width: 100%; height: auto }
  .paper { fill: var(--panel) } .rule { stroke: var(--rule) } .ink { stroke: var(--ink) }
  pattern rect { fill: var(--traced) } pattern rect + rect { fill: var(--left-out) }
  text:not(.inside, .cell, .light) { fill: var(--ink) }
  text:is(.faint, .tick, .middle):not(.inside) { fill: var(--faint) }`;

/** @type {(changes: string, pixel: number) => string | undefined} */
function valueAt(changes, pixel) {
  const earlier = changes.split(" ").filter((change) => Number.parseInt(change) <= pixel);
  return earlier.at(-1)?.split(":")[1];
}

/** @type {(group: SVGElement, pixel: number, width: number) => string} */
function readArea({ dataset, children }, pixel, width) {
  const [from, to] = (dataset.times ?? "").split(" ").map(Number);
  const time = from + ((pixel + 0.5) / width) * (to - from);
  const lines = [`at ${showNumber(to - from > 20 ? Math.round(time) : time)} ${dataset.unit}`];
  for (const path of /** @type {SVGElement[]} */ ([...children].reverse())) {
    if (!("name" in path.dataset)) continue;
    const value = valueAt(path.dataset.values ?? "", pixel);
    const show = "percent" in dataset ? showShare : showNumber;
    lines.push(`${path.dataset.name}: ${value ? `${show(Number(value))} ${dataset.yUnit}` : "no value"}`);
  }
  return lines.map((line) => line.trim()).join("\n");
}

/** @type {(svg: SVGSVGElement) => void} */
function answerPointer(svg) {
  const tips = new Map();
  for (const title of svg.querySelectorAll("title")) {
    tips.set(title.parentNode, title.textContent);
    title.remove();
  }
  const groups = /** @type {SVGElement[]} */ ([...svg.querySelectorAll("[data-area]")]);
  const areas = groups.map((group) => ({ group, box: (group.dataset.area ?? "").split(" ").map(Number) }));
  const cursor = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
  cursor.setAttribute("class", "ink");
  svg.onpointermove = svg.onpointerleave = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
    const area = areas.find(({ box }) => x >= box[0] && x < box[0] + box[2] && y >= box[1] && y <= box[1] + box[3]);
    const [left, top, width, height] = area?.box ?? [0, 0, 0, 0];
    cursor.setAttribute("d", `M${x} ${top}v${height}`);
    showTip(area ? readArea(area.group, Math.floor(x - left), width) : tips.get(event.target), event);
  };
}

/** @type {(source: string) => HTMLElement} */
export function plotCard(source) {
  const svg = /** @type {SVGSVGElement} */ (
    new DOMParser().parseFromString(source, "image/svg+xml").querySelector("svg")
  );
  const holder = element("div", { className: "plot card" });
  // Its style sheet must not reach the page.
  holder.attachShadow({ mode: "open" }).append(svg, element("style", {}, THEME));
  answerPointer(svg);
  return holder;
}

/** @type {(source: string, context: Context) => HTMLElement} */
export function plotSection(source, context) {
  const savers = saveButtons(context, context.view.id, () => source);
  return element("section", {}, toolbar(element("h2", {}, "Plot"), ...savers), plotCard(source));
}

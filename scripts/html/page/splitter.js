// Two panes, and between them a bar to drag or to move with the arrow keys.
import { element } from "./elements.js";
import { place } from "./place.js";

const [LEAST_SHARE, STEP] = [10, 5];

/**
 * `usual` is the first pane's share of the room, in percent, until the reader changes it.
 * @type {(name: string, direction: "row" | "column", usual: number, first: HTMLElement, second: HTMLElement) => HTMLElement}
 */
export function split(name, direction, usual, first, second) {
  const [key, isRow] = [`split.${name}`, direction === "row"];
  const bar = element("div", { id: `split-${name}`, className: "splitter", role: "separator", tabIndex: 0 });
  Object.assign(bar, { ariaLabel: `Resize the ${name}`, ariaOrientation: isRow ? "vertical" : "horizontal" });
  const node = element("div", { className: `split in-${direction}` }, first, bar, second);
  /** @param {number} wanted */
  function resize(wanted) {
    bar.ariaValueNow = Math.round(Math.max(LEAST_SHARE, Math.min(100 - LEAST_SHARE, wanted)));
    first.style.flex = `0 0 ${bar.ariaValueNow}%`;
  }
  /** @param {number} wanted */
  function choose(wanted) {
    resize(wanted);
    place.set({ [key]: bar.ariaValueNow });
  }
  bar.onpointerdown = (/** @type {PointerEvent} */ event) => bar.setPointerCapture(event.pointerId);
  bar.onpointermove = (/** @type {PointerEvent} */ { buttons, clientX, clientY }) => {
    const { left, top, width, height } = node.getBoundingClientRect();
    if (buttons) choose(100 * (isRow ? (clientX - left) / width : (clientY - top) / height));
  };
  bar.onkeydown = (/** @type {KeyboardEvent} */ { key }) => {
    if (key.startsWith("Arrow")) choose(Number(bar.ariaValueNow) + (/Left|Up/.test(key) ? -STEP : STEP));
  };
  resize(place.number(key) || usual);
  return node;
}

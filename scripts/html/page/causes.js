// What the SIMDs' time is charged to: one bar, and a legend whose entries lead into the trace.
import { showShare } from "./cells.js";
import { element } from "./elements.js";
import { link, toWorst } from "./place.js";

/** @import {Row} from "./data.js" */

// The share of the bar that a character takes in a small window.
const CHARACTER = 0.008;

/** @type {(causes: Row[], colours: Record<string, string>) => HTMLElement} */
export function causeBar(causes, colours) {
  const bar = element("div", { className: "stack", ariaHidden: true });
  const legend = element("div", { className: "legend" });
  for (const { cause, share } of causes) {
    const [target, title] = [toWorst("charge", undefined, cause), `${cause} ${showShare(share)}`];
    const part = Object.assign(link(target, share >= CHARACTER * title.length && title), { title, tabIndex: -1 });
    Object.assign(part.style, { width: `${100 * share}%`, background: colours[cause] });
    bar.append(part);
    const swatch = element("i", { style: `background: ${colours[cause]}` });
    legend.append(element("span", {}, swatch, link(target, cause), ` ${showShare(share)}`));
  }
  return element("div", { id: "causes", className: "card" }, bar, legend);
}

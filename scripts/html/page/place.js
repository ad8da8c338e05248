// All that the reader has chosen, kept in the URL's fragment: for reloads, for links, and for Back.
import { byId, element } from "./elements.js";

/** @import {Child} from "./elements.js" */
/** @typedef {Record<string, any>} Changes A key that is undefined or empty is removed. */

// Browsers refuse a page that rewrites its address many times a second, as a held key would.
const LEAST_PAUSE = 100;
const OF_ONE_DOMAIN = /^(wave|line|at|source|from|to|zoom|row\..*)$/;

let values = new URLSearchParams(location.hash.slice(1));
let lastWritten = -LEAST_PAUSE;
let timer = 0;
/** @type {(scroll?: number) => void} */
let onMove = () => {};

/** @type {(changes: Changes) => URLSearchParams} */
function changed(changes) {
  const result = new URLSearchParams(values);
  for (const [key, value] of Object.entries(changes)) {
    if ((value ?? "") === "") result.delete(key);
    else result.set(key, value);
  }
  return result;
}

function write() {
  clearTimeout(timer);
  lastWritten = performance.now();
  history.replaceState({ scroll: byId("main").scrollTop }, "", `#${values}`);
}

export const place = {
  /** @type {(key: string) => string | undefined} */
  get: (key) => values.get(key) ?? undefined,

  /** @type {(key: string) => number} NaN if it is not there. */
  number: (key) => Number(values.get(key) ?? Number.NaN),

  /** @type {(changes: Changes) => void} Records what is on the screen already. */
  set(changes) {
    values = changed(changes);
    clearTimeout(timer);
    if (performance.now() - lastWritten >= LEAST_PAUSE) write();
    else timer = setTimeout(write, LEAST_PAUSE);
  },

  /** @type {(changes: Changes) => void} A jump, which Back undoes. */
  go(changes) {
    write();
    values = changed(changes);
    history.pushState({ scroll: 0 }, "", `#${values}`);
    onMove();
  },

  /** @type {(name: string) => Changes} */
  inDomain(name) {
    const stale = [...values.keys()].filter((key) => OF_ONE_DOMAIN.test(key));
    return { ...Object.fromEntries(stale.map((key) => [key, undefined])), domain: name };
  },

  /** @param {(scroll?: number) => void} show */
  follow(show) {
    onMove = show;
    addEventListener("popstate", ({ state }) => {
      clearTimeout(timer);
      const theme = place.get("theme");
      values = new URLSearchParams(location.hash.slice(1));
      if (state) place.set({ theme });
      show(state?.scroll);
    });
  },
};

/** @type {(changes: Changes, ...children: Child[]) => HTMLAnchorElement} */
export function link(changes, ...children) {
  const anchor = element("a", {}, ...children);
  // What it keeps can change while it is on the screen.
  anchor.onfocus = anchor.onpointerenter = () => anchor.setAttribute("href", `#${changed(changes)}`);
  anchor.onfocus();
  anchor.onclick = (/** @type {MouseEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    // Its row, if it is in one, is selected first, so that Back finds that.
    setTimeout(() => place.go(changes));
  };
  return anchor;
}

/** @typedef {"charge" | "cycles" | "loop"} Ranking What makes an execution the worst: see worst.js. */

/** @type {(worst: Ranking, line?: number | string, cause?: string) => Changes} */
export function toWorst(worst, line, cause) {
  return { view: "trace", worst, line, cause, source: undefined, "filter.trace.code": undefined };
}

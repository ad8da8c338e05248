// What makes the flame graph interactive. Names reach it only through the DOM, as text.
/** @type {(id: string) => any} */
const byId = (id) => document.getElementById(id);
// It also holds the zoom and the search, so that a copy of the graph opens as it was left.
const settings = byId("frames").dataset;
const [margin, width, character] = [settings.margin, settings.width, settings.character].map(Number);
/** @typedef {{group: Element, rect: Element, label: Element, start: number, size: number, depth: number,
 *   name: string, figures: string}} Frame */
/** @type {Frame[]} */
const boxes = [...byId("frames").children].map((group) => {
  const [title, rect, label] = group.children;
  const tip = title.textContent;
  const cut = tip.lastIndexOf("\n");
  const [start, size, depth] = group.dataset.at.split(" ").map(Number);
  return { group, rect, label, start, size, depth, name: tip.slice(0, cut), figures: tip.slice(cut + 1) };
});
const frameOf = new Map(boxes.map((frame) => [frame.group, frame]));
let zoomed = boxes[0];
let cursor = boxes[0];

/** @type {(text: string, pixels: number) => string} */
function fit(text, pixels) {
  const room = Math.floor(pixels / character);
  const characters = [...text];
  if (characters.length <= room || room < 3) return characters.length <= room ? text : "";
  const ending = characters.slice(1 - room).join("");
  if (/^(?!\d+: ).*:\d+$/.test(text)) return ending.includes(":") ? `…${ending}` : "";
  return `${characters.slice(0, room - 1).join("")}…`;
}

/** @type {(a: Frame, b: Frame) => boolean} */
function overlaps(a, b) {
  return a.start < b.start + b.size && b.start < a.start + a.size;
}

/** @param {Frame} target */
function zoom(target) {
  zoomed = target;
  for (const frame of boxes) {
    const above = frame.depth < target.depth;
    frame.group.classList.toggle("hidden", !overlaps(frame, target));
    frame.group.classList.toggle("above", above);
    if (!overlaps(frame, target)) continue;
    const x = margin + (above ? 0 : ((frame.start - target.start) / target.size) * width);
    const pixels = above ? width : (frame.size / target.size) * width;
    frame.group.classList.toggle("thin", pixels < 3);
    frame.rect.setAttribute("x", String(x));
    frame.rect.setAttribute("width", String(pixels));
    frame.label.setAttribute("x", String(x + 3));
    frame.label.textContent = fit(frame.name.replace(/(_\[[cokjiw]\])+$/, ""), pixels - 5);
  }
  search();
}

// Frames come depth first, so a match inside another starts before the outer one ends, and adds nothing.
/** @type {(matches: Frame[], within: Frame) => string} */
function matchedShare(matches, within) {
  let sum = 0;
  let reached = within.start;
  for (const frame of matches) {
    const end = Math.min(frame.start + frame.size, within.start + within.size);
    sum += Math.max(0, end - Math.max(frame.start, reached));
    reached = Math.max(reached, end);
  }
  return `${((100 * sum) / within.size).toFixed(1)}%`;
}

/**
 * Names are full of brackets, so the text is a pattern only if no name holds it as it is.
 * @type {(text: string) => Frame[] | undefined} Nothing for a faulty pattern.
 */
function find(text) {
  const named = text ? boxes.slice(1) : [];
  const literal = named.filter((frame) => frame.name.toLowerCase().includes(text.toLowerCase()));
  if (literal.length) return literal;
  try {
    const pattern = new RegExp(text, "i");
    return named.filter((frame) => pattern.test(frame.name));
  } catch {
    return undefined;
  }
}

function search() {
  const text = byId("search").value;
  const matches = find(text);
  const found = new Set(matches);
  for (const frame of boxes) frame.group.classList.toggle("match", found.has(frame));
  let verdict = matches ? "" : "Not a regular expression";
  if (text && matches) {
    verdict = `Matched: ${matchedShare(matches, boxes[0])}`;
    if (zoomed.depth > 0) verdict += ` of all, ${matchedShare(matches, zoomed)} of this view`;
  }
  byId("matched").textContent = verdict;
  byId("reset").classList.toggle("hidden", !text && zoomed.depth === 0);
  byId("search").setAttribute("value", text);
  Object.assign(settings, { zoom: boxes.indexOf(zoomed) || "", search: text });
  if (parent !== window) parent.postMessage({ zoom: settings.zoom, search: text }, "*");
}

function reset() {
  byId("search").value = "";
  zoom(boxes[0]);
}

/** @param {Frame} [frame] */
function describe(frame) {
  byId("details").textContent = frame ? fit(frame.name, width) : "";
  byId("figures").textContent = frame
    ? frame.figures
    : "Hover for figures and click to zoom; or use Tab, the arrows and Enter.";
}

/** @type {(key: string) => Frame | undefined} */
function frameTowards(key) {
  const shown = boxes.filter((frame) => overlaps(frame, zoomed));
  const row = shown.filter((frame) => frame.depth === cursor.depth);
  if (key === "ArrowLeft" || key === "ArrowRight") return row[row.indexOf(cursor) + (key === "ArrowLeft" ? -1 : 1)];
  const depth = cursor.depth + (key === "ArrowUp" ? 1 : -1);
  return shown.find((frame) => frame.depth === depth && overlaps(frame, cursor));
}

/** @param {Frame} frame */
function moveCursor(frame) {
  cursor.group.classList.remove("cursor");
  cursor = frame;
  cursor.group.classList.add("cursor");
  describe(cursor);
}

byId("frames").addEventListener("focus", () => moveCursor(overlaps(cursor, zoomed) ? cursor : zoomed));
byId("frames").addEventListener("keydown", (event) => {
  if (event.key === "Enter") zoom(cursor);
  else if (event.key.startsWith("Arrow")) moveCursor(frameTowards(event.key) ?? cursor);
  else return;
  event.preventDefault();
});
byId("frames").addEventListener("click", (event) => {
  moveCursor(frameOf.get(event.target.parentNode));
  zoom(cursor);
});
byId("frames").addEventListener("mouseover", (event) => describe(frameOf.get(event.target.parentNode)));
byId("frames").addEventListener("mouseout", () => describe());
byId("search").addEventListener("input", search);
byId("reset").addEventListener("click", reset);
document.addEventListener("keydown", (event) => {
  const wantsSearch = (event.key === "f" && (event.ctrlKey || event.metaKey)) || event.key === "/";
  if (event.key === "Escape") reset();
  if (wantsSearch && document.activeElement !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
});
byId("controls").classList.remove("hidden");
describe();
// A page that embeds the graph asks for it as it is now, to save that.
addEventListener("message", ({ source, ports }) => {
  if (source === parent) ports[0]?.postMessage(new XMLSerializer().serializeToString(byId("frames").ownerSVGElement));
});
if (settings.zoom || settings.search) {
  byId("search").value = settings.search ?? "";
  zoom(boxes[Number(settings.zoom)] ?? boxes[0]);
}

// Building blocks. Text from a capture reaches the page only as text nodes.

/** @type {(id: string) => HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {(tag: string, properties?: Row, ...children: (Node | string | false | undefined)[]) => any} */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @type {(label: string, onclick: () => void) => HTMLButtonElement} */
function button(label, onclick) {
  return element("button", { onclick }, label);
}

/** @type {(id: string, label: string, choices: string[][], value: string, choose: (value: string) => void) => HTMLElement} */
function chooser(id, label, choices, value, choose) {
  const select = element("select", { id, onchange: () => choose(select.value) });
  for (const [key, text] of choices) select.append(element("option", { value: key, selected: key === value }, text));
  return element("label", {}, label, select);
}

/** @type {(text: string) => HTMLElement} */
function absence(text) {
  return element("p", { className: "absence" }, element("strong", {}, "Not in this capture. "), text);
}

/** @type {(notes: string[]) => HTMLElement} */
function noteList(notes) {
  return element("ul", { className: "notes" }, ...notes.map((note) => element("li", {}, note)));
}

const IDENTIFIER = /^(id|line|load|number|header|parent|code_object|thread|pid|agent|dispatch|correlation|\w+_line)$/;
const FRACTION = /(share|utilisation)$/;
const NUMBERS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** @type {(value: any, column: Column) => string} */
function showCell(value, { name, partial }) {
  if (value === null || value === undefined || Number.isNaN(value)) return "—";
  if (typeof value !== "number") return name.endsWith("source") ? String(value).replace(/[^ ]*\//g, "") : String(value);
  if (name === "address") return `0x${value.toString(16)}`;
  if (FRACTION.test(name)) return value > 0 && value < 0.0005 ? "<0.1%" : `${(100 * value).toFixed(1)}%`;
  return IDENTIFIER.test(name) ? String(value) : (partial ? "≥" : "") + NUMBERS.format(value);
}

/** @type {(name: string, blob: Blob) => void} */
function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @type {(name: string, value: any) => void} */
function downloadJson(name, value) {
  download(`${name}.json`, new Blob([JSON.stringify(value)], { type: "application/json" }));
}

/** @type {(svg: string) => HTMLImageElement} */
function imageOf(svg) {
  return element("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
}

/** @type {(name: string, svgOf: () => string) => HTMLElement[]} */
function saveButtons(name, svgOf) {
  async function savePng() {
    const image = imageOf(svgOf());
    await image.decode();
    const canvas = element("canvas", { width: 2 * image.width, height: 2 * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    canvas.toBlob((/** @type {Blob} */ blob) => download(`${name}.png`, blob));
  }
  return [
    button("Save SVG", () => download(`${name}.svg`, new Blob([svgOf()], { type: "image/svg+xml" }))),
    button("Save PNG", savePng),
  ];
}

/** The view and the selection, kept in the URL's fragment. */
const place = {
  /** @type {(key: string) => string | null} */
  get: (key) => new URLSearchParams(location.hash.slice(1)).get(key),
  /** @type {(changes: Row) => void} */
  set(changes) {
    const values = new URLSearchParams(location.hash.slice(1));
    for (const [key, value] of Object.entries(changes)) {
      if (value === undefined) values.delete(key);
      else values.set(key, value);
    }
    history.replaceState(null, "", `#${values}`);
  },
};

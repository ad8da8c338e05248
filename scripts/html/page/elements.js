// Building blocks. Text from a capture reaches the page only as text nodes.

/** @typedef {Node | string | false | undefined} Child */

/** @type {(id: string) => HTMLElement} */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {(tag: string, properties?: Record<string, any>, ...children: Child[]) => any} */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @type {(label: string, onclick: () => void) => HTMLButtonElement} */
export function button(label, onclick) {
  return element("button", { onclick }, label);
}

/** @type {(id: string, label: string, choices: string[][], value: string, choose: (value: string) => void) => HTMLElement} */
export function chooser(id, label, choices, value, choose) {
  const select = element("select", { id, onchange: () => choose(select.value) });
  for (const [key, text] of choices) select.append(element("option", { value: key, selected: key === value }, text));
  return element("label", {}, label, select);
}

/** @type {(...children: Child[]) => HTMLElement} */
export function toolbar(...children) {
  return element("div", { className: "toolbar" }, ...children);
}

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export function section(title, ...children) {
  return element("section", {}, toolbar(element("h2", {}, title)), ...children);
}

/** @type {(entries: string[][]) => HTMLElement} Each is a name and what to show for it. */
export function figures(entries) {
  const cards = entries.map(([name, shown]) =>
    element("div", {}, element("dt", {}, name.replaceAll("_", " ")), element("dd", { id: `figure-${name}` }, shown)),
  );
  return element("dl", { className: "figures" }, ...cards);
}

/** @type {(parent: HTMLElement, ...children: Child[]) => void} Whatever has the id of the focused element gets the focus. */
export function refill(parent, ...children) {
  const focused = document.activeElement?.id;
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @type {(text?: string, pointer?: MouseEvent) => void} Without text, it hides the tip. */
export function showTip(text, pointer) {
  const tip = byId("tip");
  tip.hidden = !text;
  tip.textContent = text ?? "";
  if (!text || !pointer) return;
  const { clientX: x, clientY: y } = pointer;
  tip.style.left = `${Math.max(0, Math.min(x + 14, innerWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${y + 18 + tip.offsetHeight < innerHeight ? y + 18 : y - 8 - tip.offsetHeight}px`;
}

/** @type {(name: string) => string} */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

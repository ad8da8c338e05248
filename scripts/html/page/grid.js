// A table that draws only the rows in sight. Arrow keys move the selection, and a heading sorts.
import { isNumeric, showCell } from "./cells.js";
import { button, element } from "./elements.js";
import { link, place } from "./place.js";

/** @import {Column, Row} from "./data.js" */
/** @import {Changes} from "./place.js" */
/**
 * @typedef {object} GridOptions
 * @property {string} key Names its state in the address.
 * @property {string} label
 * @property {string} [bar] The column that is drawn as bars.
 * @property {(row: Row) => void} [onSelect]
 * @property {(row: Row) => string} [classOf]
 * @property {(row: Row, column: Column) => Changes | undefined} [linkOf]
 */

const ROW_HEIGHT = 22;
const [SPARE_ROWS, FIRST_SCREEN] = [4, 30];
// In characters.
const [PADDING, LONGEST_FRACTION, NARROWEST_NAME, USUAL_TEXT, WIDEST_TEXT] = [1.6, 8, 26, 56, 200];
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, Home: -1e9, End: 1e9 };
const TEXT_ORDER = new Intl.Collator("en", { numeric: true });

/** @type {(column: Column, rows: Row[]) => number} In characters. A heading may take two lines. */
function widthOf(column, rows) {
  const values = new Set(rows.map((row) => row[column.name]));
  const ends = [0, 0];
  for (const value of isNumeric(column) ? values : [])
    ends[Number(value > 0)] = Math.max(ends[Number(value > 0)], Math.abs(value));
  const words = column.name.split("_");
  let width = Math.max(...words.map((word) => word.length), words.length > 2 ? 0.7 * column.name.length : 0);
  for (const value of isNumeric(column) ? [-ends[0], ends[1]] : values)
    width = Math.max(width, showCell(value, column).length);
  const isShare = ["share", "utilisation", "change"].includes(column.style ?? "");
  return Math.min(WIDEST_TEXT, Math.max(width, isShare ? 6 : column.type === "real" ? LONGEST_FRACTION : 0)) + PADDING;
}

/** @type {(column: Column) => string} */
function classOfColumn(column) {
  if (isNumeric(column)) return "number";
  return column.name === "text" ? "text" : /^(path|input|file)$/.test(column.name) ? "path" : "";
}

export class Grid {
  /** @param {GridOptions} options */
  constructor(options) {
    this.options = options;
    /** @type {Column[]} */
    this.columns = [];
    /** @type {Row[]} In their own order. */
    this.given = [];
    /** @type {Row[]} In that of the screen. */
    this.rows = [];
    /** @type {Row | undefined} */
    this.selected = undefined;
    /** @type {Map<number, HTMLElement>} By position. */
    this.drawn = new Map();
    this.longestBar = 0;
    this.head = element("div", { className: "row head", role: "row" });
    this.body = element("div", { className: "body", role: "rowgroup" });
    const properties = { id: `grid-${options.key}`, className: "grid", tabIndex: 0, role: "grid" };
    this.node = element("div", { ...properties, ariaLabel: options.label }, this.head, this.body);
    this.node.onscroll = () => this.drawMissing();
    this.node.onkeydown = (/** @type {KeyboardEvent} */ event) => this.onKey(event);
    new ResizeObserver(() => this.drawMissing()).observe(this.node);
  }

  /** A column's name, after a minus if it falls; or nothing for the rows' own order. */
  get order() {
    return place.get(`sort.${this.options.key}`) ?? "";
  }

  /**
   * Numbers and instructions are never cut. Other text gives way if it would push a number out of sight.
   * @param {Column[]} columns @param {Row[]} all Every row that it may be given.
   */
  setColumns(columns, all) {
    this.columns = columns;
    const lastNumber = columns.map(isNumeric).lastIndexOf(true);
    let least = 0;
    const tracks = columns.map((column, i) => {
      const width = widthOf(column, all);
      if (column.name === "text") {
        least += width;
        // Each row is laid out alone, so a long instruction pushes aside only its own neighbour.
        const usual = Math.min(USUAL_TEXT, widthOf(column, all.slice(0, FIRST_SCREEN)));
        this.node.style.setProperty("--text", `${i < lastNumber ? width : usual}ch`);
        return "max-content";
      }
      const givesWay = !isNumeric(column) && (i < lastNumber || width > 3 * NARROWEST_NAME);
      const narrowest = givesWay ? Math.min(width, NARROWEST_NAME) : width;
      least += narrowest;
      return `minmax(${narrowest}ch, ${width}ch)`;
    });
    this.node.style.setProperty("--columns", tracks.join(" "));
    this.node.style.setProperty("--width", `${least}ch`);
    this.longestBar = all.reduce((most, row) => Math.max(most, Math.abs(row[this.options.bar ?? ""]) || 0), 0);
    this.head.replaceChildren(...columns.map((column) => this.drawHeading(column)));
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    const [name, sign] = this.order.startsWith("-") ? [this.order.slice(1), -1] : [this.order, 1];
    /** @type {(a: any, b: any) => number} */
    const compare = (a, b) => (typeof a === "string" ? TEXT_ORDER.compare(a, b) : a - b);
    const lacks = (/** @type {Row} */ row) => Number((row[name] ?? null) === null);
    this.given = rows;
    this.rows = name ? [...rows].sort((a, b) => lacks(a) - lacks(b) || sign * compare(a[name], b[name])) : rows;
    for (const [i, column] of this.columns.entries()) {
      this.head.children[i].ariaSort = column.name === name ? (sign > 0 ? "ascending" : "descending") : null;
    }
    this.node.ariaRowCount = rows.length + 1;
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.draw();
  }

  /** @param {Column} column */
  drawHeading(column) {
    const { name } = column;
    const orders = isNumeric(column) ? [`-${name}`, name, ""] : [name, `-${name}`, ""];
    const sort = button(name.replaceAll("_", " "), () => {
      place.set({ [`sort.${this.options.key}`]: orders[orders.slice(0, 2).indexOf(this.order) + 1] });
      this.node.scrollTop = 0;
      this.setRows(this.given);
    });
    return element("div", { role: "columnheader", className: classOfColumn(column) }, sort);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Enter" && event.target === this.node) this.node.querySelector("[aria-selected=true] a")?.click();
    const step = /** @type {Row} */ (STEPS)[event.key];
    if (!step || !this.rows.length) return;
    event.preventDefault();
    const at = this.selected ? this.rows.indexOf(this.selected) : -1;
    this.choose(this.rows[Math.max(0, Math.min(this.rows.length - 1, at + step))]);
    this.node.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "start" });
  }

  /** @param {Row} row */
  choose(row) {
    this.options.onSelect?.(row);
    this.select(row);
  }

  /** @param {Row | undefined} row */
  select(row) {
    this.selected = row;
    const top = row ? this.rows.indexOf(row) * ROW_HEIGHT : -1;
    const room = this.node.clientHeight - this.head.offsetHeight;
    if (top >= 0 && (top < this.node.scrollTop || top + ROW_HEIGHT > this.node.scrollTop + room)) {
      this.node.scrollTop = top - (room - ROW_HEIGHT) / 2;
    }
    this.draw();
  }

  draw() {
    this.drawn.clear();
    this.body.replaceChildren();
    this.drawMissing();
  }

  /** Rows that stay in sight keep their elements, so that scrolling does not lose a click or marked text. */
  drawMissing() {
    const first = Math.max(0, Math.floor(this.node.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const height = this.node.clientHeight || innerHeight;
    const end = Math.min(this.rows.length, first + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS);
    for (const [position, line] of this.drawn) {
      if (position >= first && position < end) continue;
      line.remove();
      this.drawn.delete(position);
    }
    for (let position = end - 1; position >= first; position--) {
      if (this.drawn.has(position)) continue;
      const line = this.drawRow(this.rows[position], position);
      this.drawn.set(position, this.body.insertBefore(line, this.drawn.get(position + 1) ?? null));
    }
  }

  /** @param {Row} row @param {number} position */
  drawRow(row, position) {
    const { classOf, linkOf, bar } = this.options;
    const line = element("div", { className: `row ${classOf?.(row) ?? ""}`, role: "row" });
    line.onclick = () => this.choose(row);
    line.ariaSelected = row === this.selected;
    line.style.top = `${position * ROW_HEIGHT}px`;
    for (const column of this.columns) {
      const [value, shown] = [row[column.name], showCell(row[column.name], column)];
      const target = value === null ? undefined : linkOf?.(row, column);
      const className = /^≥?[<>]?[\d.]+%$/.test(shown) ? "number" : classOfColumn(column);
      const cell = element("div", { role: "gridcell", className, title: isNumeric(column) ? "" : (value ?? "") });
      cell.append(target ? Object.assign(link(target, shown), { tabIndex: -1 }) : element("bdi", {}, shown));
      if (column.name === bar) cell.style.setProperty("--bar", `${(100 * Math.abs(value)) / this.longestBar || 0}%`);
      if (column.name === bar && value < 0) cell.style.setProperty("--heat", "var(--gain)");
      line.append(cell);
    }
    return line;
  }
}

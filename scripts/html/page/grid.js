// A table that draws only the rows in sight. Arrow keys move the selection, and a heading sorts.

const ROW_HEIGHT = 24;

/** @typedef {{label: string, height: number, bar?: string, onSelect?: (row: Row) => void}} GridOptions */

class Grid {
  /** @param {Column[]} columns @param {Row[]} rows @param {GridOptions} options */
  constructor(columns, rows, options) {
    this.columns = columns;
    this.rows = rows;
    this.options = options;
    /** @type {Row | undefined} */
    this.selected = undefined;
    /** @type {(row: Row) => string} */
    this.classOf = () => "";
    /** @type {Map<number, HTMLElement>} By position. */
    this.drawn = new Map();
    this.longestBar = 0;
    this.order = { name: "", sign: 1 };
    this.body = element("div", { className: "body", role: "rowgroup" });
    this.head = element("div", { className: "row head", role: "row" });
    for (const column of columns) {
      const cell = element("div", { role: "columnheader", className: this.alignment(column) });
      cell.append(button(column.name.replaceAll("_", " "), () => this.sortBy(column, cell)));
      this.head.append(cell);
    }
    this.node = element("div", { className: "grid", tabIndex: 0, role: "grid", ariaLabel: options.label });
    this.node.append(this.head, this.body);
    this.node.style.maxHeight = `${options.height}px`;
    this.node.onscroll = () => this.drawMissing();
    this.node.onkeydown = (/** @type {KeyboardEvent} */ event) => this.onKey(event);
    this.setRows(rows);
  }

  /** @param {Column} column */
  alignment(column) {
    return column.type === "integer" || column.type === "real" ? "number" : "";
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    this.rows = rows;
    this.node.ariaRowCount = rows.length + 1;
    this.body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.longestBar = rows.reduce((most, row) => Math.max(most, row[this.options.bar ?? ""] || 0), 0);
    const widths = this.columns.map((column) => {
      const size = (/** @type {any} */ value) =>
        typeof value === "number" ? Math.abs(value) : showCell(value, column).length;
      let [widest, most] = ["", 0];
      for (const value of new Set(rows.map((row) => row[column.name])))
        if (size(value) > most) [widest, most] = [value, size(value)];
      const extra = column.type === "real" ? 3 : 0;
      return (
        Math.min(
          rows.length > 20 ? 64 : 150,
          Math.max(column.name.length + 1, showCell(widest, column).length + extra),
        ) + 3
      );
    });
    this.node.style.setProperty("--columns", widths.map((width) => `${width}ch`).join(" "));
    this.node.style.setProperty("--width", `${widths.reduce((sum, width) => sum + width, 0)}ch`);
    this.draw();
  }

  /** @param {Column} column @param {HTMLElement} heading */
  sortBy(column, heading) {
    const { name } = column;
    const sign = this.order.name === name ? -this.order.sign : this.alignment(column) ? -1 : 1;
    this.order = { name, sign };
    for (const cell of this.head.children) cell.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const lacks = (/** @type {Row} */ row) => Number(row[name] === null);
    this.rows = [...this.rows].sort(
      (a, b) => lacks(a) - lacks(b) || sign * (Number(a[name] > b[name]) - Number(a[name] < b[name])),
    );
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, Home: -1e9, End: 1e9 };
    const step = /** @type {Row} */ (steps)[event.key];
    if (!step || !this.rows.length) return;
    event.preventDefault();
    const at = this.selected ? this.rows.indexOf(this.selected) : -1;
    this.choose(this.rows[Math.max(0, Math.min(this.rows.length - 1, at + step))]);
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
    const { scrollTop, clientHeight } = this.node;
    if (top >= 0 && (top < scrollTop || top + 2 * ROW_HEIGHT > scrollTop + clientHeight)) {
      this.node.scrollTop = top - clientHeight / 2;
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
    const first = Math.max(0, Math.floor(this.node.scrollTop / ROW_HEIGHT) - 4);
    const end = Math.min(this.rows.length, first + Math.ceil(this.options.height / ROW_HEIGHT) + 8);
    for (const [position, line] of this.drawn) {
      if (position >= first && position < end) continue;
      line.remove();
      this.drawn.delete(position);
    }
    for (let position = end - 1; position >= first; position--) {
      if (this.drawn.has(position)) continue;
      this.drawn.set(
        position,
        this.body.insertBefore(this.drawRow(this.rows[position], position), this.drawn.get(position + 1) ?? null),
      );
    }
  }

  /** @param {Row} row @param {number} position */
  drawRow(row, position) {
    const line = element("div", {
      className: `row ${this.classOf(row)}`,
      role: "row",
      onclick: () => this.choose(row),
    });
    line.ariaSelected = row === this.selected;
    line.style.top = `${position * ROW_HEIGHT}px`;
    for (const column of this.columns) {
      const value = row[column.name];
      const cell = element("div", { role: "gridcell", className: this.alignment(column), title: value ?? "" });
      cell.append(showCell(value, column));
      if (column.name === this.options.bar) cell.style.setProperty("--bar", `${(100 * value) / this.longestBar || 0}%`);
      line.append(cell);
    }
    return line;
  }
}

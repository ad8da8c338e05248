// A grid with its filter, its count of rows, and the columns that are not shown at first.
import { showCell, showCount, showNumber } from "./cells.js";
import { rowsOf } from "./data.js";
import { button, element, toolbar } from "./elements.js";
import { Grid } from "./grid.js";
import { place } from "./place.js";
import { saveJson } from "./saving.js";

/** @import {Column, Context, PackedTable, Row} from "./data.js" */
/** @import {GridOptions} from "./grid.js" */
/** @typedef {{name: string, table: PackedTable, count: number, columns?: string[]}} NamedTable */

const BARS = [
  "delta",
  "cycles",
  "blocked",
  "total",
  "samples",
  "duration_ns",
  "total_ns",
  "elapsed_cycles",
  "busy",
  "inside",
];
const FEWEST_TO_FILTER = 8;

/** @type {(row: Row, column: Column, wanted: string) => boolean} As it is shown; a number needs no commas. */
function holds(row, column, wanted) {
  const value = row[column.name] ?? null;
  const shown = value === null ? "" : showCell(value, column).toLowerCase();
  return shown.includes(wanted) || (typeof value === "number" && shown.replaceAll(",", "").includes(wanted));
}

export class FilteredTable {
  /** @param {Row[]} rows @param {Column[]} main @param {Column[]} further @param {GridOptions} options */
  constructor(rows, main, further, options) {
    this.rows = rows;
    this.main = main;
    this.further = further;
    this.key = options.key;
    this.grid = new Grid(options);
    this.count = element("span", { className: "count" });
    const value = place.get(`filter.${this.key}`) ?? "";
    this.filter = element("input", {
      type: "search",
      placeholder: "Filter",
      ariaLabel: `Filter ${options.label}`,
      value,
    });
    this.filter.hidden = !value && rows.length < FEWEST_TO_FILTER;
    this.filter.oninput = () => {
      place.set({ [`filter.${this.key}`]: this.filter.value });
      this.grid.node.scrollTop = 0;
      this.update();
      this.grid.select(this.grid.selected);
    };
    const all = element("input", { type: "checkbox", checked: Boolean(place.get(`all.${this.key}`)) });
    all.onchange = () => {
      place.set({ [`all.${this.key}`]: all.checked ? 1 : undefined });
      this.update();
    };
    this.controls = [this.count, further.length > 0 && element("label", {}, all, "All columns"), this.filter];
  }

  /** A further column is shown while the filter finds something in it, or the rows are sorted by it. */
  update() {
    const wanted = this.filter.value.trim().toLowerCase();
    const all = [...this.main, ...this.further];
    const rows = wanted ? this.rows.filter((row) => all.some((column) => holds(row, column, wanted))) : this.rows;
    const isWanted = (/** @type {Column} */ column) =>
      place.get(`all.${this.key}`) ||
      this.grid.order.replace(/^-/, "") === column.name ||
      (wanted && rows.some((row) => holds(row, column, wanted)));
    this.grid.setColumns([...this.main, ...this.further.filter(isWanted)], this.rows);
    this.grid.setRows(rows);
    this.count.textContent = (wanted ? `${showNumber(rows.length)} of ` : "") + showCount(this.rows.length, "row");
  }
}

/**
 * A report's table. Its columns are the command line's, less those that are empty.
 * @type {(named: NamedTable, context: Context, options?: Partial<GridOptions>) => {node: HTMLElement, table: FilteredTable}}
 */
export function reportTable({ name, table: packed, count, columns: first }, context, options = {}) {
  const { view, domain } = context;
  const [rows, key] = [rowsOf(packed), `${view.id}.${name}`];
  const columns = packed.columns.filter(
    (column) =>
      column.name !== "bar" && !(domain && column.name === "domain") && rows.some((row) => row[column.name] !== null),
  );
  const main = first?.flatMap((wanted) => columns.filter((column) => column.name === wanted)) ?? columns;
  const further = columns.filter((column) => !main.includes(column));
  const label = name === "rows" ? view.title : name.replaceAll("_", " ");
  const table = new FilteredTable(rows, main, further, {
    key,
    label,
    bar: BARS.find((bar) => main.some((column) => column.name === bar)),
    ...options,
    onSelect(row) {
      place.set({ [`row.${key}`]: rows.indexOf(row) });
      options.onSelect?.(row);
    },
  });
  table.update();
  requestAnimationFrame(() => place.get(`row.${key}`) && table.grid.select(rows[place.number(`row.${key}`)]));
  const save = button("Save JSON", () =>
    saveJson(context, `${view.id}-${name}`, {
      filter: table.filter.value,
      sort: table.grid.order,
      partial: columns.filter((column) => column.partial).map((column) => column.name),
      left_out: count - rows.length,
      rows: table.grid.rows,
    }),
  );
  const cut = count > rows.length && element("small", {}, `The page has only the first of ${showNumber(count)}.`);
  const bar = toolbar(element("h2", {}, label), cut, ...table.controls, save);
  return { node: element("section", { id: `table-${name}`, className: "table" }, bar, table.grid.node), table };
}

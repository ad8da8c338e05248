// The embedded data: blobs of gzip in base 64, each unpacked when it is first needed.
import { byId } from "./elements.js";

/** @typedef {Record<string, any>} Row */
/** @typedef {{name: string, type?: string, partial?: boolean, style?: string}} Column */
/** @typedef {{columns: Column[], rows: any[][]}} PackedTable */
/** @typedef {{columns: {name: string, delta?: boolean}[], blob: string, count: number}} PackedColumns */
/** @typedef {Record<string, Float64Array>} Columns A missing cell is NaN. */
/** @typedef {{id: string, title: string, kind: string, blob?: string, absence?: string, warnings?: string[]}} View */
/** @typedef {{mark: string, text: string}} Caveat */
/** @typedef {{name: string, domain: string, dispatch?: number, caveat?: Caveat, views: View[]}} Domain One dispatch. */
/** @typedef {{domains: Domain[], views: View[], sources: string[], omission?: string}} Index */
/** @typedef {{index: Index, view: View, domain?: Domain}} Context A view of the whole capture has no domain. */
/** @typedef {{nodes: (Node | false | undefined)[], onShown?: () => void}} Content */

/** @type {(id: string) => Promise<Uint8Array>} */
async function unpackBytes(id) {
  const text = atob(byId(id).textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @type {(id: string) => Promise<string>} */
export async function unpackText(id) {
  return new TextDecoder().decode(await unpackBytes(id));
}

/** @type {(id?: string) => Promise<any>} */
export async function unpackJson(id = "") {
  return JSON.parse(await unpackText(id));
}

/**
 * Reads protobuf varints whose field numbers are the columns' positions. The first column begins a row.
 * @type {(packed: PackedColumns) => Promise<Columns>}
 */
export async function unpackColumns({ columns, blob, count }) {
  const bytes = await unpackBytes(blob);
  const cells = columns.map(() => new Float64Array(count).fill(Number.NaN));
  const isDelta = columns.map(({ delta }) => Boolean(delta));
  const sums = new Float64Array(columns.length);
  for (let at = 0, row = -1; at < bytes.length; ) {
    const field = (bytes[at++] >> 3) - 1;
    const isOdd = bytes[at] & 1;
    let value = bytes[at] & 127;
    for (let scale = 128; bytes[at++] > 127; scale *= 128) value += (bytes[at] & 127) * scale;
    if (field === 0) row++;
    if (isDelta[field]) sums[field] += isOdd ? -(value + 1) / 2 : value / 2;
    cells[field][row] = isDelta[field] ? sums[field] : value;
  }
  return Object.fromEntries(columns.map(({ name }, i) => [name, cells[i]]));
}

/** @type {(table: PackedTable) => Row[]} */
export function rowsOf(table) {
  return table.rows.map((cells) => {
    /** @type {Row} */
    const row = {};
    for (let i = 0; i < cells.length; i++) row[table.columns[i].name] = cells[i];
    return row;
  });
}

/** @type {(columns: Columns, position: number) => Row} */
export function rowAt(columns, position) {
  /** @type {Row} */
  const row = {};
  for (const name in columns) row[name] = Number.isNaN(columns[name][position]) ? null : columns[name][position];
  return row;
}

/** @type {(packed: PackedColumns) => Promise<Row[]>} */
export async function unpackRows(packed) {
  const columns = await unpackColumns(packed);
  return Array.from({ length: packed.count }, (_, position) => rowAt(columns, position));
}

/** @type {(rows: Row[], keyOf: (row: Row) => any) => Map<any, Row[]>} */
export function groupRows(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (groups.has(key)) groups.get(key).push(row);
    else groups.set(key, [row]);
  }
  return groups;
}

/** @type {(rows: Row[], column: string) => Row | undefined} */
export function greatest(rows, column) {
  return rows.reduce((best, row) => (row[column] > best[column] ? row : best), rows[0]);
}

/**
 * The first position from `first` up to `end` that passes a test which all later ones pass too.
 * @type {(first: number, end: number, passes: (position: number) => boolean) => number}
 */
export function firstThat(first, end, passes) {
  let [low, high] = [first, end];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The embedded data: blobs of gzip in base 64, each unpacked when it is first needed.

/** @typedef {Record<string, any>} Row */
/** @typedef {{name: string, type?: string, partial?: boolean}} Column */
/** @typedef {{columns: Column[], rows: any[][]}} PackedTable */
/** @typedef {{id: string, title: string, kind: string, blob?: string, absence?: string}} View */
/** @typedef {{name: string, views: View[]}} Domain */

/** @type {(id: string) => Promise<Uint8Array>} */
async function unpackBytes(id) {
  const text = atob(byId(id).textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @type {(id: string) => Promise<string>} */
async function unpackText(id) {
  return new TextDecoder().decode(await unpackBytes(id));
}

/** @type {(id: string) => Promise<any>} */
async function unpackJson(id) {
  return JSON.parse(await unpackText(id));
}

/** @type {(table: PackedTable) => Row[]} */
function rowsOf(table) {
  return table.rows.map((cells) => {
    /** @type {Row} */
    const row = {};
    for (let i = 0; i < cells.length; i++) row[table.columns[i].name] = cells[i];
    return row;
  });
}

/** @type {(rows: Row[], keyOf: (row: Row) => any) => Map<any, Row[]>} */
function groupRows(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (groups.has(key)) groups.get(key).push(row);
    else groups.set(key, [row]);
  }
  return groups;
}

const INSTRUCTION_FIELDS = ["wave", "line", "time", "duration", "stall", "idle"];

/**
 * Reads protobuf varints whose field numbers are positions in INSTRUCTION_FIELDS. A missing stall is NaN.
 * @type {(bytes: Uint8Array, count: number) => Record<string, Float64Array>}
 */
function readInstructions(bytes, count) {
  const columns = INSTRUCTION_FIELDS.map(() => new Float64Array(count).fill(Number.NaN));
  for (let at = 0, row = -1; at < bytes.length; ) {
    const field = (bytes[at++] >> 3) - 1;
    let value = 0;
    for (let scale = 1, more = true; more; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      more = bytes[at++] > 127;
    }
    if (field === 0) row++;
    columns[field][row] = value;
  }
  return Object.fromEntries(INSTRUCTION_FIELDS.map((name, i) => [name, columns[i]]));
}

// How values read, as on the command line.

/** @import {Column} from "./data.js" */

const IDENTIFIERS = ["identifier", "instruction", "loop"];
const FORMATS = [0, 1, 2, 3].map(
  (digits) => new Intl.NumberFormat("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);
const MISSING = "—";
const [LONGEST_KERNEL, NAMESPACES] = [40, /^void |\(anonymous namespace\)::|\b\w+::/g];

/** @type {(value: number, isReal?: boolean) => string} */
export function showNumber(value, isReal = !Number.isInteger(value)) {
  const size = Math.abs(value);
  if (isReal && size > 0 && size < 0.001) return value.toPrecision(2);
  return FORMATS[isReal ? 1 + Number(size < 100) + Number(size < 1) : 0].format(value);
}

/** @type {(share: number) => string} One that is not 0 or 1 is never rounded to them. */
export function showShare(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share >= 0.9995 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

/** @type {(count: number, noun: string) => string} */
export function showCount(count, noun) {
  return `${showNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @type {(value: any, column: Column) => string} */
export function showCell(value, { type, partial, style = "plain" }) {
  if (value === null || value === undefined || Number.isNaN(value)) return MISSING;
  if (style === "source" && typeof value === "string") return value.replace(/[^ ]*\//g, "");
  if (style === "kernel" && value.length > LONGEST_KERNEL) return value.replace(NAMESPACES, "");
  if (typeof value !== "number") return String(value);
  if (style === "address") return `0x${value.toString(16)}`;
  if (style === "change") return (value > 0 ? "+" : value < 0 ? "-" : "") + showShare(Math.abs(value));
  if (style === "share") return showShare(value);
  if (style === "utilisation") return (partial ? "≥" : "") + showShare(value);
  if (IDENTIFIERS.includes(style)) return String(value);
  return (partial ? "≥" : "") + showNumber(value, type ? type === "real" : undefined);
}

/** @type {(column: Column) => boolean} */
export function isNumeric({ type }) {
  return type === "integer" || type === "real";
}

/** @type {(text: string, most: number) => string} */
export function shorten(text, most) {
  return text.length > most ? `${text.slice(0, Math.max(0, most - 1))}…` : text;
}

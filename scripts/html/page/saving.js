// Files made of what is on the screen.
import { button, element } from "./elements.js";

/** @import {Context} from "./data.js" */

/** @type {(context: Context, name: string, blob: Blob) => void} */
function download({ domain }, name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: (domain ? `${domain.name}-${name}` : name).replace(/[^\w.-]+/g, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @type {(context: Context, name: string, value: object) => void} */
export function saveJson(context, name, value) {
  const text = JSON.stringify({ domain: context.domain?.name, ...value });
  download(context, `${name}.json`, new Blob([text], { type: "application/json" }));
}

/** @type {(svg: string) => Promise<Blob>} */
async function toPng(svg) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = new OffscreenCanvas(2 * image.width, 2 * image.height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/** @type {(context: Context, name: string, svgOf: () => string | Promise<string>) => HTMLElement[]} */
export function saveButtons(context, name, svgOf) {
  return [
    button("Save SVG", async () =>
      download(context, `${name}.svg`, new Blob([await svgOf()], { type: "image/svg+xml" })),
    ),
    button("Save PNG", async () => download(context, `${name}.png`, await toPng(await svgOf()))),
  ];
}

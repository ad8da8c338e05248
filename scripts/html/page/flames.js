// Flame graphs. Each is the stand-alone SVG with its own script, in a frame that can reach nothing of the page.
import { unpackJson, unpackText } from "./data.js";
import { chooser, element, themeColour, toolbar } from "./elements.js";
import { place } from "./place.js";
import { absence } from "./prose.js";
import { saveButtons } from "./saving.js";

/** @import {Content, Context, View} from "./data.js" */

function frameStyle() {
  const [panel, ink, faint, accent] = ["panel", "ink", "faint", "accent"].map(themeColour);
  return `
    body { margin: 0; overflow: hidden } svg { width: 100%; height: auto }
    body svg > rect { fill: ${panel} } body svg > text, body #legend text, body #matched { fill: ${ink} }
    body #subtitle, body svg > .note { fill: ${faint} } body #reset { fill: ${accent} }`;
}

/** @type {(source: string, title: string) => HTMLIFrameElement} */
function frameOf(source, title) {
  const picture = new DOMParser().parseFromString(source, "image/svg+xml");
  for (const key of ["zoom", "search"])
    picture.getElementById("frames")?.setAttribute(`data-${key}`, place.get(key) ?? "");
  const srcdoc = `<style>${frameStyle()}</style>${new XMLSerializer().serializeToString(picture.documentElement)}`;
  const frame = element("iframe", { srcdoc, title, className: "plot card", sandbox: "allow-scripts" });
  frame.style.aspectRatio = ["width", "height"].map((side) => picture.documentElement.getAttribute(side)).join(" / ");
  window.onmessage = ({ source, data }) =>
    source === frame.contentWindow && place.set({ zoom: data.zoom, search: data.search });
  return frame;
}

/** @type {(frame: HTMLIFrameElement) => Promise<string>} With its zoom and search. */
function askForPicture(frame) {
  const { port1, port2 } = new MessageChannel();
  frame.contentWindow?.postMessage("picture", "*", [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
  });
}

/** @type {(context: Context) => Promise<Content>} */
export async function flameView(context) {
  /** @type {View[]} */
  const graphs = await unpackJson(context.view.blob);
  const graph = graphs.find(({ id }) => id === place.get("graph")) ?? graphs.find(({ blob }) => blob) ?? graphs[0];
  const choices = graphs.map(({ id, title, blob }) => [id, title + (blob ? "" : " (not collected)")]);
  const choose = chooser("graph", "Stacks", choices, graph.id, (id) => place.go({ graph: id, zoom: undefined }));
  if (!graph.blob) return { nodes: [toolbar(choose), absence(graph.absence ?? "", context)] };
  const frame = frameOf(await unpackText(graph.blob), graph.title);
  return {
    nodes: [toolbar(choose, ...saveButtons(context, `flame-graph-${graph.id}`, () => askForPicture(frame))), frame],
  };
}

// The sidebar, and which view is shown.
import { unpackJson } from "./data.js";
import { dispatchView } from "./dispatches.js";
import { byId, chooser, element, refill, showTip } from "./elements.js";
import { flameView } from "./flames.js";
import { link, place } from "./place.js";
import { absence, warning } from "./prose.js";
import { referenceView } from "./reference.js";
import { reportView } from "./reports.js";
import { summaryView } from "./summary.js";
import { traceView } from "./workspace.js";

/** @import {Content, Context, Domain, Index, View} from "./data.js" */

/** @type {Record<string, (context: Context) => Promise<Content>>} */
const VIEWS = {
  dispatches: dispatchView,
  flames: flameView,
  reference: referenceView,
  report: reportView,
  summary: summaryView,
  trace: traceView,
};

/** @type {Index} */
const index = await unpackJson("index");
let latestVisit = 0;

function isDark() {
  const theme = place.get("theme");
  return theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

/** @type {(current: View, domain?: Domain) => void} */
function drawSidebar(current, domain) {
  const entry = (/** @type {View} */ view) =>
    Object.assign(link({ view: view.id }, view.title), {
      id: `view-${view.id}`,
      className: view.blob ? "" : "absent",
      ariaCurrent: view === current ? "page" : null,
    });
  const names = index.domains.map(({ name }) => [name, name.replace(/ui_output_(agent_\d+_)?/, "")]);
  const isAmbiguous = new Set(names.map(([, short]) => short)).size < names.length;
  const choices = names.map(([name, short], i) => {
    const { caveat } = index.domains[i];
    return [name, (isAmbiguous ? name : short) + (caveat ? `, ${caveat.mark}` : "")];
  });
  refill(
    byId("views"),
    domain && chooser("domain", "Domain", choices, domain.name, (name) => place.go(place.inDomain(name))),
    index.omission && element("small", { id: "omission" }, index.omission),
    ...(domain ? [...domain.views.map(entry), element("h2", {}, "Whole capture")] : []),
    ...index.views.map(entry),
  );
}

/** @param {number} [scroll] Where the reader had scrolled to, on coming back. */
async function visit(scroll = 0) {
  const [visitNumber, focused] = [++latestVisit, document.activeElement?.id];
  const domain = index.domains.find(({ name }) => name === place.get("domain")) ?? index.domains.at(0);
  const views = [...(domain?.views ?? []), ...index.views];
  const view = views.find(({ id }) => id === place.get("view")) ?? views.find(({ blob }) => blob) ?? views[0];
  const context = { index, view, domain: domain?.views.includes(view) ? domain : undefined };
  const main = byId("main");
  delete main.dataset.view;
  document.documentElement.classList.toggle("dark", isDark());
  drawSidebar(view, domain);
  showTip();
  const content = view.blob ? await VIEWS[view.kind](context) : { nodes: [absence(view.absence ?? "", context)] };
  if (visitNumber !== latestVisit) return;
  main.className = view.blob ? view.kind : "";
  const caveats = [context.domain?.caveat?.text, ...(view.warnings ?? [])].map(
    (text) => text && warning(text, context),
  );
  refill(main, element("h1", {}, view.title), ...caveats, ...content.nodes);
  main.scrollTop = scroll;
  content.onShown?.();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  main.dataset.view = view.id;
}

byId("theme").onclick = () => {
  place.set({ theme: isDark() ? "light" : "dark" });
  visit(byId("main").scrollTop);
};
place.follow(visit);
await visit();

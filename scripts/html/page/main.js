// The sidebar, and which view is shown.

/** @typedef {{domains: Domain[], views: View[], warnings: string[], sources: string[]}} Index */

let latestVisit = 0;

/** @type {(view: View, index: Index, domain?: Domain) => Promise<{nodes: (Node | false)[], onShown?: () => void}>} */
async function buildView(view, index, domain) {
  if (!view.blob) return { nodes: [absence(view.absence ?? "")] };
  if (view.kind === "summary") return { nodes: await summaryView(view, index) };
  if (view.kind === "flames") return { nodes: await flameView(view) };
  if (view.kind === "report") return { nodes: await reportView(view, domain) };
  const data = await unpackJson(view.blob);
  const workspace = new Workspace(data, await loadTrace(data));
  return { nodes: workspace.nodes(), onShown: () => workspace.restore() };
}

/** @param {Index} index */
async function visit(index) {
  const visitNumber = ++latestVisit;
  const domain = index.domains.find(({ name }) => name === place.get("domain")) ?? index.domains.at(0);
  const own = domain?.views ?? [];
  const views = [...own, ...index.views];
  const view = views.find(({ id }) => id === place.get("view")) ?? views.find(({ blob }) => blob) ?? views[0];
  const fragment = (/** @type {string} */ id, name = domain?.name ?? "") =>
    `#${new URLSearchParams({ view: id, domain: name })}`;
  const link = (/** @type {View} */ other) =>
    element(
      "a",
      {
        id: `view-${other.id}`,
        href: fragment(other.id),
        className: other.blob ? "" : "absent",
        ariaCurrent: other === view ? "page" : null,
      },
      other.title,
    );
  const names = index.domains.map(({ name }) => [name, name.replace(/ui_output_(agent_)?/, "")]);
  const focused = document.activeElement?.id;
  const chooseDomain = chooser("domain", "Domain", names, domain?.name ?? "", (name) =>
    location.assign(fragment(view.id, name)),
  );
  byId("views").replaceChildren(
    ...(domain ? [chooseDomain] : []),
    ...own.map(link),
    element("h2", {}, "Whole capture"),
    ...index.views.map(link),
  );
  if (focused) document.getElementById(focused)?.focus();

  const main = byId("main");
  delete main.dataset.view;
  const { nodes, onShown } = await buildView(view, index, own.includes(view) ? domain : undefined);
  if (visitNumber !== latestVisit) return;
  main.replaceChildren(element("h1", {}, view.title), ...nodes.filter((node) => node !== false));
  onShown?.();
  main.dataset.view = view.id;
}

async function start() {
  const index = await unpackJson("index");
  const root = document.documentElement;
  const setDark = (/** @type {boolean} */ isDark) => root.classList.toggle("dark", isDark);
  setDark((place.get("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark");
  byId("theme").onclick = () => {
    place.set({ theme: setDark(!root.classList.contains("dark")) ? "dark" : "light" });
    visit(index);
  };
  addEventListener("hashchange", () => visit(index));
  await visit(index);
}

start();

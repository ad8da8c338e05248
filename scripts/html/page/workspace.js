// The trace workspace: the timeline, the disassembly and the source, with one selection between them.

const COSTS = ["hits", "cycles", "stall"];
const LATENCY_SCOPES = [
  ["sum", "Sum over the capture"],
  ["mean", "Mean for one execution"],
  ["wave", "The selected wave"],
  ["range", "The visible range"],
];

/** @type {(data: Row) => Promise<Trace>} */
async function loadTrace(data) {
  const waves = rowsOf(data.waves).filter((wave) => wave.start !== null);
  const code = new Map(rowsOf(data.code).map((row) => [row.line, row]));
  for (const [line, chain] of groupRows(rowsOf(data.chains), (row) => row.line)) {
    Object.assign(code.get(line) ?? {}, { places: chain.map((row) => row.location) });
  }
  const executed = readInstructions(await unpackBytes(data.executed), data.executed_count);
  const byLabel = new Map(waves.map((wave) => [wave.wave, Object.assign(wave, { first: 0, end: 0 })]));
  for (let first = 0, end = 1; first < executed.wave.length; first = end++) {
    while (executed.wave[end] === executed.wave[first]) end++;
    Object.assign(byLabel.get(data.detailed[executed.wave[first] - 1]) ?? {}, { first, end });
  }
  const classOfLine = new Map([...code].map(([line, row]) => [line, CLASSES.indexOf(row.class)]));
  const classAt = new Uint8Array(executed.line.length);
  for (let i = 0; i < classAt.length; i++) classAt[i] = classOfLine.get(executed.line[i]) ?? CLASSES.length - 1;
  const origins = new Map();
  for (const [se, own] of groupRows(waves, (wave) => wave.se)) {
    const last = own.reduce((most, wave) => Math.max(most, wave.stop ?? wave.start), 0);
    for (const wave of own) wave.stop ??= last;
    origins.set(se, extentOf(own).from);
  }
  const residency = rowsOf(data.residency).map((row) => ({
    ...row,
    start: row.time,
    stop: row.time + row.duration,
    level: row.waves,
  }));
  const scopes = groupRows(rowsOf(data.scopes), (scope) => scope.wave);
  const cuName = (/** @type {Row} */ row) => `SE${row.se}/${data.cu_names[row.cu]}`;
  return { waves, code, executed, classAt, scopes, activity: rowsOf(data.activity), residency, origins, cuName };
}

/** @type {(row: Row) => string[]} */
function placesOf(row) {
  return row.places ?? [];
}

/** The lines of the embedded files, and of any other file those that have instructions.
 * @type {(data: Row, code: Row[]) => Row[]} */
function sourceRows(data, code) {
  const rows = new Map(rowsOf(data.sources).map(({ path, number, text }) => [`${path}:${number}`, { text }]));
  for (const source of code.flatMap(placesOf)) rows.set(source, rows.get(source) ?? { text: null });
  const order = new Intl.Collator("en", { numeric: true });
  return [...rows].map(([source, row]) => ({ source, ...row })).sort((a, b) => order.compare(a.source, b.source));
}

class Workspace {
  /** @param {Row} data @param {Trace} trace */
  constructor(data, trace) {
    this.data = data;
    this.trace = trace;
    const labels = new Set(data.detailed);
    this.detailed = trace.waves.filter((wave) => labels.has(wave.wave)).sort((a, b) => b.traced - a.traced);
    /** @type {Chosen} */
    this.chosen = {
      wave: trace.waves.find((wave) => wave.wave === place.get("wave")) ?? this.detailed[0] ?? trace.waves[0],
    };
    this.projection =
      Object.keys(PROJECTIONS).find((key) => key === place.get("projection")) ??
      (this.detailed.length ? "cu" : "residency");
    this.scope = LATENCY_SCOPES.find(([key]) => key === place.get("scope"))?.[0] ?? "sum";
    this.links = rowsOf(data.links);
    this.lines = [...trace.code.values()].map((row) => ({ ...row }));
    this.sources = sourceRows(data, this.lines);
    this.timeline = new Timeline(
      (hit) => this.onPick(hit),
      () => this.onMove(),
    );
    this.legend = element("div", { className: "legend" });
    this.details = element("div", { id: "details", ariaLive: "polite" });
    this.waveChooser = element("span");
    const costs = COSTS.map((name) => ({ name, type: "integer", partial: data.is_partial }));
    const columns = [
      { name: "line", type: "integer" },
      ...costs,
      { name: "samples", type: "integer" },
      { name: "text" },
    ];
    this.isa = new Grid(columns, this.lines, {
      label: "Instructions",
      height: 400,
      bar: "cycles",
      onSelect: (row) => this.select(row.line, true),
    });
    const sourceColumns = [costs[1], { name: "source" }, ...(data.sources.rows.length ? [{ name: "text" }] : [])];
    this.source = new Grid(sourceColumns, this.sources, {
      label: "Source",
      height: 220,
      bar: "cycles",
      onSelect: (row) => this.selectSource(row),
    });
  }

  nodes() {
    const projections = Object.entries(PROJECTIONS).map(([key, { title }]) => [key, title]);
    const toolbar = element(
      "div",
      { className: "toolbar" },
      chooser("projection", "Timeline", projections, this.projection, (key) => {
        this.projection = key;
        this.project();
      }),
      this.waveChooser,
      button("Fit", () => this.timeline.fit()),
      ...saveButtons("timeline", () => this.timeline.toSvg()),
      button("Save selection", () => downloadJson("selection", this.selection())),
    );
    const scopes = chooser("scope", "Costs", LATENCY_SCOPES, this.scope, (scope) => {
      this.scope = scope;
      place.set({ scope });
      this.count();
    });
    const noCode = "There is no disassembly: rocprofv3 --att writes it for the waves that reach --att-target-cu.";
    const noSource = "Compile with -g or -gline-tables-only to get source lines.";
    const panes = element(
      "div",
      { className: "panes" },
      element(
        "section",
        { id: "isa" },
        element("div", { className: "toolbar" }, element("h2", {}, "Instructions"), scopes),
        this.lines.length ? this.isa.node : absence(noCode),
      ),
      element(
        "section",
        { id: "source" },
        element("div", { className: "toolbar" }, element("h2", {}, "Source, with what it inlines")),
        this.sources.length ? this.source.node : absence(noSource),
        this.details,
      ),
    );
    return [toolbar, this.timeline.canvas, this.legend, this.timeline.status, panes, this.omissions()];
  }

  omissions() {
    const labels = new Set(this.data.detailed);
    const omitted = this.trace.waves.filter((wave) => (wave.traced || wave.records) && !labels.has(wave.wave));
    const summary = `The instructions and scopes of ${NUMBERS.format(omitted.length)} ${omitted.length > 1 ? "waves" : "wave"} are left out of the timeline (--max-instructions). Sums, means and SIMD utilisation cover all waves.`;
    const names = omitted.map((wave) => wave.wave).join("  ");
    return omitted.length > 0 && element("details", { id: "omitted" }, element("summary", {}, summary), names);
  }

  /** Takes up the range and the selection of the URL, once the nodes are in the page. */
  restore() {
    const [from, to, line] = ["from", "to", "line"].map((key) => Number(place.get(key) ?? Number.NaN));
    this.project();
    if (to > from) this.timeline.moveTo(from, to);
    this.count();
    const costliest = this.lines.reduce((best, row) => (row.cycles > best.cycles ? row : best), this.lines[0]);
    this.select(this.trace.code.has(line) ? line : costliest?.line, false);
  }

  project() {
    this.timeline.show(PROJECTIONS[this.projection].scene(this.trace, this.chosen));
    this.legend.replaceChildren(
      ...this.timeline.scene.legend.map(([name, colour]) =>
        element("span", {}, element("i", { style: `background: ${colour}` }), name),
      ),
    );
    this.showWave();
  }

  showWave() {
    const { wave } = this.chosen;
    const waves = this.detailed.includes(wave) ? this.detailed : [wave, ...this.detailed];
    const hadFocus = document.activeElement?.id === "wave";
    this.waveChooser.replaceChildren(
      chooser(
        "wave",
        "Wave",
        waves.map((own) => [own.wave, own.wave]),
        wave.wave,
        (label) => {
          this.chosen.wave = waves.find((own) => own.wave === label) ?? wave;
          this.project();
          this.count();
        },
      ),
    );
    if (hadFocus) byId("wave").focus();
    place.set({ projection: this.projection, wave: wave.wave });
  }

  /** @param {Hit} hit */
  onPick({ wave, line }) {
    if (wave && wave !== this.chosen.wave) {
      this.chosen.wave = wave;
      this.showWave();
      this.count();
    }
    if (line !== undefined) this.select(line, false);
  }

  onMove() {
    place.set({ from: Math.floor(this.timeline.from), to: Math.ceil(this.timeline.to) });
    if (this.scope === "range") this.count();
  }

  /** The visible range on the clock of the selected wave's engine. */
  range() {
    const isRelative = this.projection === "residency" || this.projection === "dispatches";
    const origin = isRelative ? (this.trace.origins.get(this.chosen.wave.se) ?? 0) : 0;
    return [Math.floor(this.timeline.from) + origin, Math.ceil(this.timeline.to) + origin];
  }

  /** @returns {Map<number, Row> | undefined} Nothing if the page has no instructions of those waves. */
  costsOfWaves() {
    const isOne = this.scope === "wave" || this.projection === "wave";
    const waves = isOne ? [this.chosen.wave] : wavesOfCu(this.trace, this.chosen).filter((wave) => wave.traced);
    const [from, to] = this.scope === "range" ? this.range() : [0, Number.POSITIVE_INFINITY];
    const { line, time, duration, idle, stall } = this.trace.executed;
    const costs = new Map(
      [...this.trace.code].map(([key, row]) => [
        key,
        { hits: 0, cycles: 0, stall: row.stall === null ? Number.NaN : 0 },
      ]),
    );
    for (const wave of waves) {
      for (let [i, end] = executedBetween(this.trace, wave, from, to); i < end; i++) {
        const cost = time[i] >= from && time[i] <= to && costs.get(line[i]);
        if (!cost) continue;
        cost.hits++;
        cost.cycles += duration[i] + idle[i];
        cost.stall += stall[i];
      }
    }
    this.markPartial(waves.some((wave) => !wave.end && wave.stop >= from && wave.start <= to));
    return waves.some((wave) => wave.end) ? costs : undefined;
  }

  /** @param {boolean} partial */
  markPartial(partial) {
    for (const column of this.isa.columns) column.partial = partial && COSTS.includes(column.name);
  }

  count() {
    this.markPartial(this.data.is_partial && this.scope === "sum");
    const costs = this.scope === "wave" || this.scope === "range" ? this.costsOfWaves() : this.trace.code;
    const bySource = new Map();
    for (const row of this.lines) {
      const cost = costs?.get(row.line) ?? {};
      for (const name of COSTS) {
        const divisor = this.scope === "mean" && name !== "hits" ? cost.hits : 1;
        row[name] = divisor && Number.isFinite(cost[name]) ? cost[name] / divisor : null;
      }
      for (const source of row.cycles === null ? [] : new Set(placesOf(row))) {
        bySource.set(source, (bySource.get(source) ?? 0) + row.cycles);
      }
    }
    for (const row of this.sources) row.cycles = bySource.get(row.source) ?? null;
    this.isa.setRows(this.isa.rows);
    this.source.setRows(this.source.rows);
  }

  /** @param {Row} source */
  selectSource({ source }) {
    const own = this.lines.filter((row) => placesOf(row).includes(source));
    if (own.length) this.select(own.reduce((best, row) => (row.cycles > best.cycles ? row : best)).line, true, source);
  }

  /** @param {number | undefined} line @param {boolean} reveal Move the timeline to it. @param {string} [source] */
  select(line, reveal, source) {
    const row = this.lines.find((other) => other.line === line);
    if (!row) return;
    this.chosen.line = line;
    place.set({ line });
    const loads = this.links.filter((link) => link.line === line);
    const shown = source ?? placesOf(row)[0];
    this.isa.classOf = (other) =>
      loads.some((link) => link.load === other.line) ? "load" : placesOf(other).includes(shown) ? "related" : "";
    this.source.classOf = (other) => (placesOf(row).includes(other.source) ? "related" : "");
    this.isa.select(row);
    this.source.select(this.sources.find((other) => other.source === shown));
    this.describe(row, loads);
    if (reveal && (this.projection === "wave" || this.projection === "cu")) this.reveal();
    this.timeline.redraw();
  }

  /** The times at which the selected wave ran the selected line. */
  executions() {
    const { wave, line } = this.chosen;
    const rows = [];
    for (let i = wave.first; i < wave.end; i++) {
      if (this.trace.executed.line[i] !== line) continue;
      rows.push(Object.fromEntries(INSTRUCTION_FIELDS.slice(2).map((name) => [name, this.trace.executed[name][i]])));
    }
    return rows;
  }

  reveal() {
    const { from, to } = this.timeline;
    const runs = this.executions();
    const next = runs.find(({ time }) => time >= from) ?? runs.at(-1);
    if (next && (next.time < from || next.time > to))
      this.timeline.moveTo(next.time - (to - from) / 2, next.time + (to - from) / 2);
  }

  /** @param {Row} row @param {Row[]} loads */
  describe(row, loads) {
    const jump = (/** @type {Row} */ link) =>
      element(
        "li",
        {},
        button(`line ${link.load}`, () => this.select(link.load, true)),
        ` ${link.load_text} (${NUMBERS.format(link.count)}×)`,
      );
    const entries = rowsOf(this.data.reference).filter((entry) => entry.mnemonic === row.opcode);
    const forms = groupRows(
      entries,
      ({ encoding, opcode, operands, m, n, k, cycles }) =>
        `${encoding} ${opcode}: ${operands ?? "no operands"}${m ? `; ${m}×${n}×${k}` : ""}${cycles ? `, ${cycles} cycles` : ""}`,
    );
    const reference = [...forms].map(([form, own]) =>
      element("li", {}, form, element("small", {}, ` ${own.map((entry) => entry.architecture).join(" ")}`)),
    );
    const waited = [element("h2", {}, "Waited for"), element("ul", { id: "loads" }, ...loads.map(jump))];
    this.details.replaceChildren(
      element("p", { className: "kernel" }, `${row.line}  ${row.text}`),
      ...(loads.length ? waited : []),
      element("h2", {}, "ISA reference"),
      reference.length
        ? element("ul", { id: "reference" }, ...reference)
        : "The reference does not have this instruction.",
    );
  }

  selection() {
    const [from, to] = this.range();
    const instruction = this.lines.find((row) => row.line === this.chosen.line);
    return { wave: this.chosen.wave.wave, from, to, scope: this.scope, instruction, executions: this.executions() };
  }
}

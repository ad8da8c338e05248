// What the timeline shows of a trace. Each engine has its own clock; where several are shown, each starts at 0.

/** @typedef {{waves: Row[], code: Map<number, Row>, executed: Record<string, Float64Array>, classAt: Uint8Array,
 *   scopes: Map<string, Row[]>, activity: Row[], residency: Row[], origins: Map<number, number>,
 *   cuName: (row: Row) => string}} Trace */
/** @typedef {{wave: Row, line?: number}} Chosen */

/** @type {Record<string, string>} */
const CLASS_COLOURS = {
  matrix: "#2fb594",
  valu: "#8ccf5f",
  salu: "#f2c94c",
  smem: "#e0a43c",
  vmem: "#f2874b",
  flat: "#e8a087",
  lds: "#4cc3e0",
  branch: "#c9a0f0",
  wait: "#6d9cf2",
  barrier: "#ee7fb0",
  nop: "#b4b9c2",
  message: "#b79c85",
  other: "#8c96a5",
};
const CLASSES = Object.keys(CLASS_COLOURS);
const [SCOPE_COLOUR, WAVE_COLOUR, LEVEL_COLOUR] = ["#d9c7a7", "#aeb8c8", "#4f86e8"];
// An instruction that starts earlier may still be running; so many are looked back over.
const LOOK_BACK = 32;

/** @type {(trace: Trace, wave: Row, from: number, to: number) => [number, number]} */
function executedBetween({ executed }, wave, from, to) {
  const firstFrom = (/** @type {number} */ time) => {
    let [low, high] = [wave.first, wave.end];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (executed.time[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return [Math.max(wave.first, firstFrom(from) - LOOK_BACK), Math.min(wave.end, firstFrom(to) + LOOK_BACK)];
}

/**
 * Paints neighbouring pixels with one key together, and leaves out those whose key is 0.
 * @type {(from: number, to: number, keyOf: (x: number) => number, paint: (x: number, width: number, key: number) => void) => void}
 */
function paintRuns(from, to, keyOf, paint) {
  for (let x = from, start = from, open = 0; x < to + 1; x++) {
    const key = x < to ? keyOf(x) : 0;
    if (key === open) continue;
    if (open) paint(start, x - start, open);
    start = x;
    open = key;
  }
}

const SHADES = 7;
// By pixel and class. It is kept between calls, zeroed, since a frame may have thousands of waves.
let cover = new Float32Array();

/**
 * Each pixel gets the class that fills most of it, as strongly as instructions cover it.
 * @type {(band: Band, trace: Trace, first: number, end: number, only: number) => void}
 */
function paintCrowd(band, { executed: { time, duration }, classAt }, first, end, only) {
  const scale = band.width / (band.to - band.from);
  if (cover.length < (band.width + 1) * CLASSES.length)
    cover = new Float32Array(Math.ceil(band.width + 1) * CLASSES.length);
  let [least, most] = [band.width, 0];
  for (let i = first; i < end; i++) {
    if (only >= 0 && classAt[i] !== only) continue;
    const left = Math.max(0, (time[i] - band.from) * scale);
    const right = Math.min(band.width, (time[i] + duration[i] - band.from) * scale);
    least = Math.min(least, Math.floor(left));
    most = Math.max(most, right);
    for (let x = Math.floor(left); x < right; x++) {
      cover[x * CLASSES.length + classAt[i]] += Math.min(right, x + 1) - Math.max(left, x);
    }
  }
  paintRuns(
    least,
    most,
    (x) => {
      const at = x * CLASSES.length;
      let best = 0;
      let sum = 0;
      for (let kind = 0; kind < CLASSES.length; kind++) {
        sum += cover[at + kind];
        if (cover[at + kind] > cover[at + best]) best = kind;
      }
      return sum && best * SHADES + Math.min(SHADES - 1, Math.ceil((0.2 + sum) * SHADES));
    },
    (x, width, key) =>
      band.painter.rect(
        GUTTER + x,
        band.y,
        width,
        band.height,
        CLASS_COLOURS[CLASSES[Math.floor(key / SHADES)]],
        (key % SHADES) / (SHADES - 1),
      ),
  );
  cover.fill(0, least * CLASSES.length, Math.ceil(most) * CLASSES.length);
}

/** @type {(band: Band, trace: Trace, wave: Row, chosen: Chosen, only: number) => void} */
function paintInstructions(band, trace, wave, chosen, only) {
  const { time, duration, stall, line } = trace.executed;
  const [first, end] = executedBetween(trace, wave, band.from, band.to);
  const pixels =
    ((Math.min(wave.stop, band.to) - Math.max(wave.start, band.from)) * band.width) / (band.to - band.from);
  const isCrowded = end - first > pixels / 2 + 2 * LOOK_BACK;
  if (isCrowded) paintCrowd(band, trace, first, end, only);
  const mark = { ...band, y: band.y + band.height * 0.75, height: band.height / 4 };
  for (let i = first; i < end; i++) {
    if (only >= 0 && trace.classAt[i] !== only) continue;
    if (!isCrowded) {
      const colour = CLASS_COLOURS[CLASSES[trace.classAt[i]]];
      paintSpan(band, time[i] + (stall[i] || 0), time[i] + duration[i], colour);
      paintSpan(band, time[i], time[i] + duration[i], colour, 0.55, trace.code.get(line[i])?.text ?? "?");
    }
    if (line[i] === chosen.line) paintSpan(mark, time[i], time[i] + duration[i], band.ink);
  }
}

/** @type {(trace: Trace, wave: Row, at: number, slack: number, only: number) => Hit | undefined} */
function pickInstruction(trace, wave, at, slack, only) {
  const { time, duration, stall, line } = trace.executed;
  let [best, nearest] = [-1, slack];
  for (let [i, end] = executedBetween(trace, wave, at - slack, at + slack); i < end; i++) {
    const distance = Math.max(0, time[i] - at, at - time[i] - duration[i]);
    if ((only < 0 || trace.classAt[i] === only) && distance <= nearest) [best, nearest] = [i, distance];
  }
  if (best < 0) return undefined;
  const cost = `at ${NUMBERS.format(time[best])}: ${duration[best]} cycles, stall ${showCell(stall[best], { name: "stall" })}`;
  return {
    text: `${wave.wave}  line ${line[best]}  ${trace.code.get(line[best])?.text ?? ""}  ${cost}`,
    wave,
    line: line[best],
  };
}

/** @type {(label: string, spans: Row[], colour: string, origin?: number) => Lane} */
function spanLane(label, spans, colour, origin = 0) {
  return {
    label,
    paint(band) {
      for (const span of spans) paintSpan(band, span.start - origin, span.stop - origin, colour, 1, span.name);
    },
    pick(time, slack) {
      const span = spans.find(({ start, stop }) => start - slack <= time + origin && time + origin <= stop + slack);
      return span && { text: `${span.name}: ${NUMBERS.format(span.stop - span.start)} cycles` };
    },
  };
}

/**
 * A height over time: in each pixel, the mean.
 * @type {(label: string, steps: Row[], origin: number, full: number, colour: string, show: (level: number) => string) => Lane}
 */
function levelLane(label, steps, origin, full, colour, show) {
  return {
    label,
    paint({ painter, y, height, width, from, to }) {
      const [levels, scale] = [new Float32Array(Math.ceil(width)), width / (to - from)];
      for (const { start, stop, level } of steps) {
        const left = Math.max(0, (start - origin - from) * scale);
        const right = Math.min(width, (stop - origin - from) * scale);
        for (let x = Math.floor(left); x < right; x++)
          levels[x] += (level / full) * (Math.min(right, x + 1) - Math.max(left, x));
      }
      const grades = height < 8 ? 16 : 2 * height;
      paintRuns(
        0,
        width,
        (x) => Math.min(1, Math.ceil(levels[x] * grades - 0.01) / grades),
        (x, run, level) => {
          if (height < 8) painter.rect(GUTTER + x, y, run, height, colour, level);
          else painter.rect(GUTTER + x, y + height * (1 - level), run, height * level, colour);
        },
      );
    },
    pick(time) {
      const step = steps.find(({ start, stop }) => start <= time + origin && time + origin < stop);
      return step && { text: `${label}: ${show(step.level)}` };
    },
  };
}

/** @type {(rows: Row[], originOf?: (row: Row) => number) => {from: number, to: number}} */
function extentOf(rows, originOf = () => 0) {
  const from = rows.reduce((least, row) => Math.min(least, row.start - originOf(row)), Number.POSITIVE_INFINITY);
  return rows.length
    ? { from, to: rows.reduce((most, row) => Math.max(most, row.stop - originOf(row)), from + 1) }
    : { from: 0, to: 1 };
}

/** @type {(wave: Row) => string} */
function lackOfDetail(wave) {
  return wave.traced ? "its detail is left out of this page" : "it was not traced instruction by instruction";
}

/** @type {(trace: Trace, chosen: Chosen) => Row[]} */
function wavesOfCu(trace, { wave }) {
  return trace.waves.filter((other) => other.se === wave.se && other.cu === wave.cu);
}

/** @type {Record<string, {title: string, scene: (trace: Trace, chosen: Chosen) => Scene}>} */
const PROJECTIONS = {
  wave: {
    title: "One wave, by class",
    scene(trace, chosen) {
      const { wave } = chosen;
      const scopes = trace.scopes.get(wave.wave) ?? [];
      const depths = [...groupRows(scopes, (scope) => scope.depth)].sort((a, b) => a[0] - b[0]);
      const kinds = [...new Set(trace.classAt.subarray(wave.first, wave.end))].sort((a, b) => a - b);
      /** @type {Lane[]} */
      const lanes = kinds.map((kind) => ({
        label: CLASSES[kind],
        paint: (band) => paintInstructions(band, trace, wave, chosen, kind),
        pick: (time, slack) => pickInstruction(trace, wave, time, slack, kind),
      }));
      const lifetime = spanLane(
        "wave",
        [{ ...wave, name: lanes.length ? wave.wave : lackOfDetail(wave) }],
        WAVE_COLOUR,
      );
      return {
        lanes: [
          lifetime,
          ...depths.map(([depth, own]) => spanLane(`scopes, depth ${depth}`, own, SCOPE_COLOUR)),
          ...lanes,
        ],
        ...extentOf([wave, ...scopes]),
        note: "Scroll to zoom, drag to pan, click to select. The pale part of an instruction is its stall; crowded pixels show cover.",
        legend: [],
      };
    },
  },
  cu: {
    title: "The CU's waves",
    scene(trace, chosen) {
      const waves = wavesOfCu(trace, chosen).sort((a, b) => a.simd - b.simd || a.slot - b.slot);
      /** @type {Lane[]} */
      const lanes = [...groupRows(waves, (wave) => `SIMD${wave.simd} slot ${wave.slot}`)].map(([label, own]) => ({
        label,
        paint(band) {
          for (const wave of own.filter(({ start, stop }) => stop >= band.from && start <= band.to)) {
            paintSpan(band, wave.start, wave.stop, WAVE_COLOUR, 0.35, wave.end ? " " : lackOfDetail(wave));
            if (wave.end) paintInstructions(band, trace, wave, chosen, -1);
            for (const scope of trace.scopes.get(wave.wave) ?? []) {
              const strip = { ...band, y: band.y + (scope.depth * band.height) / 8, height: band.height / 8 };
              if (scope.depth < 3) paintSpan(strip, scope.start, scope.stop, SCOPE_COLOUR, 1, " ");
            }
          }
        },
        pick(time, slack) {
          const wave = own.find(({ start, stop }) => start <= time && time <= stop);
          return wave && (pickInstruction(trace, wave, time, slack, -1) ?? { text: wave.wave, wave });
        },
      }));
      const note = `${trace.cuName(chosen.wave)}. A crowded pixel shows the class that fills most of it.`;
      const used = new Set([...trace.code.values()].map((row) => row.hits && row.class));
      return {
        lanes,
        ...extentOf(waves),
        note,
        legend: Object.entries(CLASS_COLOURS).filter(([name]) => used.has(name)),
      };
    },
  },
  simd: {
    title: "SIMD utilisation",
    scene(trace, { wave }) {
      const own = trace.activity.filter((row) => row.se === wave.se && row.cu === wave.cu);
      const steps = own.map((row) => ({ ...row, level: row.busy / (row.stop - row.start) }));
      const lanes = [...groupRows(steps, (row) => `${row.simd === null ? "other" : `SIMD${row.simd}`} ${row.class}`)]
        .filter(([, rows]) => rows.some((row) => row.busy))
        .map(([label, rows]) =>
          levelLane(
            label,
            rows,
            0,
            1,
            CLASS_COLOURS[rows[0].class] ?? LEVEL_COLOUR,
            (level) => `${showCell(level, { name: "share" })} busy`,
          ),
        );
      const note = lanes.length
        ? "The share of time in which each class issued, over all traced waves of the CU, in fixed steps."
        : "No wave of this CU was traced instruction by instruction; --att-target-cu chooses the CU.";
      return { lanes, ...extentOf(steps), note, legend: [] };
    },
  },
  residency: {
    title: "Residency on all CUs",
    scene(trace) {
      const originOf = (/** @type {Row} */ row) => trace.origins.get(row.se) ?? 0;
      const peak = trace.residency.reduce((most, row) => Math.max(most, row.level), 0);
      const lanes = [...groupRows(trace.residency, trace.cuName)].map(([label, rows]) =>
        levelLane(label, rows, originOf(rows[0]), peak, LEVEL_COLOUR, (level) => `${level} waves`),
      );
      const note = `Resident waves, up to ${peak}, from each engine's first launch. CUs that were not observed are not shown.`;
      return { lanes, ...extentOf(trace.residency, originOf), note, legend: [] };
    },
  },
  dispatches: {
    title: "Dispatches",
    scene(trace) {
      const groups = [...groupRows(trace.waves, (wave) => `SE${wave.se} ${wave.kernel}`).values()];
      const spans = groups.map((waves) => {
        const [{ se, kernel }] = waves;
        const { from, to } = extentOf(waves, () => trace.origins.get(se) ?? 0);
        return { se, start: from, stop: to, name: `${waves.length} waves of ${kernel ?? "an unknown kernel"}` };
      });
      const note = "Each kernel on each engine, from its first launch to its last retire. Each engine starts at 0.";
      return {
        lanes: spans.map((span) => spanLane(`SE${span.se}`, [span], "#9fbdf5")),
        ...extentOf(spans),
        note,
        legend: [],
      };
    },
  },
};

"""Random programs on random waves, against slow models that follow the definitions cycle by cycle."""

import random
from collections import Counter, defaultdict

from support.builder import EXIT, Wave, costs_of, enter, write_trace
from support.harness import CommandTest

SEEDS = range(25)
# Text, the pipe that it issues on, and what its stall is put down to. Each wait names one counter, which only one
# of these instructions joins.
OPCODES = [
    ("v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]", "matrix", "vector_stall"),
    ("v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]", "matrix", "vector_stall"),
    ("v_add_f32 v0, v1, v2", "valu", "vector_stall"),
    ("s_add_i32 s0, s0, 1", "scalar", "other_stall"),
    ("buffer_load_dword v0, v1, s[0:3], 0", "memory", "memory_stall"),
    ("ds_read_b32 v0, v1", "memory", "lds_stall"),
    ("s_waitcnt vmcnt(0)", None, "memory_wait"),
    ("s_waitcnt lgkmcnt(0)", None, "lds_wait"),
    ("s_barrier", None, "barrier"),
]
NOMINAL = {OPCODES[0][0]: 32, OPCODES[1][0]: 16}
PRIORITY = {
    "memory_wait": "memory_wait",
    "lds_wait": "lds_wait",
    "barrier": "barrier",
    "memory_stall": "memory_issue",
    "lds_stall": "memory_issue",
    "vector_stall": "valu",
}
REGIONS = [
    "--region=barriers",
    "--region=load=buffer_load..vmcnt",
    "--region=some=k.hip:2-4",
    "--region=m=v_mfma*32x32..v_add",
]


class Program:
    def __init__(self, seed):
        rng = random.Random(seed)
        size = rng.randrange(4, 24)
        self.kinds = [None] + [rng.choice(OPCODES) for _ in range(size)]
        self.code = [("; k", "")] + [(kind[0], f"/w/k.hip:{rng.randrange(1, 7)}") for kind in self.kinds[1:]]
        jumps = {rng.randrange(1, size + 1): rng.randrange(1, size + 1) for _ in range(rng.randrange(6))}
        jumps = {source: target for source, target in jumps.items() if self.kinds[source][0] != "s_barrier"}
        self.waves = [
            self.play(rng, jumps, size, simd, slot) for simd in range(2) for slot in range(rng.randrange(1, 4))
        ]

    @staticmethod
    def play(rng, jumps, size, simd, slot):
        wave = Wave(rng.randrange(100), None, [], [], simd=simd, slot=slot)
        line, now = 1, wave.begin
        while line <= size and len(wave.instructions) < 150:
            stall, now = rng.choice((0, 0, 4, 30)), now + rng.choice((0, 0, 0, 7))
            wave.instructions.append((now, 6, stall, stall + rng.choice((0, 4, 8)), line if rng.random() > 0.02 else 0))
            if rng.random() < 0.2:
                wave.words.append((now + rng.randrange(3), rng.choice((EXIT, enter(1), enter(2)))))
            now += max(3, wave.instructions[-1][3] - rng.choice((0, 0, 0, 6)))
            line = jumps[line] if line in jumps and rng.random() < 0.7 else line + 1
        wave.end = now
        return wave

    def steps(self, wave):
        """The matched instructions, with the idle time before each."""
        reached = wave.begin
        for time, _, stall, duration, line in wave.instructions:
            if line:
                yield line, max(0, time - reached), time, stall, duration
                reached = max(reached, time + duration)

    def causes(self, wave):
        """The cause of each of the steps. A wait that finds nothing to retire is put down to no unit."""
        pending = set()
        for line, *_ in self.steps(wave):
            cause = self.kinds[line][2]
            yield "other_wait" if cause.endswith("_wait") and cause not in pending else cause
            pending = pending - {cause} | ({cause.replace("_stall", "_wait")} if cause.endswith("_stall") else set())

    def total(self):
        return sum(latency + idle for _, latency, _, idle in costs_of(self.waves).values())

    def loops(self):
        """Header to body. A line dominates those that cannot be reached without it."""
        after = defaultdict(set)
        for wave in self.waves:
            lines = [0] + [step[0] for step in self.steps(wave)]
            for source, target in zip(lines, lines[1:], strict=False):
                after[source].add(target)

        def reach(start, avoided):
            seen, work = {start}, [start]
            while work:
                new = after[work.pop()] - seen - {avoided}
                seen |= new
                work += new
            return seen

        nodes, bodies = reach(0, None) - {0}, {}
        for header in nodes:
            latches = {node for node in nodes - reach(0, header) if header in after[node]}
            if latches:
                bodies[header] = {header} | {
                    node for node in nodes - {header} if reach(node, header) & (latches - {header})
                }
        return bodies


def queued(intervals):
    cycles, end = set(), -1
    for start, stop in sorted(intervals):
        first = max(start, end)
        end = first + stop - start
        cycles |= set(range(first, end))
    return cycles


class Properties(CommandTest):
    def programs(self):
        for seed in SEEDS:
            program = Program(seed)
            yield (
                seed,
                program,
                write_trace(self.folder / str(seed) / "t", program.waves, program.code, funcmap="U:1:a\nU:2:b\n"),
            )

    def wallclock(self, *words):
        lines = [line.rsplit(" ", 1) for line in self.sqttlua("wallclock", *words).stdout.splitlines()]
        return {stack: int(cycles) for stack, cycles in lines}

    def test_every_kind_of_stack_adds_up_to_latency_and_idle(self):
        for seed, program, trace in self.programs():
            for flags in (["--by=loops"], ["--by=loops", "--isa"], REGIONS, [*REGIONS, "--isa"], ["--isa"]):
                with self.subTest(seed=seed, flags=flags):
                    self.assertEqual(sum(self.folded(trace, *flags).values()), program.total())

    def test_wallclock_gives_each_cycle_its_state_under_any_frames(self):
        for seed, program, trace in self.programs():
            expected = Counter()
            for wave in program.waves:
                for (_, idle, _, stall, duration), cause in zip(program.steps(wave), program.causes(wave), strict=True):
                    blocked = duration if cause == "barrier" else stall
                    expected.update({"idle_[o]": idle, cause + "_[o]": blocked, "running_[c]": duration - blocked})
            for flags in ([], ["--by=source"], ["--by=loops"], ["--isa", "--whole-wave"], REGIONS):
                with self.subTest(seed=seed, flags=flags):
                    states = Counter()
                    for stack, cycles in self.wallclock(trace, *flags).items():
                        states[stack.rsplit(";", 1)[1]] += cycles
                    self.assertEqual(states, +expected)

    def test_wallclock_joins_instructions_to_scopes_by_time(self):
        for seed, program, trace in self.programs():
            expected = Counter()
            for wave in program.waves:
                for _, idle, time, _, duration in program.steps(wave):
                    for cycle in range(time - idle, time + duration):
                        stack = []
                        for word in (word for at, word in wave.words if at <= cycle):
                            stack = stack[:-1] if word == EXIT else [*stack, "ab"[(word >> 2) - 1]]
                        expected[tuple(stack)] += 1
            found = Counter()
            for stack, cycles in self.wallclock(trace, "--whole-wave").items():
                found[tuple(frame for frame in stack.split(";") if frame in "ab")] += cycles
            self.assertEqual(found, expected, seed)

    def test_loops(self):
        depths = set()
        for seed, program, trace in self.programs():
            bodies, expected = program.loops(), {}
            for header, body in bodies.items():
                figures = Counter(size=len(body), depth=sum(header in other for other in bodies.values()) - 1)
                times = []
                for wave in program.waves:
                    steps = list(program.steps(wave))
                    inside = [i for i, step in enumerate(steps) if step[0] in body]
                    for i, (line, idle, time, _, duration) in enumerate(steps):
                        part = (
                            "inside"
                            if line in body
                            else "before"
                            if inside and i < inside[0]
                            else "after"
                            if inside and i > inside[-1]
                            else "elsewhere"
                        )
                        figures.update(
                            {
                                part: idle + duration,
                                "iterations": line == header,
                                "entries": line == header and i - 1 not in inside,
                            }
                        )
                        if line == header:
                            ends = [step[2] for step in steps[i + 1 :] if step[0] == header or step[0] not in body]
                            times.append((ends[0] if ends else max(step[2] + step[4] for step in steps)) - time)
                figures["median"] = sorted(times)[(len(times) - 1) // 2]
                expected[header] = +figures
                depths.add(figures["depth"])
            columns = ("size", "depth", "entries", "iterations", "before", "inside", "after", "elsewhere", "median")
            found = {
                row["header"]: +Counter({key: row[key] for key in columns}) for row in self.json("loops", trace)["rows"]
            }
            self.assertEqual(found, expected, seed)
        self.assertLessEqual({0, 1}, depths, "the seeds must give nested loops")

    def test_each_cycle_of_the_matrix_span_has_exactly_one_cause(self):
        for seed, program, trace in self.programs():
            rows = self.json("matrix", trace)["rows"]
            self.assertEqual([row["simd"] for row in rows], [0, 1])
            for row in rows:
                during = defaultdict(set)
                for wave in (wave for wave in program.waves if wave.simd == row["simd"]):
                    for line, _, time, stall, duration in program.steps(wave):
                        text, pipe, cause = program.kinds[line]
                        during["busy"] |= set(range(time + stall, time + stall + NOMINAL.get(text, 0)))
                        during[pipe != "matrix" and PRIORITY.get(cause)] |= set(range(time, time + duration))
                span = range(min(during["busy"], default=0), max(during["busy"], default=-1) + 1)
                expected = Counter(
                    next((c for c in ("busy", *PRIORITY.values()) if cycle in during[c]), "other") for cycle in span
                )
                self.assertEqual(
                    +Counter({key: row[key] for key in ("busy", "other", *PRIORITY.values())}), expected, seed
                )
                self.assertEqual(row["span"], len(span))

    def test_hidden_latency(self):
        for seed, program, trace in self.programs():
            expected = Counter()
            for simd in range(2):
                steps = [step for wave in program.waves if wave.simd == simd for step in program.steps(wave)]
                issues = defaultdict(list)
                for line, _, time, stall, duration in (step for step in steps if step[4] > step[3]):
                    issues[program.kinds[line][1]].append((time + stall, time + duration))
                issues["valu"] += [(start, start + (stop - start) * 3 // 4) for start, stop in issues["matrix"]]
                matrix, valu, memory, scalar = (queued(issues[pipe]) for pipe in ("matrix", "valu", "memory", "scalar"))
                for line, idle, time, stall, duration in steps:
                    waited, whole = set(range(time - idle, time + stall)), set(range(time - idle, time + duration))
                    candidates = {
                        "matrix": (waited & valu, waited & matrix),
                        "valu": (waited & valu, whole & matrix),
                        "memory": (whole & (matrix | valu), waited & memory),
                        "scalar": (whole & (matrix | valu | memory), waited & scalar),
                        None: (whole & (matrix | valu | memory | scalar),),
                    }
                    expected[line] += max(map(len, candidates[program.kinds[line][1]]))
            rows = self.json("waits", trace)["rows"]
            self.assertEqual(sum((Counter({row["line"]: row["hidden"]}) for row in rows), Counter()), +expected, seed)
            self.assertEqual(sum(row["hidden"] + row["exposed"] for row in rows), program.total())

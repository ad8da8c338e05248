"""A gate fails when the definitions say so, and passes only what it has judged. All captures here are synthetic."""

import dataclasses
import os
import random
import shutil
from fractions import Fraction

from support.builder import Wave, listing, write_trace
from support.harness import EXAMPLE, HAS_SANITIZERS, ROOT, CommandTest
from support.host_files import KERNEL_COLUMNS, write_csv
from support.launches import FORMS, Domain, Launch, write_run
from support.raw_writer import Gfx9, Rdna

RAW_EXAMPLE = ROOT / "examples/raw"
LIMIT = Fraction(5, 100)
CUT_STEP = os.environ.get("SQTTLUA_CUT_STEP", "997" if HAS_SANITIZERS else "97")


class Gates(CommandTest):
    def gate(self, *words, limit="5%"):
        done = self.sqttlua("diff", *words, "--fail-above", limit, status=(0, 3))
        gate = self.json("diff", *words, "--fail-above", limit, status=done.returncode)["summary"]["gate"]
        self.assertEqual(done.returncode, 0 if gate == "passed" else 3)
        self.assertEqual(done.stdout.startswith(f"Gate {gate}: "), gate != "passed", done.stdout)
        return gate


def random_job(rng):
    """The cycles of each repeat on each GPU, by name, build and waves."""
    job, gpus = {}, rng.randint(1, 3)
    for name in rng.sample(["copy", "gemm", "norm", "rope"], rng.randint(1, 3)):
        for build in rng.sample(range(1, 50), rng.randint(1, 3)):
            for waves in rng.sample([4, 12, 40], rng.randint(1, 2)):
                usual = 4 * rng.randint(100, 3000)
                job[name, build, waves] = [
                    [usual + 4 * rng.randint(0, 20) for _ in range(rng.randint(1, 3))] for _ in range(gpus)
                ]
    return job


def arranged(job, rng):
    """The same dispatches, with other gaps, order, process ids and agent handles, cut into domains anywhere."""
    domains = []
    for gpu, agent in enumerate(rng.sample(range(1, 60000), len(next(iter(job.values()))))):
        launches = [
            Launch(name, cycles, build, waves, gap=4 * rng.choice([0, 5, rng.randrange(20000)]))
            for (name, build, waves), gpus in job.items()
            for cycles in gpus[gpu]
        ]
        rng.shuffle(launches)
        while launches:
            count = rng.randint(1, 6)
            domains.append(Domain(launches[:count], agent, process=rng.choice([70, 700, 9001])))
            del launches[:count]
    rng.shuffle(domains)
    return domains


def time_of(gpus):
    return max(sorted(repeats)[(len(repeats) - 1) // 2] for repeats in gpus)


def figures_of(job):
    fastest = {name: min(time_of(gpus) for key, gpus in job.items() if key[0] == name) for name, _, _ in job}
    return {"": sum(map(time_of, job.values())), **fastest}


class Property(Gates):
    def test_one_build_is_slowed_on_one_gpu(self):
        outcomes = set()
        for seed in range(12 if HAS_SANITIZERS else 30):
            rng = random.Random(seed)
            before = random_job(rng)
            name, build, _ = rng.choice(list(before))
            gpu, factor = rng.randrange(len(before[name, build, _])), rng.choice([1.02, 1.1, 1.5, 3])
            after = {
                key: [
                    [int(cycles * factor) // 4 * 4 for cycles in repeats]
                    if (*key[:2], i) == (name, build, gpu)
                    else repeats
                    for i, repeats in enumerate(gpus)
                ]
                for key, gpus in before.items()
            }
            old, new = figures_of(before), figures_of(after)
            expected = "exceeded" if any(new[key] > old[key] * (1 + LIMIT) for key in old) else "passed"
            outcomes.add((expected, new[""] > old[""] * (1 + LIMIT)))
            for form in FORMS:
                with self.subTest(seed=seed, form=form):
                    for side, job in (("before", before), ("same", before), ("after", after)):
                        shutil.rmtree(self.folder / side, ignore_errors=True)
                        write_run(self.folder / side, arranged(job, rng), form)
                    summary = self.json("diff", "before", "after", "--fail-above=5%", status=(0, 3))["summary"]
                    self.assertEqual(
                        [summary[key] for key in ("gate", "before", "after")], [expected, old[""], new[""]]
                    )
                    summary = self.json("diff", "before", "same", "--fail-above=0%")["summary"]
                    self.assertEqual((summary["gate"], summary["change"]), ("passed", 0))
        self.assertEqual(outcomes, {("passed", False), ("exceeded", False), ("exceeded", True)})


class Unjudged(Gates):
    MODES = ([], ["--se=0,1"], ["--per=wave"], ["--metric=hits"], ["--region=barriers"], ["--by=class"])

    def test_no_mode_passes_a_file_that_is_empty_or_cut(self):
        path = shutil.copytree(RAW_EXAMPLE, self.folder / "cut") / "synthetic_5_shader_engine_1_1.att"
        whole = path.read_bytes()
        for data in (b"", whole[:64], whole[: len(whole) // 2], b"not a trace at all"):
            path.write_bytes(data)
            for words in self.MODES:
                for sides in ((RAW_EXAMPLE, "cut"), ("cut", RAW_EXAMPLE)):
                    self.assertEqual(self.gate(*sides, *words, limit="500%"), "unjudged", (len(data), words))
            self.assertEqual(self.gate(RAW_EXAMPLE, "cut", limit="main loop=500%"), "unjudged")
            self.assertEqual(self.json("compare", "cut", RAW_EXAMPLE)["summary"]["best"], str(RAW_EXAMPLE))
            self.assertEqual(self.json("advise", "cut", "--fail-on=spills", status=3)["summary"]["gate"], "unjudged")

    def test_a_cut_at_any_length_gives_the_same_time_or_a_partial_one(self):
        """Every length that the hardware could have written, and a sample of the others."""
        script = self.write(
            "cuts.lua",
            """
            local sqtt = require "sqtt"
            local function time_of(folder)
              local options = { objdump = "none", jobs = 1, keep_going = arg[1]:find "out$" ~= nil }
              local capture <close> = sqtt.open(folder, options)
              return require("common.builds").total(require("common.builds").of(capture))
            end
            local whole, step, same, partial = time_of "cut", tonumber(arg[2]), 0, 0
            local data = sqtt.read_file(arg[1])
            for length = 0, #data - 1 do
              if (length - 8) % 32 == 0 and step < 100 or length % step == 0 or length < 80 or length > #data - 80 then
                assert(io.open(arg[1], "wb")):write(data:sub(1, length)):close()
                local time = time_of "cut"
                assert(time.is_damaged or time.cycles == whole.cycles, length)
                same, partial = same + (time.is_damaged and 0 or 1), partial + (time.is_damaged and 1 or 0)
              end
            end
            print(same, partial)
            """,
        )
        for name in sorted(path.name for path in RAW_EXAMPLE.iterdir()):
            shutil.copytree(RAW_EXAMPLE, self.folder / "cut", dirs_exist_ok=True)
            same, partial = map(int, self.sqttlua(script, "-q", "--", f"cut/{name}", CUT_STEP).stdout.split())
            self.assertGreater(partial if name.endswith(".att") else same, 100)
            if name.endswith(".out"):
                self.assertIn(name, self.refusal("diff", RAW_EXAMPLE, "cut", "--fail-above=5%"))

    def test_signs_of_a_cut_where_no_wave_is_resident(self):
        def fault(trace, *siblings):
            shutil.rmtree(self.folder / "run", ignore_errors=True)
            for se, own in enumerate((trace, *siblings)):
                own.save(self.folder / "run", se)
            return self.rows("capture:kernel_times()", "run")[0]["fault"]

        def played(trace, dispatches=1, flushes=()):
            for start in range(1000, 1000 * dispatches + 1, 1000):
                trace.dispatch(0x11000, start - 8)
                trace.start(start, (2, 0, 0))
                trace.end(start + 400, (2, 0, 0))
            for cycle in flushes:
                trace.flush(cycle)
            return trace

        self.assertEqual(fault(played(Gfx9(), flushes=(0, 1500))), None)
        self.assertEqual(fault(played(Gfx9(), flushes=(0,))), "cut-short")
        self.assertEqual(fault(played(Gfx9(), 2, flushes=(0, 1500))), "cut-short")
        self.assertEqual(fault(played(Rdna(12), 2), played(Rdna(12), 2)), None)
        self.assertEqual(fault(played(Rdna(12), 2), played(Rdna(12), 1)), "cut-short")

    def test_a_kernel_on_one_side_only(self):
        both = write_run(self.folder / "both", [Domain([Launch("a", 3000)]), Domain([Launch("b", 7000, 1)])])
        one = write_run(self.folder / "one", [Domain([Launch("a", 3000)])])
        for words in ([], ["--per=wave"], ["--per=total"]):
            self.assertEqual(self.gate(both, one, *words), "unjudged")
            self.assertEqual(self.gate(both, one, *words, "--allow-unpaired"), "passed")
        self.assertEqual(self.gate(one, both, "--allow-unpaired"), "exceeded")
        self.assertEqual(self.gate(both, one, limit="a=5%"), "unjudged")

    def test_a_repeat_whose_only_file_is_empty(self):
        run = write_run(self.folder / "run", [Domain([Launch("a", 3000)]) for _ in range(3)])
        self.assertEqual(self.gate(run, run), "passed")
        (run / "host/700_5_shader_engine_0_2.att").write_bytes(b"")
        self.assertEqual(self.gate(run, run), "unjudged")
        self.sqttlua("advise", run, "--fail-on=spills", status=3)

    def test_an_engine_whose_file_is_gone(self):
        shutil.copytree(RAW_EXAMPLE, self.folder / "fewer")
        (self.folder / "fewer/synthetic_5_shader_engine_1_1.att").unlink()
        self.assertEqual(self.gate(RAW_EXAMPLE, "fewer"), "unjudged")
        self.assertEqual(self.gate(RAW_EXAMPLE, "fewer", "--se=0"), "passed")

    def test_an_input_with_nothing_traced(self):
        write_trace(self.folder / "empty", [], listing("s_endpgm"))
        write_trace(self.folder / "missed", [Wave(0, 400, cu=0)], listing("s_endpgm"))
        for words in (["empty"], ["missed"], ["missed", EXAMPLE], [EXAMPLE, "--kernel=none such"]):
            done = self.sqttlua("advise", *words, "--fail-on=spills", status=3)
            self.assertTrue(done.stdout.startswith("Gate unjudged: "), done.stdout)
        self.assertEqual(self.json("advise", EXAMPLE, "--fail-on=spills")["summary"]["gate"], "passed")
        self.assertEqual(self.gate(EXAMPLE, "empty"), "unjudged")
        run = write_run(self.folder / "run", [Domain([Launch("a", 3000)])], "3.1")
        write_trace(run / "small", [], listing("s_endpgm"))
        self.assertEqual(self.gate(run, run), "unjudged")
        self.assertEqual(self.gate(run, run, "--kernel=a"), "passed")


class Judged(Gates):
    def sides(self, before, after):
        return [write_run(self.folder / name, [Domain(own)]) for name, own in (("a", before), ("b", after))]

    def test_losing_an_overlap_fails_though_each_kernel_is_faster(self):
        first, second = Launch("a", 10000), Launch("b", 10000, 1, gap=-9900, queue=1)
        sides = self.sides([first, second], [dataclasses.replace(own, cycles=9000, gap=100) for own in (first, second)])
        self.assertIn(
            "the busy time changed by +78.2%, above 5% (10,100 → 18,000 cycles)",
            self.sqttlua("diff", *sides, "--fail-above=5%", status=3).stderr,
        )
        self.assertTrue(self.sqttlua("diff", *sides).stdout.startswith("+78.2%: the GPU is busy for 10,100 → 18,000"))

    def test_noise_of_over_twice_the_limit_is_a_warning(self):
        sides = self.sides([Launch("a", cycles) for cycles in (1000, 1000, 1120)], [Launch("a", 1000)])
        for limit, warnings in (("6%", []), ("5%", ["noise"])):
            report = self.json("diff", *sides, "--fail-above", limit)
            self.assertEqual([row["what"] for row in report["warnings"]], warnings)

    def test_markers_without_instructions_are_judged_by_the_time(self):
        def marked(name, *spans):
            waves = [Wave(start, stop, [(start + 4, 6), (stop - 4, 1)]) for start, stop in spans]
            return write_trace(self.folder / name / "ui", waves, funcmap="U:1:tile\n")

        sides = marked("large", (0, 1008)), marked("small", (0, 608), (608, 1216))
        report = self.json("diff", *sides)
        self.assertEqual([report["summary"][key] for key in ("before", "after", "items_per")], [1008, 1216, "wave"])
        self.assertEqual((report["rows"][0]["before"], report["rows"][0]["after"]), (1000, 600))
        self.assertEqual((self.gate(*sides), self.gate(*sides, "--per=wave")), ("exceeded", "passed"))

    def test_a_host_trace_s_fastest_build_is_judged_whatever_the_total(self):
        for name, times in (("a", (2000, 9000)), ("b", (4000, 7000))):
            rows = [
                ["KERNEL_DISPATCH", "Agent 2", 1, 7, i, "k", i, i * 10**5, i * 10**5 + time, 0, 8, 0, 16, *[1] * 6, i]
                for i, time in enumerate(times, 1)
            ]
            write_csv(self.folder / f"{name}/7_kernel_trace.csv", KERNEL_COLUMNS + " Kernel_Id", rows)
        self.assertEqual((self.gate("a", "b"), self.gate("a", "b", "--per=total")), ("exceeded", "passed"))

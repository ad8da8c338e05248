"""Elapsed time, and what it is charged to. All captures here are synthetic."""

import re
import xml.etree.ElementTree as ET
from collections import Counter

from support.builder import EXIT, Wave, edit_json, enter, in_turn, listing, write_trace
from support.elapsed_model import Workgroups
from support.harness import EXAMPLE, CommandTest

SEEDS = range(30)
LOAD, WAIT, ADD, BARRIER, END = range(1, 6)
CODE = listing("global_load_dword v0, v1, off", "s_waitcnt vmcnt(0)", "v_add_f32 v0, v0, v0", "s_barrier", "s_endpgm")
STEPS = [(LOAD, 0, 4), (WAIT, 96, 96), (ADD, 0, 4), (END, 0, 20)]


def sums(rows, column="cycles", by=("line", "cause")):
    counted = Counter()
    for row in rows:
        counted[tuple(row[name] for name in by)] += row[column]
    return +counted


class Properties(CommandTest):
    def captures(self):
        for seed in SEEDS:
            model = Workgroups(seed)
            yield model, write_trace(self.folder / f"seed{seed}/t", model.waves, model.code)

    def test_the_charges_equal_a_model_that_takes_one_cycle_at_a_time(self):
        seen = Counter()
        for model, trace in self.captures():
            report, (cycles, through) = self.json("elapsed", trace), model.charges()
            self.assertEqual(sums(report["rows"]), cycles, trace)
            self.assertEqual(sums(report["rows"], "through_barriers"), through, trace)
            self.assertEqual(report["summary"]["simd_cycles"], model.occupied_cycles())
            seen.update({cause for _, cause in cycles} | {"through" for _ in through})
        self.assertEqual(len(seen), 4 + 5 * 3 + 1 + 1 + 1, "every cause but vector_wait, and a barrier that passes on")

    def test_the_spans_give_each_cycle_the_charge_of_the_model(self):
        def cycles_of(rows):
            return sorted(
                (row["se"], row["simd"], cycle, row["line"], row["cause"], row["late_wave_id"] is not None)
                for row in rows
                for cycle in range(row["start"], row["stop"])
            )

        for model, trace in self.captures():
            expected, cut = sorted(model.each_cycle()), self.rows("capture:elapsed_spans { step = 7 }", trace)
            by_slot = "local t = capture:elapsed_spans() return t:where { slot = 0 }:concat(t:where { slot = {1,2,3} })"
            self.assertEqual(cycles_of(self.rows(by_slot, trace)), expected, trace)
            self.assertEqual(cycles_of(cut), expected, trace)
            for row in cut:
                self.assertEqual([row["start"] // 7 * 7, (row["stop"] - 1) // 7 * 7], [row["bin"]] * 2)

    def test_a_span_lasts_as_long_as_its_charge(self):
        trace = write_trace(self.folder / "t", [in_turn(0, STEPS)], CODE)
        spans = [(row["cycles"], row["line"], row["cause"]) for row in self.rows("capture:elapsed_spans()", trace)]
        self.assertEqual(
            spans, [(4, LOAD, "memory_issue"), (96, LOAD, "memory_wait"), (4, ADD, "vector_issue"), (20, END, "ending")]
        )

    def test_every_grouping_partition_and_flame_graph_adds_up(self):
        for model, trace in self.captures():
            whole = self.json("elapsed", trace)["rows"]
            for group in ("cause", "source", "loop", "scope"):
                rows = self.json("elapsed", trace, "--group", group, "--region=barriers")["rows"]
                self.assertEqual(sum(row["cycles"] for row in rows), model.occupied_cycles())
            for option, parts in (("--slot", ("0", "1-3")), ("--simd", "01")):
                rows = [row for part in parts for row in self.json("elapsed", trace, option, part)["rows"]]
                self.assertEqual(sums(rows), sums(whole), trace)
            self.assertEqual(sum(self.folded(trace, "--by=elapsed", "--store-mb=1").values()), model.occupied_cycles())

    def test_what_the_late_waves_did_adds_up_to_what_barriers_starved(self):
        starved = 0
        for _, trace in self.captures():
            report = self.json("matrix", trace)
            barrier = sum(row["barrier"] for row in report["rows"])
            self.assertEqual(sum(row["cycles"] for row in report.get("late_waves", [])), barrier)
            starved += barrier
        self.assertGreater(starved, 100)

    def test_a_barrier_of_two_rows_changes_no_analysis(self):
        interpreted = 'capture:waits():select("line", "cause", "cycles", "hidden", "exposed", "blocked")'
        occurrences = 'capture:instructions():group { by = { "wave", "line", "occurrence" }, n = { "sum", "cycles" } }'
        commands = [[name, "--format=json"] for name in ("elapsed", "loops", "matrix", "activity", "wallclock")]
        commands += [["wallclock", "--isa"], ["scopes", "--region=barriers"], ["folded", "--by=loops"]]
        commands += [["-e", code, "--format=csv"] for code in (interpreted, occurrences, "capture:iterations()")]
        for seed in SEEDS[:10]:
            model = Workgroups(seed)
            old = write_trace(self.folder / f"old{seed}/t", model.waves, model.code)
            new = write_trace(self.folder / f"new{seed}/t", model.as_newer_decoder(), model.code)
            for words in commands:
                with self.subTest(seed=seed, words=words):
                    self.assertEqual(self.sqttlua(*words, new).stdout, self.sqttlua(*words, old).stdout)


class Charges(CommandTest):
    def test_a_barrier_is_charged_to_what_the_last_wave_did_on_another_simd(self):
        early = in_turn(0, [(ADD, 0, 4), (BARRIER, 100, 100), (END, 0, 4)])
        late = in_turn(0, [(LOAD, 0, 4), (WAIT, 96, 96), (BARRIER, 4, 4), (END, 0, 4)], simd=1)
        rows = self.json("elapsed", write_trace(self.folder / "t", [early, late], CODE), "--simd=0")["rows"]
        self.assertEqual(
            sums(rows),
            {(ADD, "vector_issue"): 4, (LOAD, "memory_wait"): 96, (BARRIER, "barrier"): 4, (END, "ending"): 4},
        )
        self.assertEqual(sums(rows, "through_barriers"), {(LOAD, "memory_wait"): 96, (BARRIER, "barrier"): 4})

    def test_a_recorded_workgroup_keeps_waves_apart_that_leave_barriers_together(self):
        for workgroups, cause in (((None, None), (LOAD, "memory_wait")), ((0, 1), (BARRIER, "barrier"))):
            one = in_turn(0, [(BARRIER, 100, 100)], workgroup=workgroups[0])
            other = in_turn(0, [(LOAD, 0, 4), (WAIT, 92, 92), (BARRIER, 4, 4)], simd=1, workgroup=workgroups[1])
            trace = write_trace(self.folder / str(workgroups[0]), [one, other], CODE, layout="3.1")
            self.assertEqual(sums(self.json("elapsed", trace, "--simd=0")["rows"]).most_common(1)[0][0], cause)

    def test_a_wait_counts_in_the_scope_of_its_load(self):
        wave = in_turn(10, STEPS)
        wave.words = [(10, enter(1)), (14, EXIT), (14, enter(2)), (114, EXIT)]
        trace = write_trace(self.folder / "t", [wave], CODE, funcmap="U:1:fetch\nU:2:use\n")
        self.assertEqual(
            sums(self.json("elapsed", trace, "--by=scope")["rows"], by=["scope"]),
            {("fetch",): 100, ("use",): 4, ("[no scope]",): 20},
        )
        self.assertEqual(
            {stack.split(";", 2)[2]: cycles for stack, cycles in self.folded(trace, "--by=elapsed").items()},
            {
                "fetch;memory_issue_[c];1: global_load_dword v0, v1, off": 4,
                "fetch;memory_wait_[o];1: global_load_dword v0, v1, off": 96,
                "use;vector_issue_[c];3: v_add_f32 v0, v0, v0": 4,
                "ending_[o];5: s_endpgm": 20,
            },
        )

    def test_the_wait_in_s_endpgm_is_a_cause_of_its_own(self):
        trace = write_trace(self.folder / "t", [in_turn(0, STEPS)], CODE)
        states = dict(
            line.rsplit(";", 1)[1].rsplit(" ", 1) for line in self.sqttlua("wallclock", trace).stdout.splitlines()
        )
        self.assertEqual(states, {"running_[c]": "8", "memory_wait_[o]": "96", "ending_[o]": "20"})
        (row,) = (row for row in self.json("waits", trace)["rows"] if row["line"] == END)
        self.assertEqual([row[name] for name in ("cause", "blocked")], ["ending", 20])

    def test_work_is_warm_and_waiting_is_cool(self):
        picture = ET.fromstring(self.sqttlua("elapsed", EXAMPLE, "--format=svg").stdout)
        fills = {
            group[0].text.split("\n")[0]: bytes.fromhex(group[1].get("fill")[1:])
            for group in picture.iterfind(".//{*}g[@data-at]")
        }
        tagged = {name: red > blue for name, (red, _, blue) in fills.items() if re.search(r"_\[[co]\]$", name)}
        self.assertGreater(len(tagged), 8)
        self.assertEqual(tagged, {name: name.endswith("[c]") for name in tagged})

    def test_every_emitter_takes_it(self):
        for emitter in ("folded", "svg", "speedscope", "pprof", "flamegraph", "wallclock"):
            self.sqttlua(emitter, EXAMPLE, "--by=elapsed", "-o", emitter + ".out")
        self.assertIn("no other --metric", self.refusal("folded", EXAMPLE, "--by=elapsed", "--metric=stall", status=2))


class Times(CommandTest):
    def times(self, *words):
        report = self.json("elapsed", *words)
        return (
            [report["summary"][name] for name in ("elapsed_cycles", "simd_cycles")],
            report["partial"],
            report["notes"],
        )

    def test_it_is_the_longest_engine_from_its_first_launch_to_its_last_retire(self):
        waves = [in_turn(100, STEPS), Wave(90, 200, cu=0), Wave(300, 390, cu=0), Wave(5000, 5250, se=1)]
        pairs = {"metadata": {"frequency": 10**8}, "SE0": [[0, 0], [2000, 100]]}
        trace = write_trace(self.folder / "t", waves, CODE, realtime=pairs)
        report = self.json("elapsed", trace)
        self.assertEqual(
            report["summary"],
            {
                "elapsed_cycles": 300,
                "elapsed_ns": 150,
                "busy_cycles": 300,
                "simd_cycles": 124,
                "through_barriers": 0,
                "coverage": 124 / 300,
            },
        )
        self.assertIn("only 41.3% of the elapsed time", " ".join(report["notes"]))
        self.assertEqual(self.times(trace, "--se=1")[0], [250, None])
        self.assertEqual(self.times(trace, "--cu=1")[0], [300, 124])

    def test_repeats_give_their_median_and_kernels_their_sum(self):
        for number, end in enumerate((500, 900, 600)):
            write_trace(self.folder / f"run/{number}", [Wave(0, end)])
        write_trace(self.folder / "run/other", [Wave(0, 50)], kernels=["other"])
        report = self.json("elapsed", "run")
        self.assertEqual(report["summary"]["elapsed_cycles"], 650)
        self.assertEqual(
            [[row[name] for name in ("elapsed_cycles", "dispatches", "least", "most")] for row in report["kernels"]],
            [[600, 3, 500, 900], [50, 1, None, None]],
        )

    def test_what_is_not_known_is_missing_or_partial_with_the_reason(self):
        def lose_data(trace):
            edit_json(trace / "occupancy.json", lambda document: document.update(events={"0": [{"type": 6}]}))

        def cut_short(trace):
            edit_json(trace / "occupancy.json", lambda document: document["0"].pop())

        def unmatch(trace):
            edit_json(next(trace.glob("se0*")), lambda document: document["wave"]["instructions"][2].__setitem__(4, 0))

        time = ["summary.busy_cycles", "summary.elapsed_cycles"]
        charges = ["summary.simd_cycles", "summary.through_barriers"]
        for number, (damage, figures, partial, reason) in enumerate(
            [
                (lambda trace: (trace / "occupancy.json").unlink(), [None, 124], [], "occupancy.json is absent"),
                (lambda trace: next(trace.glob("se0*")).unlink(), [200, None], [], "wave files are absent"),
                (lose_data, [200, 124], time + charges, "lost data"),
                (cut_short, [124, 124], time, "ends before the kernel"),
                (unmatch, [200, 124], charges, "matched to no code"),
            ]
        ):
            with self.subTest(reason):
                trace = write_trace(self.folder / str(number), [in_turn(0, STEPS), Wave(8, 200, cu=0)], CODE)
                damage(trace)
                found = self.times(trace)
                self.assertEqual((found[0], [name for name in found[1] if "summary" in name]), (figures, partial))
                self.assertIn(reason, found[2][0])
                self.assertIn(reason, " ".join(self.json("summary", trace)["notes"]))

    def test_layout_v2_has_a_time_and_no_charges(self):
        trace = write_trace(self.folder / "t", [in_turn(0, STEPS)], CODE, layout="V2")
        figures, _, notes = self.times(trace)
        self.assertEqual(figures, [120, None])
        self.assertIn("records no stall", notes[0])
        self.assertIn("records no stall", self.refusal("folded", trace, "--by=elapsed"))

    def test_without_code_no_cause_is_guessed(self):
        report = self.json("elapsed", write_trace(self.folder / "t", [in_turn(0, STEPS)]))
        self.assertEqual(sums(report["causes"], by=["cause"]), {("unknown",): 124})


class Summary(CommandTest):
    def test_it_leads_with_the_time_and_its_causes(self):
        rows = self.json("summary", write_trace(self.folder / "t", [in_turn(0, STEPS)], CODE))["rows"]
        self.assertEqual(
            [row["finding"] for row in rows if row["topic"] != "bound"][:4],
            [
                "gemm(float*, int)",
                "124 cycles",
                "memory_wait 77.4%, ending 16.1%, memory_issue 3.2%, vector_issue 3.2%",
                "77.4%  memory_wait, instruction 1: global_load_dword v0, v1, off",
            ],
        )

    def test_every_figure_of_a_sentence_is_a_number_too(self):
        report, checked = self.json("summary", EXAMPLE), 0
        for number, row in enumerate(report["rows"], 1):
            values = [figure["value"] for figure in report["figures"] if figure["row"] == number]
            if row["topic"] == "rates":
                continue  # they have three digits and a prefix
            sentence = re.sub(r"(instruction \d+)( at |: [a-z]).*", r"\1", row["finding"])
            for digits, unit in re.findall(r"(?<![\w.])(\d[\d,]*\.?\d*)(%| µs)?", sentence):
                shown = float(digits.replace(",", ""))
                scale = {"%": 100, " µs": 1e-3, "": 1}[unit]
                self.assertTrue(any(abs(value * scale - shown) <= 0.051 for value in values), (row, digits))
                checked += 1
        self.assertGreater(checked, 20)

    def test_it_is_one_story_on_one_scale(self):
        topics = dict.fromkeys(row["topic"] for row in self.json("summary", EXAMPLE)["rows"])
        self.assertEqual(
            list(topics), ["kernel", "elapsed", "bound", "rates", "causes", "charged to", "main loop", "advise"]
        )

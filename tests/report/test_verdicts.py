"""diff by elapsed time, and compare. All captures here are synthetic."""

import random
import xml.etree.ElementTree as ET

from support.builder import Wave, edit_json, in_turn, listing, write_trace
from support.harness import EXAMPLE, HAS_SANITIZERS, SQTTLUA, CommandTest

LOAD, WAIT, MATRIX, BRANCH, END = range(1, 6)
TEXTS = [
    "global_load_dword v0, v1, off",
    "s_waitcnt vmcnt(0)",
    "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]",
    "s_cbranch_scc1 65532",
    "s_endpgm",
]


def by_name(rows, *columns):
    return {row["name"]: tuple(row[column] for column in columns) for row in rows}


def looping(begin, iterations, wait=60, **place):
    """An iteration takes wait + 40 cycles, and the end 4."""
    body = [(LOAD, 0, 4), (WAIT, wait, wait), (MATRIX, 0, 32), (BRANCH, 0, 4)]
    return in_turn(begin, body * iterations + [(END, 0, 4)], **place)


class Verdicts(CommandTest):
    def capture(self, name, *dispatches, **settings):
        for number, waves in enumerate(dispatches):
            write_trace(self.folder / name / f"ui{number}", waves, settings.pop("code", listing(*TEXTS)), **settings)
        return name

    def lasting(self, name, *times, **settings):
        """The same traced wave in each dispatch, and another CU that takes so long."""
        return self.capture(name, *([looping(0, 2), Wave(0, time, cu=0)] for time in times), **settings)


class Diff(Verdicts):
    def change(self, *words):
        return self.json("diff", *words)["summary"]["change"]

    def test_halving_the_tile_does_not_move_the_verdict(self):
        large = self.capture("large", [looping(0, 8), Wave(0, 808, cu=0)])
        small = self.capture("small", [looping(0, 4), looping(404, 4), Wave(0, 404, cu=0), Wave(404, 808, cu=0)])
        report = self.json("diff", large, small, "--fail-above=0%")
        self.assertEqual([report["summary"][name] for name in ("per", "change", "verdict")], ["elapsed", 0, "same"])
        self.assertEqual(report["warnings"], [])
        self.assertAlmostEqual(self.change(large, small, "--per=wave"), 404 / 804 - 1)

    def test_unknown_matrix_cycles_are_not_taken_for_none(self):
        known = self.capture("known", [looping(0, 8)])
        texts = [text.replace("f32_32x32x8_f16", "future") for text in TEXTS]
        novel = self.capture("novel", [looping(0, 8)], code=listing(*texts))
        advice = self.json("advise", novel)
        self.assertIsNone(advice["domains"][0]["matrix_share"])
        self.assertIn("vector-work", [row["rule"] for row in advice["unjudged"]])
        self.assertIn("count only while they issue", self.json("activity", novel)["notes"][0])
        not_run = self.capture("not_run", [looping(0, 8)], code=listing(*TEXTS, texts[MATRIX - 1]))
        self.assertNotIn("count only while", " ".join(self.json("activity", not_run)["notes"]))
        summary = self.json("matrix", novel)["summary"]
        self.assertEqual([summary["loop_busy"], summary["loop_utilisation"]], [None, None])
        self.assertEqual(self.json("compare", known, novel)["warnings"], [])
        report = self.json("diff", known, novel, "--fail-above=0%")
        self.assertEqual(report["warnings"], [])
        self.assertIn("After, the cycles of v_mfma_future are not known", " ".join(report["notes"]))
        gate = "diff", known, novel, "--fail-above=memory_wait=0%"
        self.assertIn("Gate unjudged", self.sqttlua(*gate, status=3).stdout)
        self.assertEqual(self.json(*gate, "--cycles=v_mfma_future=32")["summary"]["gate"], "passed")

    def test_tracing_a_cu_with_longer_workgroups_does_not_move_it(self):
        short = self.capture("short", [looping(0, 4), Wave(0, 804, cu=0)])
        long = self.capture("long", [looping(0, 8), Wave(0, 404, cu=0)])
        self.assertEqual(self.change(short, long, "--fail-above=0%"), 0)
        self.sqttlua("diff", short, long, "--fail-above=5%", "--per=wave", status=3)

    def test_a_slower_kernel_fails_though_its_waves_are_cheaper(self):
        sides = self.capture("old", [looping(0, 8)]), self.capture("new", [looping(0, 6), looping(604, 6)])
        self.assertLess(self.change(*sides, "--per=wave"), -0.2)
        self.assertIn("total changed by +50.2%", self.sqttlua("diff", *sides, "--fail-above=5%", status=3).stderr)

    def test_items_are_the_charges_scaled_by_the_work_and_the_rest_is_imbalance(self):
        sides = self.lasting("old", 408), self.capture("new", [looping(0, 2, wait=10)])
        report = self.json("diff", *sides)
        self.assertEqual(
            by_name(report["causes"], "before", "after"),
            {
                "memory_wait": (120, 20),
                "matrix": (64, 64),
                "memory_issue": (8, 8),
                "other_issue": (8, 8),
                "ending": (4, 4),
                "imbalance": (204, None),
            },
        )
        for table in ("rows", "causes", "loops", "kernels"):
            for side, time in (("before", 408), ("after", 104)):
                self.assertAlmostEqual(sum(row[side] or 0 for row in report[table]), time)
        lines = [line.rsplit(" ", 2) for line in self.sqttlua("diff", *sides, "--format=folded").stdout.splitlines()]
        self.assertEqual([sum(int(line[i]) for line in lines) for i in (1, 2)], [408, 104])
        self.assertEqual(self.json("diff", *sides, "--by=cause")["rows"], report["causes"])

    def test_traced_waves_that_outweigh_the_time_are_called_untypical(self):
        old = self.capture("old", [looping(0, 2), *(Wave(0, 20, cu=0, slot=slot) for slot in range(3))])
        report = self.json("diff", old, old)
        self.assertEqual(by_name(report["causes"], "before")["imbalance"], (204 - 204 * 4 / 2,))
        self.assertIn("were not typical: its items add up to 100.0% more", " ".join(report["notes"]))

    def test_only_per_and_metric_ask_for_anything_but_the_time(self):
        sides = self.lasting("old", 400), self.lasting("new", 800)
        for word in ("--per=wave", "--metric=cycles"):
            self.assertEqual(self.change(*sides, word, "--fail-above=0%"), 0, word)
        for word in ("--simd=0", "--slot=0", "--se=0", "--cu=1", "--kernel=gemm", "--region=all=1..4"):
            summary = self.json("diff", *sides, word, "--fail-above=99%", status=3)["summary"]
            self.assertEqual((summary["change"], summary["gate"]), (1, "exceeded"), word)
        self.refusal("diff", *sides, "--per=elapsed", "--metric=stall", status=2)
        self.refusal("diff", *sides, "--per=wave", "--by=cause", status=2)

    def test_noise_is_the_range_of_repeats(self):
        old, near, far = self.lasting("old", 1000, 990, 1030), self.lasting("near", 1020), self.lasting("far", 1100)
        summary = self.json("diff", old, near)["summary"]
        self.assertEqual([summary[name] for name in ("before", "spread", "verdict")], [1000, 0.04, "within spread"])
        self.assertIn("beyond the noise of 4.0%", self.sqttlua("diff", old, far).stdout)
        self.assertIn("no repeated dispatches", self.sqttlua("diff", near, far).stdout)

    def test_it_warns_of_what_makes_sides_unlike(self):
        def clock(cycles):
            return {"metadata": {"frequency": 10**8}, "SE0": [[0, 0], [cycles, 100]]}

        old = self.capture("old", [looping(0, 8)], realtime=clock(2000))
        for what, waves, cycles, figures in [
            ("engines", [looping(0, 8), looping(0, 8, se=1)], 2000, (1, 2)),
            ("clock_ghz", [looping(0, 8)], 1500, (2, 1.5)),
            ("matrix_work", [looping(0, 4)], 2000, (256, 128)),
        ]:
            new = self.capture(what, waves, realtime=clock(cycles))
            warnings = self.json("diff", old, new)["warnings"]
            self.assertEqual([(row["what"], row["before"], row["after"]) for row in warnings], [(what, *figures)])
            self.assertIn("\nWarning: ", self.sqttlua("diff", old, new).stdout)

    def test_a_partial_or_unknown_time_never_passes_a_gate(self):
        whole, cut, bare = self.lasting("whole", 900), self.lasting("cut", 900), self.lasting("bare", 900)
        edit_json(self.folder / "cut/ui0/occupancy.json", lambda document: document["0"].pop())
        (self.folder / "bare/ui0/occupancy.json").unlink()
        for sides in ((whole, cut), (cut, whole), (whole, bare)):
            for gate in ("1000%", "main loop=1000%"):
                self.assertIn("no gate can pass", self.sqttlua("diff", *sides, "--fail-above", gate, status=3).stderr)
        self.assertIn("900 → ≥204 elapsed cycles. A time is partial", self.sqttlua("diff", whole, cut).stdout)
        self.assertIn("elapsed time is not known", self.sqttlua("diff", whole, bare).stdout)
        self.assertIn("second input has no elapsed time", self.refusal("diff", whole, bare, "--per=elapsed", "-q"))

    def test_without_wave_files_the_time_is_still_compared(self):
        old, new = self.lasting("old", 400), self.lasting("new", 500)
        next((self.folder / "new/ui0").glob("se0*")).unlink()
        report = self.json("diff", old, new)
        self.assertEqual(
            (report["summary"]["change"], by_name(report["rows"], "after")["[not traced]"]), (0.25, (500,))
        )

    def test_the_main_loop_is_a_name_in_gates(self):
        sides = self.capture("old", [looping(0, 2)]), self.capture("new", [looping(0, 2, wait=70)])
        for per in ("elapsed", "wave", "iteration"):
            self.sqttlua("diff", *sides, "--per", per, "--fail-above=main loop=10%")
            done = self.sqttlua("diff", *sides, "--per", per, "--fail-above=main loop=9%", status=3)
            self.assertIn("main loop changed by +10.0%", done.stderr)

    def test_with_markers_the_verdict_is_the_time_too(self):
        self.assertRegex(
            self.sqttlua("diff", EXAMPLE, EXAMPLE, "--per=wave").stdout,
            r"per wave.* Elapsed time, 0\.0%: ([\d,]+) → \1 ",
        )
        report = self.json("diff", EXAMPLE, EXAMPLE)
        scopes = by_name(report["rows"], "before")
        self.assertGreater(scopes["main loop"], scopes["fetch(_Float16 const*)"])
        self.assertEqual(report["summary"]["before"], self.json("elapsed", EXAMPLE)["summary"]["elapsed_cycles"])


class Alignment(Verdicts):
    def loop_of(self, name, texts, sources=None, padding=0):
        code = listing(*["s_nop 0"] * padding, *texts)
        code[padding + 1 :] = zip(texts, sources or [""] * len(texts), strict=True)
        steps = [(line, 0, 4) for line in range(padding + 1, padding + len(texts) + 1)] * 2
        return self.capture(name, [in_turn(0, steps)], code=code)

    def test_main_loops_are_aligned_whatever_their_registers_and_addresses(self):
        old = [
            "ds_read_b64 v[0:1], v2 offset:8",
            "v_add_f32 v0, v1, s2",
            "v_mul_f32 v0, 2.0, v1",
            "s_cbranch_scc1 65530",
        ]
        new = ["ds_read_b64 v[8:9], v5", "v_exp_f32 v1, v1", "v_mul_f32 v7, 4.0, v3", "s_nop 0", "s_cbranch_scc1 65529"]
        report = self.json("diff", self.loop_of("old", old), self.loop_of("new", new, padding=10), "--by=instruction")
        self.assertEqual(
            [[row[name] for name in ("before_line", "after_line", "before", "after")] for row in report["rows"]],
            [[1, 11, 4, 4], [2, None, 4, None], [None, 12, None, 4], [3, 13, 4, 4], [None, 14, None, 4], [4, 15, 4, 4]],
        )
        self.assertEqual([report["summary"][side + "_iteration"] for side in ("before", "after")], [16, 20])
        straight = self.capture("straight", [in_turn(0, [(LOAD, 0, 4)])])
        self.assertIn("no kernel has a main loop", self.refusal("diff", "old", straight, "--by=instruction"))

    def test_the_loops_of_several_kernels_are_not_added(self):
        for side, waits in (("old", (60, 160)), ("new", (160, 60))):
            for kernel, wait in zip("ab", waits, strict=True):
                code = [(f"; {kernel}", ""), *listing(*TEXTS)[1:]]
                write_trace(self.folder / side / kernel, [looping(0, 4, wait)], code, [kernel])
        report = self.json("diff", "old", "new", "--by=instruction")
        loops = {row["kernel"]: (row["before"], row["after"]) for row in report["iterations"]}
        self.assertEqual(loops, {"a": (100, 200), "b": (200, 100)})
        self.assertIsNone(report["summary"].get("before_iteration"))
        done = self.sqttlua("diff", "old", "new", "--fail-above=main loop=50%", status=3)
        self.assertIn("+100.0%", done.stderr)

    def test_as_many_are_matched_as_the_textbook_table_allows(self):
        for seed in range(8):
            rng = random.Random(seed)
            old, new = ([f"v_op{rng.randrange(6)}_f32 v0" for _ in range(rng.randrange(2, 200))] for _ in range(2))
            lengths = [0] * (len(new) + 1)
            for text in old:
                above, lengths = lengths, [0]
                for j, other in enumerate(new):
                    lengths.append(above[j] + 1 if text == other else max(above[j + 1], lengths[j]))
            rows = self.json("diff", self.loop_of(f"a{seed}", old), self.loop_of(f"b{seed}", new), "--by=instruction")[
                "rows"
            ]
            pairs = [(row["before_text"], row["name"]) for row in rows if row["before_line"] and row["after_line"]]
            self.assertEqual((len(pairs), [pair for pair in pairs if pair[0] != pair[1]]), (lengths[-1], []))
            self.assertEqual([row["before_text"] for row in rows if row["before_line"]], old)
            self.assertEqual([row["name"] for row in rows if row["after_line"]], new)

    def test_source_lines_that_an_edit_shifted_are_matched(self):
        texts = ["s_add_i32 s0, s0, 1", "ds_read_b32 v0, v1", "v_add_f32 v0, v0, v0", "v_exp_f32 v0, v0", "s_branch 9"]
        edited = [texts[0], "v_rcp_f32 v0, v0", texts[1], "v_mul_f32 v0, v0, v0", *texts[3:]]
        old = self.loop_of("old", texts, [f"/a/k.hip:{number}" for number in (3, 10, 11, 12, 14)])
        new = self.loop_of("new", edited, [f"/b/k.hip:{number}" for number in (3, 10, 12, 13, 14, 16)])
        self.assertEqual(
            by_name(self.json("diff", old, new)["rows"], "was", "verdict"),
            {
                "k.hip:3": (None, "same"),
                "k.hip:10": (None, "only after"),
                "k.hip:12": ("k.hip:10", "same"),
                "k.hip:13": ("k.hip:11", "same"),
                "k.hip:14": ("k.hip:12", "same"),
                "k.hip:16": ("k.hip:14", "same"),
            },
        )
        self.sqttlua("diff", old, new, "--fail-above=k.hip:11=0%")

    def test_copies_of_the_source_tell_lines_of_the_same_opcodes_apart(self):
        for name, text, numbers in (("old", "a;\nb;\n", (1, 2)), ("new", "c;\na;\nb;\n", (1, 2, 3))):
            self.loop_of(name, ["v_add_f32 v0, v0, v0"] * len(numbers), [f"/w/k.hip:{number}" for number in numbers])
            self.write(f"{name}/ui0/source_0_k.hip", text)
            self.write(f"{name}/ui0/snapshots.json", '{"/":{"w":{"k.hip":"source_0_k.hip"}}}')
        self.assertEqual(
            by_name(self.json("diff", "old", "new")["rows"], "was"),
            {"k.hip:1": (None,), "k.hip:2": ("k.hip:1",), "k.hip:3": ("k.hip:2",)},
        )


class Compare(Verdicts):
    def test_variants_are_ranked_by_elapsed_time(self):
        spilling = listing("scratch_load_dword v41, off, off", *TEXTS[1:])
        inputs = [
            self.capture(
                "spills", [looping(0, 2, wait=160), looping(0, 0, slot=1)], code=spilling, kernels=["_Z4gemmPfi"]
            ),
            self.capture("fast", [looping(0, 2, wait=10)]),
            self.lasting("noisy", 208, 260, 234),
        ]
        report = self.json("compare", *inputs)
        names = (
            "input",
            "elapsed_cycles",
            "change",
            "cause",
            "matrix_share",
            "scratch_share",
            "noise",
            "waves_per_simd",
        )
        self.assertEqual(
            [[row[name] for name in names] for row in report["rows"]],
            [
                ["fast", 104, 0, "memory_wait", 64 / 104, 0, None, 1],
                ["noisy", 234, 130 / 104, "memory_wait", 64 / 204, 0, 52 / 234, 1],
                ["spills", 404, 300 / 104, "scratch_wait", 64 / 404, 328 / 404, None, 2],
            ],
        )
        self.assertEqual([row["vgprs"] for row in report["rows"]], [4, 4, 42])
        self.assertRegex(self.sqttlua("compare", *inputs, "--format=markdown").stdout, r"\*\*fast\*\* is the fastest")
        self.assertIn(
            "noisy (+125.0%)", list(ET.fromstring(self.sqttlua("compare", *inputs, "--format=svg").stdout).itertext())
        )

    def test_a_partial_time_is_never_the_best(self):
        inputs = self.lasting("cut", 900), self.lasting("whole", 900)
        edit_json(self.folder / "cut/ui0/occupancy.json", lambda document: document["0"].pop())
        rows = self.json("compare", *inputs)["rows"]
        self.assertEqual(
            [(row["input"], row["change"], row["partial"]) for row in rows], [("whole", 0, False), ("cut", None, True)]
        )

    def test_kernels_of_one_input_are_variants_and_those_of_several_compete_by_name(self):
        for name, times in (("a", (100, 300)), ("b", (150, 200))):
            for kernel, time in zip(("one", "two"), times, strict=True):
                write_trace(self.folder / name / kernel, [Wave(0, time)], kernels=[kernel])
        self.assertEqual([row["change"] for row in self.json("compare", "a")["rows"]], [0, 2])
        self.assertEqual([row["change"] for row in self.json("compare", "a", "b")["rows"]], [0, 0.5, 0, 0.5])

    def test_a_bad_input_is_named_and_no_input_is_overwritten(self):
        good = self.lasting("good", 900)
        self.assertIn("absent", self.refusal("compare", good, "absent"))
        self.assertIn("absent is left out", self.json("compare", good, "absent", "--keep-going")["notes"][0])
        self.refusal("compare", status=2)
        before = (self.folder / "good/ui0/code.json").read_text()
        self.assertNotEqual(self.run_program("sh", "-c", f"! {SQTTLUA} compare good -o good/ui0/code.json").stderr, "")
        self.assertEqual((self.folder / "good/ui0/code.json").read_text(), before)

    def test_it_holds_one_variant_at_a_time(self):
        if HAS_SANITIZERS:
            self.skipTest("a sanitizer holds on to freed memory")
        large = self.capture("large", [looping(0, 10000, simd=number % 4, slot=number // 4) for number in range(16)])

        def peak(count):
            done = self.run_program("/usr/bin/time", "-f%M", SQTTLUA, "compare", *[large] * count, "-q")
            return int(done.stderr)

        self.assertLess(peak(8), 1.5 * peak(1))

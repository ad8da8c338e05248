"""whatif and the replay. All captures here are synthetic, and each figure follows from the cycles written beside it."""

import signal
import subprocess
import xml.etree.ElementTree as ET

from support.advising import END, FILLER, LGKM_WAIT, LOAD, MATRIX, SCALAR, VM_WAIT, Advising
from support.builder import Wave, edit_json, in_turn, listing
from support.harness import EXAMPLE, ROOT, SQTTLUA
from support.random_kernels import random_kernel

NOP, ADD, BARRIER = "s_nop 7", "v_add_f32_e32 v0, v1, v2", "s_barrier"
WIDE_LOAD, WIDE_READ = "global_load_dwordx4 v[4:7], v1, off", "ds_read_b128 v[0:3], v4"
SPILL = "scratch_load_dword v8, off, s0"


class Replaying(Advising):
    def row(self, trace, edit, *words):
        (row,) = self.json("whatif", trace, "--edit", edit, *words)["rows"]
        return row

    def spans(self, trace, edit):
        """Recorded, cautious, hopeful, and at the limit."""
        row = self.row(trace, edit)
        cycles = row["recorded_cycles"]
        return cycles, *(round(cycles * (1 - row[name])) for name in ("cautious", "hopeful", "limit"))

    def slow_load(self, **settings):
        """Eight iterations of 1,000 cycles: a load, 600 of waiting for it, and 396 of other work."""
        return self.looping([(LOAD, 0, 4), (VM_WAIT, 600, 600), (NOP, 0, 392)], **settings)

    def padded(self, cycles=60):
        """Eight iterations, with 608 cycles besides those of an s_nop."""
        return self.looping([(LOAD, 0, 4), (VM_WAIT, 600, 600), (NOP, 0, cycles)])


class Model(Replaying):
    def staggered(self, text, simds, tail=(), delay=100):
        """Two waves run the instruction 10 times. The second idles until the first is done with the unit."""
        work = [(2, 0, 4)] * 10
        end = [(3 + i, *step[1:]) for i, step in enumerate([*tail, (END, 0, 4)])]
        waves = [in_turn(0, work + end, simd=simds[0]), in_turn(0, [(1, 0, delay), *work, *end], simd=simds[1], slot=1)]
        return self.trace(waves, listing(NOP, text, *(step[0] for step in tail), END))

    def test_waves_take_turns_at_the_scalar_and_vector_units_of_their_simd(self):
        for text in (FILLER, ADD):
            self.assertEqual(self.spans(self.staggered(text, (0, 0)), "remove=s_nop"), (144, 84, 84, 80))
            self.assertEqual(self.spans(self.staggered(text, (0, 1)), "remove=s_nop"), (144, 44, 44, 40))

    def test_the_matrix_unit_takes_a_product_every_32_cycles(self):
        products = [(2, 0, 4), *[(2, 28, 32)] * 3, (3, 0, 4)]
        waves = [in_turn(0, products), in_turn(0, [(1, 0, 500), *products], slot=1)]
        # The eighth issues at 7 * 32, and the wave ends 8 later; but its unit's work takes 256.
        self.assertEqual(self.spans(self.trace(waves, listing(NOP, MATRIX, END)), "remove=s_nop"), (604, 256, 256, 256))

    def test_all_simds_share_the_lds_and_the_path_to_memory(self):
        # Ten accesses are served one after another, after the latency of an idle path.
        for text, wait, latency, service in ((WIDE_READ, LGKM_WAIT, 128, 8), (WIDE_LOAD, VM_WAIT, 800, 16)):
            waited = latency + 10 * service - 40
            trace = self.staggered(text, (0, 1), [(wait, waited, waited)], delay=2000)
            recorded, _, hopeful, limit = self.spans(trace, "remove=s_nop")
            self.assertEqual((recorded, limit), (2004 + latency + 10 * service, 20 * service))
            self.assertEqual(hopeful, latency + 20 * service + 4)

    def test_a_wait_ends_when_what_it_retires_is_done(self):
        for load, wait in ((LOAD, VM_WAIT), (SCALAR, LGKM_WAIT)):
            steps = [(load, 0, 4), (NOP, 0, 100), (wait, 300, 300), (ADD, 0, 592)]
            trace = self.kernel(steps)
            self.assertEqual(self.spans(trace, "remove=s_nop")[:3], (1000, 1000, 1000))
            self.assertEqual(self.spans(trace, "hide=_load")[2], 704)
            self.assertEqual(self.spans(trace, "remove=_load")[:3], (1000, 696, 696))
        self.assertEqual(self.spans(trace, "latency=0.5:_load")[:3], (1000, 798, 798))

    def test_loads_move_up_as_far_as_they_are_asked_to(self):
        trace = self.kernel([(NOP, 0, 100), (NOP, 0, 200), (LOAD, 0, 4), (VM_WAIT, 500, 500)])
        self.assertEqual(self.spans(trace, "earlier=150:_load")[2], 800)
        self.assertEqual(self.spans(trace, "hoist=_load")[2], 700)

    def test_a_deferred_load_has_an_iteration_to_arrive(self):
        # Each takes 604 cycles from its issue, and the next issues then.
        self.assertEqual(self.spans(self.slow_load(), "defer=_load")[2], 8 * 604)

    def test_a_barrier_opens_when_its_last_wave_arrives(self):
        first = in_turn(0, [(1, 0, 100), (3, 208, 208), (4, 0, 500), (5, 0, 4)])
        second = in_turn(0, [(2, 0, 300), (3, 8, 8), (5, 0, 4)], simd=1)
        trace = self.trace([first, second], listing(NOP, NOP, BARRIER, NOP, END))
        for edit, span in (("remove=1", 812), ("remove=2", 612), ("remove=1..2", 512), ("remove=s_barrier", 604)):
            self.assertEqual(self.spans(trace, edit)[1:3], (span, span), edit)

    def test_a_launch_follows_a_retirement_by_its_recorded_delay(self):
        steps = [(1, 0, 100), (2, 0, 96), (3, 0, 4)]
        trace = self.trace([in_turn(begin, steps) for begin in (0, 220, 440)], listing(NOP, NOP, END))
        self.assertEqual(self.spans(trace, "remove=1")[:3], (640, 340, 340))
        self.assertEqual(self.spans(trace, "resident=1")[1], 420)
        self.assertIn("waiting for each other", self.refusal("whatif", trace, "--edit=resident=-1", status=2))

    def test_no_edit_changes_nothing_and_none_beats_the_limit(self):
        for seed in range(6):
            trace = self.trace(*random_kernel(seed))
            (row,) = self.rows("capture:replay {}", trace)
            self.assertEqual((row["cautious"], row["hopeful"]), (0, 0))
            row = self.row(trace, "resident=99+remove=waitcnt|barrier|nop+latency=0:.+ideal=.")
            self.assertTrue(0 < row["cautious"] <= row["limit"] >= row["hopeful"], row)


class Choosing(Replaying):
    def test_instructions_are_chosen_by_text_number_source_loop_and_rule(self):
        trace = self.looping([(LOAD, 0, 4), (VM_WAIT, 600, 600), (NOP, 0, 60)], before=[(NOP, 0, 40)])
        edit_json(trace / "code.json", lambda document: document["code"][4].__setitem__(3, "/src/k.hip:7"))
        for which, cycles in {
            "s_nop": 520,
            "1": 40,
            "1,4": 520,
            "^4 ": 480,
            "k.hip:7": 480,
            "k.hip:5-9": 480,
            "loop:main & s_nop": 480,
            "rule:nops": 520,
        }.items():
            recorded, _, hopeful, _ = self.spans(trace, f"remove={which}")
            self.assertEqual(recorded - hopeful, cycles, which)
        self.assertEqual(self.row(trace, "remove=s_nop")["matched"], "remove: 2 s_nop, from 1 to 4")

    def test_a_region_chooses_what_ran_in_it(self):
        row = self.row(self.slow_load(), "remove=region:idle", "--region=idle=3..3")
        self.assertEqual(row["matched"], "remove: 1 s_nop, at 3")

    def test_an_edit_that_is_wrong_or_matches_nothing_is_a_usage_error(self):
        trace = self.slow_load()
        for edit, words in {
            "remove=scratch_": "matches no instruction",
            "defer=s_nop": "matches no instruction",
            "remove=s_nop+hide=99": "hide=99 matches no",
            "rule:spills": "matches no instruction",
            "remove=": "names no instruction",
            "remove=(": r"\(",
            "shrink=s_nop": "expected KIND=WHICH",
            "latency=_load": "FACTOR:WHICH",
            "latency=-1:_load": "amount from 0",
            "resident=1.5": "whole number",
        }.items():
            self.assertRegex(self.refusal("whatif", trace, "--edit", edit, status=2), words)

    def test_without_an_edit_the_findings_are_tried_alone_and_together(self):
        rows = self.json("whatif", self.padded())["rows"]
        self.assertEqual([row["edit"] for row in rows[:2]], ["rule:exposed-load", "rule:nops"])
        self.assertCountEqual(rows[2]["edit"].split("+"), ["rule:exposed-load", "rule:nops"])

    def test_a_script_gives_a_table_of_edits(self):
        edits = '{ { change = "a", edit = "remove", line = 3 }, { change = "b", edit = "hide", line = 1 } }'
        rows = self.rows(f"capture:replay(sqtt.table({edits}, {{ 'change', 'edit', 'line' }}))", self.slow_load())
        self.assertEqual([row["edit"] for row in rows], ["a", "b"])
        self.assertAlmostEqual(rows[0]["hopeful"], 8 * 392 / 8004)
        self.assertIn("remove", self.refusal("-e", 'capture:replay { { edit = "remov" } }', EXAMPLE, status=(1, 2)))


class Wording(Replaying):
    def test_a_gain_is_a_range_and_only_the_limit_is_a_maximum(self):
        text = self.sqttlua("whatif", self.slow_load(), "--edit=remove=s_nop").stdout
        self.assertIn("a replay suggests 39 to 40%; at most 99.6%", text)

    def test_a_gain_within_the_noise_has_no_range(self):
        steps = [(1, 0, 4), (2, 0, 992), (3, 0, 4)]
        trace = self.trace([in_turn(0, steps), in_turn(4, steps, simd=1)], listing(NOP, NOP, END))
        row = self.row(trace, "remove=2")
        self.assertAlmostEqual(row["noise"], 100 / 1004)
        self.assertEqual((row["gain_low"], row["gain_high"]), (None, None))
        self.assertIn("noise", row["gain"])

    def test_a_memory_bound_kernel_is_promised_nothing_for_hidden_loads(self):
        steps = [*[(1, 0, 4)] * 3, (2, 1896, 1896), (3, 0, 88), (4, 0, 4)]
        waves = [in_turn(0, steps, simd=simd) for simd in range(4)] + [Wave(0, 2000, cu=cu) for cu in range(2, 10)]
        row = self.row(self.trace(waves, listing(WIDE_LOAD, VM_WAIT, NOP, END)), "hide=_load", "--gpu=MI300X")
        self.assertIsNone(row["gain_high"])
        self.assertIn("bound by memory", row["reason"])

    def test_what_cannot_be_replayed_gives_the_reason(self):
        absent = self.slow_load(others=[in_turn(0, [(5, 0, 4)], simd=1)])
        (absent / "se0_sm1_sl0_wv0.json").unlink()
        unmatched = self.slow_load(others=[in_turn(0, [(0, 0, 4), (5, 0, 4)], simd=1)])
        for trace, words in ((absent, "absent"), (unmatched, "no code"), (self.slow_load(layout="V2"), "no stalls")):
            row = self.row(trace, "remove=s_nop")
            self.assertEqual([row[name] for name in ("cautious", "hopeful", "limit", "gain_low")], [None] * 4)
            self.assertIn(words, row["reason"])
        self.assertRegex(self.refusal("whatif", self.slow_load(generation=12)), "for gfx9, .* of gfx12")

    def test_ctrl_c_stops_a_replay(self):
        script = """local edits = {}
            for i = 1, 5000 do edits[i] = { change = i, edit = "defer", line = 1 } end
            io.stderr:write "ready\\n" capture:replay(edits, { budget = 1 << 60 })"""
        words = [SQTTLUA, "-e", script, self.slow_load(times=20_000)]
        with subprocess.Popen(words, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            self.addCleanup(process.kill)
            process.stderr.readline()
            with self.assertRaises(subprocess.TimeoutExpired):
                process.wait(1)
            process.send_signal(signal.SIGINT)
            self.assertIn(process.wait(60), (130, -signal.SIGINT))


class Gains(Replaying):
    def test_a_finding_has_the_range_of_its_edit(self):
        trace = self.padded()
        self.assertAlmostEqual(self.found("nops", trace)["gain_high"], 8 * 60 / (8 * 668 + 4), delta=0.005)
        self.assertIn("a replay suggests 8 to 9%", self.sqttlua("advise", trace).stdout)
        self.assertIsNone(self.found("nops", trace, "--no-gains")["gain_low"])

    def test_only_a_lead_of_ten_points_reorders_findings(self):
        def order(waited, *words):
            trace = self.looping([(SCALAR, 0, 4), (LGKM_WAIT, waited, waited), (NOP, 0, 60)])
            return [row["rule"] for row in self.json("advise", trace, "--script-dir=.", *words)["rows"]][:2]

        self.write(
            "rules/scalar-load.lua",
            """return { summary = "", threshold = 0, check = function()
                return { share = 0.9, finding = "slow", advice = "none", edits = { { edit = "remove", line = 4 } } }
            end }""",
        )
        # The nops gain 60 cycles of an iteration, and the other edit 4.
        self.assertEqual(order(532), ["scalar-load", "nops"])
        self.assertEqual(order(432), ["nops", "scalar-load"])
        self.assertEqual(order(432, "--no-gains"), ["scalar-load", "nops"])

    def test_a_budget_takes_whole_workgroups_and_says_so(self):
        waves, code = random_kernel(1, groups=12)
        trace, each = self.trace(waves, code), len(waves[0].instructions)
        (row,) = self.rows(f"capture:replay({{}}, {{ budget = {16 * 30 * each} }})", trace)
        self.assertEqual((row["is_sample"], row["instructions"], row["cautious"]), (True, 28 * each, 0))
        (row,) = self.rows("capture:replay({}, { budget = 10 })", trace)
        self.assertEqual((row["cautious"], row["fault"]), (None, "its waves are too long for the budget"))


class Predictions(Replaying):
    def predicted(self, trace, edit):
        self.sqttlua("whatif", trace, "--edit", edit, "--save=next.tar.gz", "--reading=hopeful")
        return self.folder / "next.tar.gz"

    def causes(self, capture):
        return {row["cause"]: row["cycles"] for row in self.json("elapsed", capture)["rows"] if row["cycles"]}

    def test_it_shows_what_limits_the_kernel_next(self):
        trace = self.looping([(LOAD, 0, 4), (VM_WAIT, 600, 600), (ADD, 0, 4), (SPILL, 0, 4), (VM_WAIT, 388, 388)])
        before, after = self.causes(trace), self.causes(self.predicted(trace, "remove=scratch_"))
        self.assertEqual(sum(after.values()), 8 * 612 + 4)
        self.assertEqual(after["memory_wait"], before["memory_wait"])
        self.assertEqual([cause for cause in after if cause.startswith("scratch")], [])

    def test_a_deferred_load_is_waited_for_where_it_falls_due(self):
        after = self.causes(self.predicted(self.slow_load(), "defer=_load"))
        self.assertEqual(sum(after.values()), 8 * 604)
        self.assertAlmostEqual(after["memory_wait"], 7 * 200, delta=7 * 4)

    def test_it_is_marked_wherever_it_is_shown(self):
        trace = self.slow_load()
        prediction = self.predicted(trace, "remove=s_nop")
        for report in ("elapsed", "summary", "advise", "perfetto", "folded", "speedscope", "roofline"):
            self.assertIn("prediction", self.sqttlua(report, prediction, "-o", "-").stdout, report)
        self.assertIn("prediction", "".join(ET.fromstring(self.sqttlua("svg", prediction).stdout).itertext()))
        self.assertRegex(self.sqttlua("diff", trace, prediction).stdout, r"-39\.2%.*\n.*after is a prediction")
        self.sqttlua("check", prediction, "--archive=copy.tar.gz")
        self.assertEqual(self.diagnostics("copy.tar.gz"), {"prediction": 1})

    def test_no_gate_accepts_one(self):
        trace = self.slow_load()
        prediction = self.predicted(trace, "remove=s_nop")
        for words in (
            ("diff", trace, prediction, "--fail-above=5%"),
            ("diff", prediction, trace, "--fail-above=500%"),
            ("advise", prediction, "--fail-on=spills"),
        ):
            self.assertIn("prediction", self.sqttlua(*words, status=3).stderr)

    def test_saving_spares_the_input_and_needs_one_edit(self):
        prediction = self.predicted(self.slow_load(), "remove=s_nop")
        kept = prediction.read_bytes()
        self.sqttlua("whatif", prediction, "--edit=defer=_load", "--save", prediction, status=(1, 2))
        self.assertEqual(prediction.read_bytes(), kept)
        self.assertIn("exactly one", self.refusal("whatif", prediction, "--save=x.tar.gz", status=2))

    def test_one_that_was_stored_in_the_first_format_opens(self):
        stored = ROOT / "tests/data/prediction-1.tar.gz"
        self.assertEqual(self.diagnostics(stored), {"prediction": 1})
        self.assertEqual(sum(self.causes(stored).values()), 8 * 608 + 4)

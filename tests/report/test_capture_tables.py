"""The tables and conveniences that rules and users' scripts stand on. All captures here are synthetic."""

import json
import statistics

from support.builder import in_turn, listing, write_trace
from support.harness import EXAMPLE, CommandTest

LOAD = "global_load_dword v0, v1, off"
LOOPING = listing("s_mov_b32 s0, 0", LOAD, "s_waitcnt vmcnt(0)", "s_cbranch_scc1 65532", "s_endpgm")
STEPS = [(1, 0, 4), *[(2, 0, 4), (3, 88, 88), (4, 0, 4)] * 2, (5, 0, 4)]


class Questions(CommandTest):
    def cells(self, expression, trace, *columns):
        return [tuple(row[column] for column in columns) for row in self.rows(expression, trace)]

    def looping(self):
        return write_trace(self.folder / "t", [in_turn(0, STEPS)], LOOPING)


class Tables(Questions):
    def test_instructions_know_their_loop_and_iteration(self):
        self.assertEqual(
            self.cells("capture:instructions()", self.looping(), "index", "address", "loop", "iteration"),
            [
                (i, 4096 + 4 * line, *((2, (i - 1) // 3) if 1 < line < 5 else (None, None)))
                for i, (line, _, _) in enumerate(STEPS)
            ],
        )

    def test_each_load_has_the_wait_that_retired_it(self):
        code = listing(LOAD, LOAD, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)", LOAD, "s_endpgm")
        wave = in_turn(100, [(1, 6, 10), (2, 0, 4), (3, 50, 50), (4, 20, 20), (5, 0, 4), (6, 0, 4)])
        trace = write_trace(self.folder / "t", [wave], code)
        self.assertCountEqual(
            self.cells(
                "capture:dependencies()", trace, "line", "time", "wait_line", "wait_time", "cover", "latency_bound"
            ),
            [(1, 100, 3, 114, 4, 164 - 106), (2, 110, 4, 164, 50, 184 - 110), (5, 184, None, None, None, None)],
        )

    def test_each_stay_at_a_barrier_has_its_group_and_the_last_wave(self):
        def wave(first, second, simd):
            steps = [(1, 0, first), (2, 204 - first, 204 - first), (1, 0, second), (2, 204 - second, 204 - second)]
            return in_turn(0, steps, simd=simd)

        code = listing("v_mov_b32_e32 v0, 0", "s_barrier")
        trace = write_trace(self.folder / "t", [wave(200, 20, 0), wave(40, 200, 1)], code)
        stays = sorted(self.cells("capture:barriers()", trace, "released", "simd", "arrived", "is_last", "group"))
        self.assertEqual(
            [stay[:4] for stay in stays],
            [(204, 0, 200, True), (204, 1, 40, False), (408, 0, 224, False), (408, 1, 404, True)],
        )
        self.assertTrue(stays[0][4] == stays[1][4] != stays[2][4] == stays[3][4])

    def test_inline_chains(self):
        code = [("; _Z4gemmPfi", ""), ("s_endpgm", "C:/a.h:? -> /w/b.hip:12")]
        trace = write_trace(self.folder / "t", [in_turn(0, [(1, 0, 4)])], code)
        self.assertEqual(
            self.cells("capture:inline_chains()", trace, "line", "depth", "path", "number", "is_outermost"),
            [(1, 0, "C:/a.h", None, False), (1, 1, "/w/b.hip", 12, True)],
        )

    def test_kernels_have_the_registers_that_their_code_names(self):
        code = listing(
            "v_fma_f32 v3, -|v40|, s9, v7", "v_accvgpr_write_b32 a17, v0", "s_load_dwordx4 s[20:23], s[0:1], 0"
        )
        trace = write_trace(self.folder / "t", [in_turn(0, [(1, 0, 4)])], code)
        self.assertEqual(
            self.cells("capture:kernels()", trace, "vgprs", "agprs", "sgprs", "sources"), [(41, 18, 24, "code")]
        )

    def test_each_kernel_has_the_registers_of_its_own_code(self):
        texts = ("; first", "v_mov_b32 v7, s1", "; never_ran", "v_mov_b32 v90, s90", "; second", "v_mov_b32 v2, s30")
        waves = [in_turn(0, [(1, 0, 4)]), in_turn(8, [(5, 0, 4)])]
        waves[1].kernel = 2
        trace = write_trace(self.folder / "t", waves, [(text, "") for text in texts], ("first", "second"))
        self.assertEqual(
            self.cells("capture:kernels()", trace, "kernel", "vgprs", "agprs", "sgprs"),
            [("first", 8, 0, 2), ("second", 3, 0, 31)],
        )

    def test_a_category_takes_both_spellings_and_warns_of_a_wrong_one(self):
        trace = self.looping()
        for table in ("waits", "elapsed"):
            for cause in ("memory_wait", "memory wait"):
                done = self.sqttlua("-e", f"#capture:{table}():where {{ cause = '{cause}' }}", trace)
                self.assertEqual((done.stdout, done.stderr), ("1\n", ""))
        self.assertRegex(self.sqttlua("-e", "#capture:code():where { class = 'mfma' }", trace).stderr, "mfma.*matrix")

    def test_stddev_and_median(self):
        values = [row["duration"] for row in self.rows("capture:waves()", EXAMPLE)]
        row = self.rows("capture:waves():group { spread = { 'stddev', 'duration' } }", EXAMPLE)[0]
        self.assertAlmostEqual(row["spread"], statistics.stdev(values))
        median = self.sqttlua("-e", "capture:waves():median 'duration'", EXAMPLE).stdout
        self.assertEqual(int(median), statistics.median_low(values))

    def test_any_table_makes_a_profile(self):
        profile = "capture:instructions():profile { frames = { 'class', 'line' }, weight = 'stall' }"
        self.assertEqual(self.sqttlua("-e", f"sqtt.emit('folded', {profile})", self.looping()).stdout, "wait;3 176\n")


class Formats(Questions):
    def test_jsonl_has_an_object_for_each_row(self):
        self.sqttlua("waves", EXAMPLE, "-o", "w.jsonl")
        lines = (self.folder / "w.jsonl").read_text().splitlines()
        self.assertEqual(list(map(json.loads, lines)), self.json("waves", EXAMPLE)["rows"])

    def test_a_format_of_ones_own(self):
        self.write("formats/size.lua", "return function(out, result) out:write(#result.rows) end")
        self.assertEqual(self.sqttlua("waves", EXAMPLE, "--script-dir=.", "--format=size").stdout, "64")
        self.refusal("waves", EXAMPLE, "--format=size", status=2)


class Numbers(Questions):
    def test_annotate_shows_a_loop_or_a_range_with_its_charges(self):
        trace = self.looping()
        for words, lines in {"--loop=main": [2, 3, 4], "--loop=2": [2, 3, 4], "--lines=4..9": [4, 5]}.items():
            self.assertEqual([row["line"] for row in self.json("annotate", trace, words)["rows"]], lines)
        load = self.json("annotate", trace, "--lines=2")["rows"][0]
        self.assertEqual(
            [load[name] for name in ("charged", "charged_share", "cause")], [184, 184 / 200, "memory_wait"]
        )
        self.assertIn("loops begin at 2", self.refusal("annotate", trace, "--loop=3"))
        self.refusal("annotate", trace, "--lines=4..2", status=2)

    def test_a_region_takes_instruction_numbers(self):
        row = self.json("scopes", self.looping(), "--region=x=2..3")["rows"][0]
        self.assertEqual((row["calls"], row["total"]), (2, 184))

    def test_the_repl_runs_reports_and_queries_shows_code_and_leaves(self):
        keys = "advise --only exposed-load\nsql SELECT 6 * 7 AS answer\ndisasm 3 1\nexit\nprint 'too late'\n"
        shown = self.sqttlua("-i", self.looping(), input=keys).stdout
        self.assertRegex(shown, r"(?s)1  exposed-load +88.0%.*answer\s+42\n.* 2 .*\n +> 3 .*\n +4 ")
        self.assertNotRegex(shown, "too late|s_endpgm")

    def test_the_repl_keeps_equal_instructions_apart(self):
        code = listing("s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0)")
        trace = write_trace(self.folder / "t", [in_turn(0, [(1, 8, 8), (2, 4, 4)])], code)
        self.assertRegex(self.sqttlua("-i", trace, input="top\n").stdout, r"1: s_waitcnt.*\n.*2: s_waitcnt")

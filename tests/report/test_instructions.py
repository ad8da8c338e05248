"""Waves, instructions and source stacks, in every layout."""

from support.builder import LAYOUTS, Wave, edit_json, write_trace
from support.harness import CommandTest

CODE = [
    ("; _Z4gemmPfi", "gemm(float*, int)"),
    ("s_load_dword s2, s[0:1], 0x8", "/w/a/util.h:7 -> /w/gemm.hip:12"),
    ("s_waitcnt lgkmcnt(0)", "/w/gemm.hip:13"),
    ("s_nop 0", "/w/b/util.h:? -> /w/gemm.hip:12"),
    ("s_endpgm", ""),
    ("v_mov_b32 v0, v1", "/w/never.hip:1"),
]
# The second wave has an instruction that overlaps the next, and one that is matched to no code.
FIRST = [(1020, 1, 8, 12, 1), (1032, 9, 300, 300, 2), (1396, 11, 0, 4, 4)]
SECOND = [(2004, 1, 0, 40, 1), (2008, 9, 4, 4, 3), (2050, 6, 0, 4, 0), (2060, 11, 0, 4, 4)]
WAVES = [
    Wave(1004, 1400, instructions=FIRST, se=2, simd=2, slot=1),
    Wave(1004, 1400, se=2, cu=0, simd=2, slot=1),
    Wave(2004, 2064, instructions=SECOND, se=2, simd=2, slot=1),
    Wave(3000, 3008, instructions=[], se=5, simd=1),
]
KERNEL = "code_object_2;gemm(float*, int)"


class Layouts(CommandTest):
    def test_every_layout_gives_the_same_waves(self):
        for layout in LAYOUTS:
            for indent in (None, 2):
                with self.subTest(layout=layout, indent=indent):
                    trace = write_trace(self.folder / f"{layout}{indent}", WAVES, CODE, layout=layout, indent=indent)
                    report = self.json("waves", trace, "--traced")
                    columns = [
                        "se",
                        "cu",
                        "simd",
                        "slot",
                        "instance",
                        "start",
                        "stop",
                        "instructions",
                        "latency",
                        "stall",
                        "idle",
                    ]
                    stalls = [None] * 3 if layout == "V2" else [308, 4, 0]
                    self.assertEqual(
                        [[row[column] for column in columns] for row in report["rows"]],
                        [
                            [2, 1, 2, 1, 0, 1004, 1400, 3, 316, stalls[0], 16 + 64],
                            [2, 1, 2, 1, 1, 2004, 2064, 3, 48, stalls[1], 16],
                            [5, 1, 1, 0, 0, 3000, 3008, 0, 0, stalls[2], 0],
                        ],
                    )
                    self.assertEqual(
                        [(d["name"], d["count"]) for d in report["diagnostics"]], [("unmatched-instruction", 1)]
                    )
                    self.assertEqual(sum(self.folded(trace).values()), 316 + 80 + 48 + 16)
                    about = self.json("info", trace)["rows"][0]
                    self.assertEqual(
                        [about[key] for key in ("layout", "launched", "traced", "records")], [layout, 4, 3, None]
                    )

    def test_a_wave_that_was_not_traced_has_no_costs_in_any_format(self):
        trace = write_trace(self.folder / "t", WAVES, CODE)
        self.assertIsNone(self.json("waves", trace, "--cu=0")["summary"]["latency"])
        self.assertIn(",1004,1400,,,,,396,", self.sqttlua("waves", trace, "--cu=0", "--format=csv").stdout)
        self.assertRegex(self.sqttlua("waves", trace, "--cu=0").stdout, r"396 +— +— +— +—")

    def test_a_sum_that_lacks_a_wave_file_is_marked(self):
        trace = write_trace(self.folder / "t", WAVES, CODE)
        (trace / "se2_sm2_sl1_wv1.json").unlink()
        self.assertRegex(self.sqttlua("waves", trace).stdout, r"latency +≥316")
        self.assertIn("summary.latency", self.json("waves", trace)["partial"])
        self.assertIn("≥396", self.sqttlua("svg", trace, "--se=2").stdout)
        self.assertEqual(sum(self.folded(trace).values()), 460, "code.json still has every total")

    def test_without_occupancy_the_wave_files_are_the_waves(self):
        trace = write_trace(self.folder / "t", WAVES, CODE)
        (trace / "occupancy.json").unlink()
        rows = self.json("waves", trace)["rows"]
        self.assertEqual(
            [(r["cu"], r["instance"], r["kernel"], r["latency"]) for r in rows],
            [(1, 0, None, 316), (1, 1, None, 48), (1, 0, None, 0)],
        )
        self.assertIsNone(self.json("info", trace)["summary"]["launched"])

    def test_a_tie_between_an_end_and_a_start_ends_first(self):
        trace = write_trace(self.folder / "t", [Wave(0, 0), Wave(0, 80), Wave(80, 160)])
        edit_json(trace / "occupancy.json", lambda document: document["0"].reverse())
        rows = self.json("waves", trace, "--strict")["rows"]
        self.assertEqual([(row["start"], row["stop"]) for row in rows], [(0, 0), (0, 80), (80, 160)])

    def test_an_instruction_knows_its_code_and_its_wave(self):
        trace = write_trace(self.folder / "t", WAVES, CODE)
        self.assertEqual(
            self.rows("capture:instructions():where { line = 3 }", trace),
            [
                {
                    "time": 2008,
                    "stall": 4,
                    "duration": 4,
                    "line": 3,
                    "idle": 0,
                    "cycles": 4,
                    "text": "s_nop 0",
                    "source": CODE[3][1],
                    "opcode": "s_nop",
                    "class": "nop",
                    "category": "immed",
                    "cause": "other_stall",
                    "running": 0,
                    "waiting": 4,
                    "occurrence": 0,
                    "index": 1,
                    "address": 4096 + 4 * 3,
                    "loop": None,
                    "iteration": None,
                    "wave_id": 2,
                    "domain": "t",
                    "se": 2,
                    "cu": 1,
                    "simd": 2,
                    "slot": 1,
                    "instance": 1,
                    "kernel": "gemm(float*, int)",
                    "wave": "SE2/CU1/SIMD2/W1#1",
                }
            ],
        )
        lines = [row["line"] for row in self.rows("capture:instructions { unmatched = true }", trace)]
        self.assertEqual(lines, [1, 2, 4, 1, 3, None, 4])

    def test_info_and_hotspots_read_no_wave_file(self):
        trace = self.copy_example()
        expected = [self.json(report, "capture") for report in ("info", "hotspots")]
        for path in trace.glob("se*_wv*.json"):
            path.write_bytes(b"x" * path.stat().st_size)
        self.assertEqual([self.json(report, "capture") for report in ("info", "hotspots")], expected)

    def test_a_question_about_one_wave_reads_one_file(self):
        trace = write_trace(self.folder / "t", WAVES, CODE)
        damaged = trace / "se2_sm2_sl1_wv1.json"
        damaged.write_text(damaged.read_text()[:-20])
        code = 'capture:wave("SE2/CU1/SIMD2/W1#0"):instructions():sum "duration"'
        self.assertEqual(self.sqttlua("-e", code, trace).stdout, "316\n")
        self.assertIn(damaged.name, self.refusal("waves", trace))


class SourceStacks(CommandTest):
    def setUp(self):
        super().setUp()
        self.trace = write_trace(self.folder / "t", WAVES, CODE)

    def test_inline_chains_run_from_the_kernel_inwards_with_the_shortest_unique_names(self):
        expected = {
            KERNEL + ";gemm.hip:12;a/util.h:7": 12 + 16 + 40,
            KERNEL + ";gemm.hip:13": 300,
            KERNEL + ";gemm.hip:12;b/util.h:?": 4,
            KERNEL + ";[no source]": 4 + 64 + 4 + 16,
        }
        self.assertEqual(self.folded(self.trace), expected)
        self.assertEqual(self.folded(self.trace, "--cu=1"), expected, "from the wave files")

    def test_metrics(self):
        for metric, total in {"cycles": 460, "latency": 364, "stall": 312, "idle": 96, "hits": 6}.items():
            self.assertEqual(self.folded(self.trace, "--by=code-object", "--metric", metric), {KERNEL: total})

    def test_instructions_as_leaves_do_not_end_in_a_number(self):
        self.assertEqual(self.folded(self.trace, "--isa")[KERNEL + ";gemm.hip:12;b/util.h:?;s_nop_0"], 4)

    def test_without_source_lines_it_shows_instructions_and_says_so(self):
        bare = write_trace(self.folder / "bare", WAVES, CODE[:1] + [(text, "") for text, _ in CODE[1:]])
        self.assertEqual(self.folded(bare)[KERNEL + ";s_waitcnt lgkmcnt(0)"], 300)
        self.assertRegex(self.sqttlua("folded", bare).stderr, "no source lines.*-gline-tables-only")

    def test_lines_that_code_json_lacks_keep_their_cost(self):
        edit_json(self.trace / "code.json", lambda document: document["code"].pop(2))
        self.assertEqual(self.folded(self.trace, "--cu=1")[KERNEL + ";[unknown line]"], 300)
        self.assertEqual(self.diagnostics(self.trace)["unknown-line"], 1)

    def test_a_kernel_named_by_address_takes_the_name_of_its_label(self):
        trace = write_trace(self.folder / "by-address", WAVES, CODE, kernels=["2 / 0x1100"])
        self.assertEqual(self.json("info", trace)["rows"][0]["kernel"], "gemm(float*, int)")

    def test_a_capture_without_waves_says_which_option_collects_them(self):
        empty = write_trace(self.folder / "empty", [Wave(0, 8, cu=0)], CODE)
        self.assertIn("--att-target-cu", self.refusal("folded", empty))
        self.assertIn("--att-target-cu", self.sqttlua("info", empty).stdout)
        self.assertEqual(
            self.sqttlua("-e", "capture:stacks():total(), capture:code():sum 'hits'", empty).stdout, "0\tnil\n"
        )
        self.assertIn("libsqtt-marker.so", self.refusal("folded", self.trace, "--by=markers"))

    def test_v2_has_no_stall(self):
        old = write_trace(self.folder / "old", WAVES, CODE, layout="V2")
        self.assertIn("records no stall", self.refusal("folded", old, "--metric=stall", "-q"))

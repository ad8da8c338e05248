"""The reports on instructions, on small traces whose answers can be worked out by hand."""

import csv
import itertools
import json
import re
import xml.etree.ElementTree as ET
from collections import defaultdict

from support.builder import Wave, edit_json, point, write_trace
from support.harness import EXAMPLE, ROOT, CommandTest
from support.make_capture import elf_with_funcmap

REPORTS = ("hotspots", "annotate", "loops", "matrix", "waits", "memory", "summary")


NEW_COUNTERS = ("load", "store", "ds", "km", "sample", "bvh")
# Where LLVM's pass alone is not all that LLVM does, or a bare instruction misleads it.
UNLIKE_THE_PASS = {
    r"s_(buffer_)?prefetch": set(),  # it takes all scalar memory alike, but their definitions join no counter
    r"buffer_(wb|inv)": {"vmcnt"},  # its memory model writes that wait itself
    r"(global|scratch)_load_lds": {"vmcnt"},  # it takes one of unknown memory for a flat access
    r"image_atomic(?!.*(glc|RETURN))": {"vscnt", "storecnt"},  # it has only the form that returns a value
}


class AnalysisTest(CommandTest):
    def trace(self, texts, lines=None, name="t", gfxip=9, sources=None):
        """One wave that runs `lines`, by default each once. Each takes 10 cycles, of which 6 are stall."""
        lines = lines or range(1, len(texts) + 1)
        instructions = [(10 * i, 6, 6, 10, line) for i, line in enumerate(lines)]
        code = [("; k", "")] + list(zip(texts, sources or [""] * len(texts), strict=True))
        trace = write_trace(
            self.folder / name / "t", [Wave(0, 10 * len(instructions), instructions=instructions)], code
        )
        edit_json(trace / "filenames.json", lambda manifest: manifest.update(gfxip=gfxip))
        return trace


class WaitLinks(AnalysisTest):
    def links(self, gfxip, listing):
        trace = self.trace(listing.split("; "), name=str(len(list(self.folder.iterdir()))), gfxip=gfxip)
        found = {}
        for row in self.rows("capture:wait_links()", trace):
            found.setdefault(row["line"], []).append(row["load"])
        return found

    def test_each_generations_counters(self):
        for gfxip, listing, expected in [
            (
                9,
                "global_load_dword; buffer_store_dword; image_load; s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)",
                {4: [1, 2], 5: [3]},
            ),
            (9, "s_buffer_load_dword; ds_read_b32; s_waitcnt lgkmcnt(1); s_waitcnt lgkmcnt(0)", {3: [1], 4: [2]}),
            (9, "flat_load_dword; s_waitcnt vmcnt(1); s_waitcnt lgkmcnt(0); s_waitcnt vmcnt(0)", {3: [1]}),
            (9, "exp mrt0; ds_write_b32; s_waitcnt expcnt(0); s_waitcnt 0", {3: [1], 4: [2]}),
            (
                10,
                "global_store_b32; global_store_b32; global_load_b32; s_waitcnt_vscnt null, 0x1; s_waitcnt vmcnt(0)",
                {4: [1], 5: [3]},
            ),
            (
                11,
                "global_atomic_add v0, v1 glc; global_atomic_add v0, v1; s_waitcnt vmcnt(0); s_waitcnt_vscnt null, 0",
                {3: [1], 4: [2]},
            ),
            (11, "flat_store_b32; s_waitcnt lgkmcnt(0); ds_load_b32; s_waitcnt lgkmcnt(0)", {2: [1], 4: [3]}),
            (11, "s_sendmsg_rtn_b32; s_waitcnt lgkmcnt(1); s_waitcnt_depctr 0xfff", {2: [1]}),
            (
                12,
                "global_load_b32; global_load_b32; ds_load_b32; ds_load_b32; ds_load_b32; s_wait_loadcnt_dscnt 0x102",
                {6: [1, 3]},
            ),
            (
                12,
                "s_load_b32; image_sample; image_bvh_intersect_ray; s_wait_dscnt 0x0; "
                "s_wait_kmcnt 0x0; s_wait_samplecnt 0x0; s_wait_bvhcnt 0x0",
                {5: [1], 6: [2], 7: [3]},
            ),
            (
                12,
                "tensor_load_to_lds; global_load_async_to_lds_b32; global_prefetch_b8; global_wb; "
                "s_wait_loadcnt 0x0; s_wait_alu 0xfffe; s_wait_idle",
                {7: [1, 2, 4]},
            ),
        ]:
            with self.subTest(listing):
                self.assertEqual(self.links(gfxip, listing), expected)

    def test_flat_loads_are_retired_in_order_and_once(self):
        loads = "flat_load_b32; flat_load_b32; "
        both = loads + "s_waitcnt vmcnt(1) lgkmcnt(1); s_waitcnt vmcnt(0) lgkmcnt(0)"
        self.assertEqual(self.links(9, both), {3: [1], 4: [2]})
        self.assertEqual(self.links(11, both), {3: [1], 4: [2]})
        self.assertEqual(
            self.links(12, loads + "s_wait_dscnt 0x1; s_wait_loadcnt 0x0; s_wait_dscnt 0x0"), {3: [1], 4: [2]}
        )
        self.assertEqual(
            self.links(12, "cluster_load_b32; cluster_load_async_to_lds_b32; s_wait_loadcnt 0x0; s_wait_asynccnt 0x0"),
            {3: [1], 4: [2]},
        )

    def test_each_mnemonic_counts_where_llvm_waits_for_it(self):
        old = {name: f"s_waitcnt {name}(0)" for name in ("vmcnt", "lgkmcnt", "expcnt")}
        waits = {9: old, 10: old | {"vscnt": "s_waitcnt_vscnt null, 0x0"}}
        waits |= {11: waits[10], 12: {f"{name}cnt": f"s_wait_{name}cnt 0x0" for name in NEW_COUNTERS}}
        by_target = defaultdict(list)
        for row in csv.DictReader((ROOT / "tests/data/wait_counters.tsv").read_text().splitlines(), delimiter="\t"):
            by_target[row["target"]].append((row["text"], set(row["counters"].split())))
        wrong = []
        for target, rows in by_target.items():
            own, texts, asked = waits[int(target[3:-2])], [], {}
            for (text, _), (counter, wait) in itertools.product(rows, own.items()):
                asked[len(texts) + 2] = text, counter
                texts += [text, wait, *own.values()]
            found = defaultdict(set)
            for line in self.links(int(target[3:-2]), "; ".join(texts)).keys() & asked.keys():
                found[asked[line][0]].add(asked[line][1])
            for text, counters in rows:
                # GDS holds expcnt only to read its data.
                counters -= {"expcnt"} if "lgkmcnt" in counters else set()
                counters = next(
                    (named for pattern, named in UNLIKE_THE_PASS.items() if re.match(pattern, text)), counters
                )
                counters = counters & own.keys() or ({"vmcnt"} if "vscnt" in counters else set())
                wrong += [(target, text, found[text], counters)] * (found[text] != counters)
            self.assertGreater(len(rows), 400)
        self.assertEqual(wrong, [])

    def test_recorded_links_win(self):
        trace = self.trace(["global_load_dword", "global_load_dword", "s_waitcnt vmcnt(0)"])
        edit_json(trace / "se0_sm0_sl0_wv0.json", lambda document: document["wave"].update(waitcnt=[[3, [[2, 0]]]] * 2))
        self.assertEqual(
            [(r["load"], r["count"], r["recorded"]) for r in self.json("waits", trace)["links"]], [(2, 2, True)]
        )
        rows = self.json("waits", trace, "--reconstruct")["rows"]
        self.assertEqual([row["waits_for"] for row in rows], [None, None, "global_load_dword at 1 2"])

    def test_link_counts_are_partial_without_every_wave_file(self):
        capture = self.copy_example()
        count = "sqtt.table(capture:wait_links { reconstruct = %s }:select('count'):schema())"
        for is_partial in (False, True):
            if is_partial:
                min(capture.rglob("se*_wv*.json")).unlink()
            for reconstruct in ("false", "true"):
                self.assertEqual(self.rows(count % reconstruct, capture)[0]["partial"], is_partial, reconstruct)

    def test_rows_that_a_function_chose_are_partial_without_every_wave_file(self):
        capture = self.copy_example()
        code = "capture:instructions():where(function(row) return row.line == 3 end):is_partial 'cycles'"
        self.assertEqual(self.sqttlua("-e", code, capture).stdout, "false\n")
        min(capture.rglob("se*_wv*.json")).unlink()
        self.assertEqual(self.sqttlua("-e", code, capture).stdout, "true\n")

    def test_a_wait_is_put_down_to_what_it_retired(self):
        wait = "s_waitcnt vmcnt(0) lgkmcnt(0)"
        trace = self.trace(["s_load_dword", wait, "ds_read_b32", wait, "ds_read_b32", "global_load_dword", wait])
        causes = [row["cause"] for row in self.rows("capture:instructions():where { class = 'wait' }", trace)]
        self.assertEqual(causes, ["scalar_memory_wait", "lds_wait", "memory_wait"])


class Matrix(AnalysisTest):
    def test_nominal_cycles(self):
        scaled = "v_mfma_scale_f32_16x16x128_f8f6f4 v0"
        trace = self.trace(
            [
                scaled,
                scaled + " cbsz:4 blgp:1",
                scaled + " cbsz:4 blgp:4",
                "v_mfma_f32_32x32x8f16",
                "v_wmma_f32_16x16x16_f16",
            ]
        )

        def cycles(options=""):
            return [row["matrix_cycles"] for row in self.rows(f"capture:code {{ {options} }}", trace)]

        self.assertEqual(cycles(), [32, 32, 16, None, None])
        self.assertEqual(cycles("architecture = 'gfx1100'"), [None, None, None, None, 32])
        self.assertEqual(cycles("architecture = 'gfx1151'"), [None, None, None, None, 32])
        self.assertEqual(cycles("architecture = 'gfx1030'"), [None] * 5)
        # The file's name says gfx942, and its header gfx90a.
        (trace.parent / "1_gfx942_code_object_id_1.out").write_bytes(elf_with_funcmap("", processor=0x3F))
        self.assertEqual(cycles(), [None, None, None, 64, None])

    def test_an_unknown_opcode_is_reported_and_never_guessed(self):
        trace = self.trace(["v_mfma_future v0", "v_add_f32", "v_mfma_future v0"])
        report = self.json("matrix", trace)
        self.assertEqual(
            (report["summary"]["busy"], report["unknown"]), (None, [{"opcode": "v_mfma_future", "hits": 2}])
        )
        self.assertIn("not known", self.sqttlua("summary", trace).stdout)
        summary = self.json("matrix", trace, "--cycles", "v_mfma_future=8")["summary"]
        self.assertEqual((summary["busy"], summary["span"]), (16, 28))
        self.assertIn("OPCODE=CYCLES", self.refusal("matrix", trace, "--cycles=x", status=2))

    def test_the_main_loop_is_the_innermost_with_most_of_the_work(self):
        mfma = "v_mfma_f32_4x4x4_16b_f16"
        trace = self.trace([mfma, mfma, "s_cbranch", "s_cbranch"], [1, 2, 3, 2, 3, 4] * 2)
        [row] = self.json("matrix", trace)["rows"]
        self.assertEqual(
            (row["header"], row["loop_busy"], row["loop_span"], row["busy"]), (2, 2 * (4 + 8 + 8), 80, 6 * 8)
        )


class Hotspots(AnalysisTest):
    def setUp(self):
        super().setUp()
        sources = ["/w/a.h:1 -> /w/k.hip:5", "/w/k.hip:5", "", "/w/k.hip:9"]
        self.capture = self.trace(
            ["v_add_f32 v0", "v_add_f32 v1", "s_nop 0", "s_endpgm"], [1, 2, 1, 2, 1, 3], sources=sources
        )

    def cycles(self, key, *flags):
        return {row[key]: row["cycles"] for row in self.json("hotspots", self.capture, *flags)["rows"]}

    def test_groups(self):
        self.assertEqual(self.cycles("line"), {1: 30, 2: 20, 3: 10, 4: 0})
        self.assertEqual(self.cycles("opcode", "--group=opcode"), {"v_add_f32": 50, "s_nop": 10, "s_endpgm": 0})
        self.assertEqual(self.cycles("class", "--group=class"), {"valu": 50, "nop": 10, "message": 0})
        report = self.json("hotspots", self.capture, "--group=source")
        self.assertEqual(
            [(row["source"], row["cycles"], row["inclusive"], row["mean_latency"]) for row in report["rows"]],
            [
                ("/w/a.h:1", 30, 30, 10),
                ("/w/k.hip:5", 20, 50, 10),
                ("[no source]", 10, 10, 10),
                ("/w/k.hip:9", 0, 0, None),
            ],
        )
        self.assertEqual(
            (report["summary"]["source_share"], sum(row["cycles"] for row in report["histogram"])), (50 / 60, 60)
        )

    def test_scopes_of_the_latency(self):
        self.assertEqual(self.cycles("line", "--occurrence=2"), {1: 10, 2: 0, 3: 0, 4: 0})
        self.assertEqual(self.cycles("line", "--from=10", "--to=30"), {1: 10, 2: 20, 3: 0, 4: 0})
        self.assertEqual(
            self.json("hotspots", self.capture, "--line=1")["histogram"], [{"from": 8, "to": 16, "count": 3}]
        )
        self.assertEqual(self.json("hotspots", EXAMPLE, "--one-wave=SE1/CU1/SIMD2/W0#1")["summary"]["hits"], 186)
        self.assertIn("several clocks", self.refusal("hotspots", EXAMPLE, "--from=5000", status=2))

    def test_annotate_tells_never_ran_from_not_recorded(self):
        (self.capture / "snapshots.json").write_text(
            json.dumps({"/": {"w": {"k.hip": "source_0_k.hip", "a.h": "gone"}}})
        )
        (self.capture / "source_0_k.hip").write_text("\r\n".join(f"line {n} \x1b" for n in range(1, 10)))
        report = self.json("annotate", self.capture)
        self.assertEqual(
            [(row["loops"], row["status"]) for row in report["rows"]],
            [("┌", "ran"), ("└", "ran"), (" ", "ran"), (" ", "never ran")],
        )
        lines = {
            row["number"]: (row["status"], row["cycles"], row["inclusive"], row["text"]) for row in report["source"]
        }
        self.assertEqual(
            [lines[n] for n in (4, 5, 9)],
            [
                ("no code", None, None, "line 4 \x1b"),
                ("ran", 20, 50, "line 5 \x1b"),
                ("never ran", 0, 0, "line 9 \x1b"),
            ],
        )
        self.assertRegex(self.sqttlua("annotate", self.capture).stdout, r"\n +5 +83.3% +50 +20  line 5 \\x1b\n")
        (self.capture / "se0_sm0_sl0_wv0.json").unlink()
        self.assertEqual(
            {row["status"] for row in self.json("annotate", self.capture, "--cu=1")["rows"]}, {"not recorded"}
        )

    def test_annotate_shows_two_lines_around_those_with_code(self):
        capture = self.trace(["s_nop 0"] * 3, name="two", sources=["/w/k.hip:2", "/w/k.hip:10", "/w/a.h:6"])
        (capture / "snapshots.json").write_text(json.dumps({"/": {"w": {"k.hip": "source_k", "a.h": "source_a"}}}))
        for name in "ka":
            (capture / f"source_{name}").write_text("".join(f"{name}{number}\n" for number in range(1, 20)))
        shown = [line.split()[-1] for line in self.sqttlua("annotate", capture, "--source").stdout.splitlines() if line]
        self.assertIn("/w/k.hip self k1 k2 k3 k4 ⋮ k8 k9 k10 k11 k12", " ".join(shown))
        self.assertIn("/w/a.h self ⋮ a4 a5 a6 a7 a8", " ".join(shown))
        self.assertFalse({"k13", "a9"} & set(shown))

    def test_snapshots_cannot_name_a_file_outside_the_folder(self):
        (self.capture / "snapshots.json").write_text(json.dumps({"k.hip": "../../secret"}))
        self.assertRegex(self.refusal("annotate", self.capture), "snapshots.json: refused .* outside its folder")


class Regions(AnalysisTest):
    def setUp(self):
        super().setUp()
        texts = ["s_mov_b32", "global_load_dword v0", "s_waitcnt vmcnt(0)", "s_barrier", "v_add_f32"]
        sources = ["/w/k.hip:1", "/w/a.h:7 -> /w/k.hip:2", "/w/k.hip:3", "/w/ak.hip:2", "/w/k.hip:20"]
        self.capture = self.trace(texts, [1, 2, 3, 4, 4, 5, 2, 3, 4, 5], sources=sources)

    def scopes(self, *regions):
        rows = self.rows(
            "capture:scopes():sort('start', 'depth')", self.capture, *(f"--region={spec}" for spec in regions)
        )
        return [(row["name"], row["start"], row["stop"], row["depth"]) for row in rows]

    def test_each_kind(self):
        self.assertEqual(self.scopes("x=load*v0..vmcnt(0)"), [("x", 10, 30, 0), ("x", 60, 80, 0)])
        self.assertEqual(self.scopes("k.hip:2-3"), [("k.hip:2-3", 10, 30, 0), ("k.hip:2-3", 60, 80, 0)])
        self.assertEqual(
            self.scopes("barriers"),
            [("before any barrier", 0, 50, 0), ("after barrier@4", 50, 90, 0), ("after barrier@4", 90, 100, 0)],
        )

    def test_one_that_outlasts_the_one_around_it_is_opened_again(self):
        self.assertEqual(
            self.scopes("a=s_mov..waitcnt", "b=load..v_add")[:3], [("a", 0, 30, 0), ("b", 10, 30, 1), ("b", 30, 60, 0)]
        )

    def test_one_that_is_never_closed_runs_to_the_last_instruction_and_is_flagged(self):
        rows = self.rows("capture:scopes()", self.capture, "--region=x=v_add..barrier")
        self.assertEqual([(row["start"], row["stop"], row["open"]) for row in rows], [(50, 90, False), (90, 100, True)])

    def test_every_emitter_treats_them_as_markers(self):
        chosen = (self.capture, "--region=x=load..vmcnt")
        self.assertEqual(
            [(row["name"], row["calls"], row["total"]) for row in self.json("scopes", *chosen)["rows"]], [("x", 2, 40)]
        )
        self.assertEqual(self.folded(*chosen), {"gemm(float*, int)": 60, "gemm(float*, int);x": 40})
        self.assertIn("40 cycles, 40.0%; 2 calls", self.sqttlua("svg", *chosen).stdout)
        events = json.loads(self.sqttlua("perfetto", *chosen, "-o-").stdout)["traceEvents"]
        self.assertEqual(
            [(event["ts"], event["dur"]) for event in events if event["name"] == "x"], [(0.01, 0.02), (0.06, 0.02)]
        )
        self.assertEqual(len(json.loads(self.sqttlua("speedscope", *chosen).stdout)["profiles"][1]["events"]), 4)
        self.assertEqual(
            self.sqttlua("-e", "capture:scopes { regions = 'x=load..vmcnt' }:sum 'cycles'", self.capture).stdout, "40\n"
        )

    def test_mistakes(self):
        self.assertIn("expected NAME=FROM..TO", self.refusal("scopes", self.capture, "--region=x", status=2))
        self.assertIn("needs at least one --region", self.refusal("svg", self.capture, "--by=regions", status=2))
        self.assertIn(
            "no executed instruction is in any region",
            self.sqttlua("folded", self.capture, "--region=absent..b").stderr,
        )


class Wallclock(CommandTest):
    def test_the_picture_has_a_legend_and_cool_colours_for_waiting(self):
        self.sqttlua("wallclock", EXAMPLE, "-o", "out")
        legend = ET.parse(self.folder / "out.svg").find("{http://www.w3.org/2000/svg}g[@id='legend']")
        swatches = {
            label.text.rsplit(" ", 1)[0]: bytes.fromhex(box.get("fill")[1:])
            for box, label in zip(legend[::2], legend[1::2], strict=True)
        }
        self.assertEqual({name for name, (red, _, blue) in swatches.items() if red > blue}, {"running"})
        self.assertLessEqual({"memory_wait", "lds_wait", "barrier", "idle"}, swatches.keys())
        self.assertEqual((self.folder / "out.folded").read_text(), self.sqttlua("wallclock", EXAMPLE).stdout)

    def test_the_report_covers_each_waves_lifetime(self):
        rows = self.json("wallclock", EXAMPLE)["rows"]
        self.assertEqual(
            [(row["running"] + row["waiting"], row["coverage"]) for row in rows], [(row["duration"], 1) for row in rows]
        )
        self.assertEqual(len(rows), 32)

    def test_markers_then_source_then_instruction(self):
        ending = ";main loop;multiply(float*);gemm.hip:31;mma.h:6;s_waitcnt lgkmcnt(0)"
        [cycles] = [
            cycles for stack, cycles in self.folded(EXAMPLE, "--by=markers", "--isa").items() if stack.endswith(ending)
        ]
        self.assertEqual(cycles, self.rows("capture:code():where { line = 25 }", EXAMPLE)[0]["cycles"])


class Memory(CommandTest):
    def site(self, kind, accesses, *flags):
        """Each access maps active lanes to addresses."""
        words = []
        for access in accesses:
            mask = sum(1 << lane for lane in access)
            words += [point(1), mask & 0xFFFF_FFFF, mask >> 32]
            for lane in range(64):
                words += [access.get(lane, 0xBAD)] + ([] if kind.startswith("lds") else [0])
        name = str(len(list(self.folder.iterdir())))
        trace = write_trace(
            self.folder / name / "t",
            [Wave(0, 9999, list(enumerate(words)))],
            funcmap=f"P:1:addr_trace_{kind}@k.hip:3\n",
        )
        [row] = self.json("memory", trace, *flags)["rows"]
        return row

    def test_strides_and_cache_lines(self):
        def spread(stride, lanes=range(64), first=4096):
            return {lane: first + stride * lane for lane in lanes}

        for accesses, flags, expected in [
            ([spread(4)], [], (1, 64, 4, 2, 2)),
            ([spread(4, first=4100)], [], (1, 64, 4, 3, 2)),
            ([spread(256), spread(256), spread(0)], [], (3, 64, 256, 129, 5)),
            ([spread(-8, range(0, 64, 2), 8192 - 8), {}], [], (2, 16, -8, 4, 1)),
            ([spread(16)], ["--access-bytes=16", "--cache-line=64"], (1, 64, 16, 16, 16)),
            ([{63: 0}], [], (1, 1, None, 1, 1)),
        ]:
            row = self.site("load", accesses, *flags)
            self.assertEqual(
                tuple(row[key] for key in ("accesses", "active_lanes", "stride", "lines", "needed")), expected
            )

    def test_bank_conflicts(self):
        for stride, flags, ways in [
            (4, [], 1),
            (0, [], 1),
            (8, [], 2),
            (128, [], 32),
            (132, [], 1),
            (128, ["--banks=64"], 32),
            (16, ["--access-bytes=16"], 1),
        ]:
            row = self.site("lds_load", [{lane: stride * lane for lane in range(64)}], *flags)
            self.assertEqual((row["bank_ways"], row["lines"]), (ways, None), stride)

    def test_the_export(self):
        self.site("lds_store", [{}, {0: 16, 63: 32}], "--export=out.json")
        common = {"kind": "lds_store", "marker_id": 1, "cu": 1, "simd": 0, "wave": 0, "source": "k.hip:3"}
        self.assertEqual(
            json.loads((self.folder / "out.json").read_text()),
            [
                {**common, "time": 0, "exec_mask": "0x0000000000000000", "active_lanes": 0, "addresses": []},
                {
                    **common,
                    "time": 67,
                    "exec_mask": "0x8000000000000001",
                    "active_lanes": 2,
                    "addresses": ["0x00000010", "0x00000020"],
                },
            ],
        )


class ThinCaptures(AnalysisTest):
    def test_every_report_explains_what_it_lacks(self):
        code = [("; k", ""), ("v_mfma_f32_32x32x8_f16", "")]
        ran = [Wave(0, 80, instructions=[(0, 6, 0, 4, 1), (8, 6, 9, 4, 1), (16, 6, 0, 4, 0)])]
        for name, trace, cause in [
            ("no waves", write_trace(self.folder / "a", [Wave(0, 8)], code), "--att-target-cu"),
            ("null code", write_trace(self.folder / "b", ran, []), "lists no code"),
            ("V2", write_trace(self.folder / "c", ran, code, layout="V2"), "records no stall"),
        ]:
            for words in [[report] for report in REPORTS] + [["wallclock", "--format=text"]]:
                with self.subTest(name=name, report=words[0]):
                    text = " ".join(self.sqttlua(*words, trace).stdout.split())
                    self.assertIn("SQTT_TRACE_ADDRESSES" if words == ["memory"] else cause, text)
                    summary = self.json(words[0], trace)["summary"]
                    if name == "no waves":
                        self.assertEqual(
                            {key for key, value in summary.items() if value is not None}
                            - {"domains", "waves", "elapsed_cycles"},
                            set(),
                        )
        self.assertIn("--att-target-cu", self.refusal("wallclock", self.folder / "a"))
        self.assertEqual([row["iterations"] for row in self.json("loops", self.folder / "b")["rows"]], [2])
        self.assertIn("[running or stalled] 8", self.sqttlua("wallclock", self.folder / "c").stdout)
        self.assertIsNone(self.json("matrix", self.folder / "c")["summary"]["busy"])

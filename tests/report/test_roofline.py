"""roofline and loads. All captures here are synthetic, and each figure follows from the cycles written beside it."""

import xml.etree.ElementTree as ET

from support.advising import END, FILLER, LOAD, MATRIX, VM_WAIT, Advising
from support.builder import Wave, in_turn, listing, write_trace
from support.host_files import write_csv
from support.random_kernels import random_kernel

WIDE_LOAD, WIDE_STORE = "global_load_dwordx4 v[4:7], v1, off", "global_store_dwordx4 v1, v[4:7], off"
# What one of its 304 CUs gets of 5.3 TB/s in a cycle, at 2.1 GHz.
MI300X_BYTES = 5300 / 304 / 2.1


def other_cus(cycles, count=8):
    return [Wave(0, cycles, cu=cu) for cu in range(2, 2 + count)]


class Bounds(Advising):
    def busy(self, steps, cycles=1000, others=8):
        """Four SIMDs that run the steps, and then scalar work."""
        steps = [*steps, (FILLER, 0, cycles - 4 - sum(step[2] for step in steps)), (END, 0, 4)]
        rows = [(line, *step[1:]) for line, step in enumerate(steps, 1)]
        waves = [in_turn(0, rows, simd=simd) for simd in range(4)]
        return self.trace([*waves, *other_cus(cycles, others)], listing(*(step[0] for step in steps)))

    def bound(self, trace, *words):
        return self.json("roofline", trace, "--gpu=MI300X", *words)["bounds"][0]

    def streaming(self, loads, latency, cycles):
        return self.busy([*[(WIDE_LOAD, 0, 4)] * loads, (VM_WAIT, latency - 4, latency - 4)], cycles)

    def test_each_unit_is_held_against_its_peak(self):
        steps = [(MATRIX, 0, 32), ("v_add_f32_e32 v0, v1, v2", 0, 96), ("ds_read_b128 v[0:3], v4", 0, 4), (LOAD, 0, 4)]
        report = self.json("roofline", self.busy(steps), "--gpu=MI300X")
        shares = {row["unit"]: row["share"] for row in report["rows"]}
        expected = {"matrix": 0.032, "vector": 0.1, "lds": 4 * 1024 / 128e3, "memory": 4 * 256 / MI300X_BYTES / 1000}
        for unit, share in expected.items():
            self.assertAlmostEqual(shares[unit], share)
        (work,) = report["work"]
        flops = 2 * 32 * 32 * 8
        self.assertEqual((work["matrix_flops"], work["all_waves"]), (4 * flops, round(12 * 304 / 9)))
        self.assertAlmostEqual(work["cu_tflops"], 4 * flops / 1000 * 2.1e-3)
        self.assertAlmostEqual(work["gpu_tflops"], work["all_waves"] * flops / 1000 * 2.1e-3)

    def test_a_unit_is_the_bound_from_70_percent(self):
        for bound, steps, full in (
            ("matrix", lambda n: [(MATRIX, 0, 32)] * n, 22),
            ("vector", lambda n: [("v_add_f32_e32 v0, v1, v2", 0, n)], 700),
            ("lds", lambda n: [("ds_read_b128 v[0:3], v4", 0, 4)] * n, 22),
        ):
            found = self.bound(self.busy(steps(full)))
            self.assertEqual((found["bound"], round(found["room"], 2)), (bound, 0.3))
            self.assertEqual(self.bound(self.busy(steps(full - 1)))["bound"], "latency")

    def test_memory_is_the_bound_only_if_it_is_asked_enough_all_the_time_and_slow(self):
        self.assertEqual(self.bound(self.streaming(3, 1900, 2000))["bound"], "memory")
        for near_miss in ((2, 1900, 2000), (4, 1900, 2200), (3, 1790, 1900)):
            self.assertEqual(self.bound(self.streaming(*near_miss))["bound"], "latency", near_miss)
        self.assertEqual(self.bound(self.streaming(3, 1900, 2000), "--bandwidth=8")["bound"], "latency")

    def test_stores_alone_fill_memory_once_no_cache_could_hold_them(self):
        self.assertEqual(self.bound(self.busy([(WIDE_STORE, 0, 4)] * 150, 100_000))["bound"], "memory")
        self.assertEqual(self.bound(self.busy([(WIDE_STORE, 0, 4)] * 15, 10_000))["bound"], "latency")

    def test_the_launch_is_the_bound_under_three_quarters_of_the_cus(self):
        found = self.bound(self.busy([(MATRIX, 0, 32)] * 30, others=6))
        self.assertEqual((found["bound"], found["cus"], found["engine_cus"]), ("launch", 7, 9.5))
        self.assertEqual(self.bound(self.busy([(MATRIX, 0, 32)] * 30, others=7))["bound"], "matrix")

    def test_a_memory_bound_kernel_is_not_told_to_load_earlier(self):
        rows = self.json("advise", self.streaming(3, 1900, 2000), "--gpu=MI300X")["rows"]
        self.assertEqual([row["rule"] for row in rows if not row["superseded_by"]], ["memory-bound"])
        self.assertIn("Move fewer bytes", rows[0]["advice"])
        self.assertNotRegex(" ".join(row["advice"] for row in rows), "earl")
        near_miss = self.json("advise", self.streaming(2, 1900, 2000), "--gpu=MI300X")["rows"]
        self.assertEqual(near_miss[0]["rule"], "exposed-load")

    def test_a_gpu_that_is_not_filled_is_told_so_first(self):
        first = self.json("advise", self.busy([(MATRIX, 0, 32)], others=2), "--gpu=MI300X")["rows"][0]
        self.assertEqual(first["rule"], "few-cus")
        self.assertRegex(first["finding"] + first["advice"], "only 3 of .*split K")
        self.assertIsNone(self.found("few-cus", self.busy([(MATRIX, 0, 32)], others=7), "--gpu=MI300X"))

    def test_the_gpu_is_assumed_unless_an_agent_or_the_user_names_it(self):
        waves = [in_turn(0, [(1, 0, 32), (2, 0, 4)]), *other_cus(36)]
        trace = write_trace(self.folder / "run/ui_output_agent_5_dispatch_1", waves, listing(MATRIX, END))
        report = self.json("roofline", trace)
        self.assertEqual(report["bounds"][0]["gpu"], "MI300X")
        self.assertRegex(" ".join(report["notes"]), "Assumed: .*MI300X.*highest clock.*all lanes.*requested")
        for product, name, bandwidth in (("AMD Instinct MI325X", "MI325X", 6), ("AMD Instinct MI308X", None, None)):
            columns = "Logical_Node_Id Agent_Type Name Product_Name Cu_Count Num_Shader_Banks"
            write_csv(self.folder / "run/7_agent_info.csv", columns, [[2, "GPU", "gfx942", product, 304, 32]])
            (found,) = self.json("roofline", "run")["bounds"]
            self.assertEqual((found["gpu"], found["bandwidth_tbs"]), (name, bandwidth))
        self.write("targets/gfx942.lua", 'return { products = { { name = "MI308X", cus = 80, bandwidth_tbs = 5 } } }')
        self.assertEqual(self.json("roofline", "run", "--script-dir=.")["bounds"][0]["bandwidth_tbs"], 5)
        self.write("targets/gfx942.lua", 'return { products = { { name = "MI308X", cus = 0 } } }')
        self.assertIn("targets/gfx942.lua: `cus` of MI308X", self.refusal("roofline", "run", "--script-dir=."))

    def test_wrong_options_list_the_known_gpus(self):
        trace = self.busy([])
        for report in ("roofline", "advise", "summary", "compare"):
            for option in ("--gpu=H100", "--bandwidth=0"):
                self.assertRegex(self.refusal(report, trace, option, status=2), "MI300X.*MI355X")

    def test_what_is_not_known_gives_no_bound_and_says_why(self):
        absent = self.busy([(MATRIX, 0, 32)] * 30)
        (absent / "se0_sm3_sl0_wv0.json").unlink()
        for trace, words, reason in (
            (absent, [], "lacking"),
            (self.busy([("v_mfma_f32_2x2x2_f7 a0, v0, v1, a0", 0, 32)]), [], "matrix opcode is not known"),
            (self.busy([("image_load v0, v1, s[0:7] dmask:0x1", 0, 4)]), [], "how many bytes"),
            (self.trace([in_turn(0, [(1, 0, 4)])], None), [], "no code"),
            (self.trace([in_turn(0, [(1, 0, 4)])], listing(FILLER), generation=13), [], "no record of this GPU"),
            (self.busy([]), ["--slot=0"], "slots"),
        ):
            report = self.json("roofline", trace, *words)
            self.assertEqual((report["bounds"][0]["bound"], report["work"][0]["gpu_tflops"]), (None, None))
            self.assertIn(reason, report["bounds"][0]["reason"])

    def test_waves_that_differ_widely_give_no_estimate(self):
        waves = [in_turn(0, [(1, 0, 32)] * count + [(2, 0, 4)], simd=simd) for simd, count in enumerate((1, 9))]
        (work,) = self.json("roofline", self.trace([*waves, *other_cus(292)], listing(MATRIX, END)))["work"]
        self.assertEqual(
            (work["gpu_tflops"], work["no_estimate"]), (None, "the traced waves differ widely in their work")
        )

    def test_loops_have_figures_of_their_own(self):
        trace = self.looping([(MATRIX, 0, 28)], before=[(FILLER, 0, 252)], others=other_cus(512))
        rows = self.json("roofline", trace, "--group=loop")["rows"]
        shares = {row["part"]: row["share"] for row in rows if row["unit"] == "matrix"}
        self.assertEqual(shares, {None: 1 / 8, "loop@2": 1 / 4, "[no loop]": 0})

    def test_the_plot_has_a_point_for_each_variant(self):
        traces = [self.busy([(MATRIX, 0, 32)] * count + [(LOAD, 0, 4)]) for count in (2, 20)]
        picture = ET.fromstring(self.sqttlua("roofline", *traces, "--format=svg").stdout)
        points = [(float(own.get("cx")), float(own.get("cy"))) for own in picture.iterfind("{*}circle")][::2]
        self.assertEqual(len(points), 2)
        self.assertLess((points[0][0] - points[1][0]) * (points[0][1] - points[1][1]), 0, "up and to the right")

    def test_compare_has_the_bound_the_rates_and_the_largest_loss(self):
        report = self.json("compare", self.busy([(MATRIX, 0, 32)] * 30), self.busy([(MATRIX, 0, 32)] * 30, 2000))
        found = [(row["bound"], row["cause"]) for row in report["rows"]]
        self.assertEqual(found, [("matrix", "other_issue"), ("latency", "other_issue")])
        self.assertAlmostEqual(report["rows"][0]["tflops"] / report["rows"][1]["tflops"], 2)
        self.assertIn("no clock", " ".join(report["notes"]))


class Loads(Advising):
    def test_the_pipeline_of_a_loop(self):
        body = [(WIDE_LOAD, 0, 4), (LOAD, 0, 4), (FILLER, 0, 92), (VM_WAIT, 300, 300), (FILLER, 0, 96)]
        trace = self.looping(body)
        report, cycles = self.json("loads", trace), 8 * 500 + 4
        names = ("line", "latency", "cover", "gap", "wait_line", "ahead")
        self.assertEqual(
            [[row[name] for name in names] for row in report["rows"]],
            [[2, 396, 92, None, 4, 1], [1, None, 96, 100, 4, 0]],
        )
        (kernel,), (loop,) = report["kernels"], report["loops"]
        self.assertAlmostEqual(kernel["bytes_in_flight"], 8 * (1024 * 400 + 256 * 396) / cycles)
        self.assertAlmostEqual(kernel["loading_share"], 8 * 400 / cycles)
        self.assertEqual((loop["header"], loop["gap"], loop["latency"]), (1, 100, 396))
        picture = self.sqttlua("loads", trace, "--format=svg").stdout
        self.assertRegex(picture, r'data-values="0:1024 \d+:\d+ (\d+:1280 )?.*:0')

    def test_how_far_a_load_could_move(self):
        texts = ["global_load_dword v1, v9, off", VM_WAIT, "v_add_f32_e32 v8, v3, v3", FILLER]
        texts += ["v_add_u32_e32 v2, 4, v1", "global_load_dword v3, v2, off", "global_store_dword v9, v8, off"]
        texts += [FILLER, "global_load_dword v4, v9, off"]
        rows = self.json("loads", self.kernel([(text, 0, 4) for text in texts]))["rows"]
        names = ("earliest_line", "held_by", "last_use_line", "address_line")
        found = {row["line"]: [row[name] for name in names] for row in rows}
        self.assertEqual(found, {1: [1, "branch", None, None], 6: [2, "address", 3, 1], 9: [8, "store", None, None]})


class WaitSums(Advising):
    def test_they_are_the_dependencies_added_up(self):
        keys = "line, wait_line, counted_line, gap_line"
        sums = """count(*), sum(waited), sum(latency_bound), count(*) FILTER (WHERE waited > 0),
            sum(cover) FILTER (WHERE waited > 0), sum(latency_bound) FILTER (WHERE waited > 0),
            count(*) FILTER (WHERE counted_retired = 0), count(gap) FILTER (WHERE in_flight = 0),
            sum(gap) FILTER (WHERE in_flight = 0), domain"""
        for seed in range(6):
            trace = self.trace(*random_kernel(seed), layout="V2" if seed == 0 else "V3b")
            own, expected = (
                [tuple(row.values()) for row in self.json("sql", query, trace)["rows"]]
                for query in ("SELECT * FROM wait_sums", f"SELECT {keys}, {sums} FROM dependencies GROUP BY {keys}")
            )
            self.assertTrue(expected)
            self.assertCountEqual(own, expected)

"""The small inputs that come with the published data, against the answers that are stated beside them."""

import os
import re
import shutil
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from support.harness import CommandTest

DATA = Path(os.environ.get("SQTTLUA_TEST_DATA") or "/nonexistent")
CASES = DATA / "cases"


@unittest.skipUnless(CASES.is_dir(), "SQTTLUA_TEST_DATA does not name the published data")
class Cases(CommandTest):
    def diff(self, case, after="after", *words, status=0):
        return self.json("diff", CASES / case / "before", CASES / case / after, *words, status=status)

    def unpack(self, *names):
        for name in names:
            subprocess.run(["tar", "-xf", DATA / f"{name}.tar.xz", "-C", self.folder], check=True)


class Dispatches(Cases):
    def test_consecutive(self):
        summary = self.diff("consecutive", "after-slower", "--fail-above=5%", status=3)["summary"]
        self.assertEqual([summary[name] for name in ("before", "after", "after_dispatches")], [2000, 3000, 3])
        self.assertEqual(self.diff("consecutive", "after-longer-gaps", "--fail-above=0%")["summary"]["change"], 0)
        kernels = self.json("elapsed", CASES / "consecutive/interleaved")["kernels"]
        self.assertEqual(
            [(row["kernel"], row["elapsed_cycles"], row["dispatches"]) for row in kernels],
            [("blend", 6000, 2), ("scale", 2000, 2)],
        )

    def test_overlap(self):
        summary = self.diff("overlap", "after", "--fail-above=5%", status=3)["summary"]
        self.assertEqual(
            [summary[name] for name in ("gate", "before_busy_cycles", "after_busy_cycles")], ["exceeded", 10100, 18000]
        )

    def test_autotune(self):
        rows = self.json("compare", CASES / "autotune/before")["rows"]
        self.assertEqual(
            [(row["elapsed_cycles"], row["noise"]) for row in rows], [(2000, None), (5000, None), (9000, None)]
        )
        done = self.sqttlua("diff", CASES / "autotune/before", CASES / "autotune/after", "--fail-above=20%", status=3)
        self.assertIn(
            "fastest build or shape of matmul_kernel changed by +100.0%, above 20% (2,000 → 4,000", done.stderr
        )
        rows = self.json("dispatches", CASES / "autotune/host")["rows"]
        self.assertEqual([(row["kernel_id"], row["vgprs"]) for row in rows], [(1, 256), (3, 128), (2, 64)])
        self.assertEqual(
            self.json("dispatches", CASES / "autotune/host", "--kernel", rows[2]["build"])["rows"][0]["calls"], 3
        )

    def test_two_gpus(self):
        done = self.sqttlua("diff", CASES / "two-gpus/before", CASES / "two-gpus/after", "--fail-above=5%", status=3)
        self.assertIn("2,000 → 6,000 cycles on agent 6", done.stdout.split("\n")[0])

    def test_nth_dispatch(self):
        report = self.json("elapsed", CASES / "nth-dispatch", "--domain=ui_output_agent_5_dispatch_1")
        self.assertEqual(report["summary"]["elapsed_cycles"], 9000)

    def test_zero_engine(self):
        done = self.sqttlua("check", CASES / "zero-engine", status=3)
        self.assertIn("of engine 0: it is a header and then zeros", done.stdout)

    def test_no_detail(self):
        for report in ("info", "check", "hotspots"):
            done = self.sqttlua(report, CASES / "no-detail")
            self.assertRegex(done.stdout, r"on the target CU, but instructions were not\s+recorded")
            self.assertNotIn("--att-target-cu", done.stdout)

    def test_capture_number(self):
        (link,) = self.json("dispatches", CASES / "capture-number")["traces"]
        self.assertEqual((link["kernel"], link["dispatch"]), ("k", 2))

    def test_graph(self):
        rows = self.json("dispatches", CASES / "graph", "--kernel=gemm")["rows"]
        self.assertEqual([(row["node"], row["mean_ns"]) for row in rows], [(2, 9000), (0, 1000)])

    def test_one_wild_duration(self):
        warning = "dispatch 8, of gemm, lasts 1700000 ns: 1700 times the median of it and its 19 repeats"
        self.assertIn(warning, self.sqttlua("timeline", CASES / "one-wild-duration/after").stderr)
        self.assertIn(warning, self.sqttlua("check", CASES / "one-wild-duration/after").stdout)
        self.assertEqual(self.diagnostics(CASES / "one-wild-duration/before"), {})
        report = self.diff("one-wild-duration")
        self.assertEqual((report["summary"]["verdict"], report["rows"][0]["verdict"]), ("more", "more"))

    def test_other_databases(self):
        refusal = self.refusal("info", CASES / "other-databases/trace.rpd")
        self.assertRegex(refusal, r"trace.rpd: this is a database of rocmProfileData.*give the _kernel_trace.csv")


class Published(Cases):
    def test_small_tiles_are_slower_in_every_mode_and_a_cut_trace_is_unjudged(self):
        self.unpack("raw/gfx950-scaled-asm", "raw/gfx950-scaled-small-tiles")
        sides = "gfx950-scaled-asm", "gfx950-scaled-small-tiles"
        for words in (["--se=0"], ["--se=0", "--region=barriers"], ["--se=0", "--from-raw"]):
            summary = self.json("diff", *sides, "--fail-above=5%", *words, status=3)["summary"]
            self.assertEqual((summary["gate"], round(summary["change"], 2)), ("exceeded", 0.22))
        shutil.copytree(self.folder / sides[0], self.folder / "cut")
        (path,) = (self.folder / "cut/host").glob("*_engine_0_*")
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        for words in ([], ["--per=wave"]):
            report = self.json("diff", sides[0], "cut", "--fail-above=5%", "--se=0", "--from-raw", *words, status=3)
            self.assertEqual(report["summary"]["gate"], "unjudged")

    def test_a_kernel_of_rocprofv2_finds_its_code_without_addresses(self):
        self.unpack("raw/gfx9-rocprofv2")
        highest = max(
            int(number)
            for row in self.rows("capture:code()", "gfx9-rocprofv2")
            for number in re.findall(r"\bv(?:\[\d+:)?(\d+)", row["text"])
        )
        self.assertEqual([row["vgprs"] for row in self.rows("capture:kernels()", "gfx9-rocprofv2")], [highest + 1])

    def test_equal_matrix_work_is_no_change(self):
        self.unpack("real/no-swizzle", "real/swizzle")
        report = self.json("diff", "no-swizzle", "swizzle")
        (matrix,) = (row for row in report["causes"] if row["name"] == "matrix")
        self.assertEqual(matrix["change"], 0)
        self.assertAlmostEqual(sum(row["delta"] for row in report["causes"]), 2887588 - 2987664, 3)


class Instructions(Cases):
    def shares(self, case):
        shares = Counter()
        for row in self.json("elapsed", CASES / case)["rows"]:
            shares[row["cause"]] += row["share"]
        return shares

    def text(self, report, *cases):
        return " ".join(self.sqttlua(report, *(CASES / case for case in cases)).stdout.split())

    def test_wmma_gfx1151(self):
        self.assertEqual(self.shares("wmma-gfx1151"), self.shares("wmma-gfx1100"))
        self.assertIn("Charged to matrix 94.3%", self.text("advise", "wmma-gfx1151"))

    def test_prefetch(self):
        rows = self.json("elapsed", CASES / "prefetch")["rows"]
        self.assertEqual([row["text"].split()[0] for row in rows if row["cause"].endswith("_wait")], ["s_load_b32"])

    def limit(self, case, *words):
        return [row["limit"] for row in self.json("occupancy", CASES / case, *words)["limits"]]

    def test_cu_mode(self):
        self.assertEqual(self.limit("cu-mode"), [4])

    def test_plain_gfx12_generic(self):
        self.assertEqual(self.limit("plain-gfx12-generic"), self.limit("plain-gfx12-generic", "--architecture=gfx1201"))
        self.assertNotIn(None, self.limit("plain-gfx12-generic"))

    def test_buffer_spill(self):
        self.assertAlmostEqual(self.shares("buffer-spill")["scratch_wait"], 0.962, 3)
        self.assertEqual(self.json("compare", CASES / "buffer-spill")["rows"][0]["cause"], "scratch_wait")

    def test_atomic(self):
        advice = self.text("advise", "atomic")
        self.assertIn("global_atomic_add, of 4 bytes a lane Atomics", advice)
        self.assertNotIn("as wide as", advice)
        self.assertEqual(self.json("-e", "return { sqtt.isa('global_atomic_pk_add_f16')[1].lane_bytes }"), [4])

    def test_counted_wait(self):
        advice = self.text("advise", "counted-wait")
        self.assertIn("exposed-load", advice)
        self.assertNotIn("count above 0", advice)

    def test_mixed_wait(self):
        case = CASES / "mixed-wait"
        first = [self.json(report, case)["rows"][0] for report in ("elapsed", "waits")]
        self.assertEqual([(row["cause"], row["cycles"]) for row in first], [("scalar_memory_wait", 400)] * 2)
        rows = self.rows("capture:dependencies():where { wait_line = 4 }", case)
        self.assertEqual([row["line"] for row in rows], [first[0]["line"]])

    def test_nested_loops(self):
        rows = self.rows("capture:loops():where { is_main = true }", CASES / "nested-loops")
        self.assertEqual([row["header"] for row in rows], [2])
        self.assertIn("is in the loop at instruction 2:", self.text("summary", "nested-loops"))
        self.assertIn("1.00 load and 0 stores in each iteration of the main", self.text("advise", "nested-loops"))

    def test_inlined_helper(self):
        case = "inlined-helper.tar.xz"
        self.assertRegex(self.text("advise", case), r"ds_read_b128 \(\S*kernel.py:55,.*dwordx4 \(\S*kernel.py:40,")
        for text in (self.text("summary", case), self.text("diff", case, case)):
            self.assertEqual([place in text for place in ("py:40", "py:55", "py:0")], [1, 1, 0])
            self.assertRegex(text, r"kernel.py:40\b.*standard.py:290")
        for report in ("hotspots", "elapsed"):
            rows = self.json(report, CASES / case, "--group=source")["rows"]
            self.assertRegex(
                " ".join(f"{row['source']} {row['helper']}" for row in rows), r"py:\d\d \S*standard.py:290"
            )
            self.assertEqual([row for row in rows if re.search(r":0$|standard", row["source"])], [])

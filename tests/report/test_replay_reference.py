"""The replay, against an independent program that states its model."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

from support.builder import write_trace
from support.harness import CommandTest
from support.random_kernels import random_kernel

LOADS = "(global|buffer)_load"
EDITS = (
    *(f"{kind}={LOADS}" for kind in ("hide", "defer", "prefetch", "hoist")),
    f"earlier=20:{LOADS}",
    f"latency=0.5:{LOADS}",
    f"latency=2:{LOADS}",
    "ideal=ds_",
    "remove=s_barrier",
    "remove=vmcnt",
    "resident=4",
    f"prefetch=ds_read+defer={LOADS}+remove=v_add",
)
HALF_A_POINT = 0.005


class Reference(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.data = Path(os.environ.get("SQTTLUA_TEST_DATA") or "/nonexistent")
        cls.program = cls.data.resolve().parent / "tools/replay_reference.py"
        if not cls.program.is_file():
            raise unittest.SkipTest("SQTTLUA_TEST_DATA does not name the published captures")

    def unpack(self, archive):
        subprocess.run(["tar", "-xf", archive, "-C", self.folder], check=True)
        return self.folder / archive.name.removesuffix(".tar.xz")

    def assert_agrees(self, trace, edits):
        (expected,) = json.loads(self.run_program(sys.executable, self.program, trace, *edits).stdout).values()
        rows = self.json("whatif", trace, *(f"--edit={edit}" for edit in edits))["rows"]
        self.assertEqual([row["edit"] for row in rows], list(edits))
        for row in rows:
            with self.subTest(trace=trace.name, edit=row["edit"]):
                self.assertEqual(row["recorded_cycles"], expected["recorded"])
                self.assertAlmostEqual(row["noise"], expected["noise"], delta=HALF_A_POINT)
                for name, gain in expected["gains"][row["edit"]].items():
                    self.assertAlmostEqual(row[name], gain, delta=HALF_A_POINT, msg=name)
                    self.assertLessEqual(row[name], row["limit"])

    def test_each_edit_on_random_kernels(self):
        for seed in range(12):
            trace = write_trace(self.folder / f"seed{seed}", *random_kernel(seed))
            self.assert_agrees(trace, (*EDITS, "remove=scratch_", "ideal=v_", "hide=s_load", "hoist=ds_read"))

    def test_each_edit_on_published_captures(self):
        for name in ("early-layout", "hgemm"):
            self.assert_agrees(self.unpack(self.data / f"real/{name}.tar.xz"), EDITS)

    def test_the_published_pairs(self):
        """The figures are the reference program's, which takes minutes for them."""
        for name, edit, expected in (
            ("gemm-starved", "remove=scratch_", (0.847, 0.883, 0.911)),
            ("no-swizzle", "ideal=ds_", (0.006, 0.066, 0.383)),
            ("many-waves", "hide=(buffer|global)_load", (-0.002, 0.162, 0.772)),
        ):
            (row,) = self.json("whatif", self.unpack(self.data / f"real/{name}.tar.xz"), "--edit", edit)["rows"]
            for figure, gain in zip(("cautious", "hopeful", "limit"), expected, strict=True):
                self.assertAlmostEqual(row[figure], gain, delta=HALF_A_POINT)
            self.assertEqual(row["gain_high"] is None, name == "many-waves", "only that one is bound by memory")

    def test_no_edit_gives_the_recorded_span_to_the_cycle(self):
        replayed = 0
        for archive in sorted((self.data / "real").glob("*.tar.xz")):
            if archive.name.startswith("host-traces"):
                continue
            for row in self.rows("capture:replay {}", self.unpack(archive)):
                self.assertEqual((row["cautious"], row["hopeful"]), (None, None) if row["fault"] else (0, 0), archive)
                replayed += not row["fault"]
        self.assertGreaterEqual(replayed, 14)

"""The inputs that users have reported, with the right answers of data/reported/README.md."""

import os
import shutil
import unittest
from pathlib import Path

from support.harness import CommandTest

CASES = Path(os.environ.get("SQTTLUA_TEST_DATA") or "/nonexistent").resolve() / "reported"
STIR = "code_object_2;stirs(float*);stir"


@unittest.skipUnless(CASES.exists(), "SQTTLUA_TEST_DATA does not name the published data")
class Reported(CommandTest):
    def cells(self, expression, case, *names):
        return [tuple(row[name] for name in names) for row in self.rows(expression, CASES / case)]

    def test_markers(self):
        self.assertEqual(self.json("memory", CASES / "wave32-code-json")["summary"]["accesses"], 2)
        self.assertEqual(self.diagnostics(CASES / "wave32-code-json"), {})
        self.assertRegex(self.sqttlua("folded", CASES / "data-code-json").stderr, "unknown-payload.*--code-objects")
        self.assertEqual(sum(self.folded(CASES / "numeric-enter-on-point-id").values()), 1000)
        self.assertEqual(self.folded(CASES / "foreign-funcmap"), {STIR: 1000, "code_object_3;3 / 0x1900;event#1": 8000})
        self.assertEqual(self.diagnostics(CASES / "foreign-funcmap"), {"unknown-marker": 1})
        self.assertEqual(self.folded(CASES / "packed-imm"), {STIR: 2000})
        self.assertEqual(list(self.folded(CASES / "packet-loss")), [STIR])
        self.assertEqual(self.json("memory", CASES / "packet-loss")["rows"], [])

    def test_hardware(self):
        limits = self.json("occupancy", CASES / "lds-granule", "--architecture=gfx950")["limits"]
        self.assertEqual(limits[0]["limit"], 4)
        self.assertEqual(self.cells("capture:wait_links()", "flat-in-order", "line", "load"), [(3, 1), (5, 2)])
        self.assertEqual(self.cells("capture:wait_links()", "cluster-load", "line", "load"), [(3, 1), (4, 2)])

    def test_host_traces(self):
        commands, sizes = "capture:commands()", ("name", "device", "vgprs", "lds_bytes", "scratch_bytes")
        self.assertEqual(self.cells(commands, "rocpd-rocm70", *sizes), [("stir", "Agent 2", None, 0, 0)])
        self.assertEqual(self.cells(commands, "rocpd-v4", *sizes), [("stir", "Agent 2", 8, 0, 0)])
        self.assertEqual(self.cells(commands, "csv-rocm6", *sizes), [("stir", "Agent 2", None, 32768, 48)])
        self.assertEqual(self.cells("capture:calls()", "rocpd-roctx", "name"), [("warm-up",), ("step",)])
        self.assertEqual(self.sqttlua("-e", "#capture:commands()", CASES / "rocpd-merged.tar.xz").stdout, "6400\n")
        self.assertEqual(self.cells(commands, "convert-regions", "call"), [("hipLaunchKernel",)])
        timeline = self.json("timeline", CASES / "two-processes")
        self.assertEqual((len(timeline["devices"]), timeline["summary"]["idle_ns"]), (2, 0))

    def test_other_files(self):
        self.assertEqual(
            self.folded(CASES / "exponents.folded"), {"main;parse": 2000, "main;solve": 1500000, "main;idle": 10}
        )
        for name, cause in {
            "perf-script.txt": "perf script.*stackcollapse-perf",
            "trace-events.json": "trace events.*--kernel-trace",
            "rocprof-v1-results.csv": "rocprof, version 1.*--kernel-trace",
            "1_counter_collection.csv": "counter collection of rocprofv3.*--kernel-trace",
            "lfs-pointer.json": "git-lfs pointer",
        }.items():
            self.assertRegex(self.refusal("info", CASES / name), f"{name}: .*{cause}")
        (self.folder / "run").mkdir()
        shutil.copy(CASES / "1_counter_collection.csv", self.folder / "run")
        self.assertIn("counter collection", self.refusal("dispatches", "run"))

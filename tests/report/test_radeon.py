"""What differs from gfx10 on: on synthetic captures, and on the published Radeon ones."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from support.builder import Wave, edit_json, in_turn, listing, write_trace
from support.harness import ROOT, CommandTest

WMMA = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]"


class Synthetic(CommandTest):
    def causes(self, trace):
        return {row["cause"]: row["cycles"] for row in self.json("elapsed", trace)["causes"]}

    def test_matrix_instructions_queue_across_the_waves_of_a_simd(self):
        waves = [
            Wave(
                0,
                200,
                instructions=[(slot, 6, 0, 1, 1), (slot + 2, 6, 0, 1, 1), (slot + 3, 11, 0, 197 - slot, 2)],
                slot=slot,
            )
            for slot in range(2)
        ]
        for generation, nominal in ((11, 32), (12, 16)):
            trace = write_trace(self.folder / str(generation), waves, listing(WMMA, "s_endpgm"), generation=generation)
            self.assertEqual(self.causes(trace), {"matrix": 4 * nominal, "ending": 200 - 4 * nominal})
            self.assertEqual(
                [self.json("matrix", trace)["summary"][name] for name in ("busy", "span")], [4 * nominal] * 2
            )
            self.assertEqual(self.rows('capture:activity():where { class = "matrix" }', trace)[0]["busy"], 4 * nominal)

    def test_rows_that_overlap_count_once_and_stay_as_recorded(self):
        wave = Wave(0, 18, instructions=[(time, 6, 0, 16, 1 + time) for time in range(3)])
        trace = write_trace(self.folder / "t", [wave], listing(WMMA, WMMA, WMMA), generation=12)
        report = self.json("hotspots", trace)
        self.assertEqual([(row["latency"], row["cycles"]) for row in report["rows"]], [(16, 16), (16, 1), (16, 1)])
        self.assertEqual(sum(self.folded(trace).values()), 18)
        self.assertEqual(self.json("wallclock", trace)["summary"]["running"], 18)
        self.assertEqual(self.json("waits", trace)["summary"]["cycles"], 18)
        self.assertEqual(self.json("activity", trace)["summary"]["issue_share"], 1)

    def test_a_barrier_is_passed_on_only_if_its_last_wave_is_seen(self):
        code = listing(
            "global_load_b32 v0, v1, off",
            "s_wait_loadcnt 0x0",
            "s_barrier_signal -1",
            "s_barrier_wait 0xffff",
            "s_endpgm",
        )
        for last_stay, through in ((10, 99), (200, 0)):
            early = in_turn(0, [(3, 0, 1), (4, 0, 100 + last_stay), (5, 0, 1)])
            late = in_turn(0, [(1, 0, 1), (2, 98, 99), (3, 0, 1), (4, 0, last_stay), (5, 0, 2)], slot=1)
            trace = write_trace(self.folder / str(last_stay), [early, late], code, generation=12)
            causes = self.causes(trace)
            self.assertEqual((causes.get("memory_wait", 0), causes["barrier"]), (through, 100 + last_stay - through))
            self.assertEqual(self.json("wallclock", trace)["summary"]["running"], 2)

    def test_on_gfx12_the_older_wait_retires_scalar_loads(self):
        code = listing("s_load_b64 s[0:1], s[0:1], 0x0", "s_waitcnt lgkmcnt(0)")
        trace = write_trace(self.folder / "t", [in_turn(0, [(1, 0, 1), (2, 99, 100)])], code, generation=12)
        self.assertEqual(self.causes(trace), {"scalar_memory_wait": 100, "scalar_memory_issue": 1})
        self.assertEqual(self.json("waits", trace)["rows"][0]["cause"], "scalar_memory_wait")

    def test_a_compute_unit_is_named_by_its_shader_array_and_wgp(self):
        trace = write_trace(self.folder / "t", [in_turn(0, [(1, 0, 1)], cu=130)], listing("s_endpgm"), generation=11)
        (row,) = self.json("waves", trace)["rows"]
        self.assertEqual(
            [row[name] for name in ("cu", "shader_array", "wgp", "wave")], [130, 1, 2, "SE0/CU130/SIMD0/W0#0"]
        )
        for words in (
            ["fabric"],
            ["fabric", "--format=svg"],
            ["activity"],
            ["check"],
            ["perfetto", "--instructions", "-o", "-"],
        ):
            self.assertIn("SA1/WGP2", self.sqttlua(*words, trace).stdout, words)

    def test_without_a_traced_wave_the_advice_names_the_simd(self):
        trace = write_trace(self.folder / "t", [Wave(0, 9, simd=1)], [], generation=11)
        for report in ("info", "summary", "check", "waves", "hotspots", "elapsed"):
            self.assertIn("--att-simd-select", self.sqttlua(report, trace).stdout, report)
        self.assertIn("--att-simd-select", self.refusal("folded", trace))


class Limits(CommandTest):
    def limits(self, *words):
        return self.json("occupancy", *words)["limits"]

    def test_they_equal_those_of_llvm(self):
        cases = list(csv.DictReader((ROOT / "tests/data/occupancy.csv").read_text().splitlines()))
        for target in {case["target"] for case in cases}:
            own = [case for case in cases if case["target"] == target]
            for number, case in enumerate(own):
                code = listing(f"s_and_saveexec_b{case['wave_size']} s0, s1")
                trace = write_trace(self.folder / target / f"{number:02}", [Wave(0, 9)], code, layout="3.1")
                event = {"kernel_id": 1, "vgprs": int(case["vgprs"]), "sgprs": 16, "lds_size": int(case["lds_bytes"])}
                event |= {"thread_dim_x": 256, "thread_dim_y": 1, "thread_dim_z": 1}
                edit_json(
                    trace / "occupancy.json", lambda document, event=event: document.update(events={"0": [event]})
                )
            found = [min(row["vgpr_limit"], row["lds_limit"]) for row in self.limits(target, "--architecture", target)]
            self.assertEqual(found, [int(case["waves"]) for case in own], target)

    def test_the_architecture_and_the_registers_are_inferred_from_the_code(self):
        names = ("architecture", "vgpr_limit", "limit", "limited_by", "inferred")
        everything = "architecture, registers, limited_by"
        pair, queue = [Wave(0, 9), Wave(0, 9, slot=1)], [Wave(0, 9), Wave(10, 19)]
        for number, (opcode, waves, expected) in enumerate(
            [
                ("v_mfma_f32_16x16x32_f16", pair, ["cdna4", 2, 2, "vgpr", everything]),
                ("v_mfma_f32_32x32x8_f16", pair[:1], ["cdna3 or cdna4", 2, None, "launch size", everything]),
                ("v_mfma_f32_32x32x8bf16_1k", queue, ["cdna2", 2, None, "lds or workgroup", everything]),
                ("v_add_f32", pair, ["gfx9", None, None, None, "registers"]),
            ]
        ):
            trace = write_trace(
                self.folder / str(number), waves, listing(f"{opcode} v[196:199], s3", "ds_read_b32 v0, v1")
            )
            self.assertEqual([self.limits(trace)[0][name] for name in names], expected)
        self.assertIn("cdna4 by its opcodes", self.sqttlua("info", "0").stdout)


class Published(CommandTest):
    @classmethod
    def setUpClass(cls):
        data = Path(os.environ.get("SQTTLUA_TEST_DATA") or "/nonexistent") / "raw"
        if not data.is_dir():
            raise unittest.SkipTest("SQTTLUA_TEST_DATA does not name the published captures")
        cls.unpacked = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for archive in data.glob("gfx1*.tar.xz"):
            subprocess.run(["tar", "-xf", archive, "-C", cls.unpacked], check=True)

    def test_200_queued_instructions_of_16_cycles_fill_the_unit(self):
        capture = self.unpacked / "gfx12-wmma"
        self.assertEqual([self.json("matrix", capture)["summary"][name] for name in ("busy", "utilisation")], [3200, 1])
        self.assertEqual(self.json("summary", capture)["summary"]["cycles"], 3922)

    def test_charges_and_costs_add_up_to_the_lives_in_the_files(self):
        checked = 0
        for capture in self.unpacked.iterdir():
            occupied, lives = set(), 0
            for path in capture.glob("ui_*/se*_wv*.json"):
                wave = json.loads(path.read_text())["wave"]
                end = max(time + duration for time, _, _, duration, line in wave["instructions"] if line)
                occupied |= {(path.parent.name, path.name.split("_")[0], cycle) for cycle in range(wave["begin"], end)}
                lives += end - wave["begin"]
            with self.subTest(capture.name):
                self.assertEqual(self.json("elapsed", capture)["summary"]["simd_cycles"], len(occupied) or None)
                self.assertEqual(self.json("hotspots", capture)["summary"]["cycles"], lives or None)
                checked += bool(lives)
        self.assertEqual(checked, 17)

    def test_no_barrier_counts_as_running(self):
        states = Counter()
        for line in self.sqttlua("wallclock", self.unpacked / "gfx11-barriers", "--isa").stdout.splitlines():
            states[line.split(";")[-1].split()[0]] += ";s_barrier;" in line
        self.assertEqual(list(+states), ["barrier_[o]"])

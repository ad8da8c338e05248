"""The published captures, against figures that an independent program worked out from them."""

import csv
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
import xml.etree.ElementTree as ET
from collections import Counter
from fractions import Fraction
from pathlib import Path

from support import liveness_model
from support.builder import edit_json
from support.harness import CommandTest

COSTS = ("instructions", "latency", "stall", "idle")
# Layout V2 is beyond the reference program, and one folder has its totals only in code.json.
V2 = {"traced": 564, "instructions": 11_280, "cycles": 164_932}
CYCLES_WITHOUT_WAVE_FILES = {"ui_output_agent_26423_dispatch_7": 4_583_924}
NO_THREAD_TRACE = {"pc-sampling", "host-traces"}


class Published(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.data = Path(os.environ.get("SQTTLUA_TEST_DATA") or "/nonexistent") / "real"
        if not cls.data.is_dir():
            raise unittest.SkipTest("SQTTLUA_TEST_DATA does not name the published captures")
        cls.unpacked = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for archive in cls.data.glob("*.tar.xz"):
            subprocess.run(["tar", "-xf", archive, "-C", cls.unpacked], check=True)
        cls.traces = sorted(path for path in cls.unpacked.iterdir() if path.name not in NO_THREAD_TRACE)

    def domains(self):
        for capture in self.traces:
            if capture.name != "rocprofv2":
                for domain, figures in json.loads((self.data / f"expected/{capture.name}.json").read_text()).items():
                    yield capture, domain, figures

    def test_each_rule_is_found_where_it_must_be(self):
        firsts = {"gemm-starved": "spills", "early-layout": "exposed-load", "many-waves": "memory-bound"}
        firsts |= {"rope": "scalar-load", "attention": "vector-work", "hgemm": "few-cus"}
        others = {
            "attention": {"exposed-load", "nops", "imbalance", "coarse-source"},
            "no-swizzle": {"lds-queue", "barrier-straggler"},
            "gemm-busy": {"lds-wait", "imbalance"},
            "early-layout": {"low-occupancy"},
            "hgemm": {"short-kernel"},
            "rope": {"short-kernel"},
        }
        for capture in self.traces:
            with self.subTest(capture.name):
                report = self.json("advise", capture)
                rules = [row["rule"] for row in report["rows"]]
                self.assertNotIn("failed", [row["status"] for row in report["unjudged"]])
                self.assertLessEqual(others.get(capture.name, set()), set(rules))
                self.assertEqual("spills" in rules, capture.name == "gemm-starved")
                if capture.name in firsts:
                    self.assertEqual(rules[0], firsts[capture.name])

    def test_the_work_equals_the_expected_work(self):
        checked = 0
        for path in (self.data / "expected/work").iterdir():
            found = {row["domain"]: row for row in self.json("roofline", self.unpacked / path.stem)["work"]}
            for domain, figures in json.loads(path.read_text()).items():
                figures = figures if figures["waves"] else dict.fromkeys(figures)  # absent waves did not do nothing
                self.assertEqual({name: found[domain][name] for name in figures}, figures, path.stem)
                checked += 1
        self.assertGreaterEqual(checked, 16)

    def test_the_work_is_that_of_the_problems_that_the_authors_state(self):
        for name, column, waves, problem in (
            ("gemm-busy", ["matrix_flops"], 8192, 2 * 8192**3),
            ("hgemm", ["matrix_flops"], 336, 2 * 32 * 384 * 7168),
            ("many-waves", ["load_bytes", "store_bytes"], 262_144, 2 * 16384 * (8 + 1) * 7168),
        ):
            (work,) = self.json("roofline", self.unpacked / name)["work"]
            self.assertEqual(sum(work[own] for own in column) * waves, problem * work["waves"])
            self.assertAlmostEqual(work["all_waves"] / waves, 1, delta=0.05)
        self.assertEqual((work["gpu_bytes"], round(work["gpu_tbs"], 1)), (problem, 5.9))

    def test_the_bounds(self):
        bounds = {"hgemm": "launch", "gemm-busy": "matrix", "many-waves": "memory"}
        bounds |= dict.fromkeys(["gemm-starved", "attention", "rope"], "latency")
        for name, bound in bounds.items():
            self.assertEqual(self.json("roofline", self.unpacked / name)["bounds"][0]["bound"], bound, name)
        (hgemm,) = self.json("roofline", self.unpacked / "hgemm")["bounds"]
        self.assertEqual((hgemm["cus"], hgemm["engine_cus"]), (11, 32))
        rows = self.json("roofline", self.unpacked / "five-dispatches")["bounds"]
        by_dispatch = {row["domain"].rsplit("_")[-1]: row["bound"] for row in rows}
        self.assertEqual((by_dispatch["1"], by_dispatch["7"]), ("vector", None))

    def test_matrix_cycles_equal_the_hardwares_counter(self):
        capture = self.unpacked / "gemm-counters"
        ours = self.rows("capture:work { per = 'cu' }", capture)
        self.assertEqual([row["matrix_cycles"] for row in ours], [1024, 1024])
        counted = "select se, cu, sum(value) busy from counters where name = 'SQ_VALU_MFMA_BUSY_CYCLES' group by 1, 2"
        theirs = {(row["se"], row["cu"]): row["busy"] for row in self.json("sql", counted, capture)["rows"]}
        self.assertEqual([theirs[row["se"], row["cu"]] for row in ours], [1024, 1024])

    def test_wasted_instructions_are_found(self):
        for name, rule, share in (
            ("gemm-busy", "no-ops", 0.069),
            ("no-swizzle", "no-ops", 0.057),
            ("swizzle", "no-ops", 0.047),
            ("attention", "guarded-math", 0.05),
        ):
            (row,) = self.json("advise", self.unpacked / name, "--only", rule)["rows"]
            self.assertGreaterEqual(round(row["share"], 3), share)
        lines = [
            row["line"] for row in self.rows("capture:waste():where { core_line = 749 }", self.unpacked / "attention")
        ]
        self.assertEqual(lines, [745, 747, 748, 752, 753])

    def test_no_more_registers_are_live_than_are_allocated(self):
        for capture in self.traces:
            for row in self.json("registers", capture)["kernels"]:
                for name in ("vgprs", "agprs", "sgprs") if row["vgprs"] else ():
                    self.assertLessEqual(row[f"peak_{name}"], row[name] or 0, capture.name)

    def test_live_registers_of_a_kernel_that_spills_equal_the_naive_model(self):
        capture = self.unpacked / "gemm-starved"
        code = self.rows('capture:code():select("address", "text", "live_vgprs")', capture)
        expected = liveness_model.count_live([row["text"] for row in code], [row["address"] for row in code], "v")
        self.assertEqual([row["live_vgprs"] for row in code], expected)
        self.assertEqual(self.json("registers", capture)["summary"]["peak_vgprs"], max(expected))

    def test_elapsed_equals_the_expected_charges(self):
        expected = sorted((self.data / "expected/elapsed").iterdir())
        self.assertEqual(len(expected), 11)
        for path in expected:
            with self.subTest(path.stem):
                report, lines = self.json("elapsed", self.unpacked / path.stem), Counter()
                for row in report["rows"]:
                    lines[str(row["line"])] += row["cycles"]
                (figures,) = json.loads(path.read_text()).values()
                found = {name: report["summary"][name] for name in ("simd_cycles", "through_barriers")}
                found["causes"] = {row["cause"]: row["cycles"] for row in report["causes"]}
                found["costliest_lines"] = {line: lines[line] for line in figures["costliest_lines"]}
                self.assertEqual(found, figures)

    def test_the_swizzle_gains_in_elapsed_time(self):
        verdict = self.sqttlua("diff", self.unpacked / "no-swizzle", self.unpacked / "swizzle").stdout
        self.assertTrue(verdict.startswith("-3.3%: 2,987,664 → 2,887,588 elapsed cycles."), verdict)

    def test_waves_and_folded_add_up_to_the_expected_figures(self):
        checked = 0
        for capture, domain, figures in self.domains():
            with self.subTest(capture=capture.name, domain=domain):
                chosen = (capture, "--domain", domain)
                report = self.json("waves", *chosen)
                self.assertEqual(
                    (len(report["rows"]), report["summary"]["traced"]), (figures["launched"], figures["traced"])
                )
                for cost in COSTS:
                    known = [row[cost] for row in report["rows"] if row[cost] is not None]
                    self.assertEqual(sum(known) if known else None, figures[cost], cost)
                cycles = CYCLES_WITHOUT_WAVE_FILES.get(domain) or figures["latency"] + figures["idle"]
                self.assertEqual(sum(self.folded(*chosen).values()), cycles)
                if figures["traced"]:
                    self.assertEqual(self.folded(*chosen, "--isa", "--simd=0-3"), self.folded(*chosen, "--isa"))
                    self.assertEqual(
                        report["diagnostics"], [d for d in report["diagnostics"] if d["severity"] == "note"]
                    )
                checked += 1
        self.assertGreaterEqual(checked, 16)

    def test_loops_and_the_matrix_unit_equal_the_expected_figures(self):
        for capture, domain, figures in self.domains():
            with self.subTest(capture=capture.name, domain=domain):
                summary = self.json("matrix", capture, "--domain", domain)["summary"]
                self.assertEqual((summary["busy"], summary["span"]), (figures["matrix_busy"], figures["matrix_span"]))
                loops = self.json("loops", capture, "--domain", domain)["rows"]
                found = [{key: row[key] for key in ("header", "size", "iterations", "entries")} for row in loops]
                self.assertCountEqual(found, figures["loops"] or [])

    def test_the_parts_add_up(self):
        for capture, domain, figures in (found for found in self.domains() if found[2]["traced"]):
            with self.subTest(capture=capture.name, domain=domain):
                chosen, cycles = (capture, "--domain", domain), figures["latency"] + figures["idle"]
                for words in (
                    ["wallclock"],
                    ["folded", "--by=loops"],
                    ["folded", "--region=barriers", "--region=load..waitcnt"],
                ):
                    lines = self.sqttlua(*words, *chosen).stdout.splitlines()
                    self.assertEqual(sum(int(line.rsplit(" ", 1)[1]) for line in lines), cycles, words)
                matrix = self.json("matrix", *chosen)
                self.assertEqual(
                    figures["matrix_busy"] + sum(row["cycles"] for row in matrix["starved"]), figures["matrix_span"]
                )

    def test_hotspots_equal_the_profilers_own_statistics(self):
        tables = sorted(self.unpacked.rglob("stats_*.csv"))
        self.assertGreaterEqual(len(tables), 6)
        for path in tables:
            with self.subTest(path.name), path.open() as file:
                rows = self.json("hotspots", path.with_name(path.stem.removeprefix("stats_")))["rows"]
                columns = ("code_object", "address", "text", "hits", "latency", "stall", "idle", "source")
                ours = [[str("" if row[column] is None else row[column]) for column in columns] for row in rows]
                theirs = [row for row in list(csv.reader(file))[1:] if not row[2].startswith(";")]
                self.assertEqual(sorted(ours), sorted(theirs))

    def test_reconstructed_wait_links_equal_the_recorded_ones(self):
        for capture in self.traces:
            with self.subTest(capture.name):
                recorded = self.rows("capture:wait_links()", capture)
                self.assertEqual({row["recorded"] for row in recorded}, {True})
                reconstructed = self.rows("capture:wait_links { reconstruct = true }", capture)
                self.assertEqual(reconstructed, [{**row, "recorded": False} for row in recorded])

    def test_layout_v2(self):
        capture = self.unpacked / "rocprofv2"
        summary = self.json("waves", capture, "--strict")["summary"]
        self.assertEqual(
            {
                **{key: summary[key] for key in ("traced", "instructions")},
                "cycles": summary["latency"] + summary["idle"],
            },
            V2,
        )
        self.assertIsNone(summary["stall"])
        self.assertEqual(sum(self.folded(capture).values()), V2["cycles"])

    def test_every_trace_can_be_described_and_drawn(self):
        for capture in self.traces:
            with self.subTest(capture.name):
                launched = self.json("info", capture)["summary"]["launched"]
                self.assertIn("kernel", self.sqttlua("info", capture).stdout)
                for report in ("summary", "annotate", "waits", "hotspots"):
                    self.assertIn("cycles", self.sqttlua(report, capture).stdout)
                ET.fromstring(self.sqttlua("svg", capture).stdout)
                self.sqttlua("perfetto", capture, "-o", capture.name)
                documents = [json.loads(path.read_text()) for path in (self.folder / capture.name).iterdir()]
                categories = Counter(event["cat"] for document in documents for event in document["traceEvents"])
                self.assertEqual(categories["sqtt.wave"], launched)

    def test_a_folder_of_pc_samples_is_explained(self):
        self.assertIn("PC samples", self.sqttlua("info", self.unpacked / "pc-sampling").stdout)

    def test_host_traces(self):
        for name, count, total in (("discover_kernel_trace.csv", 412, 2_056_816), ("146104_results.db", 5, 48_884)):
            path = self.unpacked / "host-traces" / name
            summary = self.json("dispatches", path)["summary"]
            self.assertEqual((summary["dispatches"], summary["sum_ns"]), (count, total))
            self.assertEqual(self.json("timeline", path)["summary"]["busy_ns"], summary["union_ns"])
        (link,) = self.json("dispatches", self.unpacked / "gemm-counters", self.unpacked / "hgemm")["traces"]
        self.assertEqual((link["dispatch"], link["kernel"]), (3, "gemm_prefetch"))

    def test_api_traces(self):
        expected = {
            "fill": (2500, 1800),
            "maplater": (1500, 800),
            "overlap": (6000, 1300),
            "zero": (1500, 12400),
            "failed": (None, None),
        }
        expected |= dict.fromkeys(["ok", "crlf", "two"], (2500, 800)) | dict.fromkeys(
            ["codexl", "mapfirst", "marker"], (500, 300)
        )
        summaries = {path.stem: self.json("timeline", path)["summary"] for path in self.data.parent.glob("atp/*.atp")}
        self.assertEqual({name: (own["busy_ns"], own["idle_ns"]) for name, own in summaries.items()}, expected)

    def test_folded_files_give_their_own_sums(self):
        paths = [path for path in self.data.parent.glob("folded/*/*") if path.name != "LICENSE"]
        self.assertEqual(len(paths), 18)
        for path in paths:
            sums = Counter()
            for stack, count in re.findall(
                r"(?m)^(?!# )(.*) ([\d.]+)$", path.read_text("utf-16" if "utf16" in path.name else "utf-8")
            ):
                sums[stack] += Fraction(count)
            total = sum(int(count + Fraction(1, 2)) for count in sums.values())
            with self.subTest(path.name):
                self.assertEqual(sum(self.folded(path).values()), total)
                self.assertEqual(self.json("wallclock", "--off", path)["summary"]["off_us"], total)

    def test_occupancy_has_the_expected_launches_and_peaks(self):
        for capture, domain, figures in self.domains():
            with self.subTest(capture=capture.name, domain=domain):
                rows = self.json("occupancy", capture, "--domain", domain)["rows"]
                self.assertEqual(sum(row["launched"] for row in rows), figures["launched"])
                self.assertEqual({str(row["se"]): row["peak"] for row in rows}, figures["peak_resident"])

    def test_counters_and_activity(self):
        capture = self.unpacked / "gemm-counters"
        totals = {row["name"]: row["total"] for row in self.json("counters", capture)["rows"]}
        self.assertEqual((totals["SQ_BUSY_CU_CYCLES"], totals["SQ_VALU_MFMA_BUSY_CYCLES"]), (178_893, 32_768))
        report = self.json("activity", capture)
        self.assertEqual(report["units"][0]["average_utilisation"], 32_768 / 4 / 178_893)
        self.assertEqual(sum(row["busy"] for row in report["rows"] if row["class"] == "matrix"), 2048)
        self.assertEqual({row["total"] for row in self.json("counters", self.unpacked / "nanobench")["rows"]}, {None})

    def test_sample_counts(self):
        folder = self.unpacked / "pc-sampling"
        summary = self.json("samples", folder / "pcsampling")["summary"]
        self.assertEqual((summary["issued"], summary["stalled"]), (1306, 3384))
        for path, count in zip([*sorted(folder.glob("*.csv")), folder / "pcsampling"], (79, 21, 97, 4690), strict=True):
            self.assertEqual(self.json("samples", path)["summary"]["samples"], count)
            self.assertEqual(sum(self.folded(path).values()), count)

    def test_check_passes_what_is_whole_and_finds_one_changed_duration(self):
        for capture in self.unpacked.iterdir():
            self.sqttlua("check", capture, status=3 if capture.name == "five-dispatches" else 0)
        copy = shutil.copytree(self.unpacked / "gemm-busy", self.folder / "copy")

        def lengthen(document):
            document["wave"]["instructions"][100][3] += 1

        edit_json(min(copy.rglob("se0_sm*.json")), lengthen)
        self.assertIn("code.json differs from the wave files", self.sqttlua("check", copy, status=3).stdout)

    def test_every_mnemonic_and_matrix_shape_is_in_the_catalogue(self):
        for capture in [*self.traces, self.unpacked / "pc-sampling"]:
            self.assertEqual([row["opcode"] for row in self.json("isa", capture)["used"] if not row["name"]], [])
        entries = {(row["architecture"], row["name"]): row for row in self.rows("sqtt.isa():where { m = { min = 1 } }")}
        with (self.data.parent / "matrix-cycles.csv").open() as file:
            for row in csv.DictReader(file):
                entry, doubling = entries[row["architecture"], row["mnemonic"]], 1 + ("f8f6f4" in row["mnemonic"])
                self.assertEqual(
                    [entry[name] for name in ("m", "n", "k", "blocks", "cycles")],
                    [*(int(row[name]) for name in ("m", "n", "k", "blocks")), int(row["cycles"]) * doubling],
                )

    def test_plots_of_many_waves_are_small_and_say_that_they_aggregate(self):
        for report in ("occupancy", "activity", "fabric"):
            picture = self.sqttlua(report, self.unpacked / "many-waves", "--format=svg").stdout
            self.assertLess(len(picture), 2_000_000)
            self.assertEqual("Aggregated" in "".join(ET.fromstring(picture).itertext()), report != "fabric")

    def test_the_swizzle_helps_per_wave_though_more_waves_were_traced(self):
        sides = self.unpacked / "no-swizzle", self.unpacked / "swizzle"
        changes = [
            self.json("diff", *sides, *words)["summary"]["change"] for words in (["--per=wave"], ["--per=total"])
        ]
        self.assertEqual([round(100 * change, 1) for change in changes], [-1.3, 15.1])

    def test_two_number_lines_equal_those_of_inferno(self):
        folder = self.data.parent / "folded/inferno"
        lines = self.sqttlua(
            "diff", folder / "diff-folded-before.txt", folder / "diff-folded-after.txt", "--format=folded"
        )
        self.assertCountEqual(lines.stdout.splitlines(), (folder / "results-default.txt").read_text().splitlines())

    def test_each_archive_gives_the_output_of_its_folder(self):
        reports = {"host-traces": ["dispatches"], "pc-sampling": ["samples"]}
        for folder in self.unpacked.iterdir():
            for report in reports.get(folder.name, ["waves", "folded"]):
                outputs = (self.sqttlua(report, path).stdout for path in (folder, self.data / f"{folder.name}.tar.xz"))
                self.assertEqual(*outputs, folder.name)

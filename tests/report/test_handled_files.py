"""Captures as people leave them: with files lost, copied and renamed, or with only their totals."""

import bz2
import gzip
import itertools
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

from support import host_files
from support.builder import EXIT, Wave, edit_json, enter, in_turn, listing, write_trace
from support.harness import EXAMPLE, ROOT, SQTTLUA, CommandTest
from support.make_capture import elf_with_funcmap

KERNELS = [("blur", 1000, 1500, 2, 1), ("sharpen", 2000, 2100, 2, 1)]
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 51234\n"
FIGURES = """
local function of(rows, ...) return sqtt.json.encode(rows:select(...):sort(...)) end
return { rows = {
  { text = of(capture:waves(), "se", "cu", "simd", "slot", "start", "stop", "kernel", "latency", "stall", "records") },
  { text = of(capture:stacks():stacks(), "stack", "self") },
  { text = of(capture:stacks({ by = "source" }):stacks(), "stack", "self") },
  { text = of(capture:elapsed(), "line", "cause", "cycles") },
  { text = of(capture:counters():group { by = "name", sum = { "sum", "value" } }, "name", "sum") },
  { text = of(capture:domains(), "architecture") },
} }
"""


class EachFile(CommandTest):
    """Whatever is done to one file, the figures are the same, or something names it or its folder."""

    CHANGES = {
        "delete": lambda path: path.unlink(),
        "empty": lambda path: path.write_bytes(b""),
        "copy": lambda path: shutil.copy(path, path.with_stem(path.stem + " (1)")),
        "gzip a copy": lambda path: path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes())),
        "rename": lambda path: path.rename(path.with_stem("renamed")),
        "hide": lambda path: path.rename(path.with_name(path.name + ".bak")),
        "lfs": lambda path: path.write_text(POINTER),
    }

    def outcome(self, capture):
        words = [SQTTLUA, self.folder / "figures.lua", capture, "--format=json", "--objdump=none"]
        done = self.run_program(*words, status=(0, 1))
        complaints = [line for line in done.stderr.splitlines() if "note: " not in line]
        return done.stdout and json.loads(done.stdout)["rows"], "\n".join(complaints)

    def try_each(self, original, is_unknowable=lambda path, change: False):
        self.write("figures.lua", FIGURES)
        expected, complaints = self.outcome(original)
        self.assertEqual(complaints, "")

        def judge(number, case):
            name, change = case
            copy = shutil.copytree(original, self.folder / f"copy{number}")
            self.CHANGES[change](path := copy / name)
            figures, complaints = self.outcome(copy)
            shutil.rmtree(copy)
            if change == "lfs" and figures != expected and "git-lfs" not in complaints:
                return case
            is_named = any(str(own) in complaints for own in (path, path.parent))
            return None if figures == expected or is_named or is_unknowable(path, change) else case

        names = [path.relative_to(original) for path in original.rglob("*") if path.is_file()]
        cases = list(itertools.product(names, self.CHANGES))
        with ThreadPoolExecutor(2) as pool:
            self.assertEqual([case for case in pool.map(judge, itertools.count(), cases) if case], [])
        return len(names)

    def test_of_a_decoded_capture(self):
        self.assertGreater(self.try_each(EXAMPLE), 20)

    def test_of_a_raw_capture(self):
        # Nothing in the other files says which engines were traced.
        self.assertEqual(
            self.try_each(ROOT / "examples/raw", lambda path, change: path.suffix == ".att" and change == "delete"), 4
        )


class LostFiles(CommandTest):
    def test_a_folder_without_its_list_gives_the_same_figures_and_fails_the_check(self):
        (self.copy_example() / "filenames.json").unlink()
        for report in ("waves", "elapsed", "scopes"):
            self.assertEqual(self.json(report, "capture")["rows"], self.json(report, EXAMPLE)["rows"])
        self.assertEqual(self.json("diff", EXAMPLE, "capture")["summary"]["change"], 0)
        self.assertRegex(self.sqttlua("check", "capture", status=3).stdout, "lost +incomplete-folder.*filenames.json")

    def test_the_code_then_tells_radeon_from_instinct(self):
        code = listing("global_load_b32 v0, v1, off", "s_wait_loadcnt 0x0")
        trace = write_trace(self.folder / "ui", [in_turn(0, [(1, 0, 4), (2, 8, 12)])], code, generation=12)
        (trace / "filenames.json").unlink()
        self.assertEqual(self.rows("capture:domains()", trace)[0]["generation"], 12)

    def test_lost_code_or_launches_are_lost_data(self):
        for name, waves in itertools.product(("code", "occupancy"), ([in_turn(0, [(1, 0, 4)])], [Wave(0, 9)])):
            trace = write_trace(self.folder / f"{name}{waves[0].end}", waves, listing("s_nop 0"))
            (trace / f"{name}.json").unlink()
            self.assertRegex(self.sqttlua("check", trace, status=3).stdout, f"lost +incomplete-folder.*{name}.json")

    def test_lost_counters_and_a_lost_clock_are_named(self):
        samples = {"data": [[0, 1, 2, 3, 4, 0, 0]]}
        waves = [in_turn(0, [(1, 0, 4)], se=se) for se in range(2)]
        trace = write_trace(self.folder / "ui", waves, listing("s_nop 0"), se0_perfcounter=samples)
        edit_json(trace / "filenames.json", lambda manifest: manifest.update(counter_names=list("ABCD")))
        self.assertRegex(self.sqttlua("counters", trace).stderr, "incomplete-folder.*se1_perfcounter.json")
        (self.copy_example() / "realtime.json").unlink()
        self.assertIsNone(self.json("summary", "capture")["summary"]["elapsed_ns"])
        self.assertIn("no clock rate: realtime.json", self.sqttlua("info", "capture").stdout)

    def test_waves_whose_files_are_absent_were_traced(self):
        trace = write_trace(self.folder / "ui", [in_turn(0, [(1, 0, 4)], slot=slot) for slot in range(4)], listing("a"))
        for path in trace.glob("se*.json"):
            path.unlink()
        for report in ("info", "summary", "waves"):
            self.assertIn("4 listed, files absent", self.sqttlua(report, trace).stdout)

    def test_lost_packets_end_what_is_known_of_the_waves_that_were_running(self):
        words = [(10, enter(1)), (20, enter(1)), (30, EXIT), (150, EXIT)]
        waves = [
            Wave(0, 200, words),
            Wave(0, 90, words[:3], slot=1),
            Wave(110, 400, [(120, enter(1)), (125, EXIT)], slot=2),
        ]
        trace = write_trace(self.folder / "run/ui", waves, funcmap="K:_Z4gemmPfi\nU:1:a\n", layout="3.1")
        edit_json(trace / "occupancy.json", lambda file: file.update(events={"0": [{"type": 6, "time": 100}]}))
        kernel = "code_object_2;gemm(float*, int)"
        self.assertEqual(self.folded("run"), {f"{kernel};a": 10 + 10 + 5, f"{kernel};a;a": 10 + 10})
        # The second wave has retired by then, so its open scope runs to its end.
        whole = {kernel: 10 + 10 + 10 + 275, f"{kernel};a": 10 + 70 + 5, f"{kernel};a;a": 20}
        self.assertEqual(self.folded("run", "--whole-wave"), whole)
        self.assertEqual(self.json("scopes", "run", "--whole-wave")["summary"]["cycles"], 85 + 20)
        self.assertIn("summary.cycles", self.json("scopes", "run")["partial"])
        self.assertEqual(self.diagnostics("run")["marker-after-loss"], 1)


class Strays(CommandTest):
    def test_litter_is_skipped_everywhere(self):
        trace = self.copy_example()
        for folder in ("__MACOSX", ".ipynb_checkpoints"):
            shutil.copytree(EXAMPLE, trace.parent / folder)
        for path in [*trace.parent.glob("*.out"), trace.parent / "1_kernel_trace.csv", trace.parent / "1_5_se0.att"]:
            path.with_name("._" + path.name).write_bytes(b"\0\5\26\7")
        done = self.sqttlua("folded", "capture", "capture/__MACOSX", "--strict")
        self.assertEqual((done.stdout, done.stderr), (self.sqttlua("folded", EXAMPLE).stdout, ""))

    def test_a_copy_of_a_host_trace_counts_once(self):
        original = host_files.write_kernels(self.folder / "run/7_kernel_trace.csv", KERNELS)
        for name in ("7_kernel_trace (1).csv", "Copy of 7_kernel_trace.csv", "7_kernel_trace.csv.gz", "a.csv"):
            copy = original.with_name(name)
            copy.write_bytes((gzip.compress if name.endswith("gz") else bytes)(original.read_bytes()))
            done = self.sqttlua("dispatches", "run", "--format=json")
            self.assertEqual(json.loads(done.stdout)["summary"]["sum_ns"], 600)
            self.assertIn(f"run/{name} repeats run/7_kernel_trace.csv", done.stderr)
            copy.unlink()
        host_files.write_kernels(self.folder / "run/7_kernel_trace (1).csv", KERNELS[:1])
        self.assertEqual(self.json("dispatches", "run")["summary"]["sum_ns"], 1100)

    def test_what_rocpd_convert_made_of_a_database_counts_once(self):
        host_files.write_database(self.folder / "7_results.db", KERNELS, guid="g")
        columns = "Guid Kernel_Name Start_Timestamp End_Timestamp"
        host_files.write_csv(self.folder / "csv/out_kernel_trace.csv", columns, [["g", *row[:3]] for row in KERNELS])
        self.assertEqual(self.json("dispatches", ".")["summary"]["sum_ns"], 600)
        self.assertEqual(self.diagnostics("."), {"duplicate-input": 1})

    def test_a_copy_of_a_folder_or_of_stacks_counts_once(self):
        shutil.copytree(self.copy_example().parent, self.folder / "capture (1)")
        self.assertEqual(self.folded("."), self.folded(EXAMPLE))
        for report, name in (("folded", "p.folded"), ("pprof", "p.pb.gz")):
            self.sqttlua(report, EXAMPLE, "-o", name)
            shutil.copy(self.folder / name, self.folder / "other")
            for again in ("./" + name, "other"):
                said = self.sqttlua("merge", name, again, "-o", "sum").stderr
                self.assertEqual((self.folder / "sum").read_bytes(), (self.folder / name).read_bytes())
                self.assertIn("once", said)

    def test_an_archive_inside_is_said_to_be_passed_over(self):
        (self.folder / "only").mkdir()
        inner = shutil.make_archive(self.folder / "only/inner", "gztar", EXAMPLE)
        self.assertRegex(self.refusal("info", "only"), "only/inner.tar.gz was not opened")
        shutil.copy(inner, self.copy_example().parent)
        for source in ("capture", shutil.make_archive(self.folder / "outer", "zip", self.folder / "capture")):
            self.assertRegex(self.sqttlua("waves", source).stderr, "unopened-archive.*inner.tar.gz")

    def test_archives_of_windows_and_of_any_block_size(self):
        with zipfile.ZipFile(self.folder / "a.zip", "w") as archive:
            archive.writestr("caf?\\", "")
            for path in (path for path in EXAMPLE.rglob("*") if path.is_file()):
                archive.writestr("caf?\\" + str(path.relative_to(EXAMPLE)).replace("/", "\\"), path.read_bytes())
        (self.folder / "a.zip").write_bytes((self.folder / "a.zip").read_bytes().replace(b"caf?", b"caf\x82"))
        self.run_program("tar", "-cf", "a.tar", "-C", EXAMPLE, ".")
        (self.folder / "small").write_bytes(bz2.compress((self.folder / "a.tar").read_bytes(), 1))
        for name in ("a.zip", "small"):
            self.assertEqual(self.folded(name), self.folded(EXAMPLE))

    def test_code_objects_are_found_by_content(self):
        write_trace(self.folder / "run/ui", [Wave(0, 20, [(1, enter(1)), (8, EXIT)])], kernels=("2 / 0x100",))
        for name, frame in {
            "codeobj_2.out": "a",
            "kernel.hsaco": "a",
            "gemm_gfx942.co": "a",
            "x_code_object_id_2 (1).out": "a",
            "codeobj_3.out": "event#1",
        }.items():
            (path := self.folder / "run" / name).write_bytes(elf_with_funcmap("U:1:a\n"))
            for source in ("run", "run/ui"):
                self.assertEqual(self.folded(source), {f"code_object_2;2 / 0x100;{frame}": 7}, name)
            path.unlink()


class Totals(CommandTest):
    def setUp(self):
        super().setUp()
        self.code = self.folder / "sent/code.json"
        self.code.parent.mkdir()
        shutil.copy(next(EXAMPLE.rglob("code.json")), self.code)
        rows = [[row[4], row[5], row[0], *row[6:10], row[3]] for row in json.loads(self.code.read_text())["code"]]
        columns = "CodeObj Vaddr Instruction Hitcount Latency Stall Idle Source"
        self.stats = host_files.write_csv(self.folder / "mail/stats_ui_output_agent_1_dispatch_1.csv", columns, rows)
        self.sources = (self.code, self.code.parent, self.stats, self.stats.parent)

    def test_they_give_the_costs_of_the_whole_capture(self):
        def costs(source):
            return [
                (row["line"], row["text"], row["source"], row["cycles"])
                for row in self.json("hotspots", source)["rows"]
            ]

        whole = self.json("diff", EXAMPLE, EXAMPLE, "--by=source", "--per=wave")["summary"]
        for source in self.sources:
            self.assertEqual(costs(source), costs(EXAMPLE))
            self.assertEqual(self.folded(source), self.folded(EXAMPLE, "--by=source"))
            self.assertIn("tiled_gemm", self.sqttlua("info", source, "--strict").stdout)
            self.assertIn("s_barrier", self.sqttlua("annotate", source).stdout)
            compared = self.json("diff", source, EXAMPLE)["summary"]
            self.assertEqual((compared["before"], compared["change"]), (whole["before"], 0))

    def test_other_reports_say_what_is_missing(self):
        for report in ("advise", "elapsed", "loops", "matrix", "summary", "waits", "waves", "check"):
            self.assertIn("only the totals", self.sqttlua(report, self.stats).stdout)
        for report in ("compare", "wallclock"):
            self.assertIn("only the totals", self.refusal(report, self.stats))
        self.assertIsNone(self.json("waves", self.stats)["summary"]["waves"])

    def test_a_line_that_makes_no_sense_leaves_partial_sums(self):
        self.stats.write_text(self.stats.read_text() + "2,4096,s_nop\n")
        self.assertIn("summary.cycles", self.json("hotspots", self.stats)["partial"])

    def test_they_never_count_beside_their_trace(self):
        shutil.copy(self.stats, self.code.parent)
        shutil.copy(self.stats, self.copy_example().parent)
        for source in ("sent", "capture"):
            self.assertEqual(self.folded(source, "--by=source"), self.folded(EXAMPLE, "--by=source"))


class Profiles(CommandTest):
    def test_a_pprof_file_gives_the_stacks_that_were_written(self):
        self.sqttlua("pprof", EXAMPLE, "--by=source", "-o", "p.pb.gz")
        for words in ([], ["--metric=stall"], ["--metric=hits"]):
            self.assertEqual(self.folded("p.pb.gz", *words), self.folded(EXAMPLE, "--by=source", *words))
        self.assertEqual(self.json("diff", "p.pb.gz", "p.pb.gz")["summary"]["change"], 0)
        self.assertIn("</svg>", self.sqttlua("svg", "p.pb.gz").stdout)
        self.assertIn("p.pb.gz: it holds cycles, and no idle", self.refusal("folded", "p.pb.gz", "--metric=idle"))
        self.assertIn("a pprof profile suits", self.refusal("waves", "p.pb.gz"))

    def test_counts_with_an_exponent(self):
        counts = {"1e18": 10**18, "1234567890123456.7E2": 123456789012345670, "25e-1": 3, "0.004e+03": 4}
        path = self.write("a", "".join(f"a;{i} {count}\n" for i, count in enumerate([*counts, "1e19", "e3"])))
        self.assertEqual(self.folded(path), {f"a;{i}": count for i, count in enumerate(counts.values())})
        self.assertEqual(self.diagnostics(path), {"skipped-line": 2})

    def test_lines_are_by_weight_and_then_by_their_bytes(self):
        names = ["a", "a b", "a!", "a<", "ab", "b"]
        stacks = [";".join(frames) for depth in (1, 2, 3) for frames in itertools.product(names, repeat=depth)]
        lines = [(1 + len(stack) % 2, stack) for stack in stacks]
        path = self.write("a", "".join(f"{stack} {weight}\n" for weight, stack in reversed(lines)))
        expected = sorted(lines, key=lambda line: (-line[0], line[1]))
        self.assertEqual([(weight, stack) for stack, weight in self.folded(path).items()], expected)

"""Writing an output never costs the user an input, and messages never cost them the output."""

import os
import shutil
import subprocess

from support.builder import edit_json
from support.harness import EXAMPLE, ROOT, SQTTLUA, CommandTest

CSV = ROOT / "tests/fuzz/corpus/csv"


class Inputs(CommandTest):
    def assert_protected(self, path, *words, name=None):
        before = path.read_bytes()
        self.assertIn("refused to write over an input", self.refusal(*words, "-q", "-o", name or path))
        self.assertEqual(path.read_bytes(), before)

    def test_every_file_of_a_capture(self):
        trace = self.copy_example()
        shutil.copy(CSV / "stats", trace.parent / f"stats_{trace.name}.csv")
        for kind in ("agents", "kernels", "samples"):
            shutil.copy(CSV / kind, trace.parent / f"renamed-{kind}.csv")
        (trace.parent / "1_2_shader_engine_0_1.att").write_bytes(b"raw")
        files = [path for path in trace.parent.rglob("*") if path.is_file() and path.name != "README.md"]
        self.assertGreater(len(files), 40)
        for path in files:
            with self.subTest(path.name):
                self.assert_protected(path, "funcmap", trace.parent)

    def test_files_that_a_folder_lists_under_any_name(self):
        trace = self.copy_example()
        (trace / "se0_sm0_sl0_wv0.json").rename(trace / "first.txt")
        edit_json(
            trace / "filenames.json", lambda m: m["wave_filenames"]["0"]["0"]["0"]["0"].__setitem__(0, "first.txt")
        )
        (trace / "snapshots.json").write_text('{"k.hip": "copy.txt"}')
        (trace / "copy.txt").write_text("source")
        for name in ("first.txt", "copy.txt"):
            self.assert_protected(trace / name, "info", trace)

    def test_other_names_of_an_input(self):
        trace = self.copy_example()
        wave = trace / "se0_sm0_sl0_wv0.json"
        os.link(wave, self.folder / "hard")
        (self.folder / "soft").symlink_to(wave)
        for name in ("hard", "soft"):
            self.assert_protected(wave, "info", trace, name=name)
        moved = (trace / "code.json").rename(self.folder / "elsewhere")
        (trace / "code.json").symlink_to(moved)
        self.assert_protected(moved, "info", trace)

    def test_inputs_that_were_closed_or_passed_over(self):
        trace = self.copy_example()
        self.assert_protected(trace / "code.json", "waves", "--per-input", trace, EXAMPLE)
        found = next(trace.parent.glob("*.out"))
        self.assert_protected(found, "funcmap", trace.parent, "--code-objects", next(EXAMPLE.glob("*.out")))

    def test_scripts_and_what_they_read(self):
        library = self.write("mine.def", "two = 2\n")
        self.assert_protected(library, "counters", ROOT / "tests/fuzz/capture", "--library", library)
        module = self.write("helper.lua", "return 1")
        script = self.write("mine.lua", "print((require 'helper'))")
        for path in (script, module):
            self.assert_protected(path, script)
        for read in ("sqtt.read_file", "io.open", "io.lines", "dofile"):
            self.assert_protected(module, "-e", f"local _ = {read} 'helper.lua'")

    def test_source_files_though_the_report_reads_none(self):
        folder = shutil.copytree(ROOT / "examples/raw", self.folder / "x")
        for report in ("waves", "info", "annotate"):
            self.assert_protected(folder / "gemm.hip", report, "x", "--source-dir", "x")

    def test_what_is_no_input_is_replaced(self):
        trace = self.copy_example()
        for path in (trace / "report.json", trace.parent / "waves.csv", self.folder / "kernel_trace.atp"):
            path.write_text("older")
            for _ in range(2):
                self.sqttlua("waves", trace.parent, "-o", path)
            self.assertIn("tiled_gemm", path.read_text())

    def test_a_script_may_update_a_file_of_its_own(self):
        count = self.write("count", "1")
        self.sqttlua("-e", "local n = sqtt.read_file 'count' sqtt.write_file('count', function(f) f:write(n + 1) end)")
        self.assertEqual(count.read_text(), "2")


class Messages(CommandTest):
    WORDS = (SQTTLUA, "-e", "sqtt.note 'a note' io.write 'result' sqtt.note 'another'", "-o", "out")

    def test_closed_streams(self):
        for closing in ("2>&-", "2>&- >&-", "2>&- >&- <&-"):
            self.run_program("sh", "-c", f'exec "$@" {closing}', "sh", *self.WORDS)
            self.assertEqual((self.folder / "out").read_text(), "result")

    def test_closed_standard_output_is_an_error(self):
        done = self.run_program("sh", "-c", 'exec "$@" >&-', "sh", SQTTLUA, "waves", EXAMPLE, status=1)
        self.assertIn("standard output: cannot write", done.stderr)

    def test_a_pipe_that_nobody_reads(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        subprocess.run(self.WORDS, cwd=self.folder, env=self.environment, stdout=writer, stderr=writer, check=True)
        self.assertEqual((self.folder / "out").read_text(), "result")

"""Limits, and what the world around a run can do to it."""

import gzip
import json
import os
import resource
import shutil
import signal
import subprocess
import unittest

import pexpect
from support.builder import EXIT, Wave, edit_json, enter, point, write_trace
from support.harness import EXAMPLE, HAS_SANITIZERS, SQTTLUA, CommandTest

MB = 1 << 20
NOBODY = 65534


def capped(megabytes, seconds=20):
    def limit():
        # A sanitizer needs terabytes of addresses.
        if not HAS_SANITIZERS:
            resource.setrlimit(resource.RLIMIT_AS, (megabytes * MB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (10 if HAS_SANITIZERS else 1),) * 2)

    return {"preexec_fn": limit}


CAPPED = capped(300)


class Limits(CommandTest):
    def test_each_limit_of_a_json_file_is_refused_by_name(self):
        trace = self.copy_example()
        for name, text, cause in (
            ("occupancy", '{"x":' + "[" * 5_000_000, "nested more than 1000 deep"),
            ("occupancy", '{"x":' * 1_000_000, "nested more than 1000 deep"),
            ("occupancy", '{"4096":[]}', "from 0 to 4095"),
            ("occupancy", '{"0":[[1,1024,0,0,1,0]]}', "above 1023"),
            ("occupancy", '{"dispatches":[' + "0," * 40 * MB + "0]}", "larger than 64 MB"),
            ("occupancy", '{"dispatches":[' + "0," * 20 * MB + "0]}", "more than 2097152 values"),
            ("code", '{"code":[["' + "x" * 17 * MB, "longer than 16 MB"),
            ("shaderdata_0_0", '{"records":[[4611686018427387904,0,0,0,0,0]]}', "above 4611686018427387903"),
            ("snapshots", json.dumps({"d" * 5000: {"a": "b"}}), "longer than 4095 bytes"),
        ):
            with self.subTest(cause):
                path = trace / f"{name}.json"
                whole = path.read_bytes() if path.exists() else b"{}"
                path.write_text(text)
                message = self.refusal("-e", "#capture:sources() + #capture:records()", "-j2", trace, **CAPPED)
                path.write_bytes(whole)
                self.assertRegex(message, rf"{name}\.json: byte \d+: .*{cause}")

    @unittest.skipIf(HAS_SANITIZERS, "a sanitizer cannot run under a limit")
    def test_lack_of_memory_is_not_taken_for_lack_of_libarchive(self):
        archive = shutil.make_archive(self.folder / "a", "gztar", EXAMPLE)
        said = {self.sqttlua("info", archive, status=(0, 1), **capped(size)).stderr for size in range(24, 96, 8)}
        self.assertTrue(any("not enough memory to load libarchive" in text for text in said), said)
        self.assertFalse(any("install" in text for text in said), said)

    def test_a_line_that_never_ends_is_refused_before_it_is_unpacked(self):
        (self.folder / "bomb.gz").write_bytes(gzip.compress(b"a;b 1\n") + gzip.compress(b"a" * 10 * MB) * 400)
        self.assertRegex(self.refusal("folded", "bomb.gz", **CAPPED), "bomb.gz.*longer than 64 MB")

    def test_a_stack_of_more_than_65536_frames_is_refused(self):
        self.write("deep.folded", "f;" * 65535 + "g 1\n")
        self.assertEqual(self.folded("deep.folded"), {"f;" * 65535 + "g": 1})
        self.write("deep.folded", "a;b 1\n" + "f;" * 20_000_000 + "g 1\n")
        self.assertRegex(self.refusal("svg", "deep.folded", **CAPPED), "deep.folded:2: .* more than 65536 frames")

    def test_no_count_in_a_file_is_believed(self):
        places = [(cu, simd, slot) for cu in range(8) for simd in range(16) for slot in range(64)]
        waves = [Wave(0, 90, [(8, enter(1)), (20, EXIT), (24, point(2))], None, 0, *place) for place in places]
        rules = (
            "U:1:a\nP:2:p\nR:2:extra_payload_count=65536\nP:3:q\nR:3:extra_payload_count=4294967295\nU:1073741823:z\n"
        )
        trace = write_trace(self.folder / "c/ui", waves, funcmap=rules)
        edit_json(trace / "shaderdata_0_0.json", lambda document: document.update(records_count=2**61))
        rows = json.loads(self.sqttlua("-e", "capture:diagnostics()", "--format=json", "-j2", "c", **CAPPED).stdout)[
            "rows"
        ]
        self.assertEqual(
            {row["name"]: row["count"] for row in rows},
            {"payload-cut-short": len(waves), "record-count-mismatch": 1, "malformed-funcmap-row": 1},
        )

    @unittest.skipIf(HAS_SANITIZERS, "a sanitizer needs terabytes of addresses")
    def test_under_any_cap_on_memory_a_report_is_right_or_says_so_and_keeps_the_old_file(self):
        self.sqttlua("html", EXAMPLE, "-o", "whole.html")
        outcomes = set()
        for kilobytes in range(8 << 10, 40 << 10, 509):
            old = self.write("out.html", "older")
            words = ["prlimit", f"--as={kilobytes << 10}", SQTTLUA, "html", EXAMPLE, "-o", old]
            done = subprocess.run(words, capture_output=True, text=True, check=False, env=self.environment)
            outcomes.add(done.returncode)
            if done.returncode == 0:
                self.assertEqual(old.read_bytes(), (self.folder / "whole.html").read_bytes())
            elif done.returncode != 127:  # The loader's, when the libraries do not fit.
                self.assertEqual((done.returncode, old.read_text()), (1, "older"))
                self.assertRegex(done.stderr, "memory")
        self.assertLessEqual({0, 1}, outcomes)


class Surroundings(CommandTest):
    def start(self, *words):
        return self.enterContext(
            subprocess.Popen(
                [SQTTLUA, *words], cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
        )

    def test_a_closed_pipe_ends_it_quietly(self):
        process = self.start("-e", "while true do print(('x'):rep(999)) end")
        process.stdout.readline()
        process.stdout.close()
        self.assertEqual((process.wait(60), process.stderr.read()), (-signal.SIGPIPE, b""))

    def test_ctrl_c_leaves_the_old_file_and_no_other(self):
        old = self.write("out.txt", "older")
        process = self.start("-e", "print(('x'):rep(5e6)) sqtt.note 'ready' while true do end", "-o", old)
        self.assertIn(b"ready", process.stderr.readline())
        process.send_signal(signal.SIGINT)
        self.assertEqual((process.wait(60), old.read_text()), (-signal.SIGINT, "older"))
        self.assertCountEqual(os.listdir(self.folder), ["home", "out.txt"])

    def test_a_file_that_shrinks_while_it_is_read(self):
        trace = write_trace(self.folder / "c/ui", [Wave(0, 10**6, [(time, point(1)) for time in range(200_000)])])
        path = trace / "shaderdata_0_0.json"
        whole = path.read_bytes()
        code = f"for i in capture:records():each() do if i == 1 then os.execute 'truncate -s 3000000 {path}' end end"
        for jobs in ("-j1", "-j3"):
            path.write_bytes(whole)
            self.assertRegex(self.refusal("-e", code, "c", jobs), r"shaderdata_0_0\.json.*shrank while it was read")

    def test_fifos_and_circles_of_links_under_every_name(self):
        trace = self.copy_example()
        expected = self.folded(EXAMPLE)
        for name in ("pipe", "1_kernel_trace.csv", "x.db", "x.att"):
            os.mkfifo(trace / name)
        (trace / "a").symlink_to("b")
        (trace / "b").symlink_to("a")
        (trace / "self.csv").symlink_to("self.csv")
        self.assertEqual(self.folded("capture"), expected)
        (trace / "x.att").unlink()
        for name in ("shaderdata_0_0.json", "se0_sm0_sl0_wv0.json", "filenames.json", "../*.out"):
            for make in (os.mkfifo, lambda path: path.symlink_to(path.name)):
                with self.subTest(name=name, make=make):
                    path = next(trace.glob(name))
                    path.rename("/".join((str(self.folder), "aside")))
                    make(path)
                    message = self.refusal("wallclock", "capture", timeout=120)
                    (self.folder / "aside").replace(path)
                    self.assertIn(path.name, message)

    def test_an_unreadable_file_or_folder(self):
        trace = self.copy_example()
        program = shutil.copy(SQTTLUA, self.folder)
        self.folder.chmod(0o755)
        as_another = {"user": NOBODY} if os.geteuid() == 0 else {}
        (trace.parent / "locked").mkdir()
        for path in (trace / "shaderdata_1_0.json", trace.parent / "locked"):
            path.chmod(0)
            refused = self.run_program(program, "folded", "capture", status=1, **as_another)
            kept = self.run_program(program, "folded", "capture", "--keep-going", **as_another)
            path.chmod(0o755)
            self.assertRegex(refused.stderr, f"{path.name}: cannot .*: Permission denied")
            self.assertIn("unreadable-file (1)", kept.stderr)

    def test_invalid_utf8_in_names_gives_valid_output(self):
        trace = self.copy_example()
        for path in (trace / "code.json", next(trace.parent.glob("*.out"))):
            path.write_bytes(path.read_bytes().replace(b"setup", b"s\xff\xc3(p").replace(b"tile.h", b"t\xed\xa0\x80.h"))
        trace.rename(trace.with_name(os.fsdecode(b"ui_\xe9")))
        # The harness decodes what it reads strictly.
        for words in (
            "info",
            "folded --isa",
            "svg",
            "speedscope",
            "perfetto -o -",
            "html",
            "annotate",
            "scopes --format=csv",
        ):
            with self.subTest(words):
                self.assertTrue(self.sqttlua(*words.split(), "capture").stdout)
        self.assertIn("s\ufffd\ufffd(p", [row["name"] for row in self.json("scopes", "capture")["rows"]])

    def test_long_work_shows_progress_on_a_terminal_and_then_erases_it(self):
        code = "local t = capture:code() repeat t:sum 'hits' until io.open 'enough' return 'done'"
        child = pexpect.spawn(
            str(SQTTLUA), ["-e", code, str(EXAMPLE)], cwd=self.folder, env=self.environment, timeout=60
        )
        self.addCleanup(child.close)
        child.expect(rb"1 s, read \d+ MB")
        (self.folder / "enough").touch()
        child.expect(rb"\r\x1b\[K\W*done")


class SameResults(CommandTest):
    REPORTS = (
        "folded --isa",
        "svg",
        "waves --format=csv",
        "perfetto --instructions -o -",
        "occupancy --format=svg",
        "summary",
    )

    def outputs(self, capture):
        return [self.sqttlua(*words.split(), capture).stdout for words in self.REPORTS]

    def test_files_that_were_saved_again(self):
        trace = self.copy_example()
        expected = self.outputs("capture")
        for style, newline, start in (
            ({"indent": 4}, "\r\n", "\ufeff"),
            ({"indent": "\t", "sort_keys": True}, "\n", ""),
            ({}, "\n", "\n "),
        ):
            for path in trace.glob("*.json"):
                text = json.dumps(json.loads(path.read_text("utf-8-sig")), **style)
                path.write_text(start + text + "\n", newline=newline)
            self.assertEqual(self.outputs("capture"), expected)

    def test_paths_with_spaces_and_other_scripts(self):
        path = shutil.copytree(EXAMPLE, self.folder / "my runs/Трасса 跟踪 %s/#1 $HOME")
        self.assertEqual(self.outputs(path), self.outputs(EXAMPLE))

    def test_a_locale_with_a_decimal_comma(self):
        self.run_program("localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8")
        emitters = "for _, name in ipairs { 'svg', 'html', 'speedscope', 'hotspots' } do sqtt.emit(name, capture) end"
        expected = self.outputs(EXAMPLE), self.sqttlua("-e", emitters, EXAMPLE).stdout
        self.environment |= {"LOCPATH": str(self.folder), "LC_ALL": "de_DE.UTF-8"}
        # The command never takes on the user's locale, but a script or a program that embeds the library may.
        adopt = "os.setlocale '' assert(('%.1f'):format(0.5) == '0,5') "
        self.assertEqual((self.outputs(EXAMPLE), self.sqttlua("-e", adopt + emitters, EXAMPLE).stdout), expected)

"""Every failure gives one message that names the file, and leaves no half-written output."""

import os
import resource
import shutil

from support.builder import Wave, edit_json, write_trace
from support.harness import EXAMPLE, CommandTest


class Inputs(CommandTest):
    def test_a_wrong_path(self):
        self.assertIn("no/such: cannot open: No such file", self.refusal("folded", "no/such"))
        self.assertIn("no/such", self.refusal("folded", EXAMPLE, "no/such"))
        self.assertIn("nowhere: there is no such report or folder", self.refusal("nowhere"))

    def test_an_empty_folder(self):
        self.assertRegex(self.refusal("info", self.home), "home: no thread trace.*rocprofv3 --att")
        (self.home / "1_shader_engine_0_1.att").touch()
        self.assertIn("1_shader_engine_0_1.att: the raw trace is empty", self.refusal("info", self.home))

    def test_every_file_cut_short(self):
        trace = self.copy_example()
        for name, words in {
            "filenames": ["info"],
            "occupancy": ["waves"],
            "code": ["svg"],
            "realtime": ["perfetto"],
            "shaderdata_1_0": ["folded"],
            "se1_sm3_sl1_wv1": ["perfetto", "--instructions"],
        }.items():
            path = trace / f"{name}.json"
            whole = path.read_bytes()
            for length in (0, 1, len(whole) // 2, len(whole) - 2):
                with self.subTest(name=name, length=length):
                    path.write_bytes(whole[:length])
                    old = self.write("out.json", "older")
                    self.assertRegex(self.refusal(*words, trace, "-o", old), rf"{name}\.json.*byte \d+")
                    self.assertEqual(old.read_text(), "older")
                    self.assertCountEqual(os.listdir(self.folder), ["home", "capture", "out.json"])
            path.write_bytes(whole)

    def test_nothing_is_printed_before_a_late_failure(self):
        trace = self.copy_example()
        (trace / "shaderdata_1_0.json").write_text('{"records":[[1,2,3,0,0,0],[1,2.5,3,0,0,0]]}')
        self.assertIn("shaderdata_1_0.json", self.refusal("-e", "capture:records()", "--format=csv", trace))

    def test_keep_going_uses_the_rest_and_marks_the_sums(self):
        trace = self.copy_example()
        (trace / "shaderdata_1_0.json").write_text("{")
        self.assertEqual(self.folded(trace, "--keep-going"), self.folded(EXAMPLE, "--se=0"))
        report = self.json("scopes", trace, "--keep-going")
        self.assertEqual([row["name"] for row in report["diagnostics"]], ["unreadable-file"])
        self.assertIn("rows.total", report["partial"])

    def test_an_absent_file_is_a_warning_unless_strict(self):
        trace = self.copy_example()
        (trace / "se0_sm0_sl0_wv0.json").unlink()
        (trace / "shaderdata_1_0.json").unlink()
        self.assertRegex(self.sqttlua("scopes", trace).stderr, r"warning: absent-file \(2\).*se0_sm0_sl0_wv0.json")
        self.assertIn("rows.total", self.json("scopes", trace)["partial"])
        self.assertEqual(self.sqttlua("scopes", trace, "-q").stderr, "")
        self.sqttlua("scopes", trace, "--strict", "-o", "out.txt", status=1)
        self.assertFalse((self.folder / "out.txt").exists())

    def test_a_code_object_that_is_no_elf(self):
        code_object = next(self.copy_example().parent.glob("*.out"))
        whole = code_object.read_bytes()
        for contents, cause in ((b"hello", "not an ELF file"), (whole[:100], "damaged or cut short")):
            code_object.write_bytes(contents)
            self.assertRegex(self.refusal("folded", "capture"), f"{code_object.name}: .*{cause}")
            self.assertIn(cause, self.refusal("folded", EXAMPLE, "--code-objects", code_object))

    def test_a_manifest_cannot_name_a_file_outside_its_folder(self):
        trace = self.copy_example()
        outside = shutil.copy(trace / "shaderdata_0_0.json", self.folder / "outside.json")
        (trace / "link.json").symlink_to(outside)
        (trace / "up").symlink_to(self.folder)
        for name in ("../../outside.json", str(outside), "link.json", "up/outside.json"):
            with self.subTest(name):
                edit_json(
                    trace / "filenames.json", lambda d, name=name: d.update(shaderdata_filenames={"0": [[name, 0, 1]]})
                )
                self.assertRegex(self.refusal("folded", trace), "filenames.json: refused .* outside its folder")

    def test_a_pipe_in_place_of_a_file_does_not_hang(self):
        trace = self.copy_example()
        (trace / "code.json").unlink()
        os.mkfifo(trace / "code.json")
        self.assertIn("code.json: not a regular file", self.refusal("info", trace, timeout=60))

    def test_a_circle_of_links_and_an_input_given_twice_count_once(self):
        trace = self.copy_example()
        (trace / "again").symlink_to(trace.parent)
        self.assertEqual(self.folded("capture", trace), self.folded(EXAMPLE))


class Outputs(CommandTest):
    def test_a_full_device(self):
        self.assertIn("/dev/full: cannot write: No space", self.refusal("folded", EXAMPLE, "-o", "/dev/full"))
        with open("/dev/full", "w") as full:
            self.assertIn("standard output: cannot write", self.refusal("folded", EXAMPLE, stdout=full))

    def test_a_write_that_fails_midway_leaves_the_old_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

        old = self.write("out.txt", "older")
        code = 'for _ = 1, 1e5 do print(("x"):rep(99)) end'
        self.assertIn("out.txt: cannot write: File too large", self.refusal("-e", code, "-o", old, preexec_fn=limit))
        self.assertEqual(old.read_text(), "older")
        self.sqttlua("-e", code, "-o", old)
        self.assertEqual(old.read_text(), ("x" * 99 + "\n") * 100_000)

    def test_an_ending_that_promises_another_format(self):
        for words in (
            ["waves", "-ow.parquet"],
            ["svg", "-ow.png"],
            ["waves", "-ow.html"],
            ["-e", "capture:waves()", "-ow.xlsx"],
        ):
            self.assertRegex(self.refusal(*words, EXAMPLE, status=2), r"w\.\w+: .*is not written.*\.csv")
        self.assertEqual(list(self.folder.glob("w.*")), [])
        self.sqttlua("waves", EXAMPLE, "-o", "w.log")
        self.sqttlua("waves", EXAMPLE, "-o", "w.xls", "--format=csv")
        script = self.write("own.lua", "return { summary = 'x', run = function(_, _, out) out:write 'PNG' end }")
        self.sqttlua(script, EXAMPLE, "-o", "own.png")

    def test_a_dangling_link_is_written_through(self):
        (self.folder / "out").mkdir()
        (self.folder / "out/link").symlink_to("../next")
        (self.folder / "next").symlink_to("target")
        self.sqttlua("folded", EXAMPLE, "-o", "out/link")
        self.assertTrue((self.folder / "out/link").is_symlink())
        self.assertEqual((self.folder / "target").read_text(), self.sqttlua("folded", EXAMPLE).stdout)
        (self.folder / "circle").symlink_to("circle")
        self.assertIn("circle", self.refusal("folded", EXAMPLE, "-o", "circle"))

    def test_each_domain_gets_a_file_of_its_own_with_a_plain_name(self):
        for number, name in enumerate(("a/b_c", "x/b_c", "a_b/c", "x/c", "bell\a")):
            write_trace(self.folder / "run" / name, [Wave(0, 10 + number)])
        self.sqttlua("perfetto", "run", "-o", "out")
        names = [path.name for path in (self.folder / "out").iterdir()]
        self.assertEqual(len(names), 5)
        self.assertTrue(all(name.isprintable() for name in names))

    def test_a_folder_that_is_not_there(self):
        self.assertIn("no/out.svg: cannot write", self.refusal("svg", EXAMPLE, "-o", "no/out.svg"))


class Scripts(CommandTest):
    def test_errors_name_the_file_and_line(self):
        for source, expected in {
            "print 'started'\nerror 'boom'": "bad.lua:2: boom",
            "\nerror('bare', 0)": "bad.lua:2: bare",
            "\n\nlocal x = = 1": "bad.lua:3: unexpected symbol",
            "\ncapture:scopes():sum 'cylces'": "bad.lua:2: no column 'cylces'; did you mean 'cycles'?",
            "capture:scops()": "bad.lua:1: no Capture member 'scops'; did you mean 'scopes'?",
            "capture:stacks { metrik = 1 }": "bad.lua:1: no option 'metrik'; did you mean 'metric'?",
            "capture.scopes()": "bad.lua:1: expected a Capture, got no value; call methods with ':'",
            "return { run = function(c, _, out)\nout:write 'x'\nreturn c.nope end }": "bad.lua:3: no Capture member",
            "return { summary = 'no run' }": "bad.lua: the declaration needs a function `run`",
            "return { run = print, option = {} }": "bad.lua: no declaration field 'option'; did you mean 'options'?",
            "return { run = function() return { row = 1 } end }": "bad.lua: no result field 'row'; did you mean",
            "local function f() return f() + 1 end f()": "stack overflow",
            "\x1bLua": "bad.lua: attempt to load a binary chunk",
        }.items():
            with self.subTest(source):
                self.assertIn(expected, self.refusal(self.write("bad.lua", source).name, EXAMPLE))

    def test_a_long_path_is_named_whole(self):
        path = self.write("deep/" * 20 + "bad.lua", "local x = nil + 1")
        self.assertIn(f"{path}:1: attempt to perform arithmetic", self.refusal(path))

    def test_a_script_that_is_not_there(self):
        self.assertIn("gone.lua: cannot read the script: No such file", self.refusal("gone.lua", EXAMPLE))

"""Plain and declared scripts, the search path, options, formats and exit statuses."""

import json

from support.harness import EXAMPLE, MARKER_CASES, ROOT, CommandTest

NESTED = MARKER_CASES / "nested"
DECLARED = """
return {
  summary = "Echo the options",
  options = {
    least = { default = 0, help = "a floor" },
    dry_run = { default = false, short = "n" },
    colour = { default = true },
    tag = { default = {}, short = "t" },
    kernel = { choices = { "mine" } },
  },
  run = function(capture, options)
    return { rows = capture:waves():select "se", summary = options, tables = { more = { { n = 1 } } },
      notes = { "a note" }, failed = options.least > 5 }
  end,
}
"""


def saying(word):
    return f'return {{ summary = "says {word}", run = function(_, _, out) out:write "{word}" end }}'


OWN_INPUTS = dict.fromkeys(["timeline", "dispatches"], (ROOT / "examples/host/trace.atp",))
OWN_INPUTS["sql"] = ("SELECT * FROM loops", EXAMPLE)
OWN_INPUTS |= {"isa": ("s_nop",), "diff": (EXAMPLE, EXAMPLE), "merge": (ROOT / "examples/host/off.folded",)}


class PlainScripts(CommandTest):
    def test_capture_and_arg(self):
        script = self.write("s.lua", "print(#capture:waves(), arg[0], table.concat(arg, '|', 2))")
        done = self.sqttlua(script, EXAMPLE, "10", "--cu", "0", "--mine", "x", "--", "--se")
        self.assertEqual(done.stdout, f"32\t{script}\t10|--mine|x|--se\n")

    def test_the_capture_is_opened_on_first_use(self):
        self.assertEqual(self.sqttlua(self.write("s.lua", "print(...)"), "no/such").stdout, "no/such\n")

    def test_a_script_that_takes_no_arguments_refuses_stray_ones(self):
        script = self.write("s.lua", "print(#capture:waves())")
        self.assertIn("did you mean '--kernel'", self.refusal(script, EXAMPLE, "--kernal", "x", status=2))
        self.assertIn("typo: cannot open", self.refusal(script, EXAMPLE, "typo"))
        self.assertIn("no input", self.refusal(script, status=2))

    def test_all_output_follows_o_and_os_exit_gives_its_status(self):
        script = self.write(
            "s.lua", "#!/usr/bin/env sqttlua\nprint 'a' io.write 'b' io.stdout:write 'c' pcall(os.exit, 3) print 'd'"
        )
        self.assertEqual(self.sqttlua(script, "-o", "out", status=3).stdout, "")
        self.assertEqual((self.folder / "out").read_text(), "a\nbc")

    def test_one_liners(self):
        for code, printed in {
            "1 + 1": "2\n",
            "x = 2 print(x * 2)": "4\n",
            "'a', nil, 1.5": "a\tnil\t1.5\n",
            "{ 1, b = { true } }": "{ 1, b = { true } }\n",
            "capture:scopes():where { name = 'store' }:select('name', 'cycles')": "name   cycles\nstore      60\n",
        }.items():
            self.assertEqual(self.sqttlua("-e", code, NESTED).stdout, printed)
        self.assertEqual(self.json("-e", "{ a = capture:stacks():total() }", NESTED), {"a": 300})


class DeclaredScripts(CommandTest):
    def setUp(self):
        super().setUp()
        self.script = self.write("echo.lua", DECLARED)

    def test_options_and_their_defaults(self):
        report = self.json(self.script, "-nt", "a", EXAMPLE, "--tag=b", "--no-colour", "--least", "-2.5")
        self.assertEqual(
            report["summary"], {"least": -2.5, "dry_run": True, "colour": False, "tag": ["a", "b"], "format": "json"}
        )
        self.assertEqual((report["more"], report["notes"], report["diagnostics"]), ([{"n": 1}], ["a note"], []))
        self.assertEqual(self.json(self.script, EXAMPLE)["summary"]["least"], 0)

    def test_its_own_option_wins_over_a_shared_one(self):
        self.assertEqual(len(self.json(self.script, EXAMPLE, "--kernel=mine")["rows"]), 64)

    def test_failed_gives_status_3_and_still_the_output(self):
        self.assertIn("a note", self.sqttlua(self.script, EXAMPLE, "--least=6", status=3).stdout)

    def test_wrong_usage_gives_status_2(self):
        for words, expected in [
            ([self.script, EXAMPLE, "--lest=1"], "did you mean '--least'"),
            ([self.script, EXAMPLE, "--least=x"], "--least needs a number"),
            ([self.script, EXAMPLE, "--least"], "--least needs a value"),
            ([self.script, EXAMPLE, "--dry-run=1"], "takes no value"),
            (["waves", EXAMPLE, "--format=xml"], "one of text, csv, json, jsonl, markdown"),
            (["waves", EXAMPLE, "--sort=latncy"], "did you mean 'latency'"),
            (["waves", EXAMPLE, "--cu=3-1"], "--cu needs numbers"),
            (["waves", EXAMPLE, "-j0"], "at least 1"),
            (["waves", EXAMPLE, "--isa"], "unknown option --isa"),
            (["wavs", EXAMPLE], "did you mean 'waves'"),
            (["waves"], "no input"),
            (["-e"], "needs some Lua"),
        ]:
            with self.subTest(words):
                self.assertIn(expected, self.refusal(*words, status=2))
        self.assertIn("Usage:", self.sqttlua(status=2).stderr)

    def test_help_comes_from_the_declaration(self):
        self.assertRegex(
            self.sqttlua(self.script, "--help").stdout,
            r"(?s)Echo the options.*--least N +a floor \(default: 0\).*--format",
        )

    def test_separate_inputs_and_none(self):
        run = "run = function(inputs, _, out) out:write(#inputs, sqtt.type(inputs[2])) end"
        self.write("a.lua", f"return {{ inputs = 'separate', {run} }}")
        self.write("b.lua", f"return {{ inputs = 'none', {run} }}")
        self.assertEqual(self.sqttlua("a.lua", EXAMPLE, NESTED).stdout, "2Capture")
        self.assertEqual(self.sqttlua("b.lua", "x", "y").stdout, "2string")


class Formats(CommandTest):
    def test_text_is_bounded_and_the_rest_are_complete(self):
        self.assertIn("24 more rows left out", self.sqttlua("waves", EXAMPLE).stdout)
        self.assertEqual(len(self.sqttlua("waves", EXAMPLE, "--format=csv").stdout.splitlines()), 65)
        self.assertEqual(self.sqttlua("waves", EXAMPLE, "--format=markdown").stdout.count("| ui_output"), 64)

    def test_sort_and_top(self):
        rows = self.json("scopes", NESTED, "--sort", "-self,name", "--top=2")["rows"]
        self.assertEqual([(row["name"], row["self"]) for row in rows], [("compute", 170), ("load(float*)", 70)])

    def test_the_ending_of_the_output_chooses_the_format(self):
        for name, start in {
            "a.csv": "name,calls,",
            "a.md": "| name |",
            "a.json": '{"rows":[',
            "a.txt": "name  ",
        }.items():
            self.sqttlua("scopes", NESTED, "-o", name)
            self.assertTrue((self.folder / name).read_text().startswith(start), name)

    def test_the_fixed_columns(self):
        for report, columns in {
            "info": "domain launched traced records",
            "waves": "domain se cu simd slot instance kernel start stop instructions latency stall idle",
            "scopes": "name calls total self min median max",
            "funcmap": "code_object id kind name source",
            "hotspots": "line text source hits latency stall idle",
            "loops": "domain header size depth entries iterations",
            "matrix": "se cu simd busy span",
            "memory": "id kind source accesses active_lanes stride",
        }.items():
            header = self.sqttlua(report, EXAMPLE, "--format=csv").stdout.split("\n")[0]
            self.assertTrue(header.startswith(columns.replace(" ", ",")), header)

    def test_inputs_alone_run_info(self):
        rows = json.loads(self.sqttlua("--format", "json", MARKER_CASES / "two-ranks").stdout)["rows"]
        self.assertEqual([row["domain"] for row in rows], [f"rank{n}/ui_output_agent_1_dispatch_1" for n in (0, 1)])


class SearchPath(CommandTest):
    def test_the_order_of_the_folders(self):
        self.write("home/.config/sqttlua/folded.lua", saying("config"))
        self.assertEqual(self.sqttlua("folded", NESTED).stdout, "config")
        self.environment["SQTTLUA_PATH"] = f"::{self.write('path/folded.lua', saying('path')).parent}"
        self.assertEqual(self.sqttlua("folded", NESTED).stdout, "path")
        self.write("dir/folded.lua", saying("dir"))
        self.assertEqual(self.sqttlua("--script-dir", "dir", "folded", NESTED).stdout, "dir")
        self.assertEqual(self.sqttlua("flamegraph", NESTED, "--script-dir=dir").stdout, "dir")
        self.assertRegex(self.sqttlua("--list").stdout, r"folded +says path \(.*in place of the built-in\)")

    def test_a_table_format_can_be_replaced(self):
        self.write("dir/sqtt/render/csv.lua", "return { write = function(out, result) out:write(#result.rows) end }")
        self.assertEqual(self.sqttlua("waves", EXAMPLE, "--format=csv", "--script-dir=dir").stdout, "64")

    def test_the_current_folder_and_the_capture_are_never_searched(self):
        trace = self.copy_example()
        for name in ("info.lua", "helper.lua", "sqtt.lua", "sqtt/render/text.lua"):
            self.write(trace / name, "error 'ran'")
        self.assertIn("tiled_gemm", self.sqttlua("info", ".", cwd=trace).stdout)
        self.assertIn("module 'helper' not found", self.refusal("-e", "require 'helper'", ".", cwd=trace))

    def test_a_script_can_require_its_neighbours(self):
        self.write("team/lib/sums.lua", "return 42")
        self.assertEqual(self.sqttlua(self.write("team/r.lua", "print((require 'lib.sums'))")).stdout, "42\n")

    def test_listing_does_not_run_plain_scripts(self):
        self.write("dir/plain.lua", "-- Makes a file on each run\nio.open('made', 'w'):close()")
        self.write("dir/broken.lua", "return { run = ")
        listing = self.sqttlua("--list", "--script-dir=dir").stdout
        self.assertRegex(listing, r"(?s)broken +cannot be loaded.*plain +Makes a file")
        self.assertFalse((self.folder / "made").exists())


class Starters(CommandTest):
    def test_new_writes_a_report_that_runs(self):
        self.sqttlua("new", "mine")
        self.assertEqual(self.json("mine.lua", EXAMPLE)["rows"][0]["waves"], 64)
        self.write("mine.lua", "edited")
        self.assertIn("exists already", self.refusal("new", "mine.lua"))
        self.assertEqual((self.folder / "mine.lua").read_text(), "edited")

    def test_every_ejected_report_does_what_the_built_in_does(self):
        names = [line.split()[0] for line in self.sqttlua("--list").stdout.splitlines()]
        self.assertGreaterEqual(len(names), 9)
        for name in names:
            with self.subTest(name):
                self.sqttlua("eject", name)
                words = [*OWN_INPUTS.get(name, [EXAMPLE]), "-o-"]
                outputs = (self.sqttlua(report, *words, encoding="latin-1").stdout for report in (f"{name}.lua", name))
                self.assertEqual(*outputs)
        for path in (ROOT / "scripts").rglob("*.lua"):
            self.assertNotRegex(path.read_text(), r"require\W+sqtt\.", f"{path} needs a private module")
        self.assertIn("did you mean 'svg'", self.refusal("eject", "svgg", status=2))

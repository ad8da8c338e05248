"""The REPL, through a real terminal and through a pipe."""

import re
import sys
import xml.etree.ElementTree as ET

import pexpect
from support.harness import EXAMPLE, MARKER_CASES, SQTTLUA, CommandTest

UP, PROMPT = "\x1b[A", r"(?<!>)> $"


class OnATerminal(CommandTest):
    def start(self, columns=100):
        environment = {**self.environment, "TERM": "xterm", "LANG": "C.UTF-8"}
        self.repl = pexpect.spawn(
            str(SQTTLUA), ["-i", str(EXAMPLE)], env=environment, encoding="utf-8", timeout=60, dimensions=(50, columns)
        )
        self.addCleanup(self.repl.close, force=True)
        self.repl.expect(PROMPT)

    def enter(self, keys):
        """The lines that come back, without the echo of the keys."""
        self.repl.send(keys + "\r")
        self.repl.expect("\r\n")
        self.repl.expect(PROMPT)
        return re.sub(r"\x1b\[\d*m", "", self.repl.before).splitlines()

    def leave(self):
        self.repl.sendeof()
        self.repl.expect(pexpect.EOF)
        self.assertEqual(self.repl.wait(), 0)

    def test_completion_of_names_methods_fields_and_columns(self):
        self.start()
        self.assertEqual(self.enter("#capt\t:doma\t()"), ["1"])
        self.assertEqual(self.enter("sqtt.vers\t == nil"), ["false"])
        self.assertEqual(self.enter("#capture:waves():whe\t { trace\t = true }"), ["32"])
        self.assertEqual(self.enter("capture:waves():max 'insta\t'"), ["1"])
        self.assertEqual(self.enter("capture:loops():max 'iter\t'"), ["192"])
        self.enter("t = capture:scopes():group { by = 'name', how_many = 'count' }")
        self.assertEqual(self.enter("t:sort('-how\t')[1].how\t"), ["384"])
        self.repl.send("capture:s\t")
        self.repl.expect("scopes +sections +source_paths +sources +sql +stacks")

    def test_completion_runs_none_of_the_users_code(self):
        self.start()
        self.enter("calls = 0 function f() calls = calls + 1 end")
        self.assertEqual(self.enter("f():\t\x15capture:waves():where(f):\t\x15calls")[-1], "0")

    def test_history_lasts_between_runs(self):
        self.start()
        self.enter("6 * 7")
        self.assertEqual(self.enter(UP), ["42"])
        self.leave()
        self.start()
        self.assertEqual(self.enter(UP + " + 1"), ["43"])

    def test_ctrl_c_stops_lua_and_c_and_keeps_the_variables(self):
        self.start(columns=200)
        self.enter("kept = 'still here' r = capture:records():select 'se':collect()")
        for endless in (
            "while true do end",
            "while true do pcall(function() while true do end end) end",
            "coroutine.wrap(function() while true do end end)()",
            "print(#capture:records():join(r, 'se'):join(r, 'se'):join(r, 'se'))",
        ):
            self.repl.sendline("print('go' .. 'ing') " + endless)
            self.repl.expect("going")
            self.repl.sendintr()
            self.repl.expect("interrupted")
            self.repl.expect(PROMPT)
            self.assertEqual(self.enter("kept"), ["still here"])
        self.leave()

    def test_ctrl_c_at_the_prompt_drops_unfinished_input(self):
        self.start()
        self.repl.sendline("if true then")
        self.repl.expect(">> $")
        self.repl.send("junk")
        self.repl.expect("junk")
        self.repl.sendintr()
        self.repl.expect(PROMPT)
        self.assertEqual(self.enter("1 + 1"), ["2"])
        self.leave()

    def test_tables_and_trees_fit_the_window(self):
        self.start(columns=60)
        for expression, ending in (
            ("capture:instructions()", "no room for"),
            ("capture:stacks { isa = true }", "left out"),
        ):
            lines = self.enter(expression)
            self.assertLess(len(lines), 55)
            self.assertLessEqual(max(len(line) for line in lines[:-1]), 60)
            self.assertIn(ending, lines[-1])


class OnAPipe(CommandTest):
    def session(self, *lines, status=0):
        done = self.sqttlua("-i", MARKER_CASES / "nested", input="\n".join(lines), status=status)
        self.errors = done.stderr
        return done.stdout

    def test_values_locals_and_several_lines(self):
        printed = self.session("local x = 1 +", "  2", "for i = 1, 2 do", "x = x * 2", "end", "x", "_ + 1", "{", "x }")
        self.assertEqual((printed, self.errors), ("12\n13\n{ 12 }\n", ""))

    def test_an_error_does_not_end_it(self):
        self.assertEqual(
            self.session("capture:nope()", "x = = 1", "'alive'", "os.exit(4)", "'dead'", status=4), "alive\n"
        )
        self.assertEqual(len(self.errors.splitlines()), 2)

    def test_unfinished_input_at_the_end_is_reported(self):
        self.session("if true then")
        self.assertIn("'end' expected", self.errors)

    def test_stepping_through_the_stacks(self):
        self.assertRegex(self.session("cd 1", "cd gemm", "cd compute"), r"1 +70 +23.3% +70 +1 +load\(float\*\)\n2 +60 ")
        self.assertTrue(
            self.session("find stor", "cd 1", "cd ..", "pwd").endswith("\ncode_object_2;gemm(float*, int);compute\n")
        )
        self.assertTrue(self.session("cd 1", "find load", "cd 1", "here():total()").endswith("\n70\n"))
        self.assertTrue(self.session("cd 1", "cd /", "cd ..", "cd 9", "pwd").endswith("\n/\n"))
        self.assertIn("no frame 9", self.errors)

    def test_the_view_opens_as_an_svg(self):
        viewer = self.write("viewer", '#!/bin/sh\ncp "$1" seen.tmp && mv seen.tmp seen.svg')
        viewer.chmod(0o755)
        self.environment["BROWSER"] = str(viewer)
        self.session(
            "find load", "cd 1", "svg", "os.execute 'timeout 30 sh -c \"until [ -e seen.svg ]; do sleep 0.05; done\"'"
        )
        titles = [
            title.text.split("\n")[0]
            for title in ET.parse(self.folder / "seen.svg").iter("{http://www.w3.org/2000/svg}title")
        ]
        self.assertEqual(titles, ["all", "load(float*)"])

    def test_a_variable_can_take_a_commands_name(self):
        self.assertEqual(self.session("top = 5", "top", "top + 1"), "5\n6\n")

    def test_help(self):
        self.assertIn("cd N", self.session("help"))
        self.assertRegex(self.session("help(capture)"), r"scopes +A row for each call")
        self.assertIn("Table:group(spec) -> Table", self.session("help(capture:waves().group)"))
        self.assertIn("Its columns: time value", self.session("help(capture:records())"))
        self.assertRegex(self.session("help 'rename'"), r"(?s)Table:rename.*Profile:rename")


class Arguments(CommandTest):
    def test_a_report_takes_inputs(self):
        self.run_program(sys.executable, EXAMPLE.parent / "make_capture.py", "--prefetch", "the next")
        for line, words in (
            ("diff 'the next' --top 1", ("diff", EXAMPLE, "the next", "--top=1")),
            (f"diff 'the next' {EXAMPLE}", ("diff", "the next", EXAMPLE)),
            (f"compare 'the next' {EXAMPLE} --se 0", ("compare", "the next", EXAMPLE, "--se=0")),
            ("loops 'the next'", ("loops", "the next")),
            ("isa v_add_f32", ("isa", "v_add_f32")),
        ):
            self.assertEqual(self.sqttlua("-i", EXAMPLE, input=line).stdout, self.sqttlua(*words).stdout, line)

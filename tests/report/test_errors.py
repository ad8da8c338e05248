"""An error keeps its kind and its exit status wherever a script takes it."""

from support.builder import Wave, write_trace
from support.harness import EXAMPLE, CommandTest
from support.make_capture import elf_with_funcmap


class Kinds(CommandTest):
    def test_the_status_survives_coroutines_and_pcall(self):
        fail = "function() sqtt.fail('no good', 2) end"
        for code in (
            f"coroutine.wrap({fail})()",
            f"coroutine.wrap(function() coroutine.wrap({fail})() end)()",
            f"local _, raised = coroutine.resume(coroutine.create({fail})) error(raised, 0)",
            f"assert(pcall({fail}))",
        ):
            self.assertIn("no good", self.refusal("-e", code, status=2))

    def test_a_caught_failure_leaves_no_status_behind(self):
        self.assertIn("mine", self.refusal("-e", "pcall(sqtt.fail, 'no good', 2) error 'mine'", status=1))

    def test_scripts_can_ask_the_kind_of_what_they_catch(self):
        self.write("bad/filenames.json", "{")
        for action, expected in {
            "sqtt.open 'absent'": ["io", 1],
            "sqtt.open('bad'):waves():collect()": ["format", 1],
            "sqtt.table({ { a = 1 } }):sort 'b'": ["argument", 1],
            "sqtt.fail('no', 3)": ["failed", 3],
            "return nil + 1": ["script", 1],
        }.items():
            code = f"local _, raised = pcall(function() {action} end) return {{ sqtt.error_kind(raised) }}"
            self.assertEqual(self.json("-e", code), expected)

    def test_an_error_keeps_its_own_kind_and_reads_as_its_message(self):
        code = """
            local _, first = pcall(sqtt.open, "absent")
            local _, same_text = pcall(error, tostring(first), 0)
            for i = 1, 3000 do pcall(sqtt.open, "absent" .. i) end
            local _, passed_on = pcall(coroutine.wrap(function() assert(false, first) end))
            return {
              (sqtt.error_kind(first)), (sqtt.error_kind(same_text)), (sqtt.error_kind(passed_on)),
              first:match "absent", "> " .. first == "> " .. same_text,
            }"""
        self.assertEqual(self.json("-e", code), ["io", "script", "io", "absent", True])

    def test_keep_going_passes_over_a_bad_input_and_not_over_a_crash(self):
        write_trace(self.folder / "a", [Wave(0, 9)])
        self.write("bad/filenames.json", "{")
        self.write("count.lua", "return { summary = '', run = function(c) return { rows = c:waves():collect() } end }")
        self.write("crash.lua", "return { summary = '', run = function(c) return c.nothing.here end }")
        words = ["--per-input", "--keep-going", "--format=csv"]
        done = self.sqttlua("count.lua", "bad", "a", *words)
        self.assertEqual((len(done.stdout.splitlines()), "filenames.json" in done.stderr), (2, True))
        self.assertIn("crash.lua:1:", self.refusal("crash.lua", "a", EXAMPLE, *words))


class Options(CommandTest):
    def test_a_misspelt_option_is_refused_whatever_the_comments_say(self):
        self.write("s.lua", "-- arg[1] ...\nlocal function f(...) return ... end\nprint(f '... arg')")
        self.assertIn("--cu", self.refusal("s.lua", EXAMPLE, "--cuu=1", status=2))
        for reader in ("print(...)", "print(arg[2])"):
            self.write("s.lua", reader)
            self.assertIn("--cuu=1", self.sqttlua("s.lua", EXAMPLE, "--cuu=1").stdout)

    def test_an_unknown_architecture_is_refused(self):
        for report in ("activity", "matrix", "occupancy", "fabric", "isa"):
            with self.subTest(report):
                self.assertIn("--architecture", self.refusal(report, EXAMPLE, "--architecture=banana", status=2))
        for query in ("activity", "matrix", "code"):
            self.assertIn("banana", self.refusal("-e", f"#capture:{query} {{ architecture = 'banana' }}", EXAMPLE))

    def test_the_architecture_is_that_of_the_code_object_whatever_its_name(self):
        write_trace(self.folder / "c/ui", [Wave(0, 9)], [("; _Z4gemmPfi", ""), ("s_endpgm", "")])
        (self.folder / "c/1_gfx942_code_object_id_2.out").write_bytes(elf_with_funcmap("", processor=0x4F))
        self.assertEqual(self.rows("capture:domains()", "c")[0]["architecture"], "gfx950")

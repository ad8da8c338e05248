"""The server for coding agents, and the bounds on a JSON result. All captures here are synthetic."""

import json
import shutil
import subprocess

from support.advising import END, FILLER
from support.builder import in_turn, listing, write_trace
from support.harness import EXAMPLE, SQTTLUA, CommandTest

OWN_REPORT = """return {
  summary = "A team's own",
  options = { least = { default = 2, type = "integer" }, out = { help = "a name" }, list = { value = "FILE" } },
  run = function(capture, options)
    print "chatter"
    io.write "chatter"
    _G.is_same, _G.last = _G.last == capture, capture
    if options.out then
      require("sqtt").emit("csv", capture:waves(), options.out)
    end
    return { { least = options.least, is_same = _G.is_same } }
  end,
}"""


class Server(CommandTest):
    def setUp(self):
        super().setUp()
        self.served = self.folder / "served"
        shutil.copytree(EXAMPLE, self.served / "example")
        self.write("scripts/own.lua", OWN_REPORT)
        words = [SQTTLUA, "mcp", self.served, "--script-dir", self.folder / "scripts"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.server = self.enterContext(subprocess.Popen(words, cwd=self.folder, env=self.environment, **pipes))

    def tearDown(self):
        self.assertEqual(self.send(b'{"jsonrpc":"2.0","id":"last","method":"ping"}')["result"], {})
        self.server.stdin.close()
        self.assertEqual(self.server.wait(60), 0)

    def send(self, line):
        self.server.stdin.write(line + b"\n")
        self.server.stdin.flush()
        return json.loads(self.server.stdout.readline())

    def ask(self, method, **params):
        return self.send(json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}).encode())

    def text_of(self, name, is_error, arguments):
        result = self.ask("tools/call", name=name, arguments={"inputs": ["example"], **arguments})["result"]
        self.assertEqual(result["isError"], is_error, result)
        return result["content"][0]["text"]

    def call(self, name, **arguments):
        return json.loads(self.text_of(name, False, arguments))

    def refused(self, name, **arguments):
        return self.text_of(name, True, arguments)

    def test_tools_come_from_declarations_without_what_names_a_file_or_code(self):
        tools = {tool["name"]: tool["inputSchema"]["properties"] for tool in self.ask("tools/list")["result"]["tools"]}
        self.assertEqual(tools["own"]["least"]["type"], "integer")
        self.assertFalse({"html", "perfetto", "wallclock", "mcp"} & set(tools))
        offered = {name for properties in tools.values() for name in properties}
        withheld = {"list", "save", "archive", "export", "define", "library", "objdump", "output", "script_dir"}
        self.assertEqual(offered & withheld, set())
        for name in tools:
            inputs = {"diff": ["example"] * 2, "isa": ["s_nop"]}.get(name, ["example"])
            if name not in ("timeline", "dispatches"):
                self.assertIn("rows", self.call(name, inputs=inputs))

    def test_a_capture_stays_open_until_a_file_changes(self):
        self.assertEqual([self.call("own")["rows"][0]["is_same"] for _ in range(2)], [False, True])
        for cycles in (100, 900):
            shutil.rmtree(self.served / "k", ignore_errors=True)
            write_trace(self.served / "k", [in_turn(0, [(1, 0, cycles), (2, 0, 4)])], listing(FILLER, END))
            answer = self.call("sql", inputs="k", query="SELECT duration FROM waves")
            self.assertEqual(answer["rows"], [{"duration": cycles + 4}])

    def test_damage_is_told_with_its_own_capture_alone(self):
        trace = shutil.copytree(self.served / "example", self.served / "damaged")
        next(trace.glob("*/se0_sm0*.json")).unlink()
        self.assertEqual(
            [row["name"] for row in self.call("elapsed", inputs="damaged")["diagnostics"]], ["absent-file"]
        )
        self.assertNotIn("diagnostics", self.call("elapsed"))

    def test_an_answer_is_bounded_and_says_what_it_left_out(self):
        count = len(self.rows("capture:instructions()", EXAMPLE))
        for top in (3, 100_000):
            text = self.text_of("sql", False, {"query": "SELECT * FROM instructions", "top": top})
            answer = json.loads(text)
            self.assertLessEqual(len(text), 24_000)
            self.assertEqual(len(answer["rows"]) + answer["left_out"]["rows"], count)
        endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
        self.assertIn("LIMIT", self.refused("sql", query=endless))

    def test_it_reads_only_under_its_folders(self):
        outside = shutil.copytree(EXAMPLE, self.folder / "served-not")
        (self.served / "link").symlink_to(outside)
        (self.served / "holder").mkdir()
        (self.served / "holder/inner").symlink_to(outside)
        for name in ("elapsed", "compare", "check", "sql"):
            for path in (str(outside), "../served-not", "served-not", "link", "-"):
                self.assertIn("no such file", self.refused(name, inputs=[path]).lower())
            self.assertIn("outside", self.refused(name, inputs=["holder"]))

    def test_it_writes_no_file(self):
        self.assertIn("writes no file", self.refused("own", out="made.csv"))
        self.assertIn("only read", self.refused("sql", query="ATTACH 'made.db' AS other"))
        self.assertEqual(list(self.folder.rglob("made*")), [])

    def test_a_bad_request_gets_the_protocols_error(self):
        for line, code in (
            (b"{", -32700),
            (b"\xff\xfe", -32700),
            (b"[]", -32600),
            (b"5", -32600),
            (b'{"id":1,"method":"ping"}', -32600),
            (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600),
            (
                b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n\n{"jsonrpc":"2.0","id":1,"method":"x"}',
                -32601,
            ),
            (b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":3}', -32602),
        ):
            self.assertEqual(self.send(line)["error"]["code"], code, line)
        for name, arguments in (
            ("nothing", {}),
            ("elapsed", {}),
            ("elapsed", {"inputs": [3]}),
            ("elapsed", {"inputs": "example", "top": -1}),
            ("elapsed", {"inputs": "example", "group": "colour"}),
            ("counters", {"inputs": "example", "define": "x=1"}),
        ):
            self.assertEqual(self.ask("tools/call", name=name, arguments=arguments)["error"]["code"], -32602)

    def test_it_agrees_on_a_version(self):
        for asked, given in (("2024-11-05", "2024-11-05"), ("1999", "2025-11-25")):
            self.assertEqual(self.ask("initialize", protocolVersion=asked)["result"]["protocolVersion"], given)


class Top(CommandTest):
    def test_it_bounds_every_table_and_says_by_how_much(self):
        for words in (
            *([name] for name in ("matrix", "waits", "advise", "summary", "check", "elapsed")),
            ["diff", EXAMPLE],
        ):
            whole, done = self.json(*words, EXAMPLE), self.sqttlua(*words, EXAMPLE, "--top=2", "--format=json")
            cut, tables = json.loads(done.stdout), set(whole) - {"summary", "partial", "notes", "diagnostics"}
            self.assertLess(len(done.stdout), 12_000, words)
            self.assertEqual({name: cut[name] for name in tables}, {name: whole[name][:2] for name in tables})
            self.assertEqual(cut["left_out"], {name: len(whole[name]) - 2 for name in tables if len(whole[name]) > 2})

    def test_it_cuts_a_long_name_and_says_so(self):
        trace = write_trace(self.folder / "ui", [in_turn(0, [(1, 0, 4)])], listing(END), kernels=("k" * 5000,))
        whole, cut = self.json("waves", trace), self.json("waves", trace, "--top=3")
        self.assertEqual(cut["rows"], [{**whole["rows"][0], "kernel": "k" * 599 + "…"}])
        self.assertIn("cut short", cut["notes"][-1])

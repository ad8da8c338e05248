"""The server, with the protocol's own SDK as its client."""

import json
import shutil
import sys

from support.harness import EXAMPLE, ROOT, SQTTLUA, CommandTest

SDK = ROOT / "build-tools/mcp"


class Sdk(CommandTest):
    def test_it_lists_the_tools_diagnoses_queries_and_compares(self):
        if not (SDK.is_dir() and shutil.which("node")):
            self.skipTest("sh tests/run.sh --all installs the SDK")
        shutil.copytree(EXAMPLE, self.folder / "before")
        self.run_program(sys.executable, ROOT / "examples/make_capture.py", "--prefetch", "after")
        calls = [
            {"name": "advise", "arguments": {"inputs": ["before"]}},
            {"name": "sql", "arguments": {"inputs": ["before"], "query": "SELECT count(*) AS n FROM waves"}},
            {"name": "diff", "arguments": {"inputs": ["before", "after"]}},
            {"name": "advise", "arguments": {"inputs": ["before"], "colour": 1}},
        ]
        client = ("node", ROOT / "tests/support/mcp_client.mjs", SDK, SQTTLUA, self.folder, json.dumps(calls))
        said = json.loads(self.run_program(*client).stdout)
        self.assertLess({"advise", "whatif", "sql", "diff"}, {tool["name"] for tool in said["tools"]})
        advice, count, change = (json.loads(answer["content"][0]["text"]) for answer in said["answers"][:3])
        self.assertEqual(
            [row["rule"] for row in advice["rows"]], [row["rule"] for row in self.json("advise", "before")["rows"]]
        )
        self.assertEqual(count["rows"], [{"n": len(self.rows("capture:waves()", "before"))}])
        self.assertEqual(change["summary"]["change"], self.json("diff", "before", "after")["summary"]["change"])
        self.assertEqual(said["answers"][3], {"code": -32602})

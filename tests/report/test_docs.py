"""The docs and examples say what the program does."""

import re
import shutil
import statistics
import sys

from support.harness import EXAMPLE, ROOT, SQTTLUA
from support.snippets import SnippetTest

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUN_AFTER_INSTALLING = ("install.md", "embed.md", "python.md")
REPORTS = ROOT / "examples/reports"


class Docs(SnippetTest):
    def test_every_snippet_runs_and_prints_what_is_shown(self):
        self.environment["PATH"] = f"{SQTTLUA.parent}:{self.environment['PATH']}"
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        for page in PAGES:
            if page.name not in RUN_AFTER_INSTALLING:
                self.run_page(page, self.folder, leave_out=["sh examples/demo.sh"])

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                path = page.parent / target if target else page
                self.assertTrue(path.exists(), f"{page.name}: {target}")
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings])

    def test_generated_files_are_current(self):
        reference = self.sqttlua("-e", "io.write(require('sqtt.docs').reference())").stdout
        self.assertEqual((ROOT / "docs/reference/lua.md").read_text(), reference, "build the target `reference`")
        picture = self.sqttlua("svg", EXAMPLE, "--title=A synthetic example", "--width=900").stdout
        self.assertEqual((ROOT / "docs/example.svg").read_text(), picture, "build the target `reference`")
        self.assertEqual(
            (ROOT / "docs/wallclock.svg").read_text(), self.sqttlua("wallclock", EXAMPLE, "--format=svg").stdout
        )
        self.run_program(sys.executable, ROOT / "examples/make_capture.py", "made")
        self.run_program("diff", "-rq", "-x", "README.md", "-x", "*.perfetto.json", "made", EXAMPLE)

    def test_the_manual_and_the_man_page_name_every_report_and_shared_option(self):
        names = re.findall(r"(?m)^(\S+)  ", self.sqttlua("--list").stdout) + re.findall(
            r"--[\w-]+", self.sqttlua("--help").stdout.split("Tables:")[1]
        )
        page = self.run_program("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", ROOT / "docs/sqttlua.1")
        self.assertEqual(page.stderr, "")
        for text in (page.stdout, (ROOT / "docs/reference/reports.md").read_text()):
            self.assertEqual([name for name in names if name not in text], [])

    def test_the_rules_have_the_thresholds_that_are_listed(self):
        listed = {
            rule: share
            for rules, share in re.findall(
                r"(?m)^\| (`.*?`) \|.*\| (\d+)% \|$", (ROOT / "docs/reference/rules.md").read_text()
            )
            for rule in re.findall(r"`(.*?)`", rules)
        }
        self.assertCountEqual(listed, [path.stem for path in (ROOT / "scripts/rules").glob("*.lua")])
        for rule, share in listed.items():
            self.assertRegex(self.sqttlua("advise", "--explain", rule).stdout, rf"threshold is {share}\.0%")


class Examples(SnippetTest):
    def test_slowest(self):
        scopes = self.rows("capture:scopes()", EXAMPLE)
        rows = self.json(REPORTS / "slowest.lua", EXAMPLE)["rows"]
        self.assertEqual(len(rows), 7)
        for row in rows:
            slowest = max(
                (scope for scope in scopes if scope["name"] == row["name"]), key=lambda scope: scope["cycles"]
            )
            self.assertEqual(
                (row["slowest"], row["wave"], row["start"]), (slowest["cycles"], slowest["wave"], slowest["start"])
            )

    def test_imbalance_finds_the_unit_that_was_made_slow(self):
        first, second, *_ = self.json(REPORTS / "imbalance.lua", EXAMPLE)["rows"]
        self.assertEqual((first["se"], first["cu"]), (1, 0))
        self.assertGreater(first["ratio"], 1)
        self.assertLess(second["ratio"], 1)

    def test_budget(self):
        self.sqttlua(REPORTS / "budget.lua", EXAMPLE, "--cycles=20000")
        self.assertIn("over budget", self.sqttlua(REPORTS / "budget.lua", EXAMPLE, "--cycles=100", status=3).stderr)
        self.assertIn("no scope", self.sqttlua(REPORTS / "budget.lua", EXAMPLE, "--scope=gone", status=3).stderr)

    def test_barriers_enclose_the_multiply_scope(self):
        across_multiply, across_load = self.json(REPORTS / "barriers.lua", EXAMPLE)["rows"]
        self.assertEqual((across_multiply["count"], across_load["count"]), (32 * 6, 32 * 5))
        scopes = self.rows("capture:scopes():where { cu = 1, name = 'multiply(float*)' }", EXAMPLE)
        # Two more marker instructions, of 4 cycles each, lie between the barriers.
        self.assertEqual(across_multiply["median"], statistics.median_low(scope["cycles"] for scope in scopes) + 8)

    def test_the_emitters(self):
        self.assertEqual(self.sqttlua(REPORTS / "dot.lua", EXAMPLE).stdout.count("->"), 8)
        self.assertIn("<title>fetch\n", self.sqttlua(REPORTS / "short-names.lua", EXAMPLE).stdout)
        replaced = self.folded(EXAMPLE, "--script-dir", ROOT / "examples/overrides")
        self.assertEqual(replaced, {stack.split(";", 1)[1]: cycles for stack, cycles in self.folded(EXAMPLE).items()})

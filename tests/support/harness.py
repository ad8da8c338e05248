"""Runs the sqttlua command as a user would, in a folder and a home of its own."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SQTTLUA = Path(os.environ.get("SQTTLUA", ROOT / "build/sqttlua"))
EXAMPLE = ROOT / "examples/capture"
MARKER_CASES = ROOT / "tests/data/markers"
# A sanitizer's own exit status is 1, which would pass for a clean refusal.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99", "TSAN_OPTIONS": "exitcode=99"}
HAS_SANITIZERS = bool(os.environ.get("SQTTLUA_SANITIZERS"))


class CommandTest(unittest.TestCase):
    maxDiff = 4000

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="sqttlua-test-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.home = self.folder / "home"
        self.home.mkdir()
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), **SANITIZER_OPTIONS}

    def run_program(self, *words, status=0, **settings):
        settings = {
            "cwd": self.folder,
            "env": self.environment,
            "stdout": subprocess.PIPE,
            "encoding": "utf-8",
            **settings,
        }
        done = subprocess.run(list(map(str, words)), stderr=subprocess.PIPE, check=False, **settings)
        statuses = status if isinstance(status, tuple) else (status,)
        self.assertIn(done.returncode, statuses, f"{words}\n{done.stdout}\n{done.stderr}")
        return done

    def sqttlua(self, *words, **settings):
        return self.run_program(SQTTLUA, *words, **settings)

    def json(self, *words, **settings):
        return json.loads(self.sqttlua(*words, "--format=json", **settings).stdout)

    def rows(self, expression, *words):
        return self.json("-e", expression, *words)["rows"]

    def folded(self, *words):
        lines = [line.rsplit(" ", 1) for line in self.sqttlua("folded", *words).stdout.split("\n")[:-1]]
        stacks = {stack: int(weight) for stack, weight in lines}
        self.assertEqual(len(stacks), len(lines), "a stack is listed twice")
        return stacks

    def diagnostics(self, *words):
        return {row["name"]: row["count"] for row in self.rows("capture:diagnostics()", *words)}

    def refusal(self, *words, status=1, **settings):
        """The one line that a failing command prints."""
        done = self.sqttlua(*words, status=status, **settings)
        self.assertFalse(done.stdout)
        self.assertRegex(done.stderr, r"\Asqttlua: [^\n]+\n\Z")
        return done.stderr

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def copy_example(self):
        """Gives the trace folder of a copy that the test may damage."""
        return next(shutil.copytree(EXAMPLE, self.folder / "capture").glob("ui_*"))

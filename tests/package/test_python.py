"""Installs the Python package in fresh environments, and runs its own tests and the docs' examples there."""

import shutil

from support.harness import ROOT
from support.snippets import SnippetTest


class Installed(SnippetTest):
    def install(self, environment, requirement):
        """pip may reach no index. The environment gives pandas and the like, and never has sqttlua."""
        self.run_program(
            ROOT / "build-tools" / environment / "bin/python", "-m", "venv", "--system-site-packages", "venv"
        )
        self.environment["PATH"] = f"{self.folder}/venv/bin:{self.environment['PATH']}"
        self.run_program("python", "-c", "import sqttlua", status=1)
        self.run_program("python", "-m", "pip", "install", "--no-index", requirement)
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        shutil.copytree(ROOT / "tests/package/client", self.folder / "client")
        self.run_program("python", "-m", "pytest", "-q", "--basetemp=temporary", "client")

    def wheel(self):
        [path] = (ROOT / "dist").glob("*.whl")
        return path

    def diagnose(self):
        self.run_page(ROOT / "docs/python.md", self.folder, leave_out=["pip install"])
        for report in ("advise", "roofline", "whatif"):
            words = (report, "examples/capture")
            self.assertEqual(self.run_program("sqttlua", *words).stdout, self.sqttlua(*words).stdout)

    def test_the_wheel(self):
        self.install("python", self.wheel())
        self.diagnose()

    def test_a_git_url(self):
        self.install("python", "git+" + self.commit_working_tree().as_uri())
        self.diagnose()

    def test_the_oldest_python_and_no_pyarrow(self):
        self.install("oldest-python", self.wheel())
        self.run_program("python", "-c", "import pyarrow", status=1)

    def test_the_source_archive_holds_all_that_the_build_needs(self):
        code = "import sys, wheel_backend; print(wheel_backend.build_sdist(sys.argv[1]))"
        name = self.run_program("python3", "-B", "-c", code, self.folder, cwd=ROOT / "cmake").stdout.strip()
        self.install("python", self.folder / name)

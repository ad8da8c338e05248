"""Builds an earlier release from the git history, once, for the benchmark to compare with."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "c3f1e68"


def build() -> Path:
    """Gives the folder of its sources, whose program is build/sqttlua."""
    folder = ROOT / f"build-{RELEASE}"
    if not (folder / "build/sqttlua").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        sources = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x"], input=sources, cwd=folder, check=True)
        jobs = str(os.cpu_count())
        for words in (["-S", ".", "-B", "build"], ["--build", "build", "--target", "sqttlua", "--parallel", jobs]):
            subprocess.run(["cmake", *words], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return folder

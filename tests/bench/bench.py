#!/usr/bin/env python3
"""Time sqttlua beside two baselines on the same files, in one run.

The baselines are `cat` of every JSON file, and Python's `json.load` of each and nothing more; for a text file,
`cat` and `awk` adding up one column. Commands take turns,
so that a busy machine slows all alike, and the file cache is warm. Times are medians and include process start-up.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests"))

import shapes  # noqa: E402
import text_files  # noqa: E402

JSON_LOAD = "import json, sys\nfor path in sys.argv[1:]:\n    with open(path) as file:\n        json.load(file)"
EACH = 'local sum = 0 for _, time in capture:records():each "time" do sum = sum + time end return sum'
GROUP = 'capture:records():group { sum = { "sum", "time" } }'


@dataclass
class Contender:
    label: str
    command: list[str | Path]
    seconds: list[float] = field(default_factory=list)
    peak_kilobytes: int = 0

    def run(self, scratch: Path) -> None:
        for leftover in scratch.glob("out.*"):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        start = time.perf_counter()
        subprocess.run(self.command, stdout=subprocess.DEVNULL, check=True)
        self.seconds.append(time.perf_counter() - start)

    def warm_up(self, scratch: Path) -> None:
        # A child of this script would start out with Python's memory counted as its own.
        report = scratch / "peak"
        subprocess.run(["time", "-f", "%M", "-o", report, *self.command], stdout=subprocess.DEVNULL, check=True)
        self.peak_kilobytes = int(report.read_text())


def compare(title: str, capture: Path, ours: dict[str, list[str | Path]], options: argparse.Namespace) -> None:
    files = sorted(capture.rglob("*.json"))
    race(title, capture, files, Contender("json.load", [sys.executable, "-c", JSON_LOAD, *files]), ours, options)


def race(
    title: str,
    capture: Path,
    files: list[Path],
    baseline: Contender,
    ours: dict[str, list[str | Path]],
    options: argparse.Namespace,
) -> None:
    contenders = [baseline, Contender("cat", ["cat", *files])]
    contenders += [Contender(label, [options.sqttlua, *words, capture, "-q"]) for label, words in ours.items()]
    for contender in contenders:
        contender.warm_up(options.work)
    for _ in range(options.rounds):
        for contender in contenders:
            contender.run(options.work)
    loading, copying = (statistics.median(contender.seconds) for contender in contenders[:2])
    print(f"\n{title}: {sum(path.stat().st_size for path in files) / 1e6:.0f} MB in {len(files)} files")
    print(f"  {'':<16} {'seconds':>8} {'faster than ' + baseline.label:>22} {'time / cat':>11} {'peak MB':>8}")
    for contender in contenders:
        median = statistics.median(contender.seconds)
        print(
            f"  {contender.label:<16} {median:8.3f} {loading / median:21.1f}x {median / copying:10.1f}x"
            f" {contender.peak_kilobytes / 1024:8.1f}"
        )


def synthetic(work: Path, records: int, is_indented: bool = False) -> Path:
    folder = work / f"markers-{records}{'-indented' * is_indented}"
    if not (folder / "truth.folded").exists():
        words = [f"--records={records}", *(["--indent", f"--file-records={records}"] if is_indented else [])]
        subprocess.run(
            [sys.executable, ROOT / "tests/support/make_capture.py", folder, *words], check=True, capture_output=True
        )
    return folder


def published(work: Path, name: str) -> Path | None:
    archives = sorted(Path(os.environ.get("SQTTLUA_TEST_DATA", "/nonexistent")).glob(f"real/{name}.tar*"))
    if archives and not (work / name).exists():
        subprocess.run(["tar", "-xf", archives[0], "-C", work], check=True)
    return work / name if archives else None


def run_text_files(options: argparse.Namespace) -> None:
    cases: list[tuple[str, Callable[[int], Iterator[str]], list[str], list[str]]] = [
        ("trace.atp", text_files.atp, ["{ s += $3 } END { print s }"], ["timeline", "dispatches"]),
        (
            "1_kernel_trace.csv",
            text_files.kernel_trace,
            ["-F,", "{ s += $10 } END { print s }"],
            ["timeline", "dispatches"],
        ),
        ("repeats.folded", text_files.repeated_stacks, ["{ s += $NF } END { print s }"], ["folded", "wallclock --off"]),
        ("distinct.folded", text_files.distinct_stacks, ["{ s += $NF } END { print s }"], ["folded"]),
    ]
    for name, lines, program, reports in cases:
        path = options.work / name
        if not path.exists():
            with path.open("w") as file:
                file.writelines(lines(1_000_000))
        ours: dict[str, list[str | Path]] = {report: [*report.split()] for report in reports}
        race(
            f"Synthetic {name}, a million lines", path, [path], Contender("awk", ["awk", *program, path]), ours, options
        )


def run_traces(options: argparse.Namespace) -> None:
    on_markers: dict[str, list[str | Path]] = {
        "folded": ["folded"],
        "folded -j 1": ["folded", "-j", "1"],
        "scopes": ["scopes"],
        "perfetto": ["perfetto", "-o", options.work / "out.json"],
        "perfetto .pftrace": ["perfetto", "-o", options.work / "out.pftrace"],
        ":each": ["-e", EACH],
        ":group": ["-e", GROUP],
    }
    compare("Synthetic, 2 million records", synthetic(options.work, 2_000_000), on_markers, options)
    indented = synthetic(options.work, 2_000_000, is_indented=True)
    compare("The same, as one indented file for each engine", indented, {"folded": ["folded"]}, options)
    if starved := published(options.work, "gemm-starved"):
        reports = ["info", "waves", "hotspots", "annotate", "loops", "matrix", "waits", "wallclock", "summary", "html"]
        on_instructions: dict[str, list[str | Path]] = {report: [report] for report in reports}
        on_instructions["scopes --region"] = ["scopes", "--region", "barriers"]
        compare("gemm-starved", starved, on_instructions, options)
    else:
        print("\ngemm-starved: skipped, since SQTTLUA_TEST_DATA does not name the published captures")
    if many := published(options.work, "many-waves"):
        compare("many-waves", many, {"waves": ["waves"], "html": ["html"]}, options)
    if options.large:
        chosen = {label: on_markers[label] for label in ("folded", ":each", ":group")} | {"waves": ["waves"]}
        fewer = argparse.Namespace(**{**vars(options), "rounds": min(options.rounds, 3)})
        compare(
            "Synthetic, 20 million records, three rounds at most", synthetic(options.work, 20_000_000), chosen, fewer
        )


def run_shapes(options: argparse.Namespace) -> None:
    """Times each report on a tenth of the size too, so that anything worse than linear shows."""
    for name, (write, size, reports) in shapes.SHAPES.items():
        folders = [options.work / f"{write.__name__}-{count}" for count in (size // 10, size)]
        for folder, count in zip(folders, (size // 10, size), strict=True):
            if not folder.exists():
                write(folder, count)
        print(f"\nSynthetic, {size:,} {name}\n  {'':<16} {'seconds':>8} {'time / a tenth':>15} {'peak MB':>8}")
        for report in reports.split():
            output = options.work / ("out.d" if report == "perfetto" else "out.txt")
            pair = [Contender(report, [options.sqttlua, report, folder, "-q", "-o", output]) for folder in folders]
            for contender in pair:
                contender.warm_up(options.work)
            for contender in pair * min(options.rounds, 3):
                contender.run(options.work)
            small, large = (statistics.median(contender.seconds) for contender in pair)
            print(
                f"  {report:<16} {large:8.3f} {large / small:14.1f}x {pair[1].peak_kilobytes / 1024:8.1f}", flush=True
            )


PARTS = {"text": run_text_files, "traces": run_traces, "shapes": run_shapes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sqttlua", type=Path, default=ROOT / "build/sqttlua")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--large", action="store_true", help="add 20 million records; making them takes minutes")
    parser.add_argument("--work", type=Path, help="keep the generated captures here, for the next run")
    parser.add_argument("--only", choices=PARTS, action="append", help="run only this part")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        options.work = options.work or Path(temporary)
        options.work.mkdir(parents=True, exist_ok=True)
        print(
            f"{len(os.sched_getaffinity(0))} cores, Python {sys.version.split()[0]}, medians of {options.rounds} rounds"
        )
        for name, run in PARTS.items():
            if name in (options.only or PARTS):
                run(options)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Time sqttlua beside two baselines on the same files, in one run.

The baselines are `cat` of every JSON file, and Python's `json.load` of each and nothing more; for a text file,
`cat` and `awk` adding up one column. With --other or --release, each command also runs with that build.
The file cache is warm. Times are medians and include process start-up.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests"))

import raw_traces  # noqa: E402
import release  # noqa: E402
import repeated  # noqa: E402
import shapes  # noqa: E402
import text_files  # noqa: E402
from timing import LAST_HEADINGS, Contender, Words, take_turns  # noqa: E402

JSON_LOAD = "import json, sys\nfor path in sys.argv[1:]:\n    with open(path) as file:\n        json.load(file)"
TO_PANDAS = "frame = sqttlua.open(sys.argv[1]).table('instructions').to_pandas()"
EACH = 'local sum = 0 for _, time in capture:records():each "time" do sum = sum + time end return sum'
ON_LARGE = (
    "activity,advise,annotate,check,counters,elapsed,fabric,flamegraph,folded,hotspots,html,info,loops,matrix,occupancy,perfetto,"
    "pprof,scopes --region barriers,speedscope,summary,svg,waits,wallclock,waves"
)
DERIVE = (
    'capture:instructions():derive("end", function(t, d) return t + d end, "time", "duration"):sort("-end"):head(5)'
)
ADVISE = "advise --no-gains"
REPLAYED = ("gemm-starved", "gemm-busy", "no-swizzle", "attention", "five-dispatches", "gfx950-scaled-long")
REPLAYS = 'local edits = {} for i = 1, %d do edits[i] = { change = i, edit = "resident", amount = 0 } end \
    return capture:replay(edits)'
GROUP = 'capture:records():group { sum = { "sum", "time" } }'


def ours(label: str, words: Words, options: argparse.Namespace, with_other: bool = True) -> Contender:
    # A release from before the replay knows no --no-gains.
    plain = [word for word in words if word != "--no-gains" or not options.release]
    other = Contender(label, [options.other, *plain, "-q"]) if options.other and with_other else None
    return Contender(label, [options.sqttlua, *words, "-q"], other)


def compare(title: str, capture: Path, reports: dict[str, Words], options: argparse.Namespace) -> None:
    files = sorted(capture.rglob("*.json"))
    race(title, capture, files, Contender("json.load", [sys.executable, "-c", JSON_LOAD, *files]), reports, options)


def race(
    title: str,
    capture: Path,
    files: list[Path],
    baseline: Contender,
    reports: dict[str, Words],
    options: argparse.Namespace,
) -> None:
    contenders = [baseline, Contender("cat", ["cat", *files])]
    contenders += [ours(label, [*words, capture], options, label != "sql") for label, words in reports.items()]
    take_turns(contenders, options.rounds, options.work)
    loading, copying = (contender.seconds for contender in contenders[:2])
    print(f"\n{title}: {sum(path.stat().st_size for path in files) / 1e6:.0f} MB in {len(files)} files")
    print(f"  {'':<18} {'seconds':>8} {'faster than ' + baseline.label:>22} {'time / cat':>11}{LAST_HEADINGS}")
    for contender in contenders:
        seconds = contender.seconds
        figures = f"{seconds:8.3f} {loading / seconds:21.1f}x {seconds / copying:10.1f}x"
        print(f"  {contender.label:<18} {figures}{contender.beside_other()}", flush=True)


def against(title: str, heading: str, pairs: list[tuple[Contender, Contender]], options: argparse.Namespace) -> None:
    """Each row is the first of a pair, with its time and CPU time over those of the second."""
    print(f"\n{title}\n  {'':<18} {'seconds':>8} {'time / ' + heading:>22} {'CPU':>8}{LAST_HEADINGS}")
    for own, other in pairs:
        take_turns([own, other], options.rounds, options.work)
        figures = f"{own.seconds:8.3f} {own.seconds / other.seconds:21.2f}x {own.cpu_over(other):7.2f}x"
        print(f"  {own.label:<18} {figures}{own.beside_other()}", flush=True)


def at_most(rounds: int, options: argparse.Namespace) -> argparse.Namespace:
    return argparse.Namespace(**{**vars(options), "rounds": min(options.rounds, rounds)})


def synthetic(work: Path, records: int, is_indented: bool = False) -> Path:
    folder = work / f"markers-{records}{'-indented' * is_indented}"
    if not (folder / "truth.folded").exists():
        words = [f"--records={records}", *(["--indent", f"--file-records={records}"] if is_indented else [])]
        subprocess.run(
            [sys.executable, ROOT / "tests/support/make_capture.py", folder, *words], check=True, capture_output=True
        )
    return folder


def published(work: Path, name: str) -> Path | None:
    archives = sorted(Path(os.environ.get("SQTTLUA_TEST_DATA", "/nonexistent")).glob(f"*/{name}.tar*"))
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
        commands: dict[str, Words] = {report: [*report.split()] for report in reports}
        race(
            f"Synthetic {name}, a million lines",
            path,
            [path],
            Contender("awk", ["awk", *program, path]),
            commands,
            options,
        )


def run_traces(options: argparse.Namespace) -> None:
    on_markers: dict[str, Words] = {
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
        on_instructions: dict[str, Words] = {report: [report] for report in reports}
        on_instructions["derive"] = ["-e", DERIVE]
        on_instructions["sql"] = ["sql", "SELECT opcode, sum(stall) FROM instructions GROUP BY opcode"]
        on_instructions["scopes --region"] = ["scopes", "--region", "barriers"]
        compare("gemm-starved", starved, on_instructions, options)
    else:
        print("\ngemm-starved: skipped, since SQTTLUA_TEST_DATA does not name the published captures")
    if many := published(options.work, "many-waves"):
        compare("many-waves", many, {"waves": ["waves"], "html": ["html"]}, options)
    if options.large:
        chosen = {label: on_markers[label] for label in ("folded", ":each", ":group")} | {"waves": ["waves"]}
        largest = synthetic(options.work, 20_000_000)
        compare("Synthetic, 20 million records, three rounds at most", largest, chosen, at_most(3, options))


def run_sizes(options: argparse.Namespace) -> None:
    """Blanks in the JSON, a capture as large as the largest published one, and `diff` of large inputs."""

    def repeat(original: Path, times: int, comma: str) -> Path:
        folder: Path = options.work / f"repeated-{times}-{len(comma)}"
        if not folder.exists():
            repeated.write(original, folder, times, (comma, comma.replace(",", ":")))
        return folder

    def diff(label: str, folder: Path, with_other: bool) -> Contender:
        return ours(label, ["diff", folder, folder], options, with_other)

    if starved := published(options.work, "gemm-starved"):
        compact, spaced = (repeat(starved, 1, comma) for comma in (",", ", "))
        pairs = [
            (ours(name, [name, spaced], options), ours(name, [name, compact], options, False))
            for name in ("waves", "summary")
        ]
        against("gemm-starved with a blank after each comma", "compact", pairs, options)
        waves = ours("waves", ["waves", starved], options, False)
        pairs = [(ours(name, [name, starved], options, False), waves) for name in ("elapsed", "compare", "advise")]
        pairs.append((ours("compare, 8 times", ["compare", *[starved] * 8], options, False), waves))
        against("gemm-starved", "waves", pairs, options)
    if starved and options.large:
        large = repeat(starved, 10, ", ")
        commands: dict[str, Words] = {
            name: [*name.split(), large, "-o", options.work / "out.txt"] for name in ON_LARGE.split(",")
        }
        commands["diff"] = ["diff", large, large]
        pairs = [
            (ours(name, words, options, False), ours("waves", ["waves", large], options, False))
            for name, words in commands.items()
        ]
        against("Synthetic: the same, ten times over, five rounds at most", "waves", pairs, at_most(5, options))

    pairs = []
    for name, write, each in (("in one domain", shapes.code_rows, 100), ("as domains", shapes.domains, 1)):
        fewest = diff("", shaped(write, 50 * each, options), False)
        # The release would need many minutes for the most.
        for count in (400, 2000):
            pairs.append(
                (
                    diff(f"{count} {name}", shaped(write, count * each, options), count < 2000),
                    Contender("", fewest.command),
                )
            )
    against("Synthetic kernels: diff, three rounds at most", "50 kernels", pairs, at_most(3, options))
    if options.large:
        pair = (
            diff("diff", synthetic(options.work, 20_000_000), True),
            diff("", synthetic(options.work, 2_000_000), False),
        )
        against("Synthetic, 20 million records, one round", "a tenth", [pair], at_most(1, options))


def shaped(write: Callable[[Path, int], None], count: int, options: argparse.Namespace) -> Path:
    folder: Path = options.work / f"{write.__name__}-{count}"
    if not folder.exists():
        write(folder, count)
    return folder


def run_shapes(options: argparse.Namespace) -> None:
    """Times each report on a tenth of the size too, so that anything worse than linear shows."""
    for name, (write, size, reports) in shapes.SHAPES.items():
        small, large = (shaped(write, count, options) for count in (size // 10, size))
        pairs = []
        for report in reports.split():
            words: Words = [report, "-o", options.work / ("out.d" if report == "perfetto" else "out.txt")]
            inputs = 2 if report == "diff" else 1
            own, tenth = ([*words, *[folder] * inputs] for folder in (large, small))
            pairs.append((ours(report, own, options), ours(report, tenth, options, False)))
        against(f"Synthetic, {size:,} {name}", "a tenth", pairs, at_most(3, options))
        if name == "domains":
            page, summary = (
                ours(words[0], [*words, large], options, False) for words in (["html"], ["summary", "--format=json"])
            )
            against("The same", "summary --format json", [(page, summary)], at_most(3, options))


def run_raw(options: argparse.Namespace) -> None:
    if not (scaled := published(options.work, "gfx950-scaled-long")):
        print("\nRaw traces: skipped, since SQTTLUA_TEST_DATA does not name the published captures")
        return

    def on(folder: Path, words: str) -> Contender:
        return ours(words, [*words.split(), folder], options, "-j 1" not in words)

    def repeat(megabytes: list[int], as_dispatches: bool = False) -> Path:
        folder: Path = options.work / f"raw-{len(megabytes)}-{sum(megabytes)}{'-dispatches' * as_dispatches}"
        if not folder.exists():
            raw_traces.write(scaled, folder, megabytes, as_dispatches)
        return folder

    rows = json.loads(subprocess.check_output(on(scaled, "waves --format json").command))["summary"]["instructions"]
    print(f"\ngfx950-scaled-long: machine instructions for each of its {rows:,} traced ones")
    for words in ("waves", "waves --from-raw", "elapsed --from-raw", "advise --no-gains --from-raw"):
        contender = on(scaled, words)
        print(f"  {contender.label:<18} {contender.count_instructions(options.work) / rows:8.0f}")
    pairs = [(on(scaled, f"{report} --from-raw"), on(scaled, report)) for report in ("waves", ADVISE)]
    against("gfx950-scaled-long", "its JSON", pairs, options)
    for name, folder in (
        ("8 engines of 10 MB", repeat([10] * 8)),
        ("8 dispatches of 10 MB", repeat([10] * 8, as_dispatches=True)),
        ("one compute unit of 80 MB", repeat([80])),
    ):
        pairs = [(on(folder, f"{report} -j 2"), on(folder, f"{report} -j 1")) for report in ("waves", ADVISE)]
        against(f"Synthetic, {name}", "-j 1", pairs, options)
    if options.large:
        large, small = repeat([250] + [50] * 15), repeat([25] + [5] * 15)
        pairs = [(on(large, f"{report} -j 2"), on(small, f"{report} -j 2")) for report in ("waves", ADVISE)]
        against("Synthetic, 1 GB with a file of 250 MB, three rounds at most", "a tenth", pairs, at_most(3, options))
        print(f"  {pairs[-1][0].serial_share():.0%} of the work of the last was done while only one thread ran")


def run_diagnosis(options: argparse.Namespace) -> None:
    """The bound, the registers and the replay."""

    def on(folder: Path, *words: str) -> Contender:
        return ours(" ".join(words)[:18], [*words, folder], options, False)

    small, large = (shaped(shapes.long_kernel, count, options) for count in (10_000, 100_000))
    against(
        "Synthetic, a kernel of 100,000 instructions",
        "a tenth",
        [(on(large, "registers"), on(small, "registers"))],
        options,
    )
    found = {name: published(options.work, name) for name in REPLAYED}
    captures = {name: folder for name, folder in found.items() if folder}
    if len(captures) < len(REPLAYED):
        print("\nReplays: skipped, since SQTTLUA_TEST_DATA does not name the published captures")
        return
    starved, scaled = captures["gemm-starved"], captures["gfx950-scaled-long"]
    commands = (["roofline"], ["loads"], ["registers"], ["whatif", "--edit", "remove=scratch_"])
    against("gemm-starved", "elapsed", [(on(starved, *words), on(starved, "elapsed")) for words in commands], options)
    for name, folder in captures.items():
        against(name, "--no-gains", [(on(folder, "advise"), on(folder, "advise", "--no-gains"))], options)
    traced = json.loads(subprocess.check_output(on(scaled, "waves", "--format=json").command))["summary"][
        "instructions"
    ]
    one, five = (on(scaled, "-e", REPLAYS % count).count_instructions(options.work) for count in (1, 5))
    # Each change is replayed under two readings.
    print(f"\ngfx950-scaled-long: {(five - one) / 8 / traced:.0f} machine instructions to replay each traced one")


def run_packages(options: argparse.Namespace) -> None:
    """The portable wheel holds the program of the portable archive."""
    python, wheels = ROOT / "build-tools/python/bin/python", sorted((ROOT / "dist").glob("*.whl"))
    if not (python.exists() and wheels and (starved := published(options.work, "gemm-starved"))):
        print("\nPackages: skipped, since they need SQTTLUA_TEST_DATA and a run of tests/package/run.sh")
        return
    site = options.work / "site"
    subprocess.run(
        [
            python,
            "-m",
            "pip",
            "install",
            "-qU",
            "--root-user-action=ignore",
            "--no-index",
            "--target",
            site,
            wheels[-1],
        ],
        check=True,
    )
    pairs = [
        (
            Contender(report, [site / "sqttlua/bin/sqttlua", report, starved, "-q"]),
            ours(report, [report, starved], options, False),
        )
        for report in ("waves", "advise", "html")
    ]
    against("gemm-starved, with the portable build", "the ordinary build", pairs, options)

    def in_python(label: str, imports: str, work: str, *words: Path) -> Contender:
        code = f"import sys, time\n{imports}\nstart = time.perf_counter()\n{work}\nprint(time.perf_counter() - start)"
        return Contender(label, ["env", f"PYTHONPATH={site}", python, "-c", code, *words], times_itself=True)

    frame = in_python("to_pandas", "import pandas, sqttlua", TO_PANDAS, starved)
    loading = in_python("json.load", "import json", JSON_LOAD, *sorted(starved.rglob("*.json")))
    against(
        "gemm-starved in Python; the times leave out start-up and imports", "json.load", [(frame, loading)], options
    )


PARTS = {
    "text": run_text_files,
    "traces": run_traces,
    "raw": run_raw,
    "diagnosis": run_diagnosis,
    "sizes": run_sizes,
    "shapes": run_shapes,
    "packages": run_packages,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sqttlua", type=Path, default=ROOT / "build/sqttlua")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument(
        "--large", action="store_true", help="add 20 million records, 800 MB of waves and 1 GB of raw traces"
    )
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--other", type=Path, help="time this build of the program too")
    other.add_argument("--release", action="store_true", help="the same, with the last release, built from git")
    parser.add_argument("--work", type=Path, help="keep the generated captures here, for the next run")
    parser.add_argument("--only", choices=PARTS, action="append", help="run only this part")
    options = parser.parse_args()
    options.other = release.build() / "build/sqttlua" if options.release else options.other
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

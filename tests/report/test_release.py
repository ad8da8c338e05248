"""What worked with the last release works now. It gives the same bytes, or the same values in the released columns,
unless CORRECTED or REWORDED says why not."""

import base64
import csv
import fnmatch
import gzip
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import release
from support.harness import SQTTLUA, CommandTest

# A pattern for "INPUT: WORDS", and why the release was wrong there.
CORRECTED = {
    "*: waits --slot 0 --format json": "only the selected waves could hide a wait; the SIMD's other slots do so too",
    "five-dispatches: scopes --region barriers": "wave files are absent, and three sums lacked their ≥",
    "five-dispatches: waves": "it did not say that the files of four traced waves are absent",
    "five-dispatches: waves --per-input*": "likewise",
    "*: wallclock": "the wait in s_endpgm counted as running",
    "*: wallclock --shard 1/2": "likewise",
    "*: diff --format json": "without markers, cycles per wave passed slower kernels; elapsed time is the default now",
    "*: summary --format json": "it never said how long the kernel took, and its sentences rested on sums over waves",
    "attention: check*": "it did not note that one source line stands for most of the kernel",
    "hgemm: check*": "likewise",
    "*: counters --format svg": "it added up engines whose clocks differ",
}
# The same for some columns alone, by a pattern for the words.
ENDING, LIMITS = "the wait in s_endpgm counted as running, or as other", "they are now inferred from the code"
INFERRED = ("architecture", "limit", "limited_by", "vgpr_limit", "sgpr_limit")
CORRECTED_COLUMNS = {
    "activity *": (("issue_share", "stall_share", "idle_share"), ENDING),
    "waits *": (("cause", "causes"), ENDING),
    "-e capture:waits()*": (("cause",), ENDING),
    "-e capture:instructions()*": (("cause", "running", "waiting"), ENDING),
    "-e capture:kernels()*": (
        ("vgprs", "agprs", "sgprs", "sources"),
        "they were missing, or fewer than the code names",
    ),
    "fabric *": (INFERRED, LIMITS),
    "occupancy *": (INFERRED, LIMITS),
}
# Reports whose text for people has changed. Its exit status is compared, and their figures as JSON or CSV.
REWORDED = ["activity", "annotate", "fabric", "html", "info", "matrix", "occupancy", "summary", "waits"]

# Sentences that have changed, since they now speak of raw traces too.
REPHRASED = {
    b"realtime.json gives no reference": b"the trace gives no reference",
    b" no\nfile records a loss of packets; only rocprofv3's console does": (
        b"\nonly the raw files record a loss of packets"
    ),
}

TABLES = [
    "activity",
    "annotate",
    "check",
    "counters",
    "dispatches",
    "fabric",
    "funcmap",
    "hotspots",
    "info",
    "loops",
    "matrix",
    "memory",
    "occupancy",
    "samples",
    "scopes",
    "summary",
    "timeline",
    "waits",
    "waves",
]
EMITTERS = ["flamegraph", "folded", "html", "merge", "perfetto", "pprof", "speedscope", "svg", "wallclock"]
VARIANTS = """
activity --format svg
annotate --source
counters --format svg
folded --by code-object --metric stall
folded --by loops --isa
folded --by source --simd 1
folded --region barriers
folded --shard 2/2
hotspots --slot 0 --format csv
html --region barriers
isa
loops --simd 0,2 --format markdown
matrix --se 0 --simd 1
occupancy --format svg
perfetto --instructions --simd 1 --slot 0 --format pftrace
scopes --region barriers
waits --reconstruct --simd 3 --format json
waits --slot 0 --format json
wallclock --shard 1/2
waves --per-input --sort -duration --top 5
""".strip().split("\n")
DIFFS = """
diff --format json
diff --per wave --format json
diff --per total --by class --format csv
diff --per iteration --by loops
diff --metric stall --format json
diff --simd 1 --format json
""".strip().split("\n")
BLOB = re.compile(rb'(<script type="application/gzip" id="[^"]*">)([^<]*)')


def uncompressed(output):
    """How bytes are compressed is no part of the promise, and nor are the script and style of a picture."""
    output = output.replace(b"Search (regular expression)", b"Search (text or pattern)")
    output = re.sub(rb"(?s)<script><!\[CDATA\[.*?]]></script>|<style>.*?</style>", b"", output)
    if output.startswith(b"\x1f\x8b"):
        return gzip.decompress(output)
    return BLOB.sub(lambda found: found[1] + gzip.decompress(base64.b64decode(found[2])), output)


def released_part(now, then, passed_over):
    """What a JSON value has of the members that it had, with the released values of those that are passed over."""
    if isinstance(now, dict) and isinstance(then, dict):
        common = [key for key in then if key in now]
        return {
            key: then[key] if key in passed_over else released_part(now[key], then[key], passed_over) for key in common
        }
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [released_part(*pair, passed_over) for pair in zip(now, then, strict=True)]
    return now


def as_data(output, command):
    if re.search("--format[ =]csv", command):
        return list(csv.DictReader(io.StringIO(output.decode())))
    document = json.loads(output)
    if "partial" in document:
        document["partial"] = dict.fromkeys(document["partial"])
    return document


def agrees(now, then, words):
    """Each outcome is the exit status, the messages, the output and any files."""
    if now == then or now[0] != then[0]:
        return now == then
    command = " ".join(map(str, words))
    if not then[2] or not re.search("--format[ =](json|csv)", command):
        return words[0] in REWORDED
    passed_over = {"notes"}.union(
        *(names for key, (names, _) in CORRECTED_COLUMNS.items() if fnmatch.fnmatch(command, key))
    )
    released = as_data(then[2], command)
    # New columns come after the released ones.
    is_in_order = "csv" not in command or now[2].startswith(then[2].split(b"\n")[0].rstrip())
    return is_in_order and released_part(as_data(now[2], command), released, passed_over) == released


class Release(CommandTest):
    @classmethod
    def setUpClass(cls):
        if not release.is_in_history() and not os.environ.get("CI"):
            raise unittest.SkipTest("the release is not in the git history")
        cls.sources = release.build()
        cls.program = cls.sources / "build/sqttlua"
        # Some reports write beside their input.
        examples = shutil.copytree(
            cls.sources / "examples", Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "a"
        )
        cls.inputs = {path.name: path for path in (examples / "capture", *(examples / "host").iterdir())}
        unpacked = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for archive in Path(os.environ.get("SQTTLUA_TEST_DATA") or "/nonexistent").glob("real/*.tar.xz"):
            subprocess.run(["tar", "-xf", archive, "-C", unpacked], check=True)
        cls.inputs |= {path.name: path for path in sorted(unpacked.iterdir())}
        cls.ejected = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for script in (cls.sources / "scripts").glob("*.lua"):
            shutil.copy(script, cls.ejected)

    def outcome(self, *words):
        """The exit status, the messages, the output and any files, of a run in an empty folder."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            done = subprocess.run(words, cwd=folder, env=self.environment, capture_output=True, check=False)
            files = {path.name: uncompressed(path.read_bytes()) for path in Path(folder).rglob("*") if path.is_file()}
        output = uncompressed(done.stdout)
        for then, now in REPHRASED.items():
            output = output.replace(then, now)
        return done.returncode, done.stderr, output, files

    def differences(self, cases):
        """Names the cases that differ, with today's scripts or with those of the release."""

        def differs(words):
            released = self.outcome(self.program, *words)
            self.assertIn(released[0], (0, 1, 2, 3), words)
            ways = ([], ["--script-dir", self.sources / "scripts"])
            return not all(agrees(self.outcome(SQTTLUA, *words, *way), released, words) for way in ways)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return {name for name, found in zip(cases, pool.map(differs, cases.values()), strict=True) if found}

    def expect_corrected(self, cases):
        different = self.differences(cases)
        corrected = {pattern: fnmatch.filter(different, pattern) for pattern in CORRECTED}

        unexplained = sorted(different.difference(*corrected.values()))
        self.assertFalse(unexplained, "these differ from the release")
        stale = [pattern for pattern, names in corrected.items() if fnmatch.filter(cases, pattern) and not names]
        # Some corrections show only on the published captures.
        if os.environ.get("SQTTLUA_TEST_DATA"):
            self.assertEqual(stale, [], "these give the released results")

    def test_every_report(self):
        listed = self.run_program(self.program, "--list").stdout
        self.assertEqual(set(re.findall(r"^\w+", listed, re.MULTILINE)), {*TABLES, *EMITTERS, "diff", "isa"})
        commands = [*TABLES, *(f"{name} --format json" for name in TABLES), *EMITTERS, *VARIANTS]
        cases = {f"{name}: {words}": [*words.split(), path] for name, path in self.inputs.items() for words in commands}
        paths = list(self.inputs.values())
        for before, after in [*zip(paths, paths, strict=True), *zip(paths, paths[1:], strict=False)]:
            for words in DIFFS:
                cases[f"{before.name} {after.name}: {words}"] = [*words.split(), before, after]
        self.expect_corrected(cases)

    def test_ejected_reports_run_on_the_helpers_of_today(self):
        capture = self.inputs["capture"]
        for words in (*([name, capture] for name in (*TABLES, *EMITTERS, "isa")), ["diff", capture, capture]):
            with self.subTest(words[0]):
                released = self.outcome(self.program, *words)
                now = self.outcome(SQTTLUA, *words, "--script-dir", self.ejected)
                self.assertTrue(agrees(now, released, words) or f"*: {words[0]}" in CORRECTED and now[0] == released[0])

    def test_the_released_columns_of_every_table(self):
        names = re.findall(
            r'^    \{"(\w+)", query_', (self.sources / "src/query/capture_scan.c").read_text(), re.MULTILINE
        )
        self.assertEqual(len(names), 31)
        cases = {}
        for table in names:
            code = f"capture:{table}():columns()"
            columns = self.run_program(self.program, "-e", code, self.inputs["capture"], "--format=json").stdout
            chosen = ", ".join(map(json.dumps, json.loads(columns)))
            code = f"capture:{table}():select({chosen}):head(20000)"
            cases |= {
                f"{name}: table {table}": ["-e", code, path, "--format=csv", "-q"] for name, path in self.inputs.items()
            }
        self.expect_corrected(cases)

    def test_the_example_reports(self):
        scripts = sorted((self.sources / "examples/reports").iterdir())
        self.assertEqual(len(scripts), 6)
        commands = {script.name: [script] for script in scripts}
        commands["budget.lua"] += ["--scope", "main loop", "--cycles", "9000"]
        commands["override"] = ["folded", "--script-dir", self.sources / "examples/overrides"]
        cases = {
            f"{name}: {key}": [*words, path] for name, path in self.inputs.items() for key, words in commands.items()
        }
        self.expect_corrected(cases)

    def test_the_embedding_example(self):
        """It is compiled with the headers of the release, so this holds for its binaries too."""
        lua = self.run_program("pkg-config", "--cflags", "--libs", "lua5.4").stdout.split()
        source, library = self.sources / "examples/embedding/embed.c", SQTTLUA.parent
        self.run_program("cc", source, f"-I{self.sources}/include", f"-L{library}", "-lsqttlua", *lua, "-o", "now")
        others = self.run_program(
            "pkg-config", "--libs", "libcjson", "libelf", "mpack", "sqlite3", "zlib"
        ).stdout.split()
        archive = self.sources / "build/libsqttlua.a"
        self.run_program("cc", source, f"-I{self.sources}/include", archive, *lua, *others, "-lm", "-o", "then")
        self.environment["LD_LIBRARY_PATH"] = str(library)
        then, now = (self.run_program(f"./{name}", self.inputs["capture"]).stdout for name in ("then", "now"))
        self.assertIn("main loop", then)
        self.assertEqual(now, then)

    def test_files_that_the_release_wrote_still_open(self):
        capture = self.inputs["capture"]
        for report, name in (("folded", "a.folded"), ("pprof", "a.pb.gz")):
            self.run_program(self.program, report, capture, "-o", name)
        self.assertEqual(self.sqttlua("merge", "a.folded").stdout, (self.folder / "a.folded").read_text())
        self.sqttlua("merge", "a.pb.gz", "-o", "b.pb.gz")
        self.run_program(self.program, "merge", "a.pb.gz", "-o", "c.pb.gz")
        self.assertEqual(*(gzip.decompress((self.folder / name).read_bytes()) for name in ("b.pb.gz", "c.pb.gz")))
        for name in ("a.tar.gz", "a.tar.xz", "a.tar.zst", "a.zip"):
            self.run_program(self.program, "check", capture, "--archive", name)
            self.assertEqual(self.folded(name), self.folded(capture))

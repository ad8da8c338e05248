"""Folded files as inputs, and on-CPU and off-CPU profiles from files and from stand-in collectors."""

import gzip
import json
import os
import re
import signal
import subprocess
import sys
import time
import xml.etree.ElementTree as ET
from pathlib import Path

from support.harness import EXAMPLE, ROOT, SQTTLUA, CommandTest

ON = "app;main;calc 10\n"
OFF = "app;main;read 50000\napp;main;lock 15000\napp2;main;lock 15000\napp;main;poll 900\n"


def parse(text):
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in text.splitlines())}


class Folded(CommandTest):
    def read(self, text, *words):
        return self.folded(self.write("in.txt", text), *words)

    def test_variants_of_a_line(self):
        for text, expected in {
            "app;f(int, char);operator new 4\nmy app 3 \r\n\n": {"app;f(int, char);operator new": 4, "my app": 3},
            "a;worker 3 40\na;b\t2\na;b 3": {"a;worker_3": 40, "a;b": 5},
            "a;f 10 14\na;g 3 0": {"a;f": 14},
            "a;f 900 30 30\na;g 10 4 2": {"a;f": 900, "a;g": 10},
            "a;f 900 30 7": {"a;f_900": 7},
            "a;f 0.4\na;f 0.4\na;f 0.7\na;g 2.49": {"a;f": 2, "a;g": 2},
            "a;r_[k];-;v_[k]_[o] 9\na;f;-; 2\na;;b 1": {"a;r_[k];-;v_[k]_[o]": 9, "a;f;-": 2, "a;[unknown];b": 1},
            "a;f+0x1c;g 1\na;f+0x20;g 2\na;operator+0xy 1": {"a;f;g": 3, "a;operator+0xy": 1},
            "# interval: 100\na;b 9007199254740993": {"a;b": 2**53 + 1},
        }.items():
            with self.subTest(text):
                self.assertEqual(self.read(text), expected)
                self.assertEqual(self.diagnostics("in.txt"), {})
        self.assertEqual(self.read("a;f 10 14", "--folded-form=before"), {"a;f": 10})
        self.assertEqual(self.read("a;f 10 14", "--folded-form=plain"), {"a;f_10": 14})
        self.assertEqual(self.read("a;f+0x1c 1", "--keep-offsets"), {"a;f+0x1c": 1})
        self.assertEqual(self.read("a;f 0.3\na;g 0.3", "-q", self.write("more", "a;f 0.3")), {"a;f": 1})

    def test_banners_are_skipped_and_counted(self):
        text = "$ sudo profile -f 5\nSampling at 49 Hertz of PID 7\n^Ca;b 2\nWARNING: lost 3\na;b -5\na;c 1\n"
        self.assertEqual(self.read(text), {"a;b": 2, "a;c": 1})
        self.assertEqual(self.diagnostics("in.txt"), {"skipped-line": 4})

    def test_refusals(self):
        for text, cause in {
            "    read\n    main\n    -    dd (12)\n        5\n": "run the collector with -f",
            "": "the file is empty",
            "Dear reader,\nhello\n": "neither a capture folder",
            f"a;b {2**61}\n" * 3: "in.txt:2: the counts add up to more than",
        }.items():
            self.assertIn(cause, self.refusal("svg", self.write("in.txt", text)))
        self.assertIn("cannot be added up", self.refusal("svg", self.write("in.txt", ON), EXAMPLE))
        self.assertIn("no thread trace", self.refusal("svg", "in.txt", "--by=source"))

    def test_our_own_output_reads_back_from_a_pipe_or_any_encoding(self):
        for words in ([], ["--counts"], ["--isa"]):
            text = self.sqttlua("folded", EXAMPLE, *words).stdout
            self.assertEqual(self.sqttlua("folded", "-", *words[words != ["--counts"] :], input=text).stdout, text)
        for data in (text.encode("utf-16"), gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig"))):
            (self.folder / "in").write_bytes(data)
            self.assertEqual(self.sqttlua("folded", "in").stdout, text)
        (profile,) = json.loads(self.sqttlua("speedscope", "in").stdout)["profiles"]
        self.assertEqual(sum(profile["weights"]), sum(parse(text).values()))


class Files(CommandTest):
    def combine(self, on, off, *words):
        return self.sqttlua("wallclock", "--on", self.write("on", on), "--off", self.write("off", off), *words).stdout

    def test_microseconds_and_samples(self):
        self.assertEqual(
            self.combine(ON, OFF), "main;calc_[c] 204082\nmain;read_[o] 50000\nmain;lock_[o] 30000\nmain;poll_[o] 900\n"
        )
        self.assertEqual(
            parse(self.combine(ON, OFF, "--unit=samples")),
            {"main;calc_[c]": 10, "main;read_[o]": 2, "main;lock_[o]": 1},
        )
        self.assertEqual(parse(self.combine("", OFF, "--unit=samples")), {"main;read_[o]": 2, "main;lock_[o]": 1})
        self.assertEqual(parse(self.combine("", "a;w 1000000", "--unit=samples", "-f99")), {"w_[o]": 99})
        self.assertEqual(parse(self.combine("a;f 1\nb;f 1\nc;f 0.5", "", "-f3")), {"f_[c]": 833333})

    def test_frames_that_are_dropped_or_kept(self):
        on = "app 49\n_start;main 49\napp;main 49\napp;main;bpf_prog_1f_xdp 49\napp;read-;vfs_read_[k] 49"
        off = "app;main;schedule;__traceiter_sched_switch;bpf_trace_run4;bpf_prog_1f_x 7\napp;main;schedule;-; 2"
        stacks = ["[no stack]_[c]", "_start;main_[c]", "main_[c]", "main;bpf_prog_1f_xdp_[c]", "read;vfs_read_[k]_[c]"]
        self.assertEqual(parse(self.combine(on, off)), {**dict.fromkeys(stacks, 10**6), "main;schedule_[o]": 9})
        self.assertEqual(parse(self.combine(ON, "", "--keep-process")), {"app;main;calc_[c]": 204082})

    def test_the_analysis(self):
        summary = json.loads(self.combine(ON, OFF, "-d1", "--format=json"))["summary"]
        self.assertEqual(
            [summary[name] for name in ("on_us", "off_us", "total_us", "coverage", "verdict")],
            [204082, 80900, 284982, 0.284982, "low"],
        )
        for seconds, verdict in ((0.3, "reasonable"), (0.1, "high")):
            self.assertIn(verdict, self.combine(ON, OFF, "-d", seconds, "--format=text"))
        alone = self.json("wallclock", "--on", "on")
        self.assertEqual(
            (alone["summary"]["off_us"], alone["summary"]["coverage"], alone["partial"]),
            (None, None, ["summary.total_us"]),
        )
        self.assertIn("no samples and no waits", self.refusal("wallclock", "--on", self.write("on", "")))
        self.assertIn("--on and --off", self.refusal("wallclock", "off", status=2))

    def test_a_function_is_one_box_coloured_by_its_shares(self):
        root = ET.fromstring(
            self.combine("a;main;f 49\na;main 49", "a;main;f 3000000\na;main;w 5000000", "--format=svg")
        )
        fills = {group[0].text.split("\n")[0]: group[1].get("fill") for group in root.find("*[@id='frames']")}
        self.assertEqual(fills, {"all": "url(#on20)", "main": "url(#on20)", "f": "url(#on25)", "w": "#6aa5f5"})

    def test_a_prefix_writes_the_process_and_each_thread(self):
        self.combine("app-7/7;main;f 49\ncuda-EvtHandlr-7/8;g 49", "../a b-7/9;h 1000000", "-d1", "-o", "out")
        names = ["out", "out_thread_7_main", "out_thread_8_cuda-event", "out_thread_9____a_b"]
        self.assertCountEqual(
            [path.name for path in self.folder.glob("out*")],
            [f"{name}.{ending}" for name in names for ending in ("folded", "svg", "txt")],
        )
        self.assertEqual(
            parse((self.folder / "out.folded").read_text()), dict.fromkeys(["main;f_[c]", "g_[c]", "h_[o]"], 10**6)
        )
        self.assertRegex((self.folder / "out.txt").read_text(), r"Total time +3.000 s.*\nCoverage +100.0%, reasonable")


TARGET = """
import sys, threading, time
def work(name, seconds):
    with open(f"/proc/self/task/{threading.get_native_id()}/comm", "w") as file:
        file.write(name)
    print(threading.get_native_id(), flush=True)
    time.sleep(seconds)
work("app", 0)
for line in sys.stdin:
    threading.Thread(target=work, args=(line.strip(), 600), daemon=True).start()
"""


class Live(CommandTest):
    def setUp(self):
        super().setUp()
        self.tools = self.folder / "my tools; $HOME"
        self.install("profile-bpfcc", "offcputime-bpfcc")
        self.environment |= {"PATH": str(self.tools), "CALLS": str(self.folder / "calls")}
        self.target = subprocess.Popen(
            [sys.executable, "-c", TARGET], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        self.enterContext(self.target)
        self.addCleanup(self.target.kill)
        self.target.stdout.readline()

    def tearDown(self):
        for pid in (pid for words in self.calls() for pid in words[:2]):
            self.wait_for(lambda pid=pid: not self.is_running(pid))

    @staticmethod
    def is_running(pid):
        try:
            return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return False

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def install(self, *names):
        for name in names:
            self.write(
                self.tools / name, f"#!{sys.executable}\n" + (ROOT / "tests/support/collector.py").read_text()
            ).chmod(0o755)

    def add_thread(self, name):
        self.target.stdin.write(name + "\n")
        return int(self.target.stdout.readline())

    def calls(self):
        log = self.folder / "calls"
        return [line.split() for line in log.read_text().splitlines()] if log.exists() else []

    def start(self, collectors, *words):
        words = [SQTTLUA, "wallclock", str(self.target.pid), *words]
        process = subprocess.Popen(
            words,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.wait_for(lambda: len(self.calls()) == collectors)
        return process

    def test_one_thread_with_either_family(self):
        pid = str(self.target.pid)
        done = self.sqttlua("wallclock", "--pid", pid, "-d1", "-f100", "-m20")
        self.assertEqual(parse(done.stdout), {"main;calc_[c]": 100000, "main;read;schedule_[o]": 50000})
        (raw,) = self.folder.glob(f"wallclock_{pid}_*_raw")
        self.assertEqual((raw / f"{pid}.on.folded").read_text(), ON)
        self.install("oncputime", "offcputime")
        self.sqttlua("wallclock", pid, "-d1", "-m20", "--on-collector", self.tools / "oncputime")
        self.assertCountEqual(
            [" ".join(words[2:]) for words in self.calls()],
            [
                f"profile-bpfcc -p {pid} -F 100 -f 1",
                f"offcputime-bpfcc -p {pid} -m 20 -f 1",
                f"oncputime -p {pid} -F 49 -f 1",
                f"offcputime -p {pid} -m 20000 -f 1",
            ],
        )

    def test_each_thread_has_its_files_also_one_born_later(self):
        first = self.add_thread("io/pool")
        process = self.start(4, "-d4", "-f100", "-o", "out")
        second = self.add_thread("cuda0")
        process.communicate()
        self.assertEqual(process.returncode, 0)
        names = [f"{self.target.pid}_main", f"{first}_io_pool", f"{second}_cuda-compute"]
        self.assertCountEqual(
            [path.name for path in self.folder.glob("*.svg")],
            ["out.svg", *(f"out_thread_{name}.svg" for name in names)],
        )
        whole = (self.folder / "out.folded").read_text()
        self.assertEqual(parse(whole), {"main;calc_[c]": 300000, "main;read;schedule_[o]": 150000})
        again = [
            "--on",
            *self.folder.glob("out_raw/*.on.folded"),
            "--off",
            *self.folder.glob("out_raw/*.off.folded"),
            "-f100",
        ]
        self.assertEqual(self.sqttlua("wallclock", *again).stdout, whole)
        self.assertCountEqual(
            [row["thread"] for row in self.json("wallclock", *again)["rows"]], [self.target.pid, first, second]
        )

    def test_many_threads_share_one_pair_and_are_told_apart_by_name(self):
        for name in ("worker", "worker", "eal-intr-thread"):
            self.add_thread(name)
        report = self.json("wallclock", self.target.pid, "-d1", "-f100", "--max-threads=2")
        self.assertEqual(len(self.calls()), 2)
        self.assertEqual(
            {row["role"]: row["total_us"] for row in report["rows"]},
            {"worker": 300000, "main": 150000, "dpdk-interrupt": 150000},
        )
        self.assertEqual(report["summary"]["coverage"], 0.15)

    def test_what_was_collected_is_kept_however_it_stops(self):
        for stop, reason in (
            (lambda process: os.killpg(process.pid, signal.SIGINT), "it was interrupted"),
            (lambda process: process.terminate(), "it was interrupted"),
            (lambda _: self.target.kill(), "the process ended"),
        ):
            process = self.start(len(self.calls()) + 2, "-d600", "--format=json")
            stop(process)
            output, messages = process.communicate()
            summary = json.loads(output)["summary"]
            self.assertEqual((process.returncode, summary["total_us"]), (0, 254082))
            self.assertLess(summary["duration_s"], 600)
            self.assertIn(reason, messages)

    def test_a_collector_that_ignores_ctrl_c_yields_to_a_second(self):
        self.environment["OFF_MODE"] = "deaf"
        process = self.start(2, "-d600")
        process.send_signal(signal.SIGINT)
        self.wait_for(lambda: any(path.read_text() for path in self.folder.glob("*_raw/*.on.folded")))
        process.send_signal(signal.SIGINT)
        output, messages = process.communicate()
        self.assertEqual(parse(output), {"main;calc_[c]": 204082})
        self.assertIn("offcputime-bpfcc did not finish", messages)

    def test_the_collectors_die_with_a_killed_sqttlua(self):
        process = self.start(2, "-d600")
        process.kill()
        process.communicate()
        for collector, helper, *_ in self.calls():
            self.wait_for(lambda collector=collector: not self.is_running(collector))
            os.kill(int(helper), signal.SIGKILL)

    def test_failures_say_what_to_do(self):
        pid = self.target.pid
        self.environment["ON_MODE"] = "denied"
        report = self.json("wallclock", pid, "-d1")
        self.assertEqual((report["summary"]["on_us"], report["summary"]["off_us"]), (None, 50000))
        self.assertTrue(any(re.search("profile-bpfcc failed.*sudo", note) for note in report["notes"]))
        self.environment["OFF_MODE"] = "denied"
        self.assertRegex(self.refusal("wallclock", pid), "nothing was collected.*sudo")
        self.environment |= {"ON_MODE": "silent", "OFF_MODE": "silent"}
        self.assertIn("neither ran nor ended a wait", self.refusal("wallclock", pid, "-d1"))
        self.assertIn("gone: cannot run: No such file", self.refusal("wallclock", pid, "--off-collector=gone"))
        self.assertIn("apt install bpfcc-tools", self.refusal("wallclock", pid, "--collectors=eunomia"))
        self.assertIn("there is no process", self.refusal("wallclock", 2**22 + 1))

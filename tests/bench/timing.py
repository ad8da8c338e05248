"""Runs commands in turns, so that a busy machine slows all alike, and keeps their times and peak memory."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

Words = list[str | Path]


@dataclass
class Contender:
    label: str
    command: Words
    other: Contender | None = None  # the same command, with another build of the program
    times_itself: bool = False  # it prints its seconds, which leave out its start-up
    wall_times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    peak_megabytes: float = 0

    def run(self, scratch: Path) -> None:
        for leftover in scratch.glob("out.*"):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        start = time.perf_counter()
        child = subprocess.Popen(self.command, stdout=subprocess.PIPE if self.times_itself else subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, self.command)
        self.wall_times.append(float(child.stdout.read()) if child.stdout else time.perf_counter() - start)
        self.cpu_times.append(usage.ru_utime + usage.ru_stime)

    def warm_up(self, scratch: Path) -> None:
        self.wall_times, self.cpu_times = [], []
        # A child of this script would start out with Python's memory counted as its own.
        report = scratch / "peak"
        subprocess.run(["time", "-f", "%M", "-o", report, *self.command], stdout=subprocess.DEVNULL, check=True)
        self.peak_megabytes = int(report.read_text()) / 1024

    def count_instructions(self, scratch: Path) -> int:
        report = scratch / "callgrind"
        words: Words = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={report}", *self.command]
        subprocess.run(words, stdout=subprocess.DEVNULL, check=True)
        return int(report.read_text().rpartition("totals:")[2])

    @property
    def seconds(self) -> float:
        return statistics.median(self.wall_times)

    def cpu_over(self, other: Contender) -> float:
        """The median of the ratios within each round, which a change in the machine's load moves least."""
        return statistics.median(own / theirs for own, theirs in zip(self.cpu_times, other.cpu_times, strict=True))

    def serial_share(self) -> float:
        """Of a command with two threads: for so much of its CPU time, the other thread did nothing."""
        return statistics.median(2 * wall / cpu - 1 for wall, cpu in zip(self.wall_times, self.cpu_times, strict=True))

    def beside_other(self) -> str:
        """The last columns of its row."""
        own = f" {self.peak_megabytes:8.1f}"
        if not self.other:
            return own
        ratios = f"{self.seconds / self.other.seconds:12.2f}x {self.cpu_over(self.other):6.2f}x"
        return f"{own} {ratios} {self.other.peak_megabytes:11.1f}"


LAST_HEADINGS = f" {'peak MB':>8} {'time / other':>13} {'CPU':>7} {'its peak MB':>11}"


def take_turns(contenders: list[Contender], rounds: int, scratch: Path) -> None:
    everyone = [own for contender in contenders for own in (contender, contender.other) if own]
    for contender in everyone:
        contender.warm_up(scratch)
    for turn in range(rounds):
        # A command pays for what the one before it left behind, such as pages to write back. So the order turns round.
        for contender in reversed(everyone) if turn % 2 else everyone:
            contender.run(scratch)

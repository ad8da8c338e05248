"""Runs that are long enough for every thread to have work. The captures are synthetic."""

import random
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from support.builder import EXIT, Wave, enter, listing, point, write_trace
from support.harness import HAS_SANITIZERS, SQTTLUA, CommandTest

CODE = listing(
    "global_load_dword v0, v[2:3], off",
    "v_add_f32_e32 v1, v1, v1",
    "s_waitcnt vmcnt(0)",
    "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]",
    "s_barrier",
    "s_cbranch_scc1 65530",
    "s_endpgm",
)
ITERATIONS, PERIOD = 1000, 400
DIAGNOSIS = "while true do sqtt.emit('advise', sqtt.open('%s', { jobs = 8 }), '/dev/null') sqtt.note 'ready' end"


def wave_at(chance, **place):
    """All waves leave the barrier together, and come to it at any time."""
    rows, words = [], []
    for now in range(8, ITERATIONS * PERIOD, PERIOD):
        release = now + PERIOD - 8
        words += [(now, enter(1)), (now + 4, point(2)), (now + 8, chance.randrange(99)), (now + 40, EXIT)]
        for line in range(1, 5):
            stall = 4 * chance.randrange(20 if line == 3 else 4)
            rows.append((now, 6, stall, stall + 4, line))
            now += stall + 4
        rows += [(now, 9, release - now, release - now, 5), (release, 7, 0, 4, 6)]
    end = ITERATIONS * PERIOD + 8
    return Wave(0, end + 4, words, [*rows, (end, 9, 0, 4, 7)], **place)


class Threads(CommandTest):
    @classmethod
    def setUpClass(cls):
        chance = random.Random(1)
        waves = [wave_at(chance, se=i // 8, simd=i % 4, slot=i // 4 % 2) for i in range(32)]
        cls.capture = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_trace(cls.capture / "ui", waves, CODE, funcmap="U:1:body\nP:2:value\nR:2:extra_payload_count=1\n")

    def test_output_is_the_same_bytes_with_any_number_of_threads(self):
        for words in (
            "advise --format json",
            "whatif --edit defer=global_load --edit remove=v_add --format json --se 0",
            "elapsed --format json --store-mb 1",
            "loops --format json",
            "roofline --format json",
            "annotate --slot 1",
            "scopes",
            "perfetto --format json -o -",
            "perfetto --format pftrace -o -",
        ):
            with self.subTest(words):
                command = [SQTTLUA, *words.split(), self.capture, "-q"]
                outputs = {
                    subprocess.check_output([*command, f"-j{jobs}"], env=self.environment) for jobs in (1, 2, 64)
                }
                self.assertEqual(len(outputs), 1)

    def test_rows_that_other_threads_write_are_all_there_in_order(self):
        written = "capture:markers():write(io.stdout, '${time} ${payload}', ';') return"
        by_hand = """local rows = {}
            for i, time, payload in capture:markers():each('time', 'payload') do
              rows[i] = time .. ' ' .. (payload and payload[1] or '')
            end
            io.write(table.concat(rows, ';')) return"""
        expected = self.sqttlua("-e", by_hand, self.capture).stdout
        self.assertEqual(expected.count(";") + 1, 32 * ITERATIONS * 3)
        self.assertTrue(self.sqttlua("-e", written, self.capture, "-j4").stdout == expected)

    def test_ctrl_c_ends_it_at_any_stage(self):
        for delay in range(0, 100, 20):
            command = [SQTTLUA, "-e", DIAGNOSIS % self.capture]
            with subprocess.Popen(command, env=self.environment, stderr=subprocess.PIPE) as process:
                self.assertIn(b"ready", process.stderr.readline())
                time.sleep(delay / 1000)
                process.send_signal(signal.SIGINT)
                self.assertEqual(process.wait(60), -signal.SIGINT)

    @unittest.skipIf(HAS_SANITIZERS, "a sanitizer needs terabytes of addresses")
    def test_under_any_cap_on_memory_it_is_right_or_says_so(self):
        for report in ("elapsed", "roofline", "perfetto --format pftrace -o -"):
            command = [SQTTLUA, *report.split(), self.capture, "-q", "-j8"]
            whole, outcomes = subprocess.check_output(command, env=self.environment), set()
            for megabytes in (*range(16, 100, 5), 1000):
                capped = ["prlimit", f"--as={megabytes << 20}", *command]
                done = subprocess.run(capped, capture_output=True, check=False, env=self.environment, timeout=60)
                outcomes.add(done.returncode)
                if done.returncode == 0:
                    self.assertTrue(done.stdout == whole, (report, megabytes))
                elif done.returncode != 127:  # The loader's, when the libraries do not fit.
                    self.assertEqual((done.returncode, b"memory" in done.stderr), (1, True), done.stderr)
            self.assertLessEqual({0, 1}, outcomes)

"""Captures do not change, views narrow them, and a wave file is parsed once."""

import base64
import ctypes
import gzip
import os
import re
import shutil
import struct
from collections import Counter

from support.builder import EXIT, Wave, enter, write_trace
from support.harness import EXAMPLE, CommandTest

CODE = [("; _Z4gemmPfi", ""), ("v_add_f32 v0, v1, v2", "k.hip:1"), ("s_barrier", "k.hip:2")]
FIVE_QUESTIONS = (
    "return #capture:instructions(), #capture:loops(), #capture:waits(), #capture:matrix(), "
    "#capture:view { simd = 1 }:iterations(), capture:stacks { by = 'loops' }:total()"
)


def waves_of(count, length=4):
    ran = [(10 * step, 6, 0, 4, 1 + step % 2) for step in range(length)]
    words = [(1, enter(1)), (9, EXIT)]
    return [Wave(0, 10 * length, words, ran, simd=number % 4, slot=number // 4) for number in range(count)]


class TwoDomains(CommandTest):
    def setUp(self):
        super().setUp()
        for name, count in (("a", 2), ("ab", 6)):
            write_trace(self.folder / "c" / name, waves_of(count), CODE, funcmap="U:1:work\n")

    def value(self, code, *words):
        return self.json("-e", code, "c", *words)


class Views(TwoDomains):
    def test_a_table_keeps_its_domains(self):
        code = """
            local all, inside = capture:instructions(), capture:view({ domain = "a" }):instructions()
            return { #all, #inside, #capture:instructions() }"""
        self.assertEqual(self.value(code), [32, 8, 32])

    def test_a_view_gives_what_opening_with_its_options_gives(self):
        cases = {
            "simd = { 0, 1 }": ["--simd=0,1"],
            "slot = 1, domain = 'ab'": ["--slot=1", "--domain=ab"],
            "regions = 'barriers'": ["--region=barriers"],
            "no_demangle = true": ["--no-demangle"],
            "shard = '2/2'": ["--shard=2/2"],
        }
        for options, words in cases.items():
            for table in ("waves", "scopes", "waits", "code"):
                with self.subTest(options=options, table=table):
                    viewed = self.rows(
                        f"local _ = #capture:{table}() return capture:view {{ {options} }}:{table}()", "c"
                    )
                    self.assertTrue(viewed)
                    self.assertEqual(viewed, self.rows(f"capture:{table}()", "c", *words))

    def test_filters_add_up_and_leave_the_capture_alone(self):
        code = "return { #capture:view { simd = { 1, 2 } }:waves(), #capture:waves(), capture.options.simd }"
        self.assertEqual(self.value(code, "--simd=0,1"), [3, 6, [0, 1]])

    def test_a_view_cannot_have_a_misspelt_option(self):
        self.assertIn("did you mean 'simd'", self.refusal("-e", "capture:view { smid = 1 }", "c"))

    def test_the_page_shows_regions(self):
        write_trace(self.folder / "bare", [Wave(0, 40, [], waves_of(1)[0].instructions)], CODE)
        pages = [self.sqttlua("html", "bare", *words).stdout for words in ([], ["--region=barriers"])]
        self.assertEqual([b"before any barrier" in page_data(page) for page in pages], [False, True])

    def test_reopening_a_replaced_archive_leaves_the_first_capture_alone(self):
        for name in ("a", "ab"):
            shutil.make_archive(str(self.folder / name), "gztar", self.folder / "c", name)
        code = """
            local first = sqtt.open "a.tar.gz"
            assert(os.rename("ab.tar.gz", "a.tar.gz"))
            local second = sqtt.open "a.tar.gz"
            return { #second:instructions(), #first:instructions() }"""
        self.assertEqual(self.json("-e", code), [24, 8])


def page_data(page):
    blobs = re.findall(r'<script type="application/gzip" id="[^"]*">([^<]*)', page)
    return b"".join(gzip.decompress(base64.b64decode(blob)) for blob in blobs)


class PartialSums(TwoDomains):
    def test_sums_over_absent_files(self):
        sums = {
            "capture:instructions():sum 'duration'": (128, 112),
            "capture:instructions():group({ n = 'count' }):sum 'n'": (32, 28),
            "capture:instructions():derive('x', function(n) return 2 * n end, 'duration'):sum 'x'": (256, 224),
            "capture:instructions():collect():group({ by = 'line', n = 'count' }):sort('n'):sum 'n'": (32, 28),
            "capture:waits():sum 'latency'": (128, 112),
            "capture:scopes():sum 'cycles'": (64, 48),
        }
        for code, (whole, _) in sums.items():
            self.assertEqual(self.sqttlua("-e", code, "c").stdout, f"{whole}\n", code)
        (self.folder / "c/a/se0_sm0_sl0_wv0.json").unlink()
        (self.folder / "c/a/shaderdata_0_0.json").unlink()
        for code, (_, rest) in sums.items():
            self.assertEqual(self.sqttlua("-e", code, "c").stdout, f"≥{rest}\n", code)
        self.assertEqual(self.sqttlua("-e", "capture:instructions():sum 'duration'", "c", "--domain=ab").stdout, "96\n")

    def test_damage_that_shows_only_at_the_end_of_a_scan(self):
        self.write("c/ab/se0_sm3_sl0_wv0.json", '{"wave":{"cu":1,"instructions":[[0,6')
        done = self.sqttlua("-e", "capture:instructions():group { n = 'count' }", "c", "--keep-going")
        self.assertIn("≥28", done.stdout)


class DecodingOnce(CommandTest):
    def opens(self, folder, *words):
        """How often the command opened each wave file. Closes are watched too, since equal events in a row merge."""
        libc, opened, closed = ctypes.CDLL(None), 0x20, 0x10
        watcher = libc.inotify_init1(os.O_NONBLOCK)
        self.addCleanup(os.close, watcher)
        self.assertGreater(libc.inotify_add_watch(watcher, bytes(folder), opened | closed), 0)
        self.sqttlua(*words)
        events, counts = os.read(watcher, 1 << 20), Counter()
        while events:
            _, mask, _, length = struct.unpack_from("iIII", events)
            name, events = events[16 : 16 + length], events[16 + length :]
            if mask & opened and b"_wv" in name:
                counts[name] += 1
        return counts

    def test_each_wave_file_is_opened_once(self):
        trace = self.copy_example()
        count = len(list(trace.glob("*_wv*.json")))
        for words in (
            ["summary"],
            ["waits"],
            ["html"],
            ["matrix"],
            ["diff", "--by=loops", EXAMPLE],
            ["-e", FIVE_QUESTIONS],
        ):
            with self.subTest(words[0]):
                self.assertEqual(list(self.opens(trace, *words, "capture").values()), [1] * count)

    def test_a_small_store_changes_nothing(self):
        trace = write_trace(self.folder / "t", waves_of(8, length=20_000), CODE)
        self.assertEqual(list(self.opens(trace, "summary", "t", "--store-mb=1").values()), [1] * 8)
        expected = self.json("summary", "t")
        self.assertEqual(self.json("summary", "t", "--store-mb=1"), expected)
        self.assertEqual(self.json("summary", "t", "--one-pass"), expected)
        self.environment["TMPDIR"] = str(self.folder / "absent")
        self.assertEqual(self.json("summary", "t", "--store-mb=1"), expected)

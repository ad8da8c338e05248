"""From records to marker stacks, scopes and payloads."""

import random
import re
import shutil
import sys
from collections import Counter
from fractions import Fraction

from support.builder import EXIT, Wave, edit_json, enter, point, write_trace
from support.harness import MARKER_CASES, ROOT, CommandTest
from support.make_capture import elf_with_funcmap

PREFIX = "code_object_2;_Z4gemmPfi"
FUNCMAP = "K:_Z4gemmPfi\nU:1:a\nU:2:b\nU:3:c\nP:4:tick\nP:5:datum\nR:5:extra_payload_count=2\n"
NAMES = {1: "a", 2: "b", 3: "c", 4: "tick", 5: "datum"}


def model(wave, whole_wave):
    """The intervals of one wave as (stack, cycles), and its scopes, straight from the format's rules."""
    intervals, scopes, stack, since, skip = [], [], [], wave.begin, 0

    def spend(time):
        if time > since and (stack or whole_wave):
            intervals.append((";".join([PREFIX, *(name for name, _ in stack)]), time - since))

    def leave(time, was_open):
        name, start = stack.pop()
        scopes.append((name, start, time, len(stack), was_open))

    for time, word, flags in wave.words:
        if flags & 2:
            continue
        if skip:
            skip -= 1
            continue
        marker, exits, enters = word >> 2, word & 1, word & 2
        skip = 2 if marker == 5 else 0
        if not (exits and stack or enters and (marker or exits)):
            continue
        spend(time)
        since = time
        if exits and stack:
            leave(time, False)
        if enters:
            stack.append((NAMES.get(marker, f"event#{marker}"), time))
    if whole_wave:
        spend(wave.end)
    while stack:
        leave(wave.end if whole_wave else since, True)
    return intervals, scopes


def random_waves(seed):
    rng, waves = random.Random(seed), []
    for se, simd in ((0, 0), (0, 1), (3, 0)):
        now = rng.randrange(100)
        for _ in range(6):
            wave = Wave(now, None, se=se, simd=simd)
            for _ in range(rng.randrange(1, 60)):
                now += rng.choice((0, 4, 8, 100))
                word = rng.choice((EXIT, EXIT, rng.randrange(8 << 2)))
                wave.words.append((now, word, rng.choice((0, 0, 0, 1, 2))))
            wave.words.append((now, point(4), 0))
            wave.end = now = now + 12
            waves.append(wave)
    return waves


class Cases(CommandTest):
    def test_each_case_gives_its_expected_lines(self):
        cases = sorted(MARKER_CASES.iterdir())
        self.assertEqual(len(cases), 14)
        for case in cases:
            with self.subTest(case.name):
                printed = self.sqttlua("folded", case, "--no-demangle").stdout
                self.assertEqual(printed, (case / "expected.folded").read_text())

    def test_generated_captures_give_their_true_stacks_with_any_number_of_threads(self):
        for number, flags in enumerate(
            [[], ["--indent"], ["--domains=3"], ["--start=9007199254740993"], ["--records=90000", "--engines=1"]]
        ):
            with self.subTest(flags):
                capture = self.folder / str(number)
                self.run_program(sys.executable, ROOT / "tests/support/make_capture.py", capture, *flags)
                outputs = {self.sqttlua("folded", capture, "--no-demangle", "-j", jobs).stdout for jobs in (1, 2, 7)}
                self.assertEqual(len(outputs), 1)
                self.assertCountEqual(outputs.pop().splitlines(), (capture / "truth.folded").read_text().splitlines())

    def test_raw_clock_leaves_times_as_recorded(self):
        stacks = self.folded(MARKER_CASES / "packed-clock", "--no-demangle", "--raw-clock")
        self.assertEqual(stacks, {PREFIX + ";a": 520, PREFIX + ";b": 440})


class RandomWords(CommandTest):
    def test_stacks_and_scopes_follow_the_rules(self):
        for seed in range(12):
            waves, whole_wave = random_waves(seed), seed % 2 == 1
            trace = write_trace(self.folder / str(seed) / "t", waves, funcmap=FUNCMAP)
            cycles, counts, scopes = Counter(), Counter(), []
            for wave in waves:
                intervals, own_scopes = model(wave, whole_wave)
                scopes += own_scopes
                for stack, length in intervals:
                    cycles[stack] += length
                    counts[stack] += 1
            with self.subTest(seed):
                flags = ["--no-demangle"] + ["--whole-wave"] * whole_wave
                ordered = sorted(cycles, key=lambda stack, cycles=cycles: (-cycles[stack], stack))
                expected = [f"{s} {cycles[s]} {counts[s]} {round(Fraction(cycles[s], counts[s]))}" for s in ordered]
                self.assertEqual(self.sqttlua("folded", trace, "--counts", *flags).stdout.splitlines(), expected)
                rows = self.rows(f"capture:scopes {{ whole_wave = {str(whole_wave).lower()} }}", trace)
                self.assertCountEqual([(r["name"], r["start"], r["stop"], r["depth"], r["open"]) for r in rows], scopes)

    def test_records_out_of_order_are_sorted(self):
        waves = [Wave(0, 99, [(10, enter(1)), (20, enter(2)), (35, EXIT), (50, EXIT)])]
        trace = write_trace(self.folder / "t", waves, funcmap=FUNCMAP)
        edit_json(trace / "shaderdata_0_0.json", lambda document: document["records"].reverse())
        self.assertEqual(self.folded(trace, "--no-demangle"), {PREFIX + ";a": 25, PREFIX + ";a;b": 15})
        self.assertEqual(self.diagnostics(trace), {"records-out-of-order": 1})


class Scopes(CommandTest):
    def test_the_report_counts_a_recursive_scope_once(self):
        words = [
            (0, enter(1)),
            (10, enter(1)),
            (20, enter(2)),
            (50, EXIT),
            (60, EXIT),
            (100, EXIT),
            (110, enter(1)),
            (117, EXIT),
        ]
        rows = self.json("scopes", write_trace(self.folder / "t", [Wave(0, 200, words)], funcmap=FUNCMAP))["rows"]
        self.assertEqual(
            rows,
            [
                {"name": "a", "calls": 3, "total": 107, "self": 77, "min": 7, "median": 50, "max": 100, "open": 0},
                {"name": "b", "calls": 1, "total": 30, "self": 30, "min": 30, "median": 30, "max": 30, "open": 0},
            ],
        )

    def test_damage_is_counted_once_however_often_it_is_read(self):
        words = [(1, EXIT), (2, enter(9)), (3, point(4), 2), (4, enter(1)), (9, point(5)), (10, 7)]
        trace = write_trace(self.folder / "t", [Wave(0, None, words)], funcmap=FUNCMAP + "F:x\n")
        found = self.rows(
            "(function() capture:stacks() local _ = #capture:scopes() return capture:diagnostics() end)()", trace
        )
        self.assertEqual(
            {row["name"]: row["count"] for row in found},
            {
                "unmatched-exit": 1,
                "unknown-marker": 1,
                "trap-record": 1,
                "open-scope": 2,
                "payload-cut-short": 1,
                "launch-without-retire": 1,
                "malformed-funcmap-row": 1,
            },
        )

    def test_scopes_beyond_the_depth_limit_are_counted_and_their_time_is_kept(self):
        words = [(i, enter(1)) for i in range(4100)] + [(4100 + i, EXIT) for i in range(4100)]
        trace = write_trace(self.folder / "t", [Wave(0, 9000, words)], funcmap=FUNCMAP)
        self.assertEqual(self.diagnostics(trace), {"scope-too-deep": 4})
        self.assertEqual(
            self.sqttlua("-e", "capture:stacks():total(), #capture:scopes()", trace).stdout, "8199\t4096\n"
        )

    def test_filters_choose_waves(self):
        waves = [
            Wave(0, 999, [(0, enter(1)), (1 << i, EXIT)], se=se, cu=cu, simd=simd, slot=slot, kernel=kernel)
            for i, (se, cu, simd, slot, kernel) in enumerate(
                [(0, 0, 0, 0, 1), (1, 0, 0, 0, 1), (0, 130, 0, 0, 1), (0, 0, 3, 0, 1), (0, 0, 0, 15, 2)]
            )
        ]
        trace = write_trace(self.folder / "t", waves, kernels=["_Z4gemmPfi", "_Z5scalev"], funcmap=FUNCMAP)
        for flags, cycles in [
            (["--se", "1"], 2),
            (["--cu=130"], 4),
            (["--simd", "1-3"], 8),
            (["--slot", "15"], 16),
            (["--wave", "15"], 16),
            (["--kernel", "scale()"], 16),
            (["--kernel", "_Z5"], 16),
            (["--se", "0", "--cu", "0,7"], 25),
        ]:
            with self.subTest(flags):
                self.assertEqual(sum(self.folded(trace, *flags).values()), cycles)
                self.assertEqual(len(self.rows("capture:records()", trace, *flags)), 2 * cycles.bit_count())


class Payloads(CommandTest):
    def accesses(self, kind, words):
        block = [point(1), 0x8000_0005, 0xFFFF_FFFF, *words]
        wave = Wave(0, 999, [(10 + i, word) for i, word in enumerate(block)])
        trace = write_trace(self.folder / kind / "t", [wave], funcmap=f"W:32\nP:1:addr_trace_{kind}@k.hip:7\n")
        rows = self.rows("capture:accesses()", trace)
        self.assertEqual(
            [(r["lane"], r["active_lanes"], r["kind"], r["source"]) for r in rows],
            [(lane, 3, kind, "k.hip:7") for lane in (0, 2, 31)],
        )
        return [(r["address"], r["base"], r["offset"], r["index"]) for r in rows]

    def test_each_kind_of_address_block(self):
        lanes, base = (0, 2, 31), 0x1234_0000_1000 + 64
        wide = [word for lane in range(32) for word in (8 * lane, 0x7F00)]
        buffer = [0x1000, 0xABCD_1234, 64, *range(0, 128, 4)]
        self.assertEqual(self.accesses("load", wide), [(0x7F00 << 32 | 8 * n, None, None, None) for n in lanes])
        self.assertEqual(self.accesses("ds_bpermute", range(32)), [(n, None, None, None) for n in lanes])
        self.assertEqual(self.accesses("buffer_store", buffer), [(base + 4 * n, base, 4 * n, None) for n in lanes])
        self.assertEqual(
            self.accesses("struct_buffer_atomic", [*buffer, *range(100, 132)]),
            [(None, base, 4 * n, 100 + n) for n in lanes],
        )

    def test_markers_carry_their_payloads(self):
        words = [
            (1, point(5)),
            (2, EXIT),
            (3, 9, 2),
            (4, 0x1_FFFF_FFFF),
            (5, enter(1)),
            (6, enter(2) | EXIT),
            (7, EXIT),
        ]
        rows = self.rows("capture:markers()", write_trace(self.folder / "t", [Wave(0, 9, words)], funcmap=FUNCMAP))
        self.assertEqual(
            [(row["time"], row["action"], row["name"], row["payload"]) for row in rows],
            [
                (1, "point", "datum", [1, 0xFFFF_FFFF]),
                (5, "enter", "a", None),
                (6, "switch", "b", None),
                (7, "exit", None, None),
            ],
        )


class Names(CommandTest):
    def stack_of(self, symbol, code=None):
        wave = Wave(0, 9, [(1, enter(1)), (5, EXIT)])
        trace = write_trace(self.folder / "t", [wave], code, kernels=[symbol], funcmap=f"K:{symbol}\nF:1:{symbol}\n")
        return next(iter(self.folded(trace))).split(";")[1:]

    def test_a_symbol_over_1024_bytes_is_demangled(self):
        spaces = [f"space{i:03}" for i in range(200)]
        symbol = "_ZN" + "".join(f"{len(space)}{space}" for space in spaces) + "1fEi"
        self.assertEqual(self.stack_of(symbol), ["::".join(spaces) + "::f(int)"] * 2)

    def test_a_refused_symbol_takes_the_name_on_its_label(self):
        symbol = "_Z1fIiTnNSt9enable_ifIXrefusedEE"
        self.assertEqual(self.stack_of(symbol, [("; " + symbol, "void f<int>()")]), ["void f<int>()"] * 2)

    def test_a_refused_symbol_without_a_label_stays(self):
        self.assertEqual(self.stack_of("_Z1fIrefused"), ["_Z1fIrefused"] * 2)

    def test_a_kernel_in_two_code_objects_is_reported_until_one_is_chosen(self):
        trace = write_trace(self.folder / "t", [Wave(0, 9, [(1, enter(1)), (5, EXIT)])], funcmap=FUNCMAP)
        other = self.folder / "1_gfx942_code_object_id_7.out"
        other.write_bytes(elf_with_funcmap("K:_Z4gemmPfi\nU:1:other\n"))
        self.assertEqual(self.diagnostics(trace), {"ambiguous-code-object": 1, "funcmap-conflict": 1})
        self.assertEqual(
            self.folded(trace, "--strict", "--code-objects", other), {"code_object_7;gemm(float*, int);other": 4}
        )

    def test_a_kernel_named_by_address_is_found_among_the_symbols_of_a_real_code_object(self):
        path = shutil.copy(ROOT / "tests/data/objects/two_kernels.elf", self.folder / "1_gfx950_code_object_id_5.out")
        symbols = self.run_program("readelf", "-sW", path).stdout
        start = int(re.search(r": (\w+) +\d+ FUNC .* _Z5scalePfi\n", symbols)[1], 16)
        wave = Wave(0, 9, [(1, enter(1)), (5, EXIT)])
        trace = write_trace(self.folder / "t", [wave], kernels=[f"5 / {start + 8:#x}"])
        self.assertEqual(self.folded(trace, "--strict"), {"code_object_5;scale(float*, int);body": 4})

    def test_funcmap_rows_end_at_nul_and_cr_and_can_be_read_from_an_object_alone(self):
        path = self.folder / "lone.elf"
        path.write_bytes(elf_with_funcmap("F:1:_Z1fv@a.h:1 -> b.h:2\r\nZ:future\0U:2:x::y@z\0K:k"))
        self.assertEqual(
            [
                (r["code_object"], r["id"], r["kind"], r["name"], r["source"])
                for r in self.json("funcmap", path, "--strict")["rows"]
            ],
            [
                (None, None, "kernel", "k", None),
                (None, 1, "function", "f()", "a.h:1 -> b.h:2"),
                (None, 2, "user", "x::y@z", None),
            ],
        )

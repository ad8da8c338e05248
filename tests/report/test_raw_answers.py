"""Raw traces against AMD's decoder, as published, and against the reference decoders on random streams."""

import importlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

from support.harness import CommandTest
from support.raw_writer import IMMED, JUMP, MESSAGE, NEXT, VALU, Gfx9, Rdna, category_of

DATA = Path(os.environ.get("SQTTLUA_TEST_DATA") or "/nonexistent")
CATEGORIES = [
    "none",
    "smem",
    "salu",
    "vmem",
    "flat",
    "lds",
    "valu",
    "jump",
    "next",
    "immed",
    "context",
    "message",
    "bvh",
]
ROWS = """capture:instructions { unmatched = true }
    :select("domain", "se", "cu", "simd", "slot", "time", "category", "stall", "duration", "address")"""


def reference(name):
    if not (DATA.parent / "tools" / f"{name}.py").exists():
        raise unittest.SkipTest("there are no reference decoders beside SQTTLUA_TEST_DATA")
    sys.path.append(str(DATA.parent / "tools"))
    return importlib.import_module(name)


class RawTest(CommandTest):
    def tuples(self, expression, *words):
        return [tuple(row.values()) for row in self.rows(expression, *words)]

    def rows_by_slot(self, *words):
        slots = defaultdict(list)
        for *slot, time, category, stall, duration, address in self.tuples(ROWS, *words):
            number = CATEGORIES.index(category) if category in CATEGORIES else 14
            slots[tuple(slot)].append((time, number, stall, duration, address))
        return slots

    def assert_same_slots(self, ours, expected):
        self.assertEqual(sorted(ours), sorted(expected))
        for slot, rows in expected.items():
            first = next((pair for pair in zip(ours[slot], rows, strict=False) if pair[0] != pair[1]), None)
            self.assertEqual((first, len(ours[slot])), (None, len(rows)), slot)


def published_rows(capture):
    slots = defaultdict(list)
    for folder in capture.glob("ui_output*"):
        addresses = {row[2]: row[5] for row in json.loads((folder / "code.json").read_text())["code"] or [] if row[2]}
        waves = [
            (int(path.name[2:].split("_")[0]), json.loads(path.read_text())["wave"]) for path in folder.glob("se*_wv*")
        ]
        for se, wave in sorted(waves, key=lambda pair: pair[1]["begin"]):
            rows = [(*row[:4], addresses.get(row[4])) for row in wave["instructions"]]
            slots[folder.name, se, wave["cu"], wave["simd"], wave["slot"]] += rows
    return slots


class Published(RawTest):
    @classmethod
    def setUpClass(cls):
        if not (DATA / "raw").is_dir():
            raise unittest.SkipTest("SQTTLUA_TEST_DATA does not name the published captures")
        cls.unpacked = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for archive in (DATA / "raw").glob("*.tar.xz"):
            subprocess.run(["tar", "-xf", archive, "-C", cls.unpacked], check=True)

    def captures(self, pattern):
        return sorted({path.parent for path in self.unpacked.glob(f"{pattern}/**/ui_output*") if path.is_dir()})

    def test_every_row_of_radeon_is_the_published_one(self):
        captures = self.captures("gfx1*")
        self.assertEqual(len(captures), 19)
        for capture in captures:
            with self.subTest(capture.name):
                self.assert_same_slots(self.rows_by_slot(capture, "--from-raw"), published_rows(capture))

    def test_every_row_of_instinct_is_the_references_which_gives_the_published_ones(self):
        decoder, count = reference("raw_reference"), 0
        for capture in [*self.captures("gfx9*"), *self.unpacked.glob("gfx9-*")]:
            expected = defaultdict(list)
            for folder, (traces, _) in decoder.load(capture, None, False).items():
                name = folder.removeprefix("ui_output_") + "_ui" if capture.name.startswith("gfx9-") else folder
                for (se, simd, slot, _), wave in decoder.named_waves(traces).items():
                    rows = [(r.time, r.category, r.stall, r.duration, r.place[1] or None) for r in wave.rows]
                    expected[name, se, traces[se].cu, simd, slot] += rows
                    count += len(rows)
            with self.subTest(capture.name):
                self.assert_same_slots(self.rows_by_slot(capture, "--from-raw"), expected)
        self.assertEqual(count, 1_224_800)  # the sum of the table in the data's gfx9.md

    def test_launches_counters_clocks_and_the_other_simd_are_the_published_ones(self):
        seen = defaultdict(int)
        for capture in self.captures("*"):
            is_coarse = capture.name.startswith("gfx950-scaled")
            questions = {
                "waves": 'capture:waves():select("domain", "wave", "launched", "traced", "start", "stop")',
                "counters": "capture:counters()",
                "other SIMD": "capture:activity { bins = 50 }:where { simd = { missing = true } }",
            }
            if clocks := sorted(capture.glob("ui_output*/realtime.json")):
                pairs = [
                    (int(se[2:]), pair[0])
                    for se, own in json.loads(clocks[0].read_text()).items()
                    if "SE" in se
                    for pair in own
                ]
                calls = (
                    f'{{ capture:nanoseconds({cycle}, {{ se = {se}, domain = "{clocks[0].parent.name}" }}) or -1 }}'
                    for se, cycle in pairs
                )
                questions["clocks"] = f'sqtt.table({{ {", ".join(calls)} }}, {{ "ns" }})'
            for name, question in questions.items():
                ours, theirs = (self.tuples(question, capture, *words) for words in (["--from-raw"], []))
                if name == "waves" and is_coarse:
                    ours, theirs = ([(*row[:4], row[4] // 8, row[5] // 8) for row in rows] for rows in (ours, theirs))
                with self.subTest(capture=capture.name, what=name):
                    self.assertEqual(ours, theirs)
                seen[name] += len(theirs)
        self.assertTrue(all(seen[name] for name in ("waves", "counters", "other SIMD", "clocks")), seen)

    def test_check_finds_each_folder_equal_to_its_raw_files(self):
        for capture in [*self.captures("*"), self.unpacked / "gfx9-rocprofv2"]:
            slips = "opcodes" in capture.name or capture.name == "gfx12-barriers-many"
            report = self.json("check", capture, *["--strict"] * (not slips), status=3 * slips)
            with self.subTest(capture.name):
                self.assertEqual({row["status"] for row in report["rows"] if row["check"] == "raw-trace"}, {"ok"})

    def test_check_finds_the_raw_file_of_another_run(self):
        capture = shutil.copytree(self.unpacked / "gfx942-loads/width1-reuse1-waves1", self.folder / "run")
        other = next(self.unpacked.glob("gfx942-loads/width1-reuse1-waves4/host/*.att"))
        shutil.copy(other, next(capture.glob("host/*.att")))
        rows = self.json("check", "run", status=3)["rows"]
        self.assertEqual({row["status"] for row in rows if row["check"] == "raw-trace"}, {"contradictory"})

    def test_the_work_of_raw_traces_is_the_expected_work(self):
        twins = {
            "gfx950-scaled": "early-layout",
            "gfx950-counters": "gemm-counters",
            "gfx950-pytorch": "five-dispatches",
        }
        for name, twin in (twins | {"gfx942-loads/width15-reuse16-waves1": "nanobench"}).items():
            expected = json.loads((DATA / f"real/expected/work/{twin}.json").read_text())
            rows = self.json("roofline", self.unpacked / name, "--from-raw")["work"]
            self.assertTrue(rows)
            for row in rows:
                self.assertEqual({key: row[key] for key in expected[row["domain"]]}, expected[row["domain"]])

    def test_a_drained_pipeline_and_late_loads_are_found(self):
        small = self.unpacked / "gfx950-scaled-small-tiles"
        first = self.json("advise", small)["rows"][0]
        self.assertEqual((first["rule"], first["lines"][:2]), ("drained-pipeline", [537, 529]))
        self.assertEqual(self.json("roofline", small)["bounds"][0]["bound"], "latency")
        rules = {row["rule"] for row in self.json("advise", self.unpacked / "gfx950-scaled")["rows"]}
        self.assertEqual(rules & {"late-loads", "drained-pipeline"}, {"late-loads"})

    def test_conclusions_on_radeon_are_those_of_the_folder(self):
        for name in ("gfx11-gemm", "gfx11-lds-wmma", "gfx12-gemm-many", "gfx12-lds-wmma", "gfx12-asm-many"):
            for report in ("advise", "elapsed", "loops", "waits"):
                ours, theirs = (self.json(report, self.unpacked / name, *words) for words in (["--from-raw"], []))
                with self.subTest(name=name, report=report):
                    self.assertEqual((ours["rows"], ours["summary"]), (theirs["rows"], theirs["summary"]))

    def test_a_walk_that_slipped_is_said_and_marked(self):
        report = self.json("hotspots", self.unpacked / "gfx12-barriers-many", "--from-raw")
        self.assertIn("uncertain-match", [row["name"] for row in report["diagnostics"]])
        self.assertIn("summary.cycles", report["partial"])

    def test_without_code_there_are_times_categories_and_the_kernels_name(self):
        capture = self.unpacked / "gfx9-no-code"
        (domain,) = self.json("info", capture)["rows"]
        self.assertEqual((domain["launched"], domain["traced"], domain["code_rows"]), (160, 32, None))
        self.assertIn("flash_fwd_splitkv_mla_kernel<", domain["kernel"])
        self.assertEqual(self.json("loops", capture)["rows"], [])
        self.assertEqual([row["rule"] for row in self.json("advise", capture)["rows"]], ["unmatched"])


LOADED_AT, ENTRY = 0x7F00_0001_0000, 0x1000
COMMON_TEXTS = """v_add_f32 v_add_f32 v_mul_f32 s_mov_b32 s_load_dword global_load_dword scratch_load_dword exp s_nop
    flat_store_dword buffer_store_dword ds_read_b32 s_waitcnt s_barrier s_ttracedata s_cbranch_scc1 s_swappc_b64"""


def random_program(rng, generation):
    special = {9: ["v_mfma_scale_f32"], 12: ["s_barrier_wait", "s_barrier_wait", "s_wait_alu"]}.get(
        generation, ["s_delay_alu"]
    )
    texts = [rng.choice(COMMON_TEXTS.split() + special) for _ in range(40)] + ["s_endpgm"]
    for i, text in enumerate(texts):
        texts[i] = f"{text} {(rng.randrange(len(texts) + 1) - i - 1) & 0xFFFF}" if "branch" in text else text
    return {ENTRY + 4 * i: text for i, text in enumerate(texts)}


class Player:
    """Plays waves through a program, with calls, traps and faults, and then spoils some tokens."""

    def __init__(self, rng, generation):
        self.rng, self.generation, self.step = rng, generation, 4 if generation == 9 else 1
        # The reference matches a wave that lost its end later than we do, which changes the marks of mute barriers.
        self.is_whole = rng.random() < 0.5
        self.trace = Gfx9(cu=0) if generation == 9 else Rdna(generation, has_mute_barriers=self.is_whole)
        self.program = random_program(rng, generation)
        self.trace.load(1, LOADED_AT)
        self.trace.dispatch(LOADED_AT + ENTRY)
        kept = len(self.trace.tokens)
        for place in [(cu, simd, slot) for cu in range(2) for simd in range(2) for slot in range(3)]:
            now = 40
            for _ in range(2):
                now = self.play_wave(place, now + self.step * rng.randrange(1, 2000 if rng.random() < 0.2 else 20))
        if not self.is_whole:
            self.spoil(kept)

    def play_wave(self, place, now):
        rng, trace, address = self.rng, self.trace, ENTRY
        trace.start(now, place)
        for _ in range(rng.randrange(80) if place[0] == 0 and (self.generation == 9 or not place[1]) else 0):
            if (text := self.program.get(address)) is None:
                break
            now, address = self.play(place, now + self.step * rng.randrange(1, 5), address, text)
            if rng.random() < 0.02:
                now = self.interrupt(place, now + self.step, address)
        trace.data(now, place, rng.getrandbits(32))
        if self.is_whole or rng.random() < 0.9:
            trace.end(now := now + self.step * rng.randrange(3), place)
        return now + self.step

    def play(self, place, now, address, text):
        rng, trace, is_old = self.rng, self.trace, self.generation == 9
        category, stall, following = (
            category_of(text, self.generation),
            self.step * rng.choice((0, 0, 1, 2, 9)),
            address + 4,
        )
        if category == JUMP and rng.random() < 0.5:
            category = NEXT
        elif category == JUMP:
            following += 4 * ((int(text.split()[1]) ^ 0x8000) - 0x8000)
        if text == "s_swappc_b64":
            following = rng.choice([*self.program, 0x9000])
            self.special(now, place, Gfx9.SETS_PC, Rdna.CALL)
            trace.new_address(now, place, LOADED_AT + following)
        elif text == "s_barrier_wait":
            trace.row(place, now, IMMED, stall) if rng.random() < 0.2 else None
        elif text == "s_barrier" and not is_old:
            trace.operation(now, place, Rdna.BARRIER)
        elif category == VALU and not is_old and rng.random() < 0.3:
            trace.operation(now, place, rng.choice((10, 11, 12, 13, 14, 15, 18, 116, 141, 146, 147, 81, 190)))
        elif category and text != "exp":
            trace.row(place, now, category, stall)
            if is_old and category != IMMED:
                cycle, *token = trace.tokens.pop()
                trace.add(cycle + 4 * rng.choice((0, 1, 2, 2, 5)), *token)
            if is_old and text == "s_barrier" and category == MESSAGE:
                trace.row(place, now + stall + 8, IMMED, stall := stall + 8)
                stall *= 2
        return now + stall, following

    def special(self, now, place, kind, code):
        if self.generation == 9:
            self.trace.issue(now, place, 2)
            self.trace.instruction(now, place, kind)
        else:
            self.trace.operation(now, place, code)

    def interrupt(self, place, now, address):
        rng, trace, later = self.rng, self.trace, now + 10 * self.step
        if rng.random() < 0.3:
            self.special(now, place, rng.randrange(19, 25), rng.randrange(128))
            return now
        if rng.random() < 0.8:
            self.special(now, place, Gfx9.ENTERS_TRAP, Rdna.TRAP)
        else:
            trace.notice(now, 6) if self.generation == 9 else trace.status(now, 19)
            trace.start(now, place, 66)
            trace.start(now + self.step, place, 68)
        trace.row(place, now + 2 * self.step, VALU)
        self.special(later, place, Gfx9.SETS_PC, Rdna.TRAP_RETURN)
        trace.new_address(later, place, LOADED_AT + address)
        return later

    def spoil(self, kept):
        rng, tokens = self.rng, self.trace.tokens
        for _ in range(rng.randrange(1, 12)):
            cycle, *token = tokens.pop(rng.randrange(kept, len(tokens)))
            if rng.random() < 0.5:
                self.trace.add(cycle + self.step * rng.randrange(1, 30), *token)
            elif rng.random() < 0.3:
                self.trace.lose_data(cycle)


class RandomStreams(RawTest):
    COUNT = int(os.environ.get("SQTTLUA_RANDOM_STREAMS", "60"))

    def expect(self, generation, data, program):
        """The reference's waves, launches and records."""
        if generation == 9:
            matching, trace = reference("raw_reference"), reference("raw_gfx9").decode(data)
            code = {(1, at): matching.Line((1, at), text, 4) for at, text in program.items()}
            for wave in trace.waves:
                matching.match(wave, code)
            return [(wave.simd, wave) for wave in trace.waves], trace
        trace = reference("raw_reference_rdna").decode(data, {(1, at): (text, 4) for at, text in program.items()})
        return [(0, wave) for wave in trace.waves], trace

    def compare(self, generation):
        slots, launches, records = defaultdict(list), [], []
        for seed in range(self.COUNT):
            player, name = Player(random.Random(seed), generation), f"ui_output_agent_5_dispatch_{seed}"
            data = player.trace.save(self.folder / "run", dispatch=seed).read_bytes()
            code = [[text, 0, line, "", 1, at, 0, 0, 0, 0] for line, (at, text) in enumerate(player.program.items(), 1)]
            self.write(f"run/{name}/code.json", json.dumps({"code": code, "version": "3.0.0"}))
            waves, trace = self.expect(generation, data, player.program)
            for simd, wave in sorted((pair for pair in waves if pair[1].rows), key=lambda pair: pair[1].begin):
                # A row that damage makes end before it begins lasts 0 cycles.
                rows = [(r.time, r.category, r.stall, max(r.duration, 0), r.place[1] or None) for r in wave.rows]
                slots[name, 0, 0, simd, wave.slot] += rows
            launches += [(name, *row[:4]) for row in trace.occupancy if row[4]]
            records += [(name, *row[:5]) for row in trace.shaderdata]
        self.assert_same_slots(self.rows_by_slot("run"), slots)
        starts = 'capture:waves():where { launched = true }:select("domain", "start", "cu", "simd", "slot")'
        self.assertEqual(sorted(self.tuples(starts, "run")), sorted(launches))
        words = 'capture:records():select("domain", "time", "value", "cu", "simd", "slot")'
        self.assertEqual(sorted(self.tuples(words, "run")), sorted(records))
        matched = [row[4] is not None for rows in slots.values() for row in rows]
        self.assertTrue(0.3 < sum(matched) / len(matched) < 1, "both matched and unmatched rows must occur")

    def test_gfx9(self):
        self.compare(9)

    def test_gfx10(self):
        self.compare(10)

    def test_gfx11(self):
        self.compare(11)

    def test_gfx12(self):
        self.compare(12)

#!/usr/bin/env python3
"""Write the example capture. It is synthetic: a toy model of a tiled matrix multiply, and no GPU produced it.

Four waves, one on each SIMD, make a workgroup and meet at barriers. Every compute unit writes markers; only CU 1 is
traced instruction by instruction, as with rocprofv3's defaults. CU 0 of SE 1 has slow memory, to give the example
reports something to find. With --prefetch, the kernel loads each tile an iteration ahead.
"""

from __future__ import annotations

import argparse
import json
import random
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path

KERNEL = "_Z10tiled_gemmPKDF16_S0_Pfi"
CODE_OBJECT, FIRST_ADDRESS = 2, 0x1900
ENGINES, CUS, SIMDS, SLOTS, ROUNDS, TILES = 2, 2, 4, 2, 2, 6
TARGET_CU, LANES = 1, 64
EXIT, ENTER = 1, 2
SMEM, SALU, VMEM, LDS, VALU, JUMP, NEXT, IMMED, MESSAGE = 1, 2, 3, 5, 6, 7, 8, 9, 11

SETUP, MAIN_LOOP, LOAD, FETCH, STAGE, MULTIPLY, STORE, BARRIER, TILE, ADDRESSES = range(1, 11)
FUNCMAP = f"""K:{KERNEL}@gemm.hip:20
U:{SETUP}:setup
U:{MAIN_LOOP}:main loop
F:{LOAD}:_Z9load_tilePKDF16_i@tile.h:10
F:{FETCH}:_Z5fetchPKDF16_@tile.h:3
F:{STAGE}:_Z12stage_in_ldsv@tile.h:7
F:{MULTIPLY}:_Z8multiplyPf@mma.h:4
F:{STORE}:_Z12store_resultPf@gemm.hip:12
P:{BARRIER}:barrier
P:{TILE}:tile
R:{TILE}:extra_payload_count=1
P:{ADDRESSES}:addr_trace_store@gemm.hip:14 -> gemm.hip:36
W:{LANES}
"""


@dataclass
class Line:
    """One instruction. `wait` is its mean stall, and `word` what it writes as a marker."""

    text: str
    source: str
    category: int
    wait: int = 0
    word: int | None = None
    number: int = 0


def marker(word: int, source: str) -> Line:
    return Line(f"s_ttracedata_imm {word}", source, MESSAGE, word=word)


def enter(scope: int, source: str, leaving: bool = False) -> Line:
    return marker(scope << 2 | ENTER | leaving, source)


def barrier(source: str) -> list[Line]:
    return [Line("s_barrier", source, IMMED), marker(BARRIER << 2, source)]


IN_FETCH, IN_STAGE = " -> tile.h:11 -> gemm.hip:29", " -> tile.h:12 -> gemm.hip:29"
PROLOGUE = [
    enter(SETUP, "gemm.hip:21"),
    Line("s_load_dwordx8 s[4:11], s[0:1], 0x0", "gemm.hip:21", SMEM),
    Line("v_lshlrev_b32_e32 v1, 4, v0", "gemm.hip:22", VALU),
    Line("s_waitcnt lgkmcnt(0)", "gemm.hip:23", IMMED, 260),
    Line("s_mov_b32 s12, 0", "gemm.hip:27", SALU),
    enter(MAIN_LOOP, "gemm.hip:27", leaving=True),
]
LOOP = [
    marker(TILE << 2, "gemm.hip:28"),
    Line("s_ttracedata", "gemm.hip:28", MESSAGE),
    enter(LOAD, "gemm.hip:29"),
    enter(FETCH, "tile.h:11 -> gemm.hip:29"),
    Line("buffer_load_dwordx4 v[4:7], v1, s[4:7], 0 offen", "tile.h:4" + IN_FETCH, VMEM, 24),
    Line("buffer_load_dwordx4 v[8:11], v1, s[8:11], 0 offen", "tile.h:4" + IN_FETCH, VMEM, 24),
    Line("s_waitcnt vmcnt(0)", "tile.h:5" + IN_FETCH, IMMED, 420),
    enter(STAGE, "tile.h:12 -> gemm.hip:29", leaving=True),
    Line("ds_write_b128 v1, v[4:7]", "tile.h:8" + IN_STAGE, LDS, 12),
    Line("ds_write_b128 v1, v[8:11] offset:4096", "tile.h:8" + IN_STAGE, LDS, 12),
    Line("s_waitcnt lgkmcnt(0)", "tile.h:9" + IN_STAGE, IMMED, 60),
    marker(EXIT, "tile.h:12 -> gemm.hip:29"),
    marker(EXIT, "gemm.hip:29"),
    *barrier("gemm.hip:30"),
    enter(MULTIPLY, "gemm.hip:31"),
    Line("ds_read_b128 v[12:15], v2", "mma.h:5 -> gemm.hip:31", LDS, 8),
    Line("ds_read_b128 v[16:19], v2 offset:4096", "mma.h:5 -> gemm.hip:31", LDS, 8),
    Line("s_waitcnt lgkmcnt(0)", "mma.h:6 -> gemm.hip:31", IMMED, 90),
    *(
        Line(f"v_mfma_f32_32x32x8_f16 a[0:15], v[{a}:{a + 1}], v[{b}:{b + 1}], a[0:15]", "mma.h:7 -> gemm.hip:31", VALU)
        for a in (12, 14)
        for b in (16, 18)
    ),
    marker(EXIT, "gemm.hip:31"),
    *barrier("gemm.hip:32"),
    Line("s_add_i32 s12, s12, 1", "gemm.hip:27", SALU),
    Line("s_cmp_lt_i32 s12, s13", "gemm.hip:27", SALU),
    Line("s_cbranch_scc1 65507", "gemm.hip:27", JUMP),
]
EPILOGUE = [
    enter(STORE, "gemm.hip:36", leaving=True),
    Line("v_accvgpr_read_b32 v4, a0", "gemm.hip:13 -> gemm.hip:36", VALU, 40),
    Line("global_store_dword v[2:3], v4, off", "gemm.hip:14 -> gemm.hip:36", VMEM, 30),
    Line("s_waitcnt vmcnt(0)", "gemm.hip:15 -> gemm.hip:36", IMMED, 380),
    marker(EXIT, "gemm.hip:36"),
    Line("s_endpgm", "gemm.hip:37", MESSAGE),
]
PROGRAM: list[Line] = []


def link_program(prefetches: bool) -> None:
    if prefetches:
        loads = [line for line in LOOP if line.text.startswith("buffer_load")]
        LOOP[:] = [line for line in LOOP if line not in loads]
        staged = next(i for i, line in enumerate(LOOP) if line.source.startswith("tile.h:9")) + 1
        LOOP[staged:staged] = loads
        PROLOGUE[-1:-1] = map(replace, loads)
    PROGRAM[:] = PROLOGUE + LOOP + EPILOGUE
    for position, line in enumerate(PROGRAM):
        line.number = position + 1


@dataclass
class Wave:
    place: tuple[int, int, int]
    begin: int
    now: int
    loaded: int = 0
    instructions: list[list[int]] = field(default_factory=list)
    words: list[tuple[int, int]] = field(default_factory=list)

    def run(self, line: Line, stall: int, category: int) -> None:
        duration = stall if category == IMMED else stall + 4
        self.instructions.append([self.now, category, stall, duration, line.number])
        self.now += duration
        if category == VMEM:
            self.loaded = self.now


def write_addresses(wave: Wave) -> None:
    """The lanes store to a column of the result, 256 bytes apart."""
    words = [ADDRESSES << 2, 0xFFFFFFFF, 0xFFFFFFFF]
    for lane in range(LANES):
        words += [0x4000_0000 + 256 * lane, 0x7F10]
    wave.words += [(wave.now, word) for word in words]


def play_workgroup(rng: random.Random, waves: list[Wave], slowness: float, traces_addresses: bool) -> None:
    steps = [(0, line) for line in PROLOGUE] + [(tile, line) for tile in range(TILES) for line in LOOP]
    for tile, line in steps + [(TILES - 1, line) for line in EPILOGUE]:
        release = max(wave.now for wave in waves) + 8
        for wave in waves:
            mean = line.wait * (slowness if "vmcnt" in line.text else 1)
            stall = 4 * round(mean * (0.6 + 0.8 * rng.random()) / 4)
            if "vmcnt" in line.text:
                stall = max(4, stall - (wave.now - wave.loaded))
            elif line.text == "s_barrier":
                stall = release - wave.now
            elif line.text.startswith("v_mfma") and "v[12:13], v[16:17]" not in line.text:
                stall = 28
            if line.text.startswith("s_ttracedata"):
                wave.words.append((wave.now, tile if line.word is None else line.word))
            if line.text.startswith("global_store") and traces_addresses and wave is waves[0]:
                write_addresses(wave)
            wave.run(line, stall, NEXT if line.category == JUMP and tile == TILES - 1 else line.category)
            wave.now += 16 if line.category == JUMP else 0


def play_engine(rng: random.Random, engine: int) -> list[Wave]:
    played = []
    for cu in range(CUS):
        for slot in range(SLOTS):
            start = 4000 + 400 * engine + 200 * slot + 40 * cu
            for turn in range(ROUNDS):
                waves = [Wave((cu, simd, slot), start + 4 * simd, start + 4 * simd + 40) for simd in range(SIMDS)]
                play_workgroup(rng, waves, 1.8 if (engine, cu) == (1, 0) else 1, (cu, slot, turn) == (0, 0, 0))
                start = max(wave.now for wave in waves) + 120
                played += waves
    return played


def code_rows(traced: list[Wave]) -> list[list[object]]:
    totals = [[0, 0, 0, 0] for _ in range(len(PROGRAM) + 1)]
    for wave in traced:
        reached = wave.begin
        for time, _, stall, duration, number in wave.instructions:
            totals[number] = [a + b for a, b in zip(totals[number], (1, duration, stall, time - reached), strict=True)]
            reached = time + duration
    rows: list[list[object]] = [[f"; {KERNEL}", 0, 0, "", CODE_OBJECT, FIRST_ADDRESS, *totals[0]]]
    for line in PROGRAM:
        source = " -> ".join("/synthetic/" + place for place in line.source.split(" -> "))
        address = FIRST_ADDRESS + 4 * (line.number - 1)
        rows.append([line.text, 0, line.number, source, CODE_OBJECT, address, *totals[line.number]])
    return rows


def code_object() -> bytes:
    """An AMDGPU ELF file with a .sqtt_funcmap section and no code."""
    names = b"\0.sqtt_funcmap\0.shstrtab\0"
    contents = FUNCMAP.encode() + names
    contents += bytes(-len(contents) % 8)
    header = struct.pack("<HHIQQQIHHHHHH", 3, 224, 1, 0, 0, 64 + len(contents), 0x4C, 64, 0, 0, 64, 3, 2)
    sections = [(0, 0, 0, 0), (1, 1, 64, len(FUNCMAP)), (15, 3, 64 + len(FUNCMAP), len(names))]
    table = b"".join(struct.pack("<IIQQQQIIQQ", n, kind, 0, 0, at, size, 0, 0, 1, 0) for n, kind, at, size in sections)
    return b"\x7fELF\x02\x01\x01\x40\x03".ljust(16, b"\0") + header + contents + table


def write_capture(root: Path) -> None:
    folder = root / "ui_output_synthetic_dispatch_1"
    folder.mkdir(parents=True, exist_ok=True)

    def dump(name: str, document: object) -> None:
        (folder / name).write_text(json.dumps(document, separators=(",", ":"), sort_keys=True) + "\n")

    rng = random.Random(1)
    occupancy: dict[str, object] = {"dispatches": {"0": "0 / 0x0", "1": KERNEL}, "version": "3.0.0"}
    realtime: dict[str, object] = {"metadata": {"descriptor": "[gfx_clock, realtime_clock]", "frequency": 100_000_000}}
    wave_files: dict[int, dict[int, dict[int, dict[int, list[object]]]]] = {}
    record_files, traced = {}, []
    for engine in range(ENGINES):
        waves = play_engine(rng, engine)
        occupancy[str(engine)] = sorted(
            [time, *wave.place, is_start, 1] for wave in waves for time, is_start in ((wave.begin, 1), (wave.now, 0))
        )
        realtime[f"SE{engine}"] = [[2000 + 400 * engine, 900_000_000], [42_000 + 400 * engine, 900_002_000]]
        records = [[time, word, *wave.place, 0] for wave in waves for time, word in wave.words]
        records.sort(key=lambda record: record[0])
        record_files[engine] = [[f"shaderdata_{engine}_0.json", records[0][0], records[-1][0]]]
        dump(f"shaderdata_{engine}_0.json", {"type": "shaderdata", "records_count": len(records), "records": records})
        for wave in (wave for wave in waves if wave.place[0] == TARGET_CU):
            cu, simd, slot = wave.place
            listed = wave_files.setdefault(engine, {}).setdefault(simd, {}).setdefault(slot, {})
            name = f"se{engine}_sm{simd}_sl{slot}_wv{len(listed)}.json"
            facts = {"begin": wave.begin, "end": wave.now, "cu": cu, "simd": simd, "slot": slot, "id": len(listed)}
            dump(name, {"duration": wave.now - wave.begin, "wave": {**facts, "instructions": wave.instructions}})
            listed[len(listed)] = [name, wave.begin, wave.now]
            traced.append(wave)
    header = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle"
    dump("code.json", {"code": code_rows(traced), "header": header, "version": "3.0.0"})
    dump("occupancy.json", occupancy)
    dump("realtime.json", realtime)
    dump(
        "filenames.json",
        {"gfxip": 9, "version": "3.0.0", "wave_filenames": wave_files, "shaderdata_filenames": record_files},
    )
    (root / f"synthetic_gfx942_code_object_id_{CODE_OBJECT}.out").write_bytes(code_object())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "capture")
    parser.add_argument("--prefetch", action="store_true")
    options = parser.parse_args()
    link_program(options.prefetch)
    write_capture(options.folder)

#!/usr/bin/env python3
"""Write the raw example: compile its kernel, play that in the toy model of the other example, and encode the tokens.

It is synthetic, and no GPU produced it. It needs Debian's clang-22, lld-22 and llvm-22.
"""

import random
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "examples"), str(ROOT / "tests")]

import make_capture as model  # noqa: E402
from support.raw_writer import (  # noqa: E402
    CODE_CHANNEL,
    FLAT,
    IMMED,
    MESSAGE,
    Gfx9,
    category_of,
    compile_hip,
    disassemble,
)

LOAD_ADDRESS = 0x7F10_0000_0000
MEAN_STALLS = {r"s_waitcnt.*vmcnt": 420, "s_waitcnt": 70, "global_": 24, "ds_": 10}


def adopt_program(rows):
    """The kernel has one loop, and puts each marker's word into m0."""
    lines, word = [], None
    for _, text in rows[: next(i for i, row in enumerate(rows) if row[1] == "s_endpgm") + 1]:
        word = int(found[1], 0) if (found := re.fullmatch(r"s_mov_b32 m0, (\w+)", text)) else word
        stall = next((stall for pattern, stall in MEAN_STALLS.items() if re.match(pattern, text)), 0)
        category = {FLAT: model.VMEM}.get(category_of(text), IMMED if text == "s_barrier" else category_of(text))
        lines.append(model.Line(text, "", category, stall or 4 * (category == IMMED), word))
    (last,) = (i for i, line in enumerate(lines) if "branch" in line.text)
    target = rows[last][0] + 4 + 4 * (int(lines[last].text.split()[-1]) - 0x10000)
    first = [address for address, _ in rows].index(target)
    model.PROLOGUE[:], model.LOOP[:], model.EPILOGUE[:] = lines[:first], lines[first : last + 1], lines[last + 1 :]
    model.link_program(prefetches=False)


def encode(trace, wave):
    trace.start(wave.begin, wave.place)
    for time, category, stall, duration, number in wave.instructions if wave.place[0] == model.TARGET_CU else []:
        if model.PROGRAM[number - 1].text == "s_barrier":
            trace.row(wave.place, time, MESSAGE)
        trace.row(wave.place, time, {model.VMEM: FLAT}.get(category, category), duration - 4 if stall else 0)
    for time, word in wave.words:
        trace.data(time, wave.place, word)
    trace.end(wave.now, wave.place)


def write_example(folder):
    """Gives the waves that it played, by engine."""
    code = folder.resolve() / f"synthetic_gfx942_code_object_id_{model.CODE_OBJECT}.out"
    compile_hip(
        ROOT / "examples/raw/gemm.hip", "gfx942", code, "-gline-tables-only", "-fdebug-compilation-dir=/synthetic"
    )
    code.chmod(0o644)
    rows = disassemble(code)[model.KERNEL]
    adopt_program(rows)
    model.write_addresses = lambda wave: None
    rng, played = random.Random(1), []
    for engine in range(model.ENGINES):
        trace = Gfx9(model.TARGET_CU)
        trace.load(model.CODE_OBJECT, LOAD_ADDRESS)
        trace.write(0, CODE_CHANNEL, 6 | 100_000 << 12)
        trace.dispatch(LOAD_ADDRESS + rows[0][0], vgprs=32, lds_units=8)
        trace.clock_pair(2000 + 400 * engine, 900_000_000)
        trace.clock_pair(42_000 + 400 * engine, 900_002_000)
        played.append(model.play_engine(rng, engine))
        for wave in played[-1]:
            encode(trace, wave)
        trace.save(folder, engine, prefix="synthetic")
    return played


if __name__ == "__main__":
    write_example(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "examples/raw")

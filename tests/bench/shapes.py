"""Synthetic captures that are large in one awkward way each. Every writer takes a folder and how large to be."""

import random
import shutil
from collections.abc import Callable
from pathlib import Path

from support.builder import EXIT, Wave, enter, write_trace  # type: ignore[import-not-found]
from support.host_files import write_kernels  # type: ignore[import-not-found]

RAW_EXAMPLE = Path(__file__).resolve().parents[2] / "examples/raw"
BODY = [
    "global_load_dword v0, v1, off",
    "s_waitcnt vmcnt(0)",
    "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]",
    "s_barrier",
    "s_cbranch_scc1 65531",
]
CODE = [("; _Z4gemmPfi", ""), *((text, f"k.hip:{line}") for line, text in enumerate(BODY, 1))]
PLACES = 4 * 8


def funcmap(scopes: int) -> str:
    return "K:_Z4gemmPfi\n" + "".join(f"U:{number}:scope {number}\n" for number in range(1, scopes + 1))


def wave_of(number: int, length: int, words: list[int], lines: list[int] | None = None) -> Wave:
    """Waves take the slots of one compute unit in turn, each for `length` cycles."""
    begin = 8 + number // PLACES * (length + 8) + number % 8
    executed = [(begin + 8 * i, 6, i % 3, 4, line) for i, line in enumerate(lines)] if lines else None
    timed = [(begin + 4 * i, word) for i, word in enumerate(words, 1)]
    return Wave(begin, begin + length, timed, executed, simd=number % 4, slot=number // 4 % 8)


def short_wave(number: int) -> Wave:
    return wave_of(number, 100, [enter(1), enter(2), EXIT, EXIT], [1, 2, 3, 4, 5] * 2)


def short_waves(folder: Path, count: int) -> None:
    write_trace(folder / "ui", [short_wave(number) for number in range(count)], CODE, funcmap=funcmap(2))


def domains(folder: Path, count: int) -> None:
    waves = [short_wave(number) for number in range(8)]
    for number in range(count):
        write_trace(folder / f"ui_output_agent_1_dispatch_{number}", waves, CODE, funcmap=funcmap(2))


def processes(folder: Path, count: int) -> None:
    """Each has its own raw trace, code object and kernel trace."""
    folder.mkdir()
    for pid in range(1000, 1000 + count):
        for path in RAW_EXAMPLE.glob("synthetic_*"):
            shutil.copyfile(path, folder / path.name.replace("synthetic", str(pid)).replace("_5_", f"_{pid}_"))
        write_kernels(folder / f"{pid}_kernel_trace.csv", [("tiled_gemm", 1000, 9000, pid, 1)])


def raw_dispatches(folder: Path, count: int) -> None:
    folder.mkdir()
    for path in RAW_EXAMPLE.glob("*.out"):
        shutil.copy(path, folder)
    for number in range(1, count + 1):
        shutil.copyfile(
            RAW_EXAMPLE / "synthetic_5_shader_engine_0_1.att", folder / f"synthetic_5_shader_engine_0_{number}.att"
        )


def kernels(folder: Path, count: int) -> None:
    waves = [short_wave(number) for number in range(count)]
    for number, wave in enumerate(waves, 1):
        wave.kernel, wave.words = number, []
    write_trace(folder / "ui", waves, CODE, tuple(f"kernel{number}" for number in range(count)))


def code_rows(folder: Path, count: int) -> None:
    """A kernel for every hundred rows, each with one wave that runs its five-row loops twice."""
    names = [f"_Z{len(name)}{name}v" for name in (f"kernel{number}" for number in range(count // 100))]
    code: list[tuple[str, str]] = []
    waves = []
    for number, kernel in enumerate(names):
        first = len(code) + 1
        code += [(f"; {kernel}", ""), *((BODY[i % 5], f"f{number % 50}.h:{number + i} -> k.hip:7") for i in range(100))]
        waves.append(wave_of(number, 1700, [], [first + i // 10 * 5 + i % 5 for i in range(200)]))
        waves[-1].kernel = number + 1
    write_trace(folder / "ui", waves, code, tuple(names))


def long_kernel(folder: Path, count: int) -> None:
    """Loops of a hundred instructions over 200 registers. One wave runs it straight through."""
    sums = (f"v_add_f32_e32 v{i % 200}, v{i * 7 % 200}, v{i * 13 % 200}" for i in range(count))
    texts = ["s_cbranch_scc1 65436" if i % 100 == 99 else text for i, text in enumerate(sums)] + ["s_endpgm"]
    wave = wave_of(0, 8 * count + 8, [], list(range(1, count + 2)))
    write_trace(folder / "ui", [wave], [CODE[0], *((text, "") for text in texts)])


def distinct_stacks(folder: Path, count: int) -> None:
    """Every path of five scopes is another stack."""
    waves: list[Wave] = []
    for first in range(0, count, 100):
        paths = (
            [enter(1 + number // 10**place % 10) for place in range(4, -1, -1)] for number in range(first, first + 100)
        )
        waves.append(wave_of(len(waves), 4100, [word for path in paths for word in path + [EXIT] * 5]))
    write_trace(folder / "ui", waves, funcmap=funcmap(10))


def deep_stacks(folder: Path, depth: int) -> None:
    words = [enter(1 + level % 500) for level in range(depth)] + [EXIT] * depth
    write_trace(folder / "ui", [wave_of(number, 8 * depth + 8, words) for number in range(1000)], funcmap=funcmap(500))


def disorder(folder: Path, count: int) -> None:
    words = [enter(1), enter(2), EXIT, EXIT] * 250
    trace = write_trace(folder / "ui", [wave_of(n, 4100, words) for n in range(count // 1000)], funcmap=funcmap(2))
    path = trace / "shaderdata_0_0.json"
    start, rows = path.read_text().removesuffix("]]}").split("[[")
    shuffled = rows.split("],[")
    random.Random(1).shuffle(shuffled)
    path.write_text(f"{start}[[{'],['.join(shuffled)}]]}}")


ON_MARKERS = "info folded svg scopes speedscope perfetto pprof html"
ON_CODE = "waves hotspots annotate loops matrix waits wallclock summary occupancy activity check"

# The writer, its full size, and the reports to time.
SHAPES: dict[str, tuple[Callable[[Path, int], None], int, str]] = {
    "short waves": (short_waves, 100_000, f"{ON_MARKERS} {ON_CODE}"),
    "domains": (domains, 1000, f"{ON_MARKERS} {ON_CODE}"),
    "processes": (processes, 1000, "compare advise diff"),
    "raw dispatches": (raw_dispatches, 6000, "compare elapsed"),
    "kernels in one domain": (kernels, 30_000, "compare"),
    "code rows": (code_rows, 1_000_000, f"info folded svg pprof html {ON_CODE}"),
    "distinct stacks": (distinct_stacks, 100_000, ON_MARKERS),
    "levels of stack": (deep_stacks, 1000, ON_MARKERS),
    "records out of order": (disorder, 2_000_000, ON_MARKERS),
}

"""Large synthetic raw traces: the tokens of a gfx9 trace, again and again."""

from __future__ import annotations

import shutil
from pathlib import Path

TOKEN_BYTES = (2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6)
HEADER_BYTES, NOTICE, TIMESTAMP, RESYNC = 8, 0, 1, 1


def without_timestamps(trace: bytes) -> bytes:
    """Every other token counts from the one before it, and so can be repeated."""
    kept, at = bytearray(), HEADER_BYTES
    while at + 1 < len(trace):
        kind, size = trace[at] & 15, TOKEN_BYTES[trace[at] & 15]
        if kind != TIMESTAMP and (kind, trace[at + 1] >> 5) != (NOTICE, RESYNC):
            kept += trace[at : at + size]
        at += size
    return bytes(kept)


def write(original: Path, folder: Path, megabytes: list[int], as_dispatches: bool = False) -> None:
    """A file of each size: the engines of one dispatch, or one engine of each dispatch."""
    trace = max(original.rglob("*.att"), key=lambda path: path.stat().st_size).read_bytes()
    tokens, code = without_timestamps(trace), next(original.rglob("code.json"))
    for number, size in enumerate(megabytes):
        engine, dispatch = (0, number) if as_dispatches else (number, 0)
        domain = folder / f"ui_output_agent_1_dispatch_{dispatch}"
        domain.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(code, domain / code.name)
        with (folder / f"1_1_shader_engine_{engine}_{dispatch}.att").open("wb") as file:
            file.write(trace[:HEADER_BYTES])
            file.writelines([tokens] * round(size * 1e6 / len(tokens)))

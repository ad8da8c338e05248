"""Large synthetic raw traces: the tokens of a gfx9 trace, again and again."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

TOKEN_BYTES = (2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6)
HEADER_BYTES, NOTICE, TIMESTAMP, RESYNC, COMPUTE_WRITES = 8, 0, 1, 1, (5, 15)


def tokens_of(trace: bytes) -> Iterator[bytes]:
    """All but the timestamps. Every other token counts from the one before it, and so can be repeated."""
    at = HEADER_BYTES
    while at + 1 < len(trace):
        kind, size = trace[at] & 15, TOKEN_BYTES[trace[at] & 15]
        if kind != TIMESTAMP and (kind, trace[at + 1] >> 5) != (NOTICE, RESYNC):
            yield trace[at : at + size]
        at += size


def is_dispatch(token: bytes) -> bool:
    return token[0] & 15 in COMPUTE_WRITES and token[1] >> 1 == 0


def write(original: Path, folder: Path, megabytes: list[int], as_dispatches: bool = False) -> None:
    """A file of each size: the engines of one dispatch, or one engine of each dispatch. The repeats in a file are one
    launch, and the dispatches differ in their code, so that a report cannot take one for all."""
    trace = max(original.rglob("*.att"), key=lambda path: path.stat().st_size).read_bytes()
    first = b"".join(tokens_of(trace))
    again = b"".join(token for token in tokens_of(trace) if not is_dispatch(token))
    code = next(original.rglob("code.json")).read_text()
    for number, size in enumerate(megabytes):
        engine, dispatch = (0, number) if as_dispatches else (number, 0)
        domain = folder / f"ui_output_agent_1_dispatch_{dispatch}"
        domain.mkdir(parents=True, exist_ok=True)
        (domain / "code.json").write_text(code.replace("s_nop 0", f"s_nop {dispatch}", 1))
        with (folder / f"1_1_shader_engine_{engine}_{dispatch}.att").open("wb") as file:
            file.writelines([trace[:HEADER_BYTES], first, *[again] * (round(size * 1e6 / len(again)) - 1)])

"""Reads the library's Arrow arrays, so that rows and DataFrames need no pyarrow."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import byref
from typing import Any

from sqttlua._native import Array, Stream, checked, library
from sqttlua._session import Handle

# In the order of sqtt_type.
TYPES = ("integer", "real", "boolean", "text", "words")
VALIDITY, VALUES, BYTES = range(3)


def release(structure: Array | Stream) -> None:
    if structure.release:
        structure.release(byref(structure))


class Batch:
    """Some rows. Views of its columns are valid while it lives."""

    def __init__(self, array: Array) -> None:
        self.columns: list[Array] = [array.children[i].contents for i in range(array.n_children)]
        self.length: int = array.length
        weakref.finalize(self, release, array)


class Reader:
    def __init__(self, rows: Handle) -> None:
        self.stream = Stream()
        checked(library.sqtt_rows_to_arrow, rows, self.stream)
        weakref.finalize(self, release, self.stream)

    def next_batch(self) -> Batch | None:
        array = Array()
        if self.stream.get_next(byref(self.stream), byref(array)):
            raise library.sqtt_arrow_error(self.stream).contents.exception()
        return Batch(array) if array.release else None


def view(array: Array, which: int, code: Any, count: int) -> Sequence[Any]:
    """A buffer as `count` numbers of a type of the module `struct`."""
    size = count * memoryview(b"").cast(code).itemsize
    return memoryview((ctypes.c_char * size).from_address(array.buffers[which])).cast("B").cast(code) if size else b""


def bits(array: Array, which: int) -> Sequence[int]:
    return view(array, which, "B", (array.length + 7) // 8)


def truths(array: Array, which: int) -> list[bool]:
    packed = bits(array, which)
    return [bool(packed[i >> 3] >> (i & 7) & 1) for i in range(array.length)]


def texts(dictionary: Array) -> list[str]:
    offsets = view(dictionary, VALUES, "q", dictionary.length + 1)
    raw = bytes(view(dictionary, BYTES, "B", offsets[-1]))
    return [raw[start:stop].decode() for start, stop in zip(offsets, offsets[1:])]


def cells(array: Array, kind: str) -> list[Any]:
    """With None for a missing one."""
    values: list[Any]
    if kind == "boolean":
        values = truths(array, VALUES)
    elif kind == "text":
        names = texts(array.dictionary.contents) or [""]
        values = [names[position] for position in view(array, VALUES, "i", array.length)]
    elif kind == "words":
        offsets = view(array, VALUES, "q", array.length + 1)
        words = view(array.children[0].contents, VALUES, "I", offsets[-1])
        values = [list(words[start:stop]) for start, stop in zip(offsets, offsets[1:])]
    else:
        values = list(view(array, VALUES, "q" if kind == "integer" else "d", array.length))
    if not array.null_count:
        return values
    return [value if is_there else None for value, is_there in zip(values, truths(array, VALIDITY))]

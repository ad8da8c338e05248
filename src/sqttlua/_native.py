"""The C API, as ctypes has it. ctypes releases the interpreter's lock during each call."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, get_args

from sqttlua._errors import Error, Kind

LIBRARIES = Path(__file__).with_name("lib")


class Failure(Structure):
    _fields_ = [("status", c_int), ("offset", c_int64), ("message", c_char * 2048)]

    def exception(self) -> Error:
        return Error(text_of(self.message), get_args(Kind)[self.status - 1])


class Array(Structure):
    pass


Array._fields_ = [
    *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(Array))),
    ("dictionary", POINTER(Array)),
    ("release", CFUNCTYPE(None, c_void_p)),
    ("private_data", c_void_p),
]


class Stream(Structure):
    _fields_ = [
        ("get_schema", c_void_p),
        ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", c_void_p),
        ("release", CFUNCTYPE(None, c_void_p)),
        ("private_data", c_void_p),
    ]


HANDLE, TEXT, LIST, FAILURE = c_void_p, c_char_p, POINTER(c_char_p), POINTER(Failure)
# The result, and then the arguments.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "session_new": (HANDLE,),
    "session_close": (None, HANDLE),
    "session_interrupt": (None, HANDLE),
    "session_resume": (None, HANDLE),
    "session_messages": (TEXT, HANDLE, FAILURE),
    "session_open": (HANDLE, HANDLE, LIST, LIST, FAILURE),
    "session_run": (HANDLE, HANDLE, TEXT, LIST, LIST, FAILURE),
    "capture_close": (None, HANDLE),
    "capture_query": (HANDLE, HANDLE, TEXT, TEXT, FAILURE),
    "capture_sql": (HANDLE, HANDLE, TEXT, TEXT, FAILURE),
    "capture_run": (HANDLE, HANDLE, TEXT, LIST, FAILURE),
    "table_name": (TEXT, c_size_t),
    "result_close": (None, HANDLE),
    "result_failure": (TEXT, HANDLE),
    "result_table_name": (TEXT, HANDLE, c_size_t),
    "result_rows": (HANDLE, HANDLE, TEXT, FAILURE),
    "result_write": (c_void_p, HANDLE, TEXT, POINTER(c_size_t), FAILURE),
    "result_save": (c_bool, HANDLE, TEXT, TEXT, FAILURE),
    "rows_close": (None, HANDLE),
    "rows_column_count": (c_int, HANDLE),
    "rows_column_name": (TEXT, HANDLE, c_int),
    "rows_column_type": (c_int, HANDLE, c_int),
    "rows_head": (HANDLE, HANDLE, c_int64, FAILURE),
    "rows_count": (c_bool, HANDLE, POINTER(c_int64), FAILURE),
    "rows_is_partial": (c_bool, HANDLE, c_int, POINTER(c_bool), FAILURE),
    "rows_to_arrow": (c_bool, HANDLE, POINTER(Stream), FAILURE),
    "arrow_error": (FAILURE, POINTER(Stream)),
}

library = ctypes.CDLL(str(LIBRARIES / "libsqttlua.so"))
for _name, (_result, *_arguments) in SIGNATURES.items():
    _function = getattr(library, "sqtt_" + _name)
    _function.restype, _function.argtypes = _result, _arguments

capsule_of_stream = ctypes.PyDLL(str(LIBRARIES / "libsqttlua_capsule.so")).capsule_of_stream
capsule_of_stream.restype, capsule_of_stream.argtypes = ctypes.py_object, [POINTER(Stream)]


def text_of(raw: bytes) -> str:
    return raw.decode(errors="replace")


def to_text(text: str | os.PathLike[str]) -> bytes:
    raw = os.fsencode(text)
    if b"\0" in raw:
        raise Error(f"{text!r} holds a NUL", "argument")
    return raw


def to_list(texts: Iterable[str | os.PathLike[str]]) -> ctypes.Array[c_char_p]:
    items = [*map(to_text, texts), None]
    return (c_char_p * len(items))(*items)


def checked(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument is the error."""
    failure = Failure()
    result = function(*arguments, failure)
    if result is None or result is False:
        raise failure.exception()
    return result

"""Calls into the engine: Ctrl-C stops them, and what they have to say becomes warnings."""

from __future__ import annotations

import sys
import threading
import warnings
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from sqttlua._errors import CaptureWarning, Note
from sqttlua._native import checked, library, text_of

T = TypeVar("T")
CATEGORIES = {"sqttlua: warning: ": CaptureWarning, "sqttlua: note: ": Note}


class Handle:
    """Owns one object of the C API. ctypes takes it for the pointer, and keeps it alive during a call."""

    def __init__(self, pointer: int, close: Callable[[int], None]) -> None:
        self._as_parameter_ = pointer
        weakref.finalize(self, close, pointer)


def depth_in_package() -> int:
    """The `stacklevel` that blames a warning on the caller of this package."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, depth = frame.f_back, depth + 1
    return depth


class Session(Handle):
    def __init__(self) -> None:
        pointer = library.sqtt_session_new()
        if not pointer:
            raise MemoryError
        super().__init__(pointer, library.sqtt_session_close)
        # Its tables find damage as they are read, and only an open capture warns of that.
        self.capture: Handle | None = None
        # So that an interrupt stops no other thread's work, and each thread gets its own messages.
        self._turn = threading.Lock()

    def work(self, action: Callable[[], T]) -> T:
        """Python handles a signal only between its own instructions, so it waits while another thread works."""
        with self._turn:
            try:
                with ThreadPoolExecutor(1) as worker:
                    try:
                        result = worker.submit(action).result()
                    except BaseException:
                        library.sqtt_session_interrupt(self)
                        raise
            finally:
                library.sqtt_session_resume(self)
            messages = text_of(checked(library.sqtt_session_messages, self))
        for line in messages.splitlines():
            prefix = next((prefix for prefix in CATEGORIES if line.startswith(prefix)), None)
            if prefix:
                warnings.warn(line.removeprefix(prefix), CATEGORIES[prefix], stacklevel=depth_in_package())
            else:
                print(line, file=sys.stderr)
        return result

    def make(self, close: Callable[[int], None], function: Any, *arguments: Any) -> Handle:
        """The object that a function gives."""
        return self.work(lambda: Handle(checked(function, *arguments), close))

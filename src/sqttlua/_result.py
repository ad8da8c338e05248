"""What a report gives."""

from __future__ import annotations

import ctypes
import html
import itertools
import os
from typing import TYPE_CHECKING, Any

from sqttlua._native import checked, library, text_of, to_text
from sqttlua._session import Handle, Session
from sqttlua._table import Table

if TYPE_CHECKING:
    import pandas


class Picture:
    """An SVG, which a notebook shows."""

    def __init__(self, result: Result) -> None:
        self._result, self.svg = result, text_of(result.output("svg"))

    def save(self, path: str | os.PathLike[str]) -> None:
        self._result.save(path, "svg")

    def _repr_svg_(self) -> str:
        return self.svg


class Result:
    """A report's tables, totals and notes; or, for one such as `svg` or `html`, only what it wrote."""

    def __init__(self, session: Session, handle: Handle) -> None:
        self._session, self._handle = session, handle
        names = itertools.takewhile(bool, (library.sqtt_result_table_name(handle, i) for i in itertools.count()))
        #: The further tables, by name.
        self.tables: dict[str, Table] = {
            text_of(name): Table(session, session.make(library.sqtt_rows_close, library.sqtt_result_rows, handle, name))
            for name in names
        }
        summary, notes, failure = (
            self.tables.pop("summary", None),
            self.tables.pop("notes", ()),
            library.sqtt_result_failure(handle),
        )
        self._rows = self.tables.pop("rows", None)
        #: The totals, with None for one that is missing.
        self.summary: dict[str, Any] = {} if summary is None else next(iter(summary))
        #: The names of the totals that are partial sums.
        self.partial: list[str] = [] if summary is None else summary.partial
        self.notes: list[str] = [row["note"] for row in notes]
        #: Why a check such as `fail_on` failed, where the command would exit with 3; or None.
        self.failed: str | None = None if failure is None else text_of(failure)

    @property
    def rows(self) -> Table:
        """The main table."""
        if self._rows is None:
            raise AttributeError("the report has no main table; see `tables` and `output()`")
        return self._rows

    def to_pandas(self) -> pandas.DataFrame:
        return self.rows.to_pandas()

    def output(self, format: str = "text") -> bytes:
        """What the command would write with that `--format`. A report with a format of its own gives that."""

        def write() -> bytes:
            length = ctypes.c_size_t()
            start = checked(library.sqtt_result_write, self._handle, to_text(format), length)
            return ctypes.string_at(start, length.value)

        return self._session.work(write)

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """What the command does with `-o`, and with `--format`. The report runs again, on what is decoded already."""
        arguments = self._handle, to_text(path), None if format is None else to_text(format)
        self._session.work(lambda: checked(library.sqtt_result_save, *arguments))

    def plot(self) -> Picture:
        return Picture(self)

    def __str__(self) -> str:
        return text_of(self.output())

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        text = str(self)
        if text.startswith("<?xml"):
            return {"image/svg+xml": text, "text/plain": "<a picture>"}
        if self._rows is None and len(text) > 10_000:
            return {"text/plain": f"<{len(text):,} characters; save() writes them to a file>"}
        return {"text/html": f"<pre>{html.escape(text)}</pre>", "text/plain": text}

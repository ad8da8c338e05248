"""Opening captures, and asking them."""

from __future__ import annotations

import itertools
import json
import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Union

from sqttlua._errors import Error
from sqttlua._native import library, text_of, to_list, to_text
from sqttlua._result import Result
from sqttlua._session import Session
from sqttlua._table import Table

Location = Union[str, "os.PathLike[str]"]


def is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def words_of(options: Mapping[str, Any]) -> Iterator[str]:
    """As the C API takes them. None and False leave an option out, and a list repeats it."""
    for name, given in options.items():
        for value in given if is_many(given) else [given]:
            if value is not None and value is not False:
                yield name.rstrip("_") + ("" if value is True else f"={value}")
        if is_many(given) and not len(given):
            raise Error(f"{name} is an empty list", "argument")


def plain(value: Any) -> Any:
    """For `json.dumps`: NumPy's numbers and arrays, sets, ranges and paths."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(value) if is_many(value) else value.item() if hasattr(value, "item") else operator.index(value)


def to_json(value: object) -> bytes:
    return json.dumps(value, default=plain).encode()


class Capture:
    """Some inputs, and the options that they are read with. What one question decodes is kept for the next."""

    def __init__(self, paths: list[Location], options: Mapping[str, Any]) -> None:
        self.paths, self.options, session = [os.path.abspath(path) for path in paths], dict(options), Session()
        arguments = session, to_list(self.paths), to_list(words_of(options))
        session.capture = session.make(library.sqtt_capture_close, library.sqtt_session_open, *arguments)
        self._open: Session | None = session

    @property
    def _session(self) -> Session:
        if self._open is None:
            raise Error("the capture is closed", "argument")
        return self._open

    def _ask(self, function: Any, text: str, request: object) -> Table:
        session = self._session
        rows = session.make(library.sqtt_rows_close, function, session.capture, to_text(text), to_json(request))
        return Table(session, rows)

    def tables(self) -> list[str]:
        """The names that `table` and `sql` know."""
        return sorted(map(text_of, itertools.takewhile(bool, map(library.sqtt_table_name, itertools.count()))))

    def table(
        self,
        name: str,
        /,
        *,
        where: Mapping[str, Any] | None = None,
        columns: Iterable[str] | None = None,
        **options: Any,
    ) -> Table:
        """One of the tables of Lua's Capture, with its options.

        `where` keeps some rows, as in `{"simd": [0, 1], "stall": {"min": 100}}`. Write `from_` for the option `from`.
        """
        own = {key.rstrip("_"): value for key, value in options.items() if value is not None}
        request = {"options": own, "where": where, "columns": columns}
        return self._ask(
            library.sqtt_capture_query, name, {key: part for key, part in request.items() if part is not None}
        )

    def sql(self, query: str, /, *values: Any, **named: Any) -> Table:
        """A query of SQLite over the tables. `values` are for its `?` marks, or else `named` for its `:names`."""
        if values and named:
            raise Error("give the values of a query by position or by name, not both", "argument")
        return self._ask(library.sqtt_capture_sql, query, values or named)

    def run(self, report: Location, /, *others: Location | Capture, **options: Any) -> Result:
        """Runs a report, by its name or the path of its script, with the command's options: `fail_on="spills"`.

        `others` are further inputs, for such reports as `diff`.
        """
        if others:
            return run(report, self, *others, **options)
        arguments = self._session.capture, to_text(report), to_list(words_of(options))
        return Result(
            self._session, self._session.make(library.sqtt_result_close, library.sqtt_capture_run, *arguments)
        )

    def close(self) -> None:
        """It is never required. Tables that came from it go on working, and keep its memory until they are gone."""
        self._open = None

    def __enter__(self) -> Capture:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<sqttlua.Capture of {', '.join(self.paths)}>"


def open(path: Location | Iterable[Location], /, **options: Any) -> Capture:
    """Opens a folder, an archive or a file, or several as one.

    The options are the command's filters and decoding options, with `_` for `-`: `simd=[0, 1]`, `from_raw=True`.
    """
    return Capture([path] if isinstance(path, (str, os.PathLike)) else list(path), options)


def run(report: Location, /, *inputs: Location | Capture, **options: Any) -> Result:
    """Runs a report on inputs as the command does: `run("diff", "before", "after", fail_above="5%")`.

    A Capture stands for its path. All inputs are read with the same options, so Captures must agree on theirs.
    """
    captures = [given for given in inputs if isinstance(given, Capture)]
    if any(capture.options != captures[0].options or len(capture.paths) > 1 for capture in captures):
        raise Error("captures that are compared need one path each, and the same options", "argument")
    paths = [given.paths[0] if isinstance(given, Capture) else given for given in inputs]
    words = words_of({**(captures[0].options if captures else {}), **options})
    session = Session()
    arguments = session, to_text(report), to_list(paths), to_list(words)
    return Result(session, session.make(library.sqtt_result_close, library.sqtt_session_run, *arguments))

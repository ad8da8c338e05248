"""A table of the engine."""

from __future__ import annotations

import html
from collections.abc import Iterator
from ctypes import c_bool, c_int64
from typing import TYPE_CHECKING, Any

from sqttlua._arrow import TYPES, Reader, cells
from sqttlua._native import capsule_of_stream, checked, library, text_of
from sqttlua._session import Handle, Session

if TYPE_CHECKING:
    import pandas

SHOWN_ROWS, WIDEST_CELL = 20, 80


def show(cell: Any) -> str:
    text = "—" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell)
    text = "".join(character if character.isprintable() else " " for character in text[: WIDEST_CELL + 1])
    return text if len(text) <= WIDEST_CELL else text[: WIDEST_CELL - 1] + "…"


class Table:
    """Named, typed columns. A large table is streamed from the capture each time that it is read.

    Iterating gives a dict for each row, with None for what was not collected. pandas, Polars, DuckDB and pyarrow take
    the table itself, through Arrow's C stream interface.
    """

    def __init__(self, session: Session, rows: Handle) -> None:
        self._session, self._rows = session, rows
        #: By column, "integer", "real", "boolean", "text" or "words".
        self.types: dict[str, str] = {
            text_of(library.sqtt_rows_column_name(rows, i)): TYPES[library.sqtt_rows_column_type(rows, i)]
            for i in range(library.sqtt_rows_column_count(rows))
        }

    @property
    def columns(self) -> list[str]:
        return list(self.types)

    @property
    def partial(self) -> list[str]:
        """The columns whose sums lack some terms, as when a file is absent or damaged."""

        def is_partial(position: int) -> bool:
            answer = c_bool()
            checked(library.sqtt_rows_is_partial, self._rows, position, answer)
            return answer.value

        return self._session.work(lambda: [name for i, name in enumerate(self.types) if is_partial(i)])

    def __len__(self) -> int:
        count = c_int64()
        self._session.work(lambda: checked(library.sqtt_rows_count, self._rows, count))
        return count.value

    def __iter__(self) -> Iterator[dict[str, Any]]:
        reader = Reader(self._rows)
        while batch := self._session.work(reader.next_batch):
            for row in zip(*map(cells, batch.columns, self.types.values())):
                yield dict(zip(self.types, row))

    def head(self, count: int = 10) -> Table:
        return Table(
            self._session, self._session.make(library.sqtt_rows_close, library.sqtt_rows_head, self._rows, count)
        )

    def to_pandas(self) -> pandas.DataFrame:
        """Text is categorical. Integers are int64, or Int64 if some are missing. `attrs["partial"]` is `partial`."""
        from sqttlua._pandas import frame

        reader, length = Reader(self._rows), len(self)
        result = self._session.work(lambda: frame(reader, length, self.types))
        result.attrs["partial"] = self.partial
        return result

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = Reader(self._rows)
        return capsule_of_stream(reader.stream)

    def _preview(self) -> tuple[list[list[str]], str]:
        """The heading and the first rows, and a line to put under them."""
        rows = [[show(cell) for cell in row.values()] for row in self.head(SHOWN_ROWS + 1)]
        if len(rows) > SHOWN_ROWS:
            return [[*map(show, self.types)], *rows[:SHOWN_ROWS]], f"the first {SHOWN_ROWS} rows"
        partial = "; partial sums: " + ", ".join(map(show, self.partial)) if self.partial else ""
        return [[*map(show, self.types)], *rows], f"{len(rows)} row{'s' * (len(rows) != 1)}{partial}"

    def __repr__(self) -> str:
        rows, caption = self._preview()
        widths = [max(map(len, column)) for column in zip(*rows)]
        pads = [str.rjust if kind in ("integer", "real") else str.ljust for kind in self.types.values()]
        lines = ["  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, f"({caption})"])

    def _repr_html_(self) -> str:
        (names, *rows), caption = self._preview()
        head = "".join(f"<th>{html.escape(name)}</th>" for name in names)
        body = "".join("<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
        return (
            f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table><small>{html.escape(caption)}</small>"
        )

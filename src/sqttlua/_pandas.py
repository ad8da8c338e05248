"""Arrow's arrays as the columns of a DataFrame."""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy
import pandas

from sqttlua._arrow import VALIDITY, VALUES, Reader, bits, cells, texts, view
from sqttlua._errors import Error
from sqttlua._native import Array

DTYPES = {"integer": "int64", "real": "float64", "boolean": "bool", "text": "int32", "words": "object"}
THREADS = 3
CODES = {"integer": "q", "real": "d", "text": "i"}


def truths(array: Array, which: int) -> Any:
    return numpy.unpackbits(numpy.asarray(bits(array, which)), count=array.length, bitorder="little").view("bool")


class Column:
    """Filled in place, so that each batch's memory can serve the next."""

    def __init__(self, kind: str, length: int) -> None:
        self.kind, self.values = kind, numpy.empty(length, DTYPES[kind])
        self.is_missing, self.has_missing = numpy.zeros(length, bool), False
        self.numbers: dict[str, int] = {}
        self.numbering = threading.Lock()

    def add(self, array: Array, start: int) -> None:
        part = slice(start, start + array.length)
        if self.kind == "words":
            self.values[part] = numpy.fromiter(cells(array, self.kind), object, array.length)
            return
        is_boolean = self.kind == "boolean"
        values = (
            truths(array, VALUES) if is_boolean else numpy.asarray(view(array, VALUES, CODES[self.kind], array.length))
        )
        if self.kind == "text":
            with self.numbering:
                numbers = [
                    self.numbers.setdefault(text, len(self.numbers)) for text in texts(array.dictionary.contents)
                ]
            values = numpy.array(numbers or [0], "int32").take(values) if len(numbers) != 1 else numbers[0]
        self.values[part] = values
        if array.null_count:
            self.is_missing[part], self.has_missing = ~truths(array, VALIDITY), True

    def finish(self) -> Any:
        if self.kind == "text":
            return self.as_categories()
        if not self.has_missing:
            return self.values
        if self.kind == "real":
            self.values[self.is_missing] = numpy.nan
            return self.values
        nullable = pandas.arrays.IntegerArray if self.kind == "integer" else pandas.arrays.BooleanArray
        return nullable(self.values, self.is_missing)

    def as_categories(self) -> Any:
        """Sorted, so that sorting by the column sorts its text."""
        ranks = {text: rank for rank, text in enumerate(sorted(self.numbers))}
        codes = numpy.array([ranks[text] for text in self.numbers] or [0], numpy.min_scalar_type(-len(ranks) - 2))[
            self.values
        ]
        if self.has_missing:
            codes[self.is_missing] = -1
        return pandas.Categorical.from_codes(codes, pandas.Index(list(ranks)))


def frame(reader: Reader, length: int, types: dict[str, str]) -> pandas.DataFrame:
    """Touching new memory takes longer than making the rows, so several threads take batches in turn, and copy them."""
    columns, turn, taken = [Column(kind, length) for kind in types.values()], threading.Lock(), 0

    def copy_batches() -> None:
        nonlocal taken
        while True:
            with turn:
                batch, start = reader.next_batch(), taken
                taken += batch.length if batch else 0
                if not batch or taken > length:
                    return
            for column, array in zip(columns, batch.columns):
                column.add(array, start)

    with ThreadPoolExecutor(THREADS) as pool:
        for copying in [pool.submit(copy_batches) for _ in range(THREADS)]:
            copying.result()
        if taken != length:
            raise Error("the capture's files changed while they were read", "io")
        return pandas.DataFrame(dict(zip(types, pool.map(Column.finish, columns))), copy=False)

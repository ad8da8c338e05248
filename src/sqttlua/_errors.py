"""What the package raises, and warns of."""

from typing import Literal

Kind = Literal["io", "format", "memory", "argument", "no-data", "interrupted", "failed", "script"]


class Error(Exception):
    """A failure of the engine or of a report.

    Its `kind` is "io", "format" or "no-data" for a fault of an input, "argument" for a wrong call, "failed" if a
    report gave up, "script" for a fault in one, "memory", or "interrupted".
    """

    def __init__(self, message: str, kind: Kind) -> None:
        super().__init__(message, kind)
        self.kind = kind

    def __str__(self) -> str:
        return str(self.args[0])


class CaptureWarning(UserWarning):
    """Data is lost or damaged, so some figures are partial or missing."""


class Note(UserWarning):
    """What the command would print as a note: a guess that was made, or something that was left out."""

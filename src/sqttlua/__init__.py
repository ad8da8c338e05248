"""AMD GPU thread traces (SQTT) as tables and reports: a client of the library behind the `sqttlua` command."""

from sqttlua._capture import Capture, open, run
from sqttlua._errors import CaptureWarning, Error, Note
from sqttlua._result import Picture, Result
from sqttlua._table import Table

__all__ = ["Capture", "CaptureWarning", "Error", "Note", "Picture", "Result", "Table", "open", "run"]

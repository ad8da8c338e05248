"""The installed package, against the installed command. pytest runs this beside a copy of `examples`."""

import gc
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import threading
import time
import warnings
import xml.etree.ElementTree as ET
from pathlib import Path

import pandas
import pytest

import sqttlua

EXAMPLE = "examples/capture"
AWKWARD = """
    SELECT 9007199254740993 AS big, 0.5 AS half, 'b<i>' AS name UNION ALL
    SELECT NULL, NULL, NULL UNION ALL
    SELECT -1, -2.0, CAST(x'61ff' AS TEXT)
"""
AWKWARD_ROWS = [
    {"big": 2**53 + 1, "half": 0.5, "name": "b<i>"},
    {"big": None, "half": None, "name": None},
    {"big": -1, "half": -2.0, "name": "a\ufffd"},
]
# More rows than one array holds, with other texts in each.
LONG = """
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 199999)
    SELECT i, nullif(i % 7, 0) AS rest, 'n' || (9 - i / 20000) AS name FROM n
"""
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


def command(*words):
    return subprocess.run(["sqttlua", *words], stdout=subprocess.PIPE, check=True).stdout


def records(frame):
    def plain(cell):
        return cell if isinstance(cell, list) or not pandas.isna(cell) else None

    return [{name: plain(cell) for name, cell in row.items()} for row in frame.astype(object).to_dict("records")]


@pytest.fixture
def capture():
    with sqttlua.open(EXAMPLE) as opened:
        yield opened


def test_every_table_has_the_rows_of_the_command(capture):
    assert len(capture.tables()) > 30
    for name in capture.tables():
        expected = json.loads(command("-e", f"capture:{name}()", *capture.paths, "--format=json", "-q"))["rows"]
        table = capture.table(name)
        assert (list(table), len(table)) == (expected, len(expected)), name
        assert records(table.to_pandas()) == expected, name


def test_other_libraries_take_the_same_cells(capture):
    pyarrow, polars, duckdb = map(pytest.importorskip, ("pyarrow", "polars", "duckdb"))
    for table in (capture.sql(AWKWARD), capture.sql(LONG), *map(capture.table, capture.tables())):
        expected, arrow = list(table), pyarrow.table(table)
        arrow.validate(full=True)
        assert arrow.to_pylist() == polars.DataFrame(table).to_dicts() == expected
        assert duckdb.sql('FROM "table"').fetchall() == [tuple(row.values()) for row in expected]


def test_missing_cells_are_null_and_integers_keep_64_bits(capture):
    table = capture.sql(AWKWARD)
    frame = table.to_pandas()
    assert list(table) == records(frame) == AWKWARD_ROWS
    assert list(map(str, frame.dtypes)) == ["Int64", "float64", "category"]
    assert list(frame.sort_values("name")["name"][:2]) == ["a\ufffd", "b<i>"]


def test_a_long_table_is_whole_and_in_order(capture):
    expected = [{"i": i, "rest": i % 7 or None, "name": f"n{9 - i // 20000}"} for i in range(200_000)]
    assert records(capture.sql(LONG).to_pandas()) == expected


def test_options_filters_columns_and_values(capture):
    narrow = sqttlua.open([Path(EXAMPLE), "examples/host/trace.atp"], se=1, simd=range(2), no_demangle=True, jobs=None)
    waves = list(narrow.table("waves", where={"cu": {"min": 1}}, columns=("se", "kernel")))
    assert len(waves) == 8 and {row["se"] for row in waves} == {1} and waves[0]["kernel"].startswith("_Z")
    assert len(narrow.table("commands")) == 3
    hits = [sum(row["hits"] for row in capture.table("code", **limit)) for limit in ({"to": 6000}, {"from_": 6001}, {})]
    assert 0 < hits[0] == hits[2] - hits[1] < hits[2]
    frame = capture.table("waves").to_pandas()
    assert list(capture.sql("SELECT ? + ? AS n", frame["se"].max(), 2**62)) == [{"n": 2**62 + 1}]
    assert len(capture.sql("SELECT * FROM waves WHERE se = :se", se=0)) == 32


def test_a_report_is_that_of_the_command(capture, tmp_path):
    result = capture.run("elapsed", group="source", simd=[0, 2], top=3)
    expected = json.loads(command("elapsed", EXAMPLE, "--group=source", "--simd=0,2", "--top=3", "--format=json"))
    assert (list(result.rows), result.summary, result.notes) == (
        expected["rows"],
        expected["summary"],
        expected["notes"],
    )
    causes = list(result.tables["causes"])
    assert (causes[:3], len(causes) - 3) == (expected["causes"], expected["left_out"]["causes"])
    assert result.failed is None
    assert capture.run("svg", by="loops").output() == command("svg", EXAMPLE, "--by=loops")
    capture.run("waves").save(tmp_path / "waves.csv")
    assert (tmp_path / "waves.csv").read_bytes() == command("waves", EXAMPLE, "--format=csv")
    assert "exposed-load" in capture.run("advise", fail_on=["exposed-load", "spills"]).failed
    assert capture.run("diff", sqttlua.open(EXAMPLE)).summary["change"] == 0
    with pytest.raises(sqttlua.Error, match="the same options"):
        capture.run("diff", sqttlua.open(EXAMPLE, se=0))


@pytest.mark.parametrize(
    ("report", "name"),
    [("perfetto", "x.pftrace"), ("perfetto", "x.json"), ("elapsed", "x.md"), ("diff", "x.html"), ("diff", "x.svg")],
)
def test_save_writes_what_the_command_does(capture, tmp_path, report, name):
    others = capture.paths if report == "diff" else []
    command(report, *capture.paths, *others, "-o", tmp_path / f"command-{name}")
    capture.run(report, *map(sqttlua.open, others)).save(tmp_path / name)
    assert (tmp_path / name).read_bytes() == (tmp_path / f"command-{name}").read_bytes()


@pytest.mark.filterwarnings("ignore::sqttlua.Note")
def test_save_refuses_an_input(tmp_path):
    copy = shutil.copytree(EXAMPLE, tmp_path / "copy")
    (path,) = copy.glob("ui_*/code.json")
    before, result = path.read_bytes(), sqttlua.open(copy).run("hotspots")
    for saved in (
        result,
        sqttlua.open(copy).run("occupancy").plot(),
        sqttlua.open(EXAMPLE).run("diff", sqttlua.open(copy)),
    ):
        with pytest.raises(sqttlua.Error, match="refused to write over an input"):
            saved.save(path)
    assert path.read_bytes() == before


def in_children(count, work):
    """What `work` gives in each of several processes that are forked now, and run at once."""
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    children = [context.Process(target=lambda: answers.put(work())) for _ in range(count)]
    for child in children:
        child.start()
    try:
        return [work(), *(answers.get(timeout=120) for _ in children)]
    finally:
        for child in children:
            child.kill()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("example", [EXAMPLE, "examples/raw"])
def test_forked_workers_get_the_parent_s_sums_from_a_store_that_spilled(tmp_path, example):
    copies = [shutil.copytree(example, tmp_path / str(i)) for i in range(24)]
    query = "SELECT count(*) AS n, sum(time * line % 1009) AS mixed FROM instructions"
    expected = list(sqttlua.open(copies).sql(query))
    assert expected[0]["n"] * 16 > 2 << 20
    for read_first in (0, 12, 24):
        capture = sqttlua.open(copies, store_mb=1)
        list(
            capture.sql(
                f"SELECT sum(time) FROM (SELECT time FROM instructions LIMIT {read_first * expected[0]['n'] // 24})"
            )
        )
        assert in_children(3, lambda capture=capture: list(capture.sql(query))) == [expected] * 4


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_may_go_on_with_a_stream_or_drop_an_archive(tmp_path):
    archive = shutil.make_archive(tmp_path / "capture", "gztar", "examples", "capture")
    expected = [row["time"] for row in sqttlua.open(archive).table("instructions")]
    rows = iter(sqttlua.open(archive).table("instructions"))
    assert next(rows)["time"] == expected[0]
    assert in_children(2, lambda: [row["time"] for row in rows]) == [expected[1:]] * 3
    held = [sqttlua.open(archive)]
    child = multiprocessing.get_context("fork").Process(target=lambda: (held.pop().close(), gc.collect()))
    child.start()
    child.join()
    assert child.exitcode == 0 and [row["time"] for row in held[0].table("instructions")] == expected


def test_a_script_is_read_anew_and_may_print(capture, tmp_path):
    (tmp_path / "mine.lua").write_text("print(require 'part') return capture:waves():head(2)")
    for number in (1, 2):
        (tmp_path / "part.lua").write_text(f"return 'edit {number}'")
        result = capture.run(tmp_path / "mine.lua")
        assert str(result).startswith(f"edit {number}") and len(result.rows) == 2


def test_errors_have_their_kind_and_leave_the_capture_usable(capture, tmp_path):
    (tmp_path / "fault.lua").write_text("return nil + 1")
    (tmp_path / "exit.lua").write_text("os.exit(4)")
    damaged = shutil.copytree(EXAMPLE, tmp_path / "damaged")
    next(damaged.glob("*/se0_sm0_sl0_wv0.json")).write_text("{")
    for kind, words, action in (
        ("io", "nowhere", lambda: sqttlua.open("nowhere")),
        ("format", "se0_sm0_sl0_wv0.json", lambda: sqttlua.open(damaged).table("instructions").to_pandas()),
        ("no-data", "no thread trace", lambda: sqttlua.open("examples/host/trace.atp").table("waves").to_pandas()),
        ("argument", "did you mean 'waves'", lambda: capture.table("wavs")),
        ("argument", "NUL", lambda: capture.sql("SELECT 1\0")),
        ("script", "fault.lua:1", lambda: capture.run(tmp_path / "fault.lua")),
        ("failed", r"os.exit\(4\)", lambda: capture.run(tmp_path / "exit.lua")),
    ):
        with pytest.raises(sqttlua.Error, match=words) as raised:
            action()
        assert raised.value.kind == kind
    assert len(capture.table("waves")) == 64


def test_lost_data_is_a_warning_at_the_caller_and_marks_sums(tmp_path):
    lacking = shutil.copytree(EXAMPLE, tmp_path / "lacking")
    next(lacking.glob("*/se0_sm0_sl0_wv0.json")).unlink()
    with pytest.warns(sqttlua.CaptureWarning, match="absent-file") as caught:
        table = sqttlua.open(lacking).table("instructions", columns=["stall", "wave"])
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert "stall" in table.to_pandas().attrs["partial"]


@pytest.mark.parametrize("in_lua", [False, True])
def test_ctrl_c_stops_a_call_during_which_other_threads_run(capture, tmp_path, in_lua):
    (tmp_path / "endless.lua").write_text("while true do pcall(function() while true do end end) end")

    def press():
        # This is reached only if the interpreter's lock is free.
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    # A job in the background inherits Ctrl-C as ignored, and these calls would then never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        capture.run(tmp_path / "endless.lua") if in_lua else capture.sql(ENDLESS)
    assert len(capture.table("waves")) == 64


def test_a_notebook_shows_tables_and_pictures(capture):
    table = ET.fromstring(f"<div>{capture.sql(AWKWARD)._repr_html_()}</div>")
    assert [cell.text for cell in table.iter("td")][:6] == ["9007199254740993", "0.5", "b<i>", "—", "—", "—"]
    assert "the first 20 rows" in repr(capture.table("instructions"))
    for picture in (
        capture.run("svg")._repr_mimebundle_()["image/svg+xml"],
        capture.run("activity").plot()._repr_svg_(),
    ):
        assert ET.fromstring(picture.encode()).tag.endswith("svg")
    assert "exposed-load" in capture.run("advise")._repr_mimebundle_()["text/plain"]


def test_a_stream_outlives_its_capture_and_an_unread_one_is_freed(tmp_path, monkeypatch):
    archive = shutil.make_archive(tmp_path / "capture", "gztar", "examples", "capture")
    (tmp_path / "unpacked").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "unpacked"))
    capsule = sqttlua.open(archive).table("instructions").__arrow_c_stream__()
    gc.collect()
    assert any((tmp_path / "unpacked").rglob("*.json"))
    with pytest.raises(ZeroDivisionError):
        [capsule, (capsule := None), 1 / 0]
    assert not any((tmp_path / "unpacked").rglob("*.json"))

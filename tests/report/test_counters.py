"""Streamed and derived counters, on a synthetic capture."""

import json

from support.builder import Wave, edit_json, write_trace
from support.harness import CommandTest

NAMES = ["SQ_BUSY_CU_CYCLES", "A", "B", "SQ_INSTS:1", "SQ_ACTIVE_INST_LDS"]
# The second bank is sampled half a period later. SE0/CU1 has no sample in its second period.
ENGINES = {
    0: [
        [1000, 100, 1, 2, 7, 1, 0],
        [1200, 50, 3, 0, 7, 1, 0],
        [1050, 10, 9, 9, 9, 1, 1],
        [1000, 100, 4, 2, 0, 3, 0],
        [1100, 100, 5, 5, 0, 3, 0],
    ],
    2: [[1010, 80, 6, 3, 0, 1, 0], [1060, 20, 0, 0, 0, 1, 1]],
}


class Counters(CommandTest):
    def setUp(self):
        super().setUp()
        files = {f"se{se}_perfcounter": {"data": rows} for se, rows in ENGINES.items()}
        self.trace = write_trace(self.folder / "t", [Wave(900, 1300), Wave(900, 1100, se=2)], **files)
        edit_json(self.trace / "filenames.json", lambda document: document.update(counter_names=NAMES))

    def values(self, expression, *words):
        rows = self.json("counters", "t", "--series", "--define", "x=" + expression, *words)["rows"]
        return [row["value"] for row in rows if row["name"] == "x"]

    def fault(self, *definitions):
        return self.refusal("counters", "t", *(f"--define={text}" if text[0] != "-" else text for text in definitions))

    def test_raw_totals_keep_their_names_and_order(self):
        report = self.json("counters", "t")
        self.assertEqual(
            [(row["name"], row["total"]) for row in report["rows"]],
            list(zip(NAMES, [430, 19, 12, 14, 30], strict=True)),
        )
        self.assertEqual(report["summary"]["period"], 100)
        self.assertEqual(self.json("counters", "t", "--cu=3")["rows"][1]["total"], 9)

    def test_an_absent_sample_is_zero_and_an_unobserved_cu_is_missing(self):
        self.assertEqual(self.values("A"), [1, 0, 3, 4, 5, 0, 6, 0, 0, None, None, None])
        self.assertEqual(self.values("A / B"), [0.5, None, None, 2, 1, None, 2, None, None, None, None, None])

    def test_functions(self):
        for expression, expected in {
            "sum(A)": [19],
            "sum(A, 'time')": [4, 9, 6, None],
            "mean(A, 'se', 'cu')": [11 / 3, 5 / 3, 1],
            "max(A, 'cu', 'time')": [5, 6],
            "count(A)": [9],
            "sum(max(A, 2, B))": [2 + 2 + 3 + 4 + 5 + 2 + 6 + 2 + 2],
            "select(A / sum(A, 'time'), 'se', 0)": [0.25, 0, 0.75, 4 / 9, 5 / 9, 0],
            "sum(SQ_ACTIVE_INST_LDS * A)": [10 * 1 + 20 * 6],
            "delta(sum(A, 'se', 'cu'))": [-6, -2],
            "slice(sum(A, 'se', 'cu'), 'time', 0, nil, 2)": [11, 3],
            "remove(sum(A, 'se', 'cu'), 'time', -1)": [11, 5],
            "sum(gt(A, 2) & le(A, 5) | eq(A, 1))": [4],
            "sum(where(eq(CU, 3), A, -1))": [9 - 6],
            "sum(fallback(A / B, 100))": [5.5 + 800],
            "TIME - PERIOD * NUM_SAMPLES": [700, 800, 900],
            "sum(counter 'SQ_INSTS:1') % 4 + math.sqrt(16) + floor(-0.5) + abs(-2 ^ 2)": [2 + 4 - 1 + 4],
            "1 / 0": [None],
        }.items():
            with self.subTest(expression):
                self.assertEqual(self.values(expression), expected)

    def test_libraries_use_each_other_and_temporaries_are_not_shown(self):
        first = self.write("a.lib", "# shares\r\nshare := _part /\r\n    whole -- of all\r\n")
        second = self.write("b.lib", "_part = sum(B)\nwhole = sum(A + B)\n")
        rows = self.json("counters", "t", "--library", first, "--library", second)["rows"]
        self.assertEqual({row["name"]: row["total"] for row in rows if row["derived"]}, {"share": 12 / 31, "whole": 31})

    def test_faults_are_named(self):
        for definitions, message in {
            ("a=b+1", "b=c", "c=a"): "c: the definition is circular: a -> b -> c -> a",
            (
                "x=A+delta(A)",
            ): "x: the shapes do not match: the axis 'time' has 3 values on one side and 2 on the other",
            ("x=SQ_BUSY_CU_CYCLE",): "did you mean 'SQ_BUSY_CU_CYCLES'",
            ("x=A>1",): "gt or ge",
            ("x=A==1",): "eq(a, b)",
            ("x=A+",): "x: unexpected symbol",
            ("x=sum(A,'xcc')",): "no axis 'xcc'",
            ("x=select(A,'cu',2)",): "has 2 values, and none at 2",
            ("x=select(sum(A),'cu',0)",): "no axis 'cu' any more",
            ("A=1",): "that is the name of a counter",
            ("x=1", "x=2"): "defined already",
            ("x=os.exit(0)",): "no counter 'os'",
            ("x=(function() while true do end end)()",): "cannot define a function",
            ("x=#('a'):rep(1e10)",): "x: attempt to call a nil value",
            ("x=A", "--max-cells=11"): "more than the cap of 11 cells",
            ("x=A+1", "--max-seconds=0"): "more than the cap of 0 s",
        }.items():
            with self.subTest(definitions):
                self.assertIn(message, self.fault(*definitions))

    def test_activity_from_the_counters(self):
        report = self.json("activity", "t")
        units = {row["unit"]: (row["average_utilisation"], row["peak_utilisation"]) for row in report["units"]}
        self.assertEqual((units["lds"], units["valu"]), ((2 * 30 / 430, 2 * 30 / 280), (None, None)))
        self.assertEqual([row["lds_utilisation"] for row in report["cus"]], [20 / 150, None, 40 / 80])

    def test_perfetto_has_tracks_of_counters_and_occupancy(self):
        def levels(*words):
            events, tracks = json.loads(self.sqttlua("perfetto", "t", "-o-", *words).stdout)["traceEvents"], {}
            for event in (event for event in events if event["ph"] == "C"):
                tracks.setdefault(event["name"], []).append((round(event["ts"] * 1000), event["args"]["value"]))
            return tracks

        self.assertEqual(levels()["A SE0/CU1"], [(1000, 1), (1100, 0), (1200, 3), (1300, 0)])
        self.assertEqual(levels()["SE2 waves"], [(900, 1), (1100, 0)])
        self.assertEqual(levels("--no-counters"), {})

    def test_a_damaged_file_and_no_counters(self):
        (self.trace / "se2_perfcounter.json").write_text('{"data":[[1,2,3]]}')
        self.assertIn("se2_perfcounter.json", self.refusal("counters", "t"))
        self.assertEqual(self.json("counters", "t", "--keep-going")["rows"][0]["total"], 350)
        for words in ([], ["--define=x=sum(A)"]):
            self.assertRegex(self.sqttlua("counters", "t", "--keep-going", *words).stdout, r"SQ_BUSY_CU_CYCLES +≥350")
        report = self.json("counters", write_trace(self.folder / "bare", [Wave(0, 9)]))
        self.assertEqual(report["rows"], [])
        self.assertIn("--att-perfcounters", report["notes"][0])

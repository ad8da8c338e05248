"""diff, on captures whose costs are set by hand."""

import statistics
import xml.etree.ElementTree as ET

from support.builder import EXIT, Wave, enter, write_trace
from support.harness import EXAMPLE, ROOT, CommandTest


def by_name(rows, *columns):
    return {row["name"]: tuple(row[column] for column in columns) for row in rows}


class Diff(CommandTest):
    def build(self, name, waits, padding=0, iterations=2, kernel="_Z4gemmPfi"):
        """Each wave runs a loop of a wait and a branch of 4 cycles. Padding moves every line, and runs 6 cycles."""
        code = [("; " + kernel, ""), *[("s_nop 0", f"/{name}/k.hip:1")] * padding]
        code += [
            ("s_waitcnt vmcnt(0)", f"/{name}/io.h:7 -> /{name}/k.hip:5"),
            ("s_cbranch_scc1 65533", f"/{name}/k.hip:6"),
        ]
        waves = []
        for slot, wait in enumerate(waits):
            steps = [(6, line) for line in range(1, padding + 1)] + [(wait, padding + 1), (4, padding + 2)] * iterations
            executed = [
                (sum(d for d, _ in steps[:i]), 2, duration // 2, duration, line)
                for i, (duration, line) in enumerate(steps)
            ]
            waves.append(Wave(0, sum(d for d, _ in steps), instructions=executed, slot=slot))
        write_trace(self.folder / name / "ui", waves, code, kernels=(kernel,))
        return name

    def test_items_are_matched_across_builds_per_wave_with_their_spread(self):
        report = self.json(
            "diff", self.build("old", [10, 30]), self.build("new", [40, 44, 48], padding=1), "--per=wave"
        )
        self.assertEqual(
            by_name(report["rows"], "before", "after", "change", "verdict"),
            {"io.h:7": (40, 88, 1.2, "more"), "k.hip:6": (8, 8, 0, "same"), "k.hip:1": (None, 6, None, "only after")},
        )
        self.assertAlmostEqual(report["rows"][0]["before_spread"], statistics.stdev([20, 60]))
        self.assertAlmostEqual(report["rows"][0]["after_spread"], statistics.stdev([80, 88, 96]))
        self.assertEqual(by_name(report["loops"], "before", "after"), {"loop 1": (48, 96)})
        self.assertEqual(by_name(report["classes"], "after"), {"wait": (88,), "branch": (8,), "nop": (6,)})
        self.assertEqual([report["summary"][key] for key in ("before", "after", "change")], [48, 102, 102 / 48 - 1])

    def test_the_divisor_and_the_metric_can_be_chosen(self):
        sides = self.build("old", [10, 30]), self.build("new", [20] * 3, iterations=4)
        for words, figures in [
            (["--per=total"], (96, 288)),
            (["--per=iteration"], (24, 24)),
            (["--metric=stall"], (24, 48)),
            (["--metric=hits"], (4, 8)),
        ]:
            summary = self.json("diff", *sides, *words)["summary"]
            self.assertEqual((summary["before"], summary["after"]), figures, words)
        self.assertIn("--per call", self.refusal("diff", *sides, "--per=call", status=2))

    def test_a_change_within_the_spread_is_called_so(self):
        report = self.json("diff", self.build("old", [10, 30]), self.build("new", [12, 32]), "--per=wave")
        self.assertEqual(report["summary"]["verdict"], "within spread")

    def test_a_renamed_kernel_is_paired_if_it_is_the_only_one(self):
        report = self.json("diff", self.build("old", [10]), self.build("new", [22], kernel="tuned"), "--by=kernel")
        self.assertEqual(by_name(report["rows"], "before", "after", "spread"), {"tuned": (28, 52, None)})

    def test_each_kernel_is_divided_by_its_own_waves(self):
        for side, count in (("old", 1), ("new", 4)):
            self.build(side + "/a", [10] * count, kernel="a")
            self.build(side + "/b", [100], kernel="b")
        rows = self.json("diff", "old", "new", "--by=kernel")["rows"]
        self.assertEqual(by_name(rows, "before", "after"), {"a": (28, 28), "b": (208, 208)})

    def test_absent_wave_files_leave_the_mean_and_take_the_spread(self):
        self.build("old", [10, 30]), self.build("new", [10, 30])
        next((self.folder / "new/ui").glob("se0*")).unlink()
        report = self.json("diff", "old", "new", "--per=wave")
        self.assertEqual(report["summary"]["change"], 0)
        self.assertEqual({row["after_spread"] for row in report["rows"]}, {None})
        self.assertNotIn("loops", report)

    def test_gates_exit_3_and_the_output_is_still_written(self):
        sides = self.build("old", [46]), self.build("new", [48], padding=1)
        for gate, status in [
            ("10%", 0),
            ("9.9%", 3),
            ("io.h:7=5%", 0),
            ("wait=4%", 3),
            ("gemm=5%", 3),
            ("nop=900%", 3),
        ]:
            for name in ("d.md", "d.svg", "d.folded"):
                self.sqttlua("diff", *sides, "--fail-above", gate, "-o", name, status=status)
                self.assertIn("io.h:7", (self.folder / name).read_text())
                (self.folder / name).unlink()
        self.assertIn("percentage", self.refusal("diff", *sides, "--fail-above=5", status=2))
        self.assertIn("no-such", self.refusal("diff", *sides, "--fail-above=no-such=5%", status=2))
        self.assertRegex(self.sqttlua("diff", *sides, "--format=markdown").stdout, r"\A\*\*\+10\.0%\*\*: 100")

    def test_scopes_are_per_wave_that_has_markers_or_per_call(self):
        for name, marker, calls in (("old", 1, [(10, 30)]), ("new", 7, [(10, 20), (40, 70)])):
            words = [word for start, stop in calls for word in ((start, enter(marker)), (stop, EXIT))]
            write_trace(
                self.folder / name / "ui", [Wave(0, 99, words), Wave(0, 99, slot=1)], funcmap=f"U:{marker}:work\n"
            )
        for words, figures in (([], (20, 40)), (["--per=call"], (20, 20))):
            self.assertEqual(
                by_name(self.json("diff", "old", "new", *words)["rows"], "before", "after"), {"work": figures}
            )

    def test_every_kind_of_input_equals_itself(self):
        for path in (EXAMPLE, ROOT / "examples/host/trace.atp", ROOT / "examples/host/off.folded"):
            report = self.json("diff", path, path, "--fail-above=0%")
            self.assertEqual({report["summary"]["change"], *(row["change"] for row in report["rows"])}, {0})
        self.assertIn("two of one kind", self.refusal("diff", EXAMPLE, ROOT / "examples/host/trace.atp"))
        self.assertIn("two inputs", self.refusal("diff", EXAMPLE, status=2))

    def test_stacks_on_one_side_are_in_the_lines_and_in_the_picture(self):
        sides = self.write("a.folded", "m;<gone> 6\nm;kept 4\n"), self.write("b.folded", "m;kept 5\nm;new 3\n")
        self.assertEqual(
            self.sqttlua("diff", *sides, "--format=folded").stdout, "m;<gone> 6 0\nm;kept 4 5\nm;new 0 3\n"
        )
        groups = ET.fromstring(self.sqttlua("diff", *sides, "--format=svg").stdout).findall(".//*[@data-at]")
        fills = {group[0].text: bytes.fromhex(group[1].get("fill")[1:]) for group in groups}
        gone, grown = fills["<gone>\n6 → 0 counts, only before"], fills["kept\n4 → 5 counts, +25.0%"]
        self.assertTrue(gone[2] > gone[0] and grown[0] > grown[2])

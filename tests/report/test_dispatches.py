"""Dispatches, builds, shapes and GPUs, in the model and in each report. All captures here are synthetic."""

import base64
import gzip
import json
import re
import shutil
import struct
import zlib

from support.harness import CommandTest
from support.host_files import KERNEL_COLUMNS, write_csv
from support.launches import FORMS, S_ENDPGM, S_MOVK_I32, Domain, Launch, write_run


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


class Runs(CommandTest):
    def run_of(self, name, *domains, form="raw"):
        """A domain may be given as its launches."""
        write_run(self.folder / name, [own if isinstance(own, Domain) else Domain(own) for own in domains], form)
        return name

    def times(self, *words):
        return self.rows("capture:kernel_times()", *words)


class Model(Runs):
    def test_each_dispatch_of_a_trace_has_its_own_time_in_every_form(self):
        launches = [
            Launch("a", 2000),
            Launch("b", 6000, gap=0),
            Launch("a", 2400, gap=50000),
            Launch("a", 800, build=1),
        ]
        for form in FORMS:
            with self.subTest(form):
                rows = self.times(self.run_of(form, Domain(launches, engines=2), form=form))
                self.assertEqual(
                    cells(rows, "dispatch", "kernel", "elapsed_cycles", "launched", "agent", "fault", "uncertain"),
                    [(i, own.name, own.cycles, 8, 5, None, False) for i, own in enumerate(launches, 1)],
                )
                self.assertTrue(rows[0]["build"] == rows[2]["build"] != rows[3]["build"])
                self.assertEqual(cells(self.times(form, "--kernel", rows[3]["build"]), "dispatch"), [(4,)])
                waves = self.rows("capture:waves()", form, "--dispatch=2-3")
                self.assertEqual(sorted(cells(waves, "dispatch", "kernel")), [(2, "b")] * 8 + [(3, "a")] * 8)

    def test_two_queues_run_one_kernel_at_once(self):
        run = self.run_of("run", [Launch("a", 1000), Launch("a", 3000, gap=-600, queue=1)])
        self.assertEqual(
            cells(self.times(run), "elapsed_cycles", "busy_cycles", "overlapped"),
            [(1000, 700, True), (3000, 2700, True)],
        )

    def test_a_label_is_of_the_instructions_alone(self):
        label = f"b{zlib.crc32(struct.pack('<II', S_MOVK_I32 | 7, S_ENDPGM)):08x}"
        own = [Launch("k", 400, build=7)]
        for form in ("raw", "raw and V3b"):
            self.run_of(form, [Launch("other", 400)], own, Domain(own, agent=9, process=31), form=form)
            for words in ([], ["--objdump=none"]):
                self.assertEqual([row["build"] for row in self.times(form, "--kernel=k", *words)], [label] * 2)
        by_text = f"b{zlib.crc32(b's_movk_i32 s0, 0x7' + bytes([10]) + b's_endpgm' + bytes([10])):08x}"
        self.assertEqual(self.times(self.run_of("text", own, form="3.1"))[0]["build"], by_text)

    def test_without_records_a_kernel_is_one_dispatch_and_gaps_make_it_uncertain(self):
        for gap, is_uncertain in ((200, False), (204, True)):
            run = self.run_of(str(gap), [Launch("a", 900), Launch("a", 900, gap=gap)], form="V3b")
            self.assertEqual(cells(self.times(run), "elapsed_cycles", "uncertain"), [(1800 + gap, is_uncertain)])
            summary = self.json("diff", run, run, "--fail-above=5%", status=3 * is_uncertain)["summary"]
            self.assertEqual(summary["gate"], "unjudged" if is_uncertain else "passed")
        self.assertIn("Warning: the time of a is uncertain", self.sqttlua("diff", "204", "204").stdout)
        self.assertEqual(self.json("compare", "204", "200")["summary"]["best"], "200")

    def test_only_a_difference_of_over_a_quarter_makes_another_shape(self):
        run = self.run_of("run", *([Launch("a", 400, waves=waves)] for waves in (50, 40, 51, 60)))
        self.assertEqual([row["shape"] for row in self.times(run)], ["40 waves/SE"] * 2 + ["51 waves/SE"] * 2)

    def test_a_host_trace_gives_each_dispatch_its_grid(self):
        run = self.run_of("run", [Launch("a", 400), Launch("b", 800), Launch("a", 1200)])
        rows = [
            [
                "KERNEL_DISPATCH",
                "Agent 2",
                1,
                7,
                i,
                name,
                i,
                1000 * i,
                1000 * i + 500,
                0,
                8,
                0,
                16,
                64,
                1,
                1,
                grid,
                1,
                1,
            ]
            for i, (name, grid) in enumerate((("a", 256), ("b", 256), ("a", 320), ("a", 999)), 1)
        ]
        write_csv(self.folder / "run/host/700_kernel_trace.csv", KERNEL_COLUMNS, rows)
        self.assertEqual(
            cells(self.times(run), "shape", "dispatch_id"), [("256x1x1", 1), ("256x1x1", 2), ("320x1x1", 3)]
        )
        self.assertEqual(self.json("elapsed", run)["summary"]["elapsed_cycles"], 2400)
        self.assertEqual(cells(self.json("dispatches", run)["rows"], "kernel", "traces"), [("a", 2), ("b", 1)])

    def test_a_dispatch_that_missed_the_traced_engines_has_no_time(self):
        missed = Launch("small", 400, waves=0)
        alone = self.run_of("alone", [Launch("a", 400), missed])
        self.assertEqual(cells(self.times(alone), "kernel", "elapsed_cycles", "fault")[1], ("small", None, "no-waves"))
        self.sqttlua("diff", alone, alone, "--fail-above=5%", status=3)
        repeated = self.run_of("repeated", [Launch("small", 400), missed])
        self.sqttlua("diff", repeated, repeated, "--fail-above=5%")

    def test_code_objects_are_those_of_the_domain_s_own_process(self):
        domains = [Domain([Launch("k", 400, build=build)], agent=build, process=build) for build in (14, 129)]
        expected = [self.times(self.run_of(f"only{own.process}", own))[0]["build"] for own in domains]
        self.assertNotEqual(*expected)
        run = self.run_of("run", *domains, form="raw and V3b")
        self.assertEqual([row["build"] for row in self.times(run)], expected)
        self.assertEqual([row["vgprs"] for row in self.rows("capture:kernels()", run)], [14, 129])
        for path in (self.folder / "run/host").glob("*.att"):
            path.unlink()
        self.assertEqual(len({row["build"] for row in self.times(run)}), 2)

    def test_a_whole_name_chooses_one_domain_or_run(self):
        run = self.run_of("run", *([Launch("a", 400 * i)] for i in range(1, 12)))
        self.assertEqual(len(self.times(run, "--domain=ui_output_agent_5_dispatch_1")), 1)
        self.assertEqual(len(self.times(run, "--domain=dispatch_1")), 3)
        for process in (7, 70):
            row = ["KERNEL_DISPATCH", "Agent 2", 1, 7, 1, "k", 1, 100, 100 + process, 0, 8, 0, 16, 64, 1, 1, 64, 1, 1]
            write_csv(self.folder / f"host/{process}_kernel_trace.csv", KERNEL_COLUMNS, [row])
        self.assertEqual(self.json("dispatches", "host", "--domain=7")["summary"]["sum_ns"], 7)

    def test_a_raw_file_that_was_damaged_after_decoding_says_nothing_of_its_folder(self):
        run = self.run_of("run", Domain([Launch("a", 400)], engines=2), form="raw and V3b")
        (self.folder / "run/host/700_5_shader_engine_1_1.att").write_text("version https://git-lfs.github.com/spec/v1")
        self.assertEqual(cells(self.times(run, "--strict"), "elapsed_cycles", "fault"), [(400, None)])
        (self.folder / "run/host/700_5_shader_engine_2_1.att").write_bytes(b"")
        self.assertEqual(cells(self.times(run), "elapsed_cycles", "fault"), [(400, "cut-short")])


class Reports(Runs):
    def setUp(self):
        super().setUp()
        fast, slow = Launch("tuned", 2000, build=1), Launch("tuned", 9000, build=2, waves=8)
        second_gpu = Domain([Launch("tuned", 3000, build=1)], agent=6)
        self.input = self.run_of("run", [fast, slow, Launch("tuned", 2400, build=1), fast], second_gpu)

    def test_elapsed_takes_the_median_of_the_slowest_gpu_for_each_build(self):
        report = self.json("elapsed", self.input)
        self.assertEqual(cells(report["kernels"], "elapsed_cycles", "agent", "gpus"), [(9000, 5, 1), (3000, 6, 2)])
        self.assertEqual((report["summary"]["elapsed_cycles"], len(report["dispatches"])), (12000, 5))
        self.assertRegex(self.sqttlua("elapsed", self.input).stdout, r"tuned \[b\w{8}\]: 3,000 cycles, on agent 6")

    def test_advise_and_summary_judge_each_build_once(self):
        judged = [("ui_output_agent_5_dispatch_1", 2), ("ui_output_agent_6_dispatch_2", 1)]
        report = self.json("advise", self.input)
        self.assertEqual(cells(report["domains"], "domain", "dispatch"), judged)
        self.assertAlmostEqual(report["domains"][0]["coverage"], 1, 2)
        rows = [row for row in self.json("summary", self.input)["rows"] if row["topic"] == "elapsed"]
        self.assertEqual(cells(rows, "domain", "dispatch"), judged)
        self.assertEqual(rows[0]["finding"], "9,000 cycles")

    def test_occupancy_leaves_the_gaps_between_dispatches_out(self):
        report = self.json("occupancy", self.run_of("gaps", [Launch("a", 1000), Launch("a", 1000, waves=8, gap=90000)]))
        self.assertEqual(cells(report["kernels"], "dispatch", "peak", "span"), [(1, 4, 1000), (2, 8, 1000)])
        self.assertEqual(report["rows"][0]["mean"], 6)

    def test_the_page_has_views_of_each_dispatch_and_first_of_each_build(self):
        def names(*words):
            page = self.sqttlua("html", self.input, *words).stdout
            blobs = [gzip.decompress(base64.b64decode(text)) for text in re.findall(r'gzip" id="\w+">([^<]*)', page)]
            (index,) = (json.loads(blob) for blob in blobs if b'"domains":[' in blob[:20])
            return [domain["name"].removeprefix("ui_output_agent_") for domain in index["domains"]]

        self.assertEqual(names(), [f"5_dispatch_1 #{i}" for i in range(1, 5)] + ["6_dispatch_2"])
        self.assertEqual(names("--max-domains=2"), ["5_dispatch_1 #2", "6_dispatch_2"])


class Winners(Runs):
    def verdict(self, *inputs):
        names = [self.run_of(f"in{i}", [Launch(*own) for own in kernels]) for i, kernels in enumerate(inputs)]
        best, text = self.json("compare", *names)["summary"]["best"], self.sqttlua("compare", *names).stdout
        for name in names:
            shutil.rmtree(self.folder / name)
        return best, text.split("\n")[0]

    def test_inputs_are_ranked_over_what_all_have(self):
        self.assertEqual(
            self.verdict([("one", 100, 1), ("two", 900, 2)], [("one", 200, 1), ("two", 400, 2)]),
            ("in1", "in1 is the fastest over the 2 kernels that all inputs have."),
        )
        self.assertEqual(
            self.verdict([("one", 400, 1), ("two", 900, 2)], [("one", 800, 1)]),
            ("in0", "in0 is the fastest over the one kernel that all inputs have; the others are not counted."),
        )

    def test_a_tie_or_nothing_in_common_has_no_winner(self):
        self.assertEqual(
            self.verdict([("one", 400)], [("one", 400)], [("one", 800)]),
            (None, "There is no winner: in0 and in1 take the same time."),
        )
        self.assertEqual(
            self.verdict([("a", 400, 1), ("b", 400, 2)], [("c", 800, 3), ("d", 400, 4)]),
            (None, "There is no winner: no kernel is in every input."),
        )


class Pairs(Runs):
    def pairs(self, before, after):
        sides = [self.run_of(name, [Launch(*own) for own in side]) for name, side in (("a", before), ("b", after))]
        report = self.json("diff", *sides)
        return sorted(cells(report["builds"], "before", "after", "paired_by"), key=str), " ".join(report["notes"])

    def test_the_rules_are_tried_in_their_order(self):
        pairs, notes = self.pairs(
            [("k", 100, 1), ("k", 200, 2), ("r", 300, 3), ("r", 400, 4), ("old", 500, 5), ("moved", 600, 6)],
            [("k", 900, 1), ("k", 104, 7), ("r", 404, 8), ("r", 304, 9), ("new", 504, 10), ("renamed", 604, 6)],
        )
        expected = [(100, 900, "build"), (200, 104, "name"), (300, 304, "rank"), (400, 404, "rank")]
        self.assertEqual(pairs, [*expected, (500, 504, "last"), (600, 604, "build")])
        self.assertIn("paired by rank", notes)
        self.assertIn("one kernel left, so old is taken for new", notes)

    def test_unequal_numbers_of_builds_are_unpaired(self):
        pairs, _ = self.pairs([("k", 100, 1), ("k", 200, 2)], [("k", 300, 3)])
        self.assertEqual(pairs, [(100, None, None), (200, None, None), (None, 300, None)])

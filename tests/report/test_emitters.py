"""Each output, read back as its viewer would."""

import csv
import io
import json
import xml.etree.ElementTree as ET
from collections import Counter, defaultdict
from decimal import Decimal

from support.builder import EXIT, Wave, enter, point, write_trace
from support.harness import EXAMPLE, MARKER_CASES, CommandTest

FUNCMAP = "K:_Z4gemmPfi\nF:1:_Z4loadv@k.hip:3\nU:2:phase\nP:3:tile\nR:3:extra_payload_count=1\n"
WORDS = [(6000, enter(2)), (6000, enter(1)), (7000, point(3)), (7004, 42), (8000, EXIT), (8000, EXIT)]
SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    "=cmd|' /C calc'!A0",
    "</title><script>alert(1)</script>]]>",
    'a"b\\c,d',
    "\x1b]0;x\x07\x1b[2J\u202e",
    "|[x](y)`",
]


class Perfetto(CommandTest):
    def events(self, *words):
        """The events by category, once the file is checked against the importer's rules."""
        done = self.sqttlua("perfetto", *words, "-o", "-")
        self.notes = done.stderr
        events = json.loads(done.stdout, parse_float=Decimal)["traceEvents"]
        threads = {e["tid"]: e for e in events if e["name"] == "thread_name" and e["ph"] == "M"}
        processes = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name" and e["ph"] == "M"}
        self.assertFalse(threads.keys() & {0, *processes})
        by_category, open_until = defaultdict(list), defaultdict(list)
        for event in sorted((e for e in events if e["ph"] != "M"), key=lambda e: (e["ts"], -e.get("dur", 0))):
            self.assertGreaterEqual(event["ts"], 0)
            self.assertEqual(threads[event["tid"]]["pid"], event["pid"])
            event["track"], event["process"] = threads[event["tid"]]["args"]["name"], processes[event["pid"]]
            by_category[event["cat"]].append(event)
            stack = open_until[event["tid"]]
            while stack and stack[-1] <= event["ts"]:
                stack.pop()
            if "dur" in event:
                self.assertLessEqual(event["ts"] + event["dur"], min(stack, default=Decimal("inf")), "slices overlap")
                stack.append(event["ts"] + event["dur"])
        return by_category

    def spans(self, events):
        return [(event["ts"] * 1000, event["dur"] * 1000) for event in events]

    def test_scopes_points_and_a_lifetime_that_ends_before_its_markers(self):
        events = self.events(write_trace(self.folder / "t", [Wave(5000, 7500, WORDS, simd=2, slot=3)], funcmap=FUNCMAP))
        self.assertEqual(self.spans(events["sqtt.user"] + events["sqtt.function"]), [(6000, 2000)] * 2)
        self.assertEqual(self.spans(events["sqtt.wave"]), [(5000, 2500)])
        [load], [tile] = events["sqtt.function"], events["sqtt.point"]
        self.assertEqual(
            (load["name"], load["track"], load["process"]), ("load()", "SE0/CU1/SIMD2/W3#0", "gemm(float*, int)")
        )
        self.assertEqual((tile["ts"], tile["args"], tile["tid"]), (7, {"payload": [42]}, load["tid"]))
        self.assertIn("one cycle is shown as 1 ns", self.notes)

    def test_instants_are_the_same_before_and_after_a_scan_of_the_slices(self):
        script = """local timeline = capture:timeline()[1]
            local function totals()
              local count, times, payloads = 0, 0, 0
              for _, time, payload in timeline:instants():each("time", "payload") do
                count, times, payloads = count + 1, times + time, payloads + (payload and payload[1] or 0)
              end
              return { count, times, payloads }
            end
            local before = totals()
            timeline:slices():head(1):collect()
            local after_part = totals()
            timeline:slices():collect()
            return sqtt.table({ before, after_part, totals() }, { "count", "times", "payloads" })"""
        funcmap = "K:_Z4gemmPfi\nU:1:phase\nP:2:tile\nR:2:extra_payload_count=1\n"
        # The larger has more points than a scan of the slices keeps.
        for count in (3000, 400_000):
            times = range(10, 10 + 2 * count, 2)
            points = [word for time in times for word in ((time, point(2)), (time + 1, time // 2))]
            wave = Wave(0, 10**6, [(2, enter(1)), (4, EXIT), *points])
            expected = {"count": count, "times": sum(times), "payloads": sum(times) // 2}
            trace = write_trace(self.folder / str(count) / "t", [wave], funcmap=funcmap)
            self.assertEqual(self.rows(script, trace), [expected] * 3)

    def test_of_two_scopes_with_the_same_times_the_outer_is_written_first(self):
        trace = write_trace(self.folder / "t", [Wave(5000, 9000, WORDS)], funcmap=FUNCMAP)
        text = self.sqttlua("perfetto", trace, "-o-").stdout
        self.assertLess(text.index('"phase"'), text.index('"load()"'))

    def test_engines_are_aligned_by_the_reference_clock(self):
        realtime = {
            "SE0": [[4000, 2 * 10**14], [7000, 2 * 10**14 + 150], [9000, 2 * 10**14 + 350]],
            "SE1": [[5200, 2 * 10**14], [205200, 2 * 10**14 + 10000]],
            "metadata": {"frequency": 100_000_000},
        }
        waves = [Wave(5200, 9000, WORDS), Wave(5200, 9000, WORDS, se=1)]
        trace = write_trace(self.folder / "t", waves, funcmap=FUNCMAP, realtime=realtime)
        self.assertEqual(self.spans(self.events(trace)["sqtt.user"]), [(400, 1000), (1000, 500 + 1000)])
        self.assertEqual(self.notes, "")
        self.assertEqual(self.spans(self.events(trace, "--clock-rate-ghz=4")["sqtt.user"]), [(200, 500), (500, 500)])

    def test_times_beyond_a_double_stay_exact(self):
        start = 2**53 + 1
        wave = Wave(start, start + 9, [(start + 2, enter(2)), (start + 5, EXIT)])
        trace = write_trace(self.folder / "t", [wave], funcmap=FUNCMAP)
        self.assertEqual(self.spans(self.events(trace)["sqtt.user"]), [(2, 3)])
        self.assertEqual(self.json("waves", trace)["rows"][0]["start"], start)

    def test_overlapping_instructions_all_keep_their_times(self):
        instructions = [(0, 6, 0, 10, 1), (4, 6, 0, 10, 1), (8, 6, 0, 10, 1), (12, 6, 0, 4, 1)]
        trace = write_trace(self.folder / "t", [Wave(0, 20, instructions=instructions)], [("; k", ""), ("v_add", "")])
        self.assertEqual(
            self.spans(self.events(trace, "--instructions")["sqtt.instruction"]), [(0, 10), (4, 10), (8, 10), (12, 4)]
        )
        self.assertNotIn("sqtt.instruction", self.events(trace))

    def test_a_wave_without_an_end_is_flagged(self):
        events = self.events(write_trace(self.folder / "t", [Wave(0, None), Wave(80, 96)]))["sqtt.wave"]
        self.assertEqual([(e["dur"] * 1000, e["args"].get("open")) for e in events], [(80, True), (16, None)])

    def test_a_file_for_each_domain(self):
        ranks = MARKER_CASES / "two-ranks"
        self.sqttlua("perfetto", ranks, "-d", "--output-dir", "new/out")
        names = sorted(path.name for path in (self.folder / "new/out").iterdir())
        self.assertEqual(names, [f"rank{n}_ui_output_agent_1_dispatch_1.perfetto.json" for n in (0, 1)])
        self.assertIn("--domain", self.refusal("perfetto", ranks, "-o", "one.json", status=2))
        self.sqttlua("perfetto", ranks, "-o", "one.json", "--domain=rank1")
        self.assertIn("other build", (self.folder / "one.json").read_text())

    def test_by_default_the_file_goes_beside_the_folder(self):
        trace = self.copy_example()
        self.sqttlua("perfetto", ".", cwd=trace)
        self.assertTrue(trace.with_name(trace.name + ".perfetto.json").is_file())


class Speedscope(CommandTest):
    def test_totals_and_waves_agree_with_the_folded_lines(self):
        document, folded = json.loads(self.sqttlua("speedscope", EXAMPLE).stdout), self.folded(EXAMPLE)
        names = [frame["name"] for frame in document["shared"]["frames"]]
        totals, *waves = document["profiles"]
        stacks = [";".join(names[frame] for frame in sample) for sample in totals["samples"]]
        self.assertEqual(dict(zip(stacks, totals["weights"], strict=True)), folded)
        self.assertEqual((len(waves), {profile["unit"] for profile in document["profiles"]}), (64, {"none"}))
        replayed = Counter()
        for wave in waves:
            stack, now = [], wave["startValue"]
            for event in wave["events"]:
                self.assertGreaterEqual(event["at"], now)
                replayed[";".join(stack)] += event["at"] - now if stack else 0
                now = event["at"]
                if event["type"] == "O":
                    stack.append(names[event["frame"]])
                else:
                    self.assertEqual(stack.pop(), names[event["frame"]])
            self.assertEqual((stack, now), ([], wave["endValue"]))
        self.assertEqual(+replayed, {stack.split(";", 2)[2]: cycles for stack, cycles in folded.items()})

    def test_it_says_how_many_waves_it_left_out(self):
        done = self.sqttlua("speedscope", EXAMPLE, "--max-waves=4")
        self.assertEqual(len(json.loads(done.stdout)["profiles"]), 5)
        self.assertIn("60 more waves", done.stderr)


class FlameGraphs(CommandTest):
    def boxes(self, *words):
        root = ET.fromstring(self.sqttlua("svg", *words).stdout)
        return {
            g[0].text.split("\n")[0]: (g[1].attrib, g[0].text.split("\n")[1])
            for g in root.find(f"{SVG}g[@id='frames']")
        }

    def test_widths_and_figures(self):
        boxes = self.boxes(MARKER_CASES / "nested", "--width=920")
        self.assertEqual([float(boxes[name][0]["width"]) for name in ("all", "load(float*)", "store")], [900, 210, 180])
        self.assertEqual(boxes["load(float*)"][1], "70 cycles, 23.3%; 1 call, average 70.00")

    def test_a_name_keeps_its_colour_between_captures(self):
        first, second = self.boxes(MARKER_CASES / "nested"), self.boxes(MARKER_CASES / "open-scopes")
        self.assertEqual(first["store"][0]["fill"], second["store"][0]["fill"])
        self.assertNotEqual(first["store"][0]["fill"], first["compute"][0]["fill"])

    def test_flamegraph_pl_reads_our_lines_as_we_mean_them(self):
        lines = self.sqttlua("folded", MARKER_CASES / "awkward-names").stdout
        picture = self.run_program("perl", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl", input=lines).stdout
        for title in ("all (100 samples", "stage_2 (30 samples", "a:b (10 samples"):
            self.assertIn(title, picture)

    def test_the_options_of_amds_script(self):
        case = MARKER_CASES / "slot-reuse"
        objects, expected = sorted(case.glob("*.out")), self.sqttlua("folded", case).stdout
        self.assertEqual(self.sqttlua("flamegraph", "-d", "-c", *objects, case).stdout, expected)
        ET.parse(self.folder / "sqtt_flamegraph.svg")
        self.assertEqual(self.sqttlua("flamegraph", case, "-o", "mine.svg").stdout, expected)
        ET.parse(self.folder / "mine.svg")
        self.assertEqual(self.sqttlua("flamegraph", case, "-f", "speedscope", "-o", "x.json").stdout, "")
        self.assertEqual(json.loads((self.folder / "x.json").read_text())["profiles"][0]["endValue"], 190)
        self.assertTrue(self.sqttlua("flamegraph", case, "--counts").stdout.splitlines()[0].endswith(" 100 1 100"))


class HostileNames(CommandTest):
    def setUp(self):
        super().setUp()
        words = [(10 * i, enter(i + 1) | bool(i)) for i in range(len(HOSTILE))] + [(10 * len(HOSTILE), EXIT)]
        funcmap = "".join(f"U:{i + 1}:{name}\n" for i, name in enumerate(HOSTILE))
        self.trace = write_trace(
            self.folder / "\x1b[31m$(x)", [Wave(0, None, words)], kernels=HOSTILE[3:], funcmap=funcmap
        )

    def test_json_gives_them_back_exactly(self):
        self.assertCountEqual([row["name"] for row in self.json("scopes", self.trace)["rows"]], HOSTILE)
        events = json.loads(self.sqttlua("perfetto", self.trace, "-o-").stdout)["traceEvents"]
        self.assertEqual([event["name"] for event in events if event["cat"] == "sqtt.user"], HOSTILE)

    def test_csv_holds_no_formula(self):
        names = [
            row["name"]
            for row in csv.DictReader(io.StringIO(self.sqttlua("scopes", self.trace, "--format=csv").stdout))
        ]
        self.assertLessEqual({"'" + HOSTILE[0], HOSTILE[1], HOSTILE[2]}, set(names))

    def test_svg_holds_them_as_text(self):
        root = ET.fromstring(self.sqttlua("svg", self.trace, "--title", HOSTILE[1]).stdout)
        self.assertEqual(len(list(root.iter(SVG + "script"))), 1)
        self.assertIn(HOSTILE[1], [title.text.split("\n")[0] for title in root.iter(SVG + "title")])

    def test_markdown_holds_no_markup(self):
        text = self.sqttlua("scopes", self.trace, "--format=markdown").stdout
        self.assertIn(r"| \|\[x\](y)\` |", text)
        self.assertNotIn("<", text)

    def test_no_control_character_reaches_a_terminal(self):
        reports = [
            [name]
            for name in ("info", "waves", "scopes", "funcmap", "folded", "svg", "speedscope", "summary", "annotate")
        ]
        reports += [["scopes", "--format", name] for name in ("csv", "json", "markdown")]
        reports += [
            ["-e", code] for code in ("capture:stacks()", "capture:waves()[1].kernel", "capture:waves()[1]", "capture")
        ]
        for words in reports:
            with self.subTest(words):
                done = self.sqttlua(*words, self.trace)
                self.assertTrue(done.stdout)
                self.assertNotRegex(done.stdout + done.stderr, "[\x00-\x08\x0b-\x1f\u202e]")

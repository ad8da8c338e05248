"""Perfetto's protobuf form and pprof, read back by a decoder of their schemas."""

import json
from collections import Counter

from support.builder import EXIT, Wave, enter, write_trace
from support.harness import EXAMPLE, ROOT, CommandTest
from support.wire import Trace, read_pprof

FUNCMAP = "U:1:outer\nU:2:inner\n"


class Protobuf(CommandTest):
    def both(self, *words):
        for name in ("t.json", "t.pftrace"):
            self.sqttlua("perfetto", *words, "-o", name)
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        return events, Trace((self.folder / "t.pftrace").read_bytes())

    def assert_same_slices(self, events, trace):
        names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["ph"] == "M"}
        expected = [
            (names[e["pid"], 0], names[e["pid"], e["tid"]], e["name"], e["cat"])
            + (round(e["ts"] * 1000), round(e.get("dur", 0) * 1000), json.dumps(e["args"], sort_keys=True))
            for e in events
            if e["ph"] in "Xi"
        ]
        self.assertTrue(expected)
        found = [(path[0], path[-1], *rest, json.dumps(args, sort_keys=True)) for path, *rest, args in trace.slices]
        self.assertEqual(Counter(found), Counter(expected))

    def test_it_has_the_slices_and_counters_of_the_json_in_a_fifth_of_the_size(self):
        events, trace = self.both(EXAMPLE, "--instructions")
        self.assert_same_slices(events, trace)
        counters = [(e["name"], round(e["ts"] * 1000), e["args"]["value"]) for e in events if e["ph"] == "C"]
        self.assertTrue(counters)
        self.assertCountEqual(trace.counters, counters)
        self.assertIn(("SE0", "CU1", "SIMD2", "SE0/CU1/SIMD2/W1#0"), [path[1:] for path in trace.paths.values()])
        self.assertLess(5 * (self.folder / "t.pftrace").stat().st_size, (self.folder / "t.json").stat().st_size)

    def test_scopes_that_share_their_ends_keep_their_lengths(self):
        times = [(10, enter(1)), (10, enter(2)), (10, EXIT), (10, enter(2)), (20, EXIT), (20, enter(2)), (50, EXIT)]
        times += [(50, EXIT), (50, enter(1)), (60, enter(2)), (60, EXIT), (60, EXIT)]
        write_trace(self.folder / "c/ui", [Wave(0, 100, times)], funcmap=FUNCMAP)
        events, trace = self.both("c")
        self.assert_same_slices(events, trace)
        self.assertCountEqual(
            [(name, start, length) for _, name, category, start, length, _ in trace.slices if category == "sqtt.user"],
            [("outer", 10, 40), ("inner", 10, 0), ("inner", 10, 10), ("inner", 20, 30)]
            + [("outer", 50, 10), ("inner", 60, 0)],
        )

    def test_a_window_cuts_both_forms(self):
        write_trace(
            self.folder / "c/ui",
            [Wave(0, 100, [(10, enter(1)), (30, EXIT), (40, enter(2)), (90, EXIT)])],
            funcmap=FUNCMAP,
        )
        events, trace = self.both("c", "--from", 35, "--to", 60)
        self.assert_same_slices(events, trace)
        self.assertEqual([s[1:5] for s in trace.slices if s[2] == "sqtt.user"], [("inner", "sqtt.user", 40, 20)])
        self.assertIn("--to must come after", self.refusal("perfetto", "c", "--from=9", "--to=9", "-o-", status=2))
        self.assertIn("no clock rate", self.refusal("perfetto", "c", "--from=9us", "-o-", status=2))

    def test_arrows_lead_from_calls_to_their_commands(self):
        events, trace = self.both(ROOT / "examples/host/trace.atp")
        self.assert_same_slices(events, trace)
        self.assertCountEqual(
            [(flow[47], flow[48]) for flow in trace.flows.values()],
            [("clEnqueueWriteBuffer",) * 2, ("clEnqueueNDRangeKernel", "blur"), ("clEnqueueNDRangeKernel", "sharpen")],
        )

    def test_a_folder_gets_a_file_for_each_domain(self):
        self.sqttlua("perfetto", EXAMPLE, "--format=pftrace", "-o", "out")
        self.assertEqual([path.suffix for path in (self.folder / "out").iterdir()], [".pftrace"])


class Pprof(CommandTest):
    def profile(self, *words):
        self.sqttlua("pprof", *words, "-o", "p.pb.gz")
        return read_pprof((self.folder / "p.pb.gz").read_bytes())

    def test_source_stacks_have_three_types_with_files_and_lines(self):
        code = [("; _Z4gemmPfi", ""), ("v_nop", "/src/a/k.h:7 -> /src/gemm.hip:12"), ("s_nop 0", "/src/gemm.hip:13")]
        executed = [(0, 6, 3, 8, 1), (10, 2, 0, 4, 2), (14, 6, 1, 6, 1)]
        write_trace(self.folder / "c/ui", [Wave(0, 20, instructions=executed)], code)
        weights, places = self.profile("c")
        inner, outer = (f"code_object_2;gemm(float*, int);gemm.hip:{rest}" for rest in ("12;k.h:7", "13"))
        self.assertEqual(list(weights), ["cycles", "stall", "calls"])
        self.assertEqual(weights, {"cycles": {inner: 14, outer: 6}, "stall": {inner: 4}, "calls": {inner: 2, outer: 1}})
        self.assertEqual((places["k.h:7"], places["gemm.hip:12"]), (("/src/a/k.h", 7), ("/src/gemm.hip", 12)))

    def test_marker_stacks_equal_the_folded_ones(self):
        weights, places = self.profile(EXAMPLE)
        self.assertEqual(weights["cycles"], self.folded(EXAMPLE))
        self.assertEqual(weights["stall"], self.folded(EXAMPLE, "--metric=stall"))
        self.assertEqual(places["multiply(float*)"], ("mma.h", 4))

    def test_what_was_not_collected_is_no_type(self):
        write_trace(self.folder / "c/ui", [Wave(0, 50, [(1, enter(1)), (9, EXIT)])], funcmap=FUNCMAP)
        self.assertEqual(list(self.profile("c")[0]), ["cycles", "calls"])
        self.assertEqual(self.profile(self.write("f.folded", "a;b 3\n"))[0], {"counts": {"a;b": 3}})

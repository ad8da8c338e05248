"""advise and its rules. All captures here are synthetic, and each share follows from the cycles written beside it."""

from support.advising import END, FILLER, LGKM_WAIT, LOAD, MATRIX, SCALAR, STORE, TIME, VM_WAIT, Advising, waited
from support.builder import Wave, in_turn, listing
from support.harness import EXAMPLE

# For each rule: the cycles of 1000 at its threshold, and the instructions that take so many.
SIMPLE_RULES = {
    "spills": (10, lambda n: waited("scratch_load_dword v0, off, off offset:4", VM_WAIT, n - 4)),
    "exposed-load": (50, lambda n: waited(LOAD, VM_WAIT, n)),
    "lds-wait": (50, lambda n: waited("ds_read_b32 v0, v1", LGKM_WAIT, n)),
    "scalar-load": (50, lambda n: waited(SCALAR, LGKM_WAIT, n)),
    "memory-queue": (50, lambda n: [(LOAD, n, n + 4)]),
    "lds-queue": (50, lambda n: [("ds_read_b32 v0, v1", n, n + 4)]),
    "nops": (50, lambda n: [("s_nop 15", 0, n)]),
    "vector-work": (100, lambda n: [("v_cvt_f16_f32_e32 v0, v1", 0, n)]),
}


class Rules(Advising):
    def test_each_cause_is_found_at_its_threshold_and_not_a_cycle_below(self):
        for rule, (cycles, steps) in SIMPLE_RULES.items():
            with self.subTest(rule):
                firing = self.kernel(steps(cycles))
                self.assert_boundary(rule, cycles / TIME, firing, self.kernel(steps(cycles - 1)))
                self.assertEqual(self.found(rule, firing)["lines"], [1])
                self.assertEqual(self.json("advise", "--explain", rule)["rows"][0]["threshold"], cycles / TIME)

    def test_spills_are_counted_for_each_iteration_and_are_no_exposed_loads(self):
        texts = ["scratch_load_dword v9, off, off", VM_WAIT, "scratch_store_dword off, v9, off", "s_cbranch_scc1 65530"]
        steps = [(1, 0, 4), (2, 100, 100), (3, 0, 4), (4, 0, 4)] * 5 + [(5, 0, 4)]
        trace = self.trace([in_turn(0, steps)], listing(*texts, END))
        found = self.found("spills", trace)
        names = ("rank", "loads_per_iteration", "stores_per_iteration", "registers", "wait_line")
        self.assertEqual([found[name] for name in names], [1, 1, 1, 10, 2])
        self.assertAlmostEqual(found["share"], 5 * 108 / (5 * 112 + 4))
        self.assertIn("waited for at once by 2", found["evidence"])
        self.assertIsNone(self.found("exposed-load", trace))

    def test_older_gpus_spill_through_a_buffer_that_is_both_stored_and_loaded(self):
        load = waited("buffer_load_dword v0, off, s[0:3], 0 offset:4", VM_WAIT, 192)
        store = [("buffer_store_dword v0, off, s[0:3], 0 offset:4", 0, 4)]
        self.assert_boundary("spills", 0.2, self.kernel(store + load), self.kernel(load))

    def test_scratch_at_a_computed_address_is_called_an_array(self):
        trace = self.kernel(waited("scratch_load_dword v0, v3, off", VM_WAIT, 100))
        self.assertIn("private array", self.found("spills", trace)["advice"])

    def test_an_exposed_load_has_its_cover_and_the_bound_on_its_latency(self):
        found = self.found("exposed-load", self.kernel([(LOAD, 8, 12), (FILLER, 0, 30), (VM_WAIT, 200, 200)]))
        self.assertEqual([found[name] for name in ("cover", "latency_bound", "wait_line")], [30, 4 + 30 + 200, 3])
        self.assertIn("outside any loop", found["advice"])
        self.assertIn("for a store", self.found("exposed-load", self.kernel(waited(STORE, VM_WAIT, 200)))["advice"])

    def test_the_queues_name_the_counter_that_tells_their_causes_apart(self):
        trace = self.kernel([(LOAD, 100, 104), ("ds_write_b32 v0, v1", 100, 104)])
        self.assertIn("SQ_LDS_BANK_CONFLICT", self.found("lds-queue", trace)["advice"])
        self.assertRegex(self.found("memory-queue", trace)["advice"], "fewer and wider loads.*TCC_MISS")
        wide = self.kernel([("global_load_dwordx4 v[0:3], v4, off", 100, 104)])
        self.assertNotIn("wider", self.found("memory-queue", wide)["advice"])

    def test_scalar_loads_are_counted_in_rounds(self):
        self.assertEqual(self.found("scalar-load", self.kernel(waited(SCALAR, LGKM_WAIT, 50) * 3))["rounds"], 3)

    def test_vector_work_is_split_by_kind(self):
        texts = {"accumulator": "v_accvgpr_read_b32 v0, a0", "transcendental": "v_exp_f32_e32 v0, v0"}
        texts |= {"conversion": "v_cvt_f32_f16_e32 v0, v0", "integer": "v_add_u32_e32 v0, v1, v2"}
        found = self.found("vector-work", self.kernel([(text, 0, 40 * n) for n, text in enumerate(texts.values(), 1)]))
        self.assertEqual([found[f"{kind}_share"] for kind in texts], [0.04, 0.08, 0.12, 0.16])
        self.assertIn("What they are for is not known", found["advice"])

    def test_barrier_straggler(self):
        def trace(late):
            rest = [(3, 0, TIME - late - 8), (4, 0, 4)]
            waves = [in_turn(0, [(2, late + 4, late + 4), *rest]), in_turn(0, [(1, 0, late), (2, 4, 4), *rest], simd=1)]
            return self.trace(waves, listing("v_exp_f32_e32 v0, v0", "s_barrier", FILLER, END))

        firing = trace(220)
        self.assertEqual(self.found("barrier-straggler", firing)["lines"][0], 1)
        self.assertAlmostEqual(self.found("barrier-straggler", firing)["vector_issue_share"], 220 / 2000)
        self.assertIsNone(self.found("barrier-straggler", trace(190)))

    def test_low_occupancy_needs_both_waits_and_few_waves(self):
        firing = self.kernel(waited(LOAD, VM_WAIT, 300))
        self.assert_boundary("low-occupancy", 0.3, firing, self.kernel(waited(LOAD, VM_WAIT, 299)))
        crowd = [Wave(0, TIME, cu=0, slot=slot) for slot in range(3)]
        self.assertIsNone(self.found("low-occupancy", self.kernel(waited(LOAD, VM_WAIT, 300), crowd)))

    def test_imbalance(self):
        early, later = (self.kernel([], [Wave(0, stop, cu=0)]) for stop in (800, 802))
        self.assert_boundary("imbalance", (0 + 0.2) / 2, early, later)
        self.assertIn("differ in length", self.found("imbalance", self.kernel([], [Wave(0, 400, cu=0)]))["advice"])
        one_more = self.kernel([], [Wave(0, TIME, cu=0), Wave(TIME, 2 * TIME, cu=0)])
        self.assertIn("part-filled", self.found("imbalance", one_more)["advice"])

    def test_short_kernel(self):
        def trace(work):
            return self.kernel([(FILLER, 0, 100), (LOAD, 0, 4), (FILLER, 0, work - 8), (STORE, 0, 4)])

        self.assert_boundary("short-kernel", 0.5, trace(500), trace(501))
        self.assertAlmostEqual(self.found("short-kernel", trace(500))["before_share"], 0.1)

    def test_early_exit_comes_first_and_silences_the_rest(self):
        code = listing(SCALAR, LGKM_WAIT, "s_cbranch_execz 6", *[FILLER] * 5, STORE, END)
        start = [(1, 0, 4), (2, 500, 500), (3, 0, 4)]
        left = self.trace([in_turn(0, [*start, (10, 0, 4)]), Wave(0, 9000, cu=0)], code)
        self.assert_boundary("early-exit", 0.6, left, self.trace([in_turn(0, [*start, (9, 0, 4), (10, 0, 4)])], code))
        self.assertEqual([row["rule"] for row in self.json("advise", left)["rows"]], ["early-exit"])
        self.assertIn(
            ["note", "early-exit"], [[row["status"], row["check"]] for row in self.json("check", left)["rows"]]
        )

    def test_unmatched(self):
        def trace(matched):
            return self.trace([in_turn(0, [(1, 0, 4)] * matched + [(0, 0, 4)] * (100 - matched))], listing(FILLER))

        self.assert_boundary("unmatched", 0.1, trace(90), trace(91))

    def test_coarse_source_ranks_last_and_spares_a_line_of_few_instructions(self):
        def trace(on_one_line):
            code = [("; _Z4gemmPfi", "")]
            code += [("v_exp_f32_e32 v0, v0", f"k.py:{1 if line < on_one_line else line}") for line in range(25)]
            steps = [(line + 1, 0, 40 if line < on_one_line else 4) for line in range(25)]
            return self.trace([in_turn(0, steps)], code)

        self.assert_boundary("coarse-source", 800 / 820, trace(20), trace(19))
        self.assertEqual(self.json("advise", trace(20))["rows"][-1]["rule"], "coarse-source")


class Ranking(Advising):
    def test_shapes_follow_causes_whatever_their_share(self):
        trace = self.kernel(waited(LOAD, VM_WAIT, 100) + waited("ds_read_b32 v0, v1", LGKM_WAIT, 300))
        rules = [row["rule"] for row in self.json("advise", trace, "--skip=short-kernel")["rows"]]
        self.assertEqual(rules, ["lds-wait", "exposed-load", "low-occupancy"])
        last = self.json("summary", trace)["rows"][-3:]
        self.assertEqual([(row["topic"], row["share"]) for row in last[:2]], [("advise", 0.3), ("advise", 0.1)])

    def test_a_kernel_near_its_limit_is_told_so(self):
        others = [Wave(0, 964, cu=cu) for cu in (0, *range(2, 9))]
        trace = self.trace(
            [*(in_turn(0, [(1, 0, 32)] * 30 + [(2, 0, 4)], simd=simd) for simd in range(4)), *others],
            listing(MATRIX, END),
        )
        report = self.json("advise", trace)
        self.assertEqual((report["rows"], report["domains"][0]["near_limit"]), ([], True))
        self.assertIn("near its limit", self.sqttlua("advise", trace).stdout)

    def test_a_rule_that_lacks_its_data_says_so_and_fails_its_gate(self):
        trace = self.trace([Wave(0, 100)], None)
        reasons = {row["rule"]: row["status"] for row in self.json("advise", trace)["unjudged"]}
        self.assertEqual(reasons["spills"], "lacks data")
        self.assertIn("spills cannot be judged", self.sqttlua("advise", trace, "--fail-on=spills", status=3).stderr)

    def test_gates(self):
        trace = self.kernel([("s_nop 7", 0, 30)])
        for gate, status in {"nops": 0, "nops=3%": 3, "nops=0.031": 0, "nops=3": 2, "nop": 2, "spills": 0}.items():
            self.sqttlua("advise", trace, "--fail-on", gate, status=status)
        self.assertEqual(self.json("advise", trace, "--threshold=nops=1%", "--only=nops")["summary"]["findings"], 1)


class TeamRules(Advising):
    def rules(self, *words):
        return [row["rule"] for row in self.json("advise", "--script-dir=.", *words)["rows"]]

    def test_a_new_rule_runs(self):
        self.sqttlua("new", "rules/exponentials")
        self.assertEqual(self.rules(self.kernel([("v_exp_f32_e32 v0, v0", 0, 60)])), ["exponentials"])

    def test_a_bundled_rule_is_tuned_or_turned_off(self):
        trace, copy = self.kernel([("s_nop 7", 0, 30)]), self.folder / "rules/nops.lua"
        self.sqttlua("eject", "nops")
        self.assertEqual(self.rules(trace), [])
        copy.write_text(copy.read_text().replace("threshold = 0.05", "threshold = 0.02"))
        self.assertEqual(self.rules(trace), ["nops"])
        copy.write_text("return false")
        self.assertEqual(self.rules(self.kernel([("s_nop 15", 0, 60)])), [])

    def test_a_rule_that_fails_is_named_and_the_others_run(self):
        expected = self.rules(EXAMPLE)
        self.write("rules/crashes.lua", "return { check = function() return nil + 1 end }")
        self.write("rules/misspelt.lua", "return {")
        self.write("rules/wordless.lua", "return { check = function() return { share = 1 } end }")
        self.assertEqual(self.rules(EXAMPLE), expected)
        for report in ("advise", "summary"):
            notes = " ".join(self.json(report, EXAMPLE, "--script-dir=.")["notes"])
            self.assertRegex(notes, "crashes failed.*crashes.lua:1.*misspelt failed.*wordless failed")
        self.sqttlua("advise", EXAMPLE, "--script-dir=.", "--fail-on=crashes", status=3)

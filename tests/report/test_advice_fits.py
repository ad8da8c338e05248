"""Advice fits the code that it is about. Each synthetic kernel here has a near miss beside it."""

import shutil

from support.advising import END, FILLER, LGKM_WAIT, LOAD, SCALAR, STORE, VM_WAIT, Advising, branch, waited
from support.builder import Wave, in_turn, listing, write_trace
from support.host_files import write_csv, write_kernels

READ, WRITE = "ds_read_b32 v2, v3", "ds_write_b32 v3, v2"
USE = ("v_add_f32_e32 v9, v0, v9", 0, 4)


def quick(*texts):
    return [(text, 0, 4) for text in texts]


class Advice(Advising):
    def test_it_follows_the_largest_group_and_cites_its_worst(self):
        def found(reads):
            return self.found(
                "lds-wait",
                self.kernel(waited(WRITE, LGKM_WAIT, 100) + [*waited(READ, LGKM_WAIT, 60), *quick(FILLER)] * reads),
            )

        self.assertRegex(found(2)["advice"], "^Read ahead")
        self.assertEqual(found(2)["lines"], [3, 6, 1])
        self.assertIn("Write earlier", found(1)["advice"])

    def test_a_prefetch_needs_registers(self):
        def found(highest):
            body = [*waited(LOAD, VM_WAIT, 400), (f"v_add_f32_e32 v{highest}, v0, v9", 0, 4)]
            crowd = [Wave(0, 3300, cu=0, slot=slot) for slot in range(2)]
            return self.found("exposed-load", self.looping(body, others=crowd), "--architecture=gfx942")["advice"]

        self.assertRegex(found(254), "^Issue it earlier.*1 more register, and 1 are free")
        self.assertRegex(found(255), "^There is no room to load a tile ahead.*only 0 are free")

    def test_a_prefetch_needs_lds_and_is_never_asked_for_beside_less_lds(self):
        def report(lds_kb):
            trace = self.looping(waited("buffer_load_dwordx4 v1, s[0:3], 0 offen lds", VM_WAIT, 400))
            run = self.folder / f"run{lds_kb}"
            run.mkdir()
            shutil.move(trace, run / "ui_output_agent_5_dispatch_1")
            if lds_kb:
                write_kernels(run / "7_kernel_trace.csv", [("gemm(float*, int)", 5, 9, 2, 0)])
                columns = (
                    "Logical_Node_Id Agent_Type Name Simd_Per_Cu Max_Waves_Per_Simd Lds_Size_In_Kb Wave_Front_Size"
                )
                write_csv(run / "7_agent_info.csv", columns, [[2, "GPU", "gfx942", 4, 8, lds_kb, 64]])
            return {row["rule"]: row for row in self.json("advise", run)["rows"]}

        self.assertIn("whether they are free is not known", report(0)["exposed-load"]["advice"])
        self.assertRegex(
            report(20)["exposed-load"]["advice"], "^Issue it earlier.*4,096 more bytes of LDS, and 4,096 are"
        )
        self.assertRegex(report(16)["exposed-load"]["advice"], "^There is no room.*only 0 are free")

    def test_of_two_findings_that_pull_apart_the_first_stands(self):
        rule = "return {{ check = function() return {{ share = {}, finding = 'f', advice = 'a', {} }} end }}"
        self.write("rules/more.lua", rule.format(0.5, "spends = 'lds'"))
        for saved, winner in (("lds", "more"), ("registers", None)):
            self.write("rules/less.lua", rule.format(0.4, f"saves = '{saved}'"))
            self.assertEqual(self.found("less", self.kernel([]), "--script-dir=.")["superseded_by"], winner)

    def test_a_count_above_0_is_asked_for_only_where_there_is_none(self):
        def advice(wait):
            return self.found("exposed-load", self.looping([*quick(LOAD), *waited(LOAD, wait, 400)]))["advice"]

        self.assertIn("count above 0", advice(VM_WAIT))
        self.assertNotIn("count above 0", advice("s_waitcnt vmcnt(1)"))

    def test_only_a_later_round_of_loads_is_told_to_join_the_first(self):
        second = "global_load_dword v2, v3, off"
        together = self.kernel([*quick(LOAD), *waited(second, VM_WAIT, 400)])
        self.assertNotIn("with those", self.found("exposed-load", together)["advice"])
        apart = self.kernel(waited(LOAD, VM_WAIT, 100) + waited(second, VM_WAIT, 400))
        self.assertIn(
            "after the wait at 2 for other loads. Issue it with those", self.found("exposed-load", apart)["advice"]
        )
        chained = self.kernel(waited(LOAD, VM_WAIT, 100) + waited("global_load_dword v2, v0, off", VM_WAIT, 400))
        self.assertRegex(
            self.found("exposed-load", chained)["advice"], "comes from instruction 1.*cannot be issued earlier"
        )

    def test_only_the_first_16_words_of_the_arguments_can_be_preloaded(self):
        def advice(offset):
            return self.found("scalar-load", self.kernel(waited(SCALAR.replace("0x0", offset), LGKM_WAIT, 400)))[
                "advice"
            ]

        self.assertIn("preload", advice("0x38"))
        self.assertNotIn("preload", advice("0x3c"))

    def test_a_wait_that_drains_the_pipeline(self):
        second, counted = "global_load_dword v2, v1, off", ("s_waitcnt vmcnt(2)", 0, 4)
        drained = self.looping([counted, *quick(FILLER), (VM_WAIT, 400, 400), USE, *quick(LOAD, second)])
        found = self.found("drained-pipeline", drained)
        self.assertEqual(
            (found["rank"], found["counted_line"], found["wait_line"], found["lines"][:2]), (1, 1, 3, [3, 1])
        )
        self.assertEqual(self.found("exposed-load", drained)["superseded_by"], "drained-pipeline")

        def counting_down(last):
            return self.looping([*quick(LOAD, second), ("s_waitcnt vmcnt(1)", 99, 99), USE, (VM_WAIT, 400, 400), last])

        self.assertIsNone(self.found("drained-pipeline", counting_down(("v_add_f32_e32 v9, v2, v9", 0, 4))))
        self.assertIsNotNone(self.found("drained-pipeline", counting_down((FILLER, 0, 4))))

    def test_loads_that_are_issued_long_after_the_wait(self):
        def trace(delay, load=LOAD):
            return self.looping([(VM_WAIT, 400, 400), USE, (FILLER, 0, delay - 4), (load, 0, 4)])

        found = self.found("late-loads", trace(200))
        self.assertEqual((found["wait_line"], found["delay"], found["lines"]), (1, 200, [4]))
        self.assertAlmostEqual(found["share"], 7 * 200 / (8 * 608 + 4))
        self.assertIsNone(self.found("late-loads", trace(120)))
        self.assertIsNone(
            self.found("late-loads", trace(200, "global_load_dword v0, v0, off")), "it needs its own result"
        )

    def test_empty_waves_are_told_apart_and_the_others_are_judged(self):
        code = listing(SCALAR, LGKM_WAIT, branch("s_cbranch_scc1", 3, 7), LOAD, FILLER, STORE, END)
        start = [(1, 0, 4), (2, 200, 200), (3, 0, 4)]
        worker = in_turn(0, [*start, (4, 0, 4), *[(5, 0, 50)] * 80, (6, 0, 4), (7, 0, 4)])
        empty = [in_turn(300 * turn, [*start, (7, 0, 4)], simd=1) for turn in range(24)]
        trace = self.trace([worker, *empty], code)
        found = self.found("empty-waves", trace)
        self.assertEqual((found["empty_waves"], found["most_instructions"], found["lines"]), (24, 4, [3]))
        self.assertAlmostEqual(found["share"], 24 * 212 / (24 * 212 + 4220))
        self.assertEqual([self.found(rule, trace) for rule in ("short-kernel", "scalar-load")], [None, None])
        short = in_turn(0, [*start, (4, 0, 4), (5, 0, 4), (6, 0, 4), (7, 0, 4)])
        alike = self.trace([short, *empty], code)
        self.assertEqual((self.found("empty-waves", alike), bool(self.found("short-kernel", alike))), (None, True))

    def test_selects_are_judged_by_where_their_results_go(self):
        def found(last):
            selects = [("v_cmp_gt_f32_e32 vcc, v4, v5", 0, 100), ("v_cndmask_b32_e32 v0, v6, v7, vcc", 0, 100)]
            return self.found("vector-work", self.kernel([*selects, (last, 0, 4)]))

        argmax, clamped = found(STORE), found("global_load_dword v2, v0, off")
        self.assertEqual((argmax["stored_share"], clamped["address_share"]), (0.2, 0.2))
        self.assertIn("the work that the kernel is for", argmax["advice"])
        self.assertIn("in 2 instructions up to 2", clamped["evidence"])

    def test_a_large_share_of_idle_or_ending_gets_a_finding(self):
        def trace(start, end):
            rows = [(start, 6, 0, 4, 1), (start + 4, 6, 0, 996 - start - end, 2), (1000 - end, 6, end, end, 3)]
            return self.trace([Wave(0, 1000, instructions=rows)], listing(STORE, FILLER, END))

        self.assert_boundary("idle", 0.15, trace(150, 4), trace(149, 4))
        self.assertIn("before a wave's first instruction", self.found("idle", trace(150, 4))["evidence"])
        self.assert_boundary("ending", 0.1, trace(0, 100), trace(0, 99))
        self.assertEqual(self.found("ending", trace(0, 100))["lines"][0], 1)

    def test_totals_alone_give_the_findings_that_they_support_and_pass_no_gate(self):
        trace = self.kernel([*waited("scratch_load_dword v0, off, off", VM_WAIT, 196), *waited(READ, LGKM_WAIT, 300)])
        rows = self.json("advise", trace / "code.json")["rows"]
        self.assertEqual(
            [(row["rule"], row["share"], row["summed"]) for row in rows],
            [("lds-wait", 0.3, True), ("spills", 0.2, True)],
        )
        self.assertIn("summed over waves", rows[0]["finding"])
        self.assertEqual(
            self.json("advise", trace / "code.json", "--fail-on=spills", status=3)["summary"]["gate"], "unjudged"
        )
        self.assertFalse(self.json("advise", trace)["rows"][0]["summed"])

    def test_a_finding_has_the_users_own_file_and_line_whole(self):
        chain = "/opt/rocm/include/hip/a.h:7 -> /a very/long/kernel.hip:0 -> /a very/long/kernel.hip:12"
        code = [("; _Z4gemmPfi", ""), (LOAD, chain), (VM_WAIT, ""), (END, "")]
        trace = write_trace(self.folder / "t", [in_turn(0, [(1, 0, 4), (2, 90, 90), (3, 0, 4)])], code)
        found = self.found("exposed-load", trace)
        self.assertEqual((found["file"], found["source_line"]), ("/a very/long/kernel.hip", 12))
        self.assertRegex(found["evidence"], r"kernel.hip:12, through \S*a.h:7")

"""Live registers, producers, purposes and waste, on synthetic code."""

import random

from support import liveness_model
from support.advising import END, FILLER, LOAD, MATRIX, STORE, VM_WAIT, Advising, branch
from support.builder import in_turn, listing

ADD = "v_add_f32_e32 v0, v2, v3"


def random_code(rng):
    def vector(width=1):
        first = rng.randrange(14)
        return f"v{first}" if width == 1 else f"v[{first}:{first + width - 1}]"

    forms = [
        lambda: f"v_add_f32_e32 {vector()}, s{rng.randrange(6)}, {vector()}",
        lambda: f"v_fmac_f32_e32 {vector()}, {vector()}, {vector()}",
        lambda: f"v_mov_b32_dpp {vector()}, {vector()} row_shr:1 row_mask:0xf bank_mask:0xf",
        lambda: f"v_writelane_b32 {vector()}, s{rng.randrange(6)}, 3",
        lambda: f"global_load_dwordx4 {vector(4)}, {vector(2)}, off",
        lambda: f"global_store_dword {vector(2)}, {vector()}, off",
        lambda: f"s_add_u32 s{rng.randrange(6)}, s{rng.randrange(6)}, 1",
    ]
    size, texts = rng.randrange(5, 70), []
    for line in range(1, size):
        opcode = rng.choice(["s_cbranch_scc1"] * 5 + ["s_branch", END]) if rng.random() < 0.25 else None
        texts.append(
            opcode if opcode == END else branch(opcode, line, rng.randint(1, size)) if opcode else rng.choice(forms)()
        )
    return [*texts, END]


class Code(Advising):
    def code(self, *texts, **settings):
        return self.trace([in_turn(0, [(1, 0, 4)])], listing(*texts), **settings)

    def column(self, query, name, *texts):
        return [row[name] for row in self.rows(f"capture:{query}()", self.code(*texts, END))][: len(texts)]


class Liveness(Code):
    def test_liveness_and_producers_equal_a_naive_model_on_random_flow_graphs(self):
        for seed in range(120):
            texts = random_code(random.Random(seed))
            trace, addresses = self.code(*texts), [4 * at for at in range(len(texts))]
            rows, edges = self.rows("capture:registers()", trace), self.rows("capture:dataflow()", trace)
            for letter, name in (("v", "live_vgprs"), ("s", "live_sgprs")):
                self.assertEqual([row[name] for row in rows], liveness_model.count_live(texts, addresses, letter), seed)
            found = [(row["producer"] and row["producer"] - 1, row["consumer"] - 1, row["register"]) for row in edges]
            self.assertCountEqual(
                [edge for edge in found if edge[2][0] == "v"], liveness_model.producers(texts, addresses, "v"), seed
            )

    def test_what_is_live_is_grouped_by_its_use_and_what_made_it(self):
        before = [
            ("v_mov_b32_e32 v20, 1", 0, 4),
            ("v_mov_b32_e32 v21, 2", 0, 4),
            ("v_lshlrev_b32_e32 v30, 2, v30", 0, 4),
        ]
        body = [("global_load_dwordx4 v[0:3], v30, s[0:1]", 0, 4), (VM_WAIT, 90, 90), (MATRIX, 0, 32)]
        trace = self.looping(body, before=before, after=[("global_store_dwordx2 v30, v[20:21], s[0:1]", 0, 4)])
        report = self.json("registers", trace, "--architecture=gfx942")
        self.assertEqual(report["summary"], {"peak_vgprs": 7, "peak_agprs": 16, "peak_sgprs": 2, "peak_line": 5})
        found = [
            (row["use"], row["registers"], row["line"])
            for row in report["live"]
            if row["at"] == "peak" and row["file"] != "scalar"
        ]
        self.assertEqual(found, [("accumulator", 16, 6), ("in_flight", 4, 4), ("carried", 2, 1), ("address", 1, 3)])
        self.assertRegex(self.sqttlua("annotate", trace, "--registers").stdout, r" 7  . s_waitcnt")
        self.assertIn("loop@4", self.sqttlua("registers", trace, "--format=svg").stdout)

    def test_it_says_how_many_must_go_for_one_more_wave(self):
        trace = self.kernel([(f"global_load_dword v{number}, v0, off", 0, 4) for number in (1, 179)] + [(STORE, 0, 4)])
        (kernel,) = self.json("registers", trace, "--architecture=gfx942")["kernels"]
        self.assertEqual((kernel["waves_per_simd"], kernel["vgprs_for_more"]), (2, 512 // 3 // 8 * 8))
        self.assertIn("12 must go", " ".join(self.sqttlua("registers", trace, "--architecture=gfx942").stdout.split()))

    def test_what_cannot_be_followed_is_missing_or_a_bound_with_its_reason(self):
        for text, reason, is_bound in (
            ("v_add_f32_e32 …", "no operands", False),
            ("v_fancy_f32 v0, v1", "opcode of instruction 2 is not known", False),
            ("s_set_gpr_idx_on s4, gpr_idx(SRC0)", "by an index", False),
            ("s_swappc_b64 s[30:31], s[4:5]", "calls or jumps", True),
            ("s_cbranch_scc1 500", "listing lacks", True),
        ):
            trace = self.code(ADD, text, "v_mov_b32_e32 v7, 0", STORE, END)
            report = self.json("registers", trace)
            self.assertEqual(
                (report["summary"]["peak_vgprs"] is not None, "summary.peak_vgprs" in report["partial"]),
                (is_bound, is_bound),
            )
            self.assertIn(reason, report["notes"][0])
            self.assertEqual(self.rows("capture:waste()", trace), [])
            self.assertEqual({row["live_vgprs"] for row in self.rows("capture:code()", trace)}, {None})
            self.assertIn("no-ops cannot be judged", self.sqttlua("advise", trace, "--fail-on=no-ops", status=3).stderr)

    def test_producers_can_be_asked_for_in_sql(self):
        query = "select producer from dataflow where consumer = 3 and role = 'operand'"
        self.assertEqual(self.json("sql", query, self.code(ADD, FILLER, STORE, END))["rows"], [{"producer": 1}])


class Purposes(Code):
    def test_a_purpose_is_where_the_result_ends_up(self):
        moves = [f"v_mov_b32_e32 v{number}, 1" for number in (10, 11, 2, 13, 14, 15)]
        rest = [
            "v_add_u32_e32 v20, v10, v14",
            "global_store_dword v20, v11, s[0:1]",
            MATRIX.replace("v[0:1]", "v[14:15]"),
        ]
        rest += ["v_cmp_eq_u32_e32 vcc, 0, v13", "s_and_saveexec_b64 s[2:3], vcc"]
        expected = [
            "address",
            "stored",
            "matrix_operand",
            "control",
            "mixed",
            "matrix_operand",
            "address",
            None,
            None,
            "control",
            None,
        ]
        self.assertEqual(self.column("code", "purpose", *moves, *rest), expected)

    def test_elapsed_and_flame_graphs_are_split_by_purpose(self):
        trace = self.kernel([("v_add_u32_e32 v1, 4, v1", 0, 100), (ADD, 0, 200), (STORE, 0, 4)])
        rows = self.json("elapsed", trace, "--group=purpose")["rows"]
        self.assertEqual(
            {row["purpose"]: row["cycles"] for row in rows}, {"[not vector]": 700, "stored": 200, "address": 100}
        )
        stacks = self.folded(trace, "--by=purpose")
        self.assertEqual([weight for stack, weight in stacks.items() if ";address;" in stack], [100])
        self.assertEqual(sum(stacks.values()), 1000)


class Waste(Code):
    def waste(self, trace):
        return {row["line"]: row["waste"] for row in self.rows("capture:waste()", trace)}

    def test_instructions_that_change_nothing_and_their_near_misses(self):
        for same, other in (
            ("v_bfi_b32 v0, s2, v0, v0", "v_bfi_b32 v0, s2, v2, v2"),
            ("v_mov_b32_e32 v0, v0", "v_mov_b32_dpp v0, v0 row_shr:1 row_mask:0xf bank_mask:0xf"),
            ("v_add_u32_e32 v0, 0, v0", "v_add_f32_e32 v0, 0, v0"),
            ("v_cndmask_b32_e64 v0, v0, v0, s[2:3]", "v_cndmask_b32_e64 v0, v0, -v0, s[2:3]"),
            ("v_lshlrev_b32_e32 v0, 0, v0", "v_lshlrev_b32_e64 v0, v0, 0"),
            ("v_or_b32_e32 v0, v0, v0", "v_xor_b32_e32 v0, v0, v0"),
        ):
            self.assertEqual(self.waste(self.code(same, other, STORE, END)), {1: "identity"}, same)

    def test_a_result_is_unread_only_if_no_lane_of_it_can_be_read(self):
        overwrite = "v_mov_b32_e32 v0, 0"
        self.assertEqual(self.waste(self.code(ADD, overwrite, STORE, END)), {1: "unread"})
        masked = ["s_and_saveexec_b64 s[2:3], vcc", overwrite, "s_or_b64 exec, exec, s[2:3]"]
        self.assertEqual(self.waste(self.code(ADD, *masked, STORE, END)), {})
        for partial in ("v_add_f16_e32 v0, v2, v3", "v_writelane_b32 v0, s2, 1", "global_load_short_d16 v0, v1, off"):
            self.assertEqual(self.waste(self.code(ADD, partial, STORE, END)), {}, partial)
        volatile = [LOAD, "s_nop 4", "v_readfirstlane_b32 s9, v3", "v_cmpx_lt_u32_e32 vcc, v2, v3", "v_nop"]
        self.assertEqual(self.waste(self.code(*volatile, "global_store_dword v1, v2, off", END)), {})

    def test_no_ops_have_their_whole_charge_and_leave_vector_work(self):
        trace = self.kernel([(ADD, 0, 200), ("v_bfi_b32 v0, s2, v0, v0", 20, 70), (STORE, 0, 4)])
        self.assertEqual([self.found(rule, trace)["share"] for rule in ("no-ops", "vector-work")], [0.07, 0.2])

    def test_an_invariant_instruction_has_operands_that_the_loop_never_changes(self):
        def trace(*more):
            texts = ["v_mul_lo_u32 v4, s8, v3", "v_add_u32_e32 v5, 1, v4", "v_add_u32_e32 v1, v5, v1", STORE, *more]
            return self.looping([(text, 0, 40) for text in texts])

        found = self.found("loop-invariant", trace())
        self.assertEqual((found["lines"], found["registers"]), ([1, 2], 0))
        self.assertAlmostEqual(found["share"], 8 * 80 / (8 * 164 + 4))
        self.assertEqual(self.found("loop-invariant", trace("global_load_dword v5, v1, off"))["registers"], 1)
        for change in ("s_add_u32 s8, s8, 1", "v_add_u32_e32 v3, 1, v3", "s_andn2_b64 exec, exec, vcc"):
            self.assertEqual(self.waste(trace(change)), {}, change)

    def test_a_sum_that_starts_afresh_is_not_invariant(self):
        body = [
            ("v_mov_b32_e32 v0, 0", 0, 40),
            (LOAD.replace("v0", "v2"), 0, 4),
            ("v_fmac_f32_e32 v0, v2, v3", 0, 4),
            (STORE, 0, 4),
        ]
        self.assertEqual(self.waste(self.looping(body)), {})

    def test_a_loop_that_begins_at_an_instruction_which_leaves_no_trace(self):
        texts = ["s_mov_b32 s2, 0", "s_delay_alu instid0(VALU_DEP_3)", "v_add_nc_u32_e32 v1, s2, v3"]
        texts += ["global_store_b32 v1, v0, s[0:1]", FILLER, branch("s_cbranch_scc1", 6, 2), END]
        wave = in_turn(0, [(line, 0, 4) for line in [1, *[3, 4, 5, 6] * 4, 7]])
        self.assertEqual(self.waste(self.trace([wave], listing(*texts), generation=11)), {})

    def test_spills_name_the_largest_groups_of_live_values(self):
        body = [
            ("scratch_load_dword v5, off, off", 0, 4),
            (VM_WAIT, 200, 200),
            ("ds_read_b128 v[0:3], v5", 0, 4),
            (MATRIX, 0, 32),
        ]
        found = self.found("spills", self.looping(body))
        self.assertRegex(found["evidence"], "20 are live at the peak.*16 for accumulators, 4 for load")
        self.assertIn("Most reloads are addresses", found["advice"])

"""Domains with many kernels, and runs with many domains. The captures are synthetic."""

import json

from support.builder import EXIT, Wave, enter, in_turn, listing, write_trace
from support.harness import CommandTest

BODY = ("v_mov_b32_e32 v0, 1", "v_add_f32_e32 v1, v0, v0", "global_store_dword v[2:3], v1, off", "s_endpgm")


class ManyKernels(CommandTest):
    def write_kernels(self, count):
        names = tuple(f"kernel{number}" for number in range(count))
        code = [row for name in names for row in ((f"; {name}", ""), *((text, "k.hip:1") for text in BODY))]
        waves = [in_turn(100 * i, [(5 * i + line, 0, 4) for line in range(1, 5)], kernel=i + 1) for i in range(count)]
        return write_trace(self.folder / "c/ui", waves, code, names)

    def test_own_code_is_the_rows_of_the_functions_that_ran_and_changes_none(self):
        trace, own = self.write_kernels(3), range(6, 10)
        for table, column in (
            ("code", "line"),
            ("registers", "line"),
            ("inline_chains", "line"),
            ("dataflow", "consumer"),
        ):
            with self.subTest(table):
                every = self.rows(f"capture:{table}()", trace, "--kernel=kernel1")
                listed = self.rows(f"capture:{table}()", trace, "--kernel=kernel1", "--own-code")
                self.assertEqual(listed, [row for row in every if row[column] in own])
                self.assertTrue(0 < len(listed) < len(every))
        live = self.rows("capture:live_values { line = 8 }", trace, "--kernel=kernel1", "--own-code")
        self.assertEqual({row["register"]: row["producer"] for row in live}, {"v1": 7, "v2": None, "v3": None})

    def test_own_code_follows_a_branch_to_a_label_that_no_wave_reached(self):
        code = listing("v_mov_b32_e32 v9, 1", "s_cbranch_scc1 2", "s_endpgm")
        code += [("; cold_path", ""), ("global_store_dword v[2:3], v9, off", ""), ("s_endpgm", "")]
        trace = write_trace(self.folder / "c/ui", [in_turn(0, [(line, 0, 4) for line in (1, 2, 3)])], code)
        rows = self.rows("capture:registers()", trace, "--own-code")
        self.assertEqual([(row["live_vgprs"], row["doubt"]) for row in rows], [(2, None), (3, None), (0, None)])

    def test_code_without_facts_has_the_same_first_columns(self):
        trace = self.write_kernels(2)
        brief = self.rows("capture:code { no_facts = true }", trace)
        self.assertEqual(list(brief[0])[-1], "own_source")
        self.assertEqual(brief, [{name: row[name] for name in brief[0]} for row in self.rows("capture:code()", trace)])

    def test_check_says_when_its_rules_left_kernels_out(self):
        details = [row["detail"] for row in self.json("check", self.write_kernels(21))["rows"]]
        self.assertEqual(sum("20 longest of 21 kernels" in text for text in details), 1)


class ManyDomains(CommandTest):
    def test_the_text_of_elapsed_is_as_if_it_had_kept_every_row(self):
        for number in range(150):
            steps = [
                (line, 4 * (number * 37 % 150) * (line == 2), 4 + 4 * (number * 37 % 150) * (line == 2))
                for line in range(1, 5)
            ]
            write_trace(self.folder / f"c/ui_output_agent_1_dispatch_{number}", [in_turn(0, steps)], listing(*BODY))
        for top in ([], ["--top=3"]):
            text = self.sqttlua("elapsed", "c", *top).stdout
            self.assertEqual(text, self.sqttlua("elapsed", "c", "--sort=-cycles", *top).stdout)
        self.assertIn(f"{150 * 4 + 149 - 15} more rows left out", self.sqttlua("elapsed", "c").stdout)

    def test_scopes_add_up_when_only_a_later_engine_is_out_of_order(self):
        words = [(8, enter(1)), (20, EXIT), (30, enter(1)), (50, EXIT)]
        trace = write_trace(self.folder / "c/ui", [Wave(0, 90, words, se=se) for se in (0, 1)], funcmap="U:1:a\n")
        path = trace / "shaderdata_1_0.json"
        path.write_text(json.dumps({"records": json.loads(path.read_text())["records"][::-1]}))
        (row,) = self.json("scopes", "c")["rows"]
        self.assertEqual((row["calls"], row["total"], row["open"]), (4, 2 * (12 + 20), 0))
        self.assertEqual(set(self.diagnostics("c")), {"records-out-of-order"})

    def test_the_first_markers_are_the_earliest_though_their_records_come_last(self):
        words = [(8 + 4 * number, EXIT if number % 2 else enter(1)) for number in range(20000)]
        trace = write_trace(self.folder / "c/ui", [Wave(0, 90000, words)], funcmap="U:1:a\n")
        path = trace / "shaderdata_0_0.json"
        records = json.loads(path.read_text())["records"]
        path.write_text(json.dumps({"records": records[2:] + records[:2]}))
        code = 'capture:markers():head(2):group({ last = { "max", "time" } })[1].last'
        self.assertEqual(self.sqttlua("-e", code, "c").stdout, "12\n")

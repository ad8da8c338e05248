"""Finding raw traces, what they hold beside instructions, and what damage does to them."""

import random
import shutil

from support.builder import Wave, listing, write_trace
from support.harness import ROOT, CommandTest
from support.raw_writer import CODE_CHANNEL, MESSAGE, SALU, VALU, Gfx9, Rdna

RAW_EXAMPLE = ROOT / "examples/raw"
FOLDER = "ui_output_agent_5_dispatch_1"


def one_wave(trace=None, rows=3):
    trace = trace or Gfx9(cu=0)
    trace.load(1, 0x10000)
    trace.dispatch(0x11000, vgprs=24, lds_units=2)
    trace.start(100, (0, 0, 0))
    for i in range(rows):
        trace.row((0, 0, 0), 104 + 8 * i, VALU, 4)
    trace.end(104 + 8 * rows, (0, 0, 0))
    return trace


class Discovery(CommandTest):
    def domains(self, *words):
        return [
            (row["domain"], row["layout"], row["raw_files"], row["traced"])
            for row in self.rows("capture:domains()", *words)
        ]

    def folder_of(self, name=FOLDER):
        return write_trace(self.folder / "run" / name, [Wave(100, 200, [], [[104, VALU, 0, 4, 1]])], listing("v_nop"))

    def test_the_files_of_one_process_agent_and_dispatch_are_one_domain(self):
        for se, dispatch in ((0, 1), (3, 1), (0, 10), (0, 2)):
            one_wave().save(self.folder / "run/host", se, dispatch, prefix="my_run_7")
        expected = [(FOLDER, "raw", 2, 2), (FOLDER[:-1] + "2", "raw", 1, 1), (FOLDER + "0", "raw", 1, 1)]
        self.run_program("tar", "-czf", "run.tgz", "run")
        for words in (["run"], ["run.tgz"], ["run", "run/host"], sorted(self.folder.glob("run/host/*"))):
            self.assertEqual(self.domains(*words), expected)
        self.assertEqual({row["se"] for row in self.rows("capture:waves()", "run")}, {0, 3})
        one_wave().save(self.folder / "run/host", prefix="other")
        self.assertEqual(len({name for name, *_ in self.domains("run")}), 4)

    def test_rocprofv2s_names_and_any_other(self):
        for rows, name in enumerate(("gemm_v0_se0.att", "gemm_v0_se1.att", "mine.att"), 1):
            (self.folder / name).write_bytes(bytes(one_wave(rows=rows)))
        self.write("gemm_v0_kernel.txt", "gemm dispatch[1] GPU[2]: _Z4gemmv.kd\n0x10000 0x2000 1 ../outside.out\n")
        self.assertEqual(self.domains("."), [("gemm_v0_ui", "raw", 2, 2), ("mine.att", "raw", 1, 1)])
        self.assertEqual(self.rows("capture:waves()", ".")[0]["kernel"], "gemm()")

    def test_a_folder_is_used_unless_waves_are_absent_or_raw_is_asked_for(self):
        folder = self.folder_of()
        one_wave().save(self.folder / "run/host")
        for where in ("run", folder):
            self.assertEqual(self.domains(where), [(FOLDER, "V3b", 1, 1)])
            self.assertEqual(self.domains(where, "--from-raw"), [(FOLDER, "raw", 1, 1)])
        next(folder.glob("se0*")).unlink()
        for where in ("run", folder):
            self.assertEqual(self.domains(where, "--strict"), [(FOLDER, "raw", 1, 1)])
        shutil.rmtree(self.folder / "run/host")
        self.assertIn("--from-raw needs its .att files", self.refusal("waves", "run", "--from-raw"))

    def test_a_renamed_folder_is_not_counted_twice(self):
        self.folder_of("before")
        one_wave().save(self.folder / "run/host")
        self.assertEqual(self.domains("run", "--strict"), [("before", "V3b", 1, 1)])
        one_wave().save(self.folder / "run/host", dispatch=2)
        self.assertEqual(self.domains("run"), [("before", "V3b", 0, 1)])
        self.assertEqual(self.diagnostics("run"), {"unused-raw-trace": 2})

    def test_no_raw_file_is_written_over(self):
        folder, path = self.folder_of(), one_wave().save(self.folder / "run/host")
        self.assertIn("refused to write over", self.refusal("waves", folder, "--from-raw", "-o", path))
        self.assertIn("refused to write over", self.refusal("waves", path, "-o", folder / "code.json"))

    def test_a_scripts_own_option_may_have_the_name_of_a_new_one(self):
        declared = 'return { summary = "x", options = { objdump = { default = 1, help = "x" } },'
        self.write(
            "own.lua",
            declared + " run = function(capture, options, out) out:write(options.objdump, #capture:code()) end }",
        )
        self.assertRegex(self.sqttlua("own.lua", RAW_EXAMPLE, "--objdump=5").stdout, r"^5\d+$")


class Contents(CommandTest):
    def test_counters_are_named_by_an_option_or_else_numbered(self):
        trace = one_wave()
        trace.sample(400, 2, 1, [5, 6, 7, 8191])
        trace.save(self.folder / "run")
        question = 'capture:counters():select("name", "cu", "time", "value")'
        rows = self.rows(question, "run", "--counter-names=A,B,C,D, E F,G,H")
        self.assertEqual(
            [tuple(row.values()) for row in rows],
            [("E", 2, 392, 5), ("F", 2, 392, 6), ("G", 2, 392, 7), ("H", 2, 392, 8191)],
        )
        self.assertEqual(self.rows(question, "run")[0]["name"], "counter4")
        self.assertIn("--counter-names", self.sqttlua("counters", "run").stderr)

    def test_a_dispatch_gives_registers_and_lds_in_its_gpus_units(self):
        for trace, lds_bytes in ((Gfx9(0, 5), 1024), (Gfx9(0, 6), 2560), (Gfx9(0, 4), None), (Rdna(11), 1024)):
            one_wave(trace).save(self.folder / "run")
            (kernel,) = self.rows("capture:kernels()", "run")
            self.assertEqual((kernel["vgprs"], kernel["workgroup_size"], kernel["lds_bytes"]), (24, 256, lds_bytes))

    def test_clock_pairs_give_the_rate_even_across_gfx11s_wrap(self):
        for trace, first, mask in (
            (Gfx9(0), 2**32 - 5, 2**48 - 1),
            (Rdna(10), 9, 2**48 - 1),
            (Rdna(11), 2**36 - 5, 2**36 - 1),
            (Rdna(12), 9, 2**52 - 1),
        ):
            one_wave(trace).write(0, CODE_CHANNEL, 6 | 25_000 << 12)
            trace.clock_pair(40, first)
            trace.clock_pair(8040, first + 100 & mask)
            trace.save(self.folder / "run")
            self.assertEqual(self.rows("capture:domains()", "run")[0]["clock_ghz"], 2)

    def test_a_resync_takes_its_time_from_a_later_timestamp(self):
        trace = Gfx9(cu=0)
        for cycle, count in ((8, 1_000_000), (200, 6_000_000)):
            trace.notice(cycle, 1)
            trace.start(cycle, (2, 0, cycle // 100))
            trace.add(cycle, 1 | count << 16, 64)
        trace.save(self.folder / "run")
        self.assertEqual([row["start"] for row in self.rows("capture:waves()", "run")], [4, 5_000_004])

    def test_a_long_wave_is_the_same_from_memory_and_from_the_temporary_file_with_any_jobs(self):
        for se in range(3):
            one_wave(rows=100_000).save(self.folder / "run", se)
        question = 'capture:instructions():group { by = "se", '
        question += 'n = "count", last = { "max", "time" }, stall = { "sum", "stall" } }'
        for words in (["-j1"], ["-j3"], ["-j2", "--store-mb=1"]):
            self.assertEqual(
                [tuple(row[name] for name in ("n", "last", "stall")) for row in self.rows(question, "run", *words)],
                [(100_000, 800_096, 400_000)] * 3,
            )
        self.environment["TMPDIR"] = "/nonexistent"
        self.assertIn("set TMPDIR", self.refusal("waves", "run", "--store-mb=1"))

    def test_every_report_gives_the_same_bytes_with_any_jobs(self):
        reports = "activity advise annotate check elapsed fabric folded hotspots html info loops matrix occupancy"
        for report in f"{reports} scopes speedscope summary svg waits wallclock waves".split():
            with self.subTest(report):
                one, many = (self.sqttlua(report, RAW_EXAMPLE, jobs, "--strict").stdout for jobs in ("-j1", "-j4"))
                self.assertTrue(one and one == many)


class Damage(CommandTest):
    TRACES = (lambda: Gfx9(cu=0), lambda: Rdna(10), lambda: Rdna(11), lambda: Rdna(12))

    def read(self, data):
        (self.folder / "1_5_shader_engine_0_1.att").write_bytes(data)
        report = self.json("-e", 'capture:instructions():group { n = "count", stall = { "sum", "stall" } }', ".")
        return (
            report["rows"][0]["stall"],
            "rows.stall" in report["partial"],
            {row["name"] for row in report["diagnostics"]} - {"absent-code"},
        )

    def test_zeros_to_the_buffers_size_change_nothing(self):
        for make in self.TRACES:
            self.assertEqual(self.read(bytes(one_wave(make(), 50)) + bytes(1 << 20)), (200, False, set()))

    def test_a_cut_keeps_the_rows_before_it(self):
        for make in self.TRACES:
            data, last = bytes(one_wave(make(), 50)), 0
            for length in range(len(data) // 2, len(data) // 2 + 14):
                stall, is_partial, names = self.read(data[:length])
                self.assertTrue(last <= stall < 200 and stall and is_partial)
                self.assertEqual(names - {"cut-short"}, {"launch-without-retire"})
                last = stall
            self.assertIn("summary.stall", self.json("waves", ".")["partial"])

    def test_stale_memory_is_left_out_from_where_it_begins(self):
        for make in self.TRACES:
            data = bytes(one_wave(make(), 50))
            for seed in range(5):
                stall, is_partial, names = self.read(data + random.Random(seed).randbytes(1 << 16))
                self.assertTrue(stall >= 200 and is_partial and "damaged-trace" in names)
                offset = int(self.sqttlua("waves", ".").stderr.split("everything from byte ")[1].split()[0])
                self.assertTrue(len(data) <= offset < len(data) + 400)

    def test_lost_packets_are_counted_and_fail_a_gate(self):
        for make in self.TRACES:
            trace = one_wave(make(), 50)
            trace.lose_data(200)
            self.assertEqual(self.read(bytes(trace)), (200, True, {"packet-loss"}))
            self.sqttlua("check", ".", status=3)
            self.sqttlua("diff", ".", ".", "--fail-above=5%", status=3)

    def test_what_is_no_trace_is_refused_by_name_unless_another_engine_is_one(self):
        header = bytes(Gfx9())[:8]
        cases = {
            b"": "is empty",
            header: "is empty",
            b"some text, and no trace": "no raw thread trace",
            b"\x91\x02" + bytes(62): "gfx1250",
        }
        for data, cause in cases.items():
            path = self.folder / "run/7_5_shader_engine_1_1.att"
            shutil.rmtree(path.parent, ignore_errors=True)
            path.parent.mkdir()
            path.write_bytes(data)
            for where in ("run", path):
                self.assertRegex(self.refusal("waves", where), f"engine_1_1.att: .*{cause}")
            one_wave().save(path.parent)
            report = self.json("hotspots", "run")
            self.assertIn("summary.cycles", report["partial"])
            self.assertIn(cause, report["diagnostics"][0]["example"])

    def test_rows_that_do_not_end_with_the_code_are_uncertain(self):
        write_trace(self.folder / "run" / FOLDER, [], listing("v_nop", "s_mov_b32 s0, 0", "v_nop", "s_endpgm"))
        for categories, expected in (((VALU, SALU, VALU, MESSAGE), {}), ((VALU, SALU), {"uncertain-match": 1})):
            trace = Gfx9(cu=0)
            trace.load(2, 0x10000 - 4)  # the builder puts line 1 at 0x1004
            trace.dispatch(0x11000)
            trace.start(100, (0, 0, 0))
            for i, category in enumerate(categories):
                trace.row((0, 0, 0), 104 + 4 * i, category)
            trace.end(140, (0, 0, 0))
            trace.save(self.folder / "run")
            self.assertEqual(self.diagnostics("run", "--from-raw"), expected)

"""timeline and dispatches, on synthetic .atp files, CSV files and databases."""

import gzip
import json
import os
import random
import re
import shutil
import sqlite3
import xml.etree.ElementTree as ET

from support import host_files as files
from support.builder import Wave, write_trace
from support.harness import CommandTest
from support.host_files import atp, call, enqueue, section

TIMES = "ocl Timestamp"
PLAIN = [
    enqueue("write", 10000, 10500, 4096),
    enqueue("kernel", 11000, 13000, "blur"),
    call(51, "clFinish", 10900, 13100),
]
T = 1_248_665_784_854_171
KERNELS = [
    ("gemm(float*, int)", T + 1001, T + 3003, 2, 0),
    ("_Z4fillPf.kd", T + 2002, T + 5005, 2, 1),
    ("gemm(float*, int)", T + 7007, T + 8008, 2, 0),
]
CALLS = [
    ("hipLaunchKernel", 1, T + 500, T + 600),
    ("hipModuleLaunchKernel", 2, T + 700, T + 800),
    ("hipMalloc", 9, T, T + 99),
]
COPIES = [("DEVICE_TO_HOST", 2, 0, 8, T + 9000, T + 9500)]


class Atp(CommandTest):
    def report(self, *sections, **header):
        return self.json("timeline", self.write("t.atp", atp(*sections, **header)))

    def operations(self, *lines, **header):
        rows = self.report(section(TIMES, {100: lines}), **header)["rows"]
        return [(row["duration_ns"], row["operation"]) for row in rows]

    def test_the_layout_of_timeline_py_under_every_title(self):
        expected = (
            "Device Utilization\n==================\n\n Time (ns)   Operation\n\n       300   Idle\n"
            "       500   clEnqueueWriteBuffer of 4096 bytes\n       500   Idle\n      2000   blur\n\n"
        )
        for title in ("AMD APP Profiler Timestamp", "CodeXL ocl Timestamp", TIMES):
            path = self.write("t.atp", atp(section(title, {100: PLAIN}), section("GL Timestamp", {1: ["x y"]})))
            done = self.sqttlua("timeline", path)
            self.assertEqual((done.stdout[: len(expected)], done.stderr), (expected, ""))
        keys = self.sqttlua("timeline", "--list-keys", path).stdout
        self.assertEqual(keys, "   51   clFinish\n   54   clEnqueueWriteBuffer\n   66   clEnqueueNDRangeKernel\n")

    def test_totals(self):
        report = self.report(section(TIMES, {100: PLAIN}))
        self.assertEqual(
            report["summary"],
            {
                "busy_ns": 2500,
                "idle_ns": 800,
                "commands": 2,
                "utilisation": 2500 / 3300,
                "mean_delay_ns": 250,
                "max_delay_ns": 250,
            },
        )
        self.assertEqual([(row["kernel"], row["total_ns"]) for row in report["kernels"]], [("blur", 2000)])
        self.assertEqual([(row["bytes"], row["gb_per_s"]) for row in report["copies"]], [(4096, 4096 / 500)])
        self.assertEqual(
            [(row["duration_ns"], row["before"]) for row in report["gaps"]],
            [(500, "blur"), (300, "clEnqueueWriteBuffer")],
        )

    def test_each_command_has_its_own_label(self):
        lines = [
            enqueue("map", 1000, 1100, 8),
            enqueue("unmap", 1100, 1200),
            enqueue("fill", 1200, 1300, 16),
            enqueue("native", 1300, 1400, "0xF0"),
            enqueue("svm", 1400, 1500),
            enqueue("svm", 1500, 1600, 32),
        ]
        self.assertEqual(
            [label for _, label in self.operations(*lines)[1::2]],
            [
                "clEnqueueMapBuffer of 8 bytes",
                "clEnqueueUnmapMemObject",
                "clEnqueueFillBuffer of 16 bytes",
                "clEnqueueNativeKernel",
                "clEnqueueSVMMemcpy",
                "clEnqueueSVMMemcpy of 32 bytes",
            ],
        )

    def test_idle_time_equals_a_count_of_single_nanoseconds(self):
        chance = random.Random(5)
        for _ in range(10):
            commands = [
                (
                    start := chance.randrange(1000, 3000),
                    start + chance.randrange(150),
                    chance.randrange(3),
                    chance.randrange(2),
                )
                for _ in range(40)
            ]
            lines = [enqueue("kernel", start, stop, "k", queue, context) for start, stop, queue, context in commands]
            report = self.report(section(TIMES, {100: lines[:25], 101: lines[25:]}))
            origin = min(start for start, *_ in commands) - 300
            for context, device in enumerate(report["devices"]):
                own = [(start, stop) for start, stop, _, of in commands if of == context]
                busy = len({time for start, stop in own for time in range(start, stop)})
                self.assertEqual(
                    (device["device"], device["busy_ns"], device["idle_ns"]),
                    (f"Tahiti (context {context})", busy, max(stop for _, stop in own) - origin - busy),
                )
            self.assertEqual(
                sum(row["duration_ns"] for row in report["rows"] if row["kind"] == "idle"), report["summary"]["idle_ns"]
            )
            queues = self.json("timeline", "t.atp", "--per=queue")["summary"]["busy_ns"]
            self.assertEqual(
                queues,
                len(
                    {(time, queue, context) for start, stop, queue, context in commands for time in range(start, stop)}
                ),
            )

    def test_commands_without_times_are_counted_and_never_zero(self):
        failed = self.report(section(TIMES, {100: [call(66, "clEnqueueNDRangeKernel", 1, 2)]}))
        self.assertEqual((failed["rows"], failed["summary"]["busy_ns"], failed["summary"]["idle_ns"]), ([], None, None))
        for start, stop in ((0, 0), (5000, 4000), (2**64 - 1, 2**64 - 1)):
            report = self.report(section(TIMES, {100: [*PLAIN, enqueue("kernel", start, stop, "lost", called=100)]}))
            self.assertEqual((report["summary"]["busy_ns"], report["summary"]["idle_ns"]), (2500, 13000 - 100 - 2500))
            self.assertEqual([row["name"] for row in report["diagnostics"]], ["invalid-device-time"])
            self.assertIn("summary.busy_ns", report["partial"])
            self.assertIsNone(report["kernels"][-1]["total_ns"])

    def test_device_names_that_are_empty_spaced_or_long(self):
        long_name = "AMD_Radeon_Pro_Workstation_WX_9100"
        for device in ("", "Radeon HD 7970", "Radeon_RX_Vega_Frontier_Edition", long_name):
            with self.subTest(device):
                report = self.report(
                    section(
                        TIMES,
                        {
                            1: [
                                enqueue("write", 1000, 1100, 4096, device=device),
                                enqueue("kernel", 1100, 1200, "blur", device=device),
                            ]
                        },
                    )
                )
                self.assertEqual(
                    [row["operation"] for row in report["rows"][1::2]], ["clEnqueueWriteBuffer of 4096 bytes", "blur"]
                )
                self.assertEqual([row["device"] for row in report["devices"]], [device or "(unknown device)"])
        alone = enqueue("write", 1000, 1100, 4096, device=long_name)
        header = f"Device {long_name.replace('_', ' ')} Platform Vendor = AMD\n"
        self.assertEqual(self.operations(alone, header=header)[1], (100, "clEnqueueWriteBuffer of 4096 bytes"))
        self.assertEqual(self.operations(alone)[1], (100, "clEnqueueWriteBuffer"))
        self.assertEqual(self.diagnostics("t.atp"), {"ambiguous-size": 1})

    def test_a_wrong_count_is_named_and_loses_nothing(self):
        for stated in (2, 5):
            text = atp(section(TIMES, {100: PLAIN, 101: [enqueue("kernel", 14000, 15000, "b")]})).replace(
                "100\n3\n", f"100\n{stated}\n"
            )
            done = self.sqttlua("timeline", self.write("t.atp", text), "--format=json")
            self.assertIn(f"t.atp:5: expected {stated} entries, but found 3", done.stderr)
            self.assertEqual(json.loads(done.stdout)["summary"]["busy_ns"], 3500)
        self.assertIn("Timestamp Output", self.refusal("timeline", self.write("t.atp", atp())))
        self.assertIn(".atr", self.refusal("timeline", self.write("t.atr", "//TraceFileVersion=1\n")))

    def test_hsa(self):
        long_name = "hsa_amd_profiling_convert_tick_to_system_domain"
        arguments = [
            "HSA_STATUS_ERROR_INVALID_AGENT = hsa_init (  )",
            f"HSA_STATUS_SUCCESS = {long_name} ( a )",
            "HSA_STATUS_SUCCESS = hsa_amd_memory_async_copy ( dst=0x1;{1};src=0x2;{2};size=2048;0;NULL;{3} )",
        ]
        times = [
            call(1, "hsa_init", 1000, 1100),
            call(2, long_name, 1200, 1300),
            call(3, "hsa_amd_memory_async_copy", 1400, 1500) + "2000    2400",
        ]
        packets = (
            "=====hsa Kernel Timestamp Output=====\n3\n"
            "scale(float*&comma;&nbsp;int) 0x7F00 5000 5900 Vega&nbsp;10 {4242} 0 0 "
            "HSA_PACKET_TYPE_KERNEL_DISPATCH 0 {2,1,64,1,1,0,1024,1,1,8,512,1,0x1,0,{5}}\n"
            "Vega&nbsp;10 {4242} 0 0 HSA_PACKET_TYPE_BARRIER_AND 1 {...}\n\n"
        )
        sites = section(
            "hsa Stack Trace",
            {9: ["hsa_init\tmain\t12\t/my&nbsp;app/a.c", long_name, "hsa_amd_memory_async_copy\t0x1+4"]},
        )
        report = self.report(
            section("hsa API Trace", {9: arguments}), section("hsa Timestamp", {9: times}), packets, sites
        )
        self.assertEqual(
            [(row["duration_ns"], row["operation"], row["device"]) for row in report["rows"]],
            [
                (1000, "Idle", "Vega 10"),
                (400, "hsa_amd_memory_async_copy of 2048 bytes", "Vega 10"),
                (2600, "Idle", "Vega 10"),
                (900, "scale(float*, int)", "Vega 10"),
            ],
        )
        self.assertEqual(report["diagnostics"], [])
        first, second, _ = self.rows("capture:calls()", "t.atp")
        self.assertEqual(
            (first["status"], first["source"], second["name"], second["start"]),
            ("HSA_STATUS_ERROR_INVALID_AGENT", "/my app/a.c:12", long_name, 1200),
        )
        (kernel,) = self.json("dispatches", "t.atp")["rows"]
        self.assertEqual(
            (kernel["grid"], kernel["workgroup"], kernel["lds_bytes"], kernel["vgprs"]),
            ("1024x1x1", "64x1x1", 512, None),
        )

    def test_markers_in_the_file_or_beside_it(self):
        lines = [
            "clBeginPerfMarker outer&nbsp;loop 100 My Group",
            "clBeginPerfMarker x 200 Default",
            "clEndPerfMarkerEx 300 inner G",
            "clEndPerfMarker 400",
            "clEndPerfMarker 500",
            "clBeginPerfMarker open 600 Default",
        ]
        markers = section("Perfmarker", {100: lines})
        self.write("a.atp", atp(section(TIMES, {100: PLAIN}), markers))
        self.write("b.atp", atp(section(TIMES, {100: PLAIN})))
        self.write("b.amdtperfmarker", "ProfilerVersion=5\n" + markers.split("\n", 1)[1])
        for name in ("a.atp", "b.atp"):
            rows = self.rows("capture:calls():where { api = 'marker' }", name)
            self.assertEqual(
                [(row["name"], row["group"], row["start"], row["stop"]) for row in rows],
                [("inner", "G", 200, 300), ("outer loop", "My Group", 100, 400)],
            )
            self.assertEqual(self.diagnostics(name), {"unbalanced-marker": 2})
            self.assertEqual(self.json("timeline", name)["summary"]["idle_ns"], 800)

    def test_however_it_was_saved(self):
        text = atp(section(TIMES, {100: [*PLAIN, enqueue("kernel", 14000, 15000, "größe𝑥")] * 700}))
        expected = self.sqttlua("timeline", self.write("t.atp", text), "--format=csv").stdout
        for data in (
            text.replace("\n", "\r\n").encode("utf-8-sig"),
            text.encode("utf-16"),
            ("\ufeff" + text).encode("utf-16-be"),
            text.replace("\n", "\r").encode(),
            gzip.compress(text.encode()),
            ("Saved by me\n\n" + text).encode().rstrip(),
        ):
            (self.folder / "t.atp").write_bytes(data)
            done = self.sqttlua("timeline", "t.atp", "--format=csv")
            self.assertEqual((done.stdout, done.stderr.count("warning")), (expected, 0))
        (self.folder / "t.atp").write_bytes(gzip.compress(text.encode())[:-20])
        self.assertRegex(self.refusal("timeline", "t.atp"), "t.atp.*gzip data is damaged or cut short")

    def test_utf16_is_neither_guessed_nor_mended(self):
        text = atp(section(TIMES, {100: [*PLAIN, enqueue("kernel", 14000, 15000, "größe𝑥")] * 700}))
        for data, cause in (
            (text.encode("utf-16-le"), "found no OpenCL or HSA section"),
            (text.encode("utf-16")[:-1], "UTF-16 text is damaged or cut short"),
            ((text + "\ud800x\n").encode("utf-16", "surrogatepass"), "UTF-16 text is damaged or cut short"),
        ):
            (self.folder / "t.atp").write_bytes(data)
            self.assertRegex(self.refusal("timeline", "t.atp"), "t.atp.*" + cause)


class Rocprof(CommandTest):
    def setUp(self):
        super().setUp()
        self.kernels = files.write_kernels(self.folder / "run/7_kernel_trace.csv", KERNELS)

    def add_calls_and_copies(self):
        files.write_calls(self.folder / "run/7_hip_api_trace.csv", CALLS)
        files.write_copies(self.folder / "run/7_memory_copy_trace.csv", COPIES)

    def test_sum_and_union(self):
        report = self.json("dispatches", "run")
        self.assertEqual(report["summary"], {"dispatches": 3, "sum_ns": 2002 + 3003 + 1001, "union_ns": 4004 + 1001})
        self.assertEqual(
            [
                (row["kernel"], row["calls"], row["total_ns"], row["grid"], row["vgprs"], row["lds_bytes"], row["call"])
                for row in report["rows"]
            ],
            [
                ("fill(float*)", 1, 3003, "4096x2x1", 96, 16384, None),
                ("gemm(float*, int)", 2, 3003, "4096x2x1", 96, 16384, None),
            ],
        )
        self.assertEqual(self.json("dispatches", "run", "--kernel=gemm")["summary"]["union_ns"], 3003)
        self.assertEqual(
            self.folded("run"), {"Agent_2;kernel;fill(float*)": 3003, "Agent_2;kernel;gemm(float*, int)": 3003}
        )

    def test_csv_files_and_a_database_agree_and_are_not_added_up(self):
        self.add_calls_and_copies()
        expected = self.json("dispatches", "run", "--per=dispatch")["rows"]
        self.assertEqual(
            [(row["call"], row["delay_ns"]) for row in expected],
            [("hipLaunchKernel", 501), ("hipModuleLaunchKernel", 1302), (None, None)],
        )
        report = self.json("timeline", "run")
        self.assertEqual(
            (report["summary"]["busy_ns"], report["summary"]["idle_ns"], report["copies"][0]["bytes"]),
            (5505, 9500 - 5505, None),
        )
        database = files.write_database(self.folder / "run/7_results.db", KERNELS, CALLS, COPIES)
        before = database.read_bytes(), os.listdir(database.parent)
        for source in (database, "run"):
            self.assertEqual(self.json("dispatches", source, "--per=dispatch")["rows"], expected)
            self.assertEqual(self.json("timeline", source)["summary"], report["summary"])
            self.assertEqual(self.json("timeline", source)["copies"][0]["gb_per_s"], 2)
        self.assertEqual((database.read_bytes(), os.listdir(database.parent)), before)

    def test_runs_keep_their_own_clocks(self):
        files.write_kernels(self.folder / "run/8_kernel_trace.csv", KERNELS)
        for guid, pid in (("a", 1), ("b", 2)):
            files.write_database(self.folder / "merged.db", KERNELS, guid=guid, pid=pid)
        for source, names in (("run", ["7", "8"]), ("merged.db", ["merged.db#1", "merged.db#2"])):
            self.assertEqual([row["run"] for row in self.json("timeline", source)["devices"]], names)
            self.assertEqual(self.json("dispatches", source)["summary"]["union_ns"], 2 * 5005)
            self.assertEqual(self.json("dispatches", source, "--domain", names[1])["summary"]["dispatches"], 3)

    def test_perfetto_has_an_arrow_from_each_call_to_its_kernel(self):
        self.add_calls_and_copies()
        events = json.loads(self.sqttlua("perfetto", "run", "-o", "-").stdout)["traceEvents"]
        slices = {(e["tid"], e["ts"]): e["name"] for e in events if e["ph"] == "X"}
        ends = {(e["ph"], e["id"]): slices[e["tid"], e["ts"]] for e in events if e["ph"] in "sf"}
        self.assertEqual(
            [(ends["s", i], ends["f", i]) for i in (1, 2)],
            [("hipLaunchKernel", "gemm(float*, int)"), ("hipModuleLaunchKernel", "fill(float*)")],
        )
        self.assertEqual((len(slices), len(ends)), (7, 4))
        self.assertEqual(len(json.loads(self.sqttlua("speedscope", "run").stdout)["profiles"]), 1 + 4)

    def test_the_picture_has_a_lane_for_each_queue_and_thread(self):
        files.write_kernels(self.kernels, [*KERNELS, ("<a>&\x1b", T + 1500, T + 2500, 2, 0)])
        self.add_calls_and_copies()
        self.sqttlua("timeline", "run", "-o", "t.svg")
        texts = list(ET.parse(self.folder / "t.svg").getroot().itertext())
        self.assertLessEqual({"thread 7", "queue 0", "queue 0 (2)", "queue 1", "copies", "<a>&\\x1b"}, set(texts))
        self.sqttlua("timeline", "run", "-o", "t.svg", "--from=6us", "--to=8500")
        self.assertEqual(
            re.findall(r"<title>(.*)</title>", (self.folder / "t.svg").read_text()),
            ["gemm(float*, int): 1,001 ns, from 7,007"],
        )

    def test_a_spreadsheet_s_forms(self):
        expected, text = self.json("dispatches", self.kernels)["rows"], self.kernels.read_text()
        semicolons = re.sub(r",(?! )", ";", text).replace('"', "")
        for saved in (
            "sep=;\r\n" + semicolons.replace("\n", ";;\r\n") + ";;;\r\n",
            "My trace\n\n" + semicolons.replace(";", "\t").lower().replace("_z4fillpf", "_Z4fillPf"),
            re.sub(r"(?<=,)\d{4,}", lambda number: f'"{int(number[0]):,}"', text),
            re.sub(r"(?<=;)\d{4,}", lambda number: f"{int(number[0]):,}".replace(",", ".") + ",00", semicolons),
        ):
            self.kernels.write_text(saved)
            self.assertEqual(self.json("dispatches", self.kernels)["rows"], expected)
        self.kernels.write_text(re.sub(r"\d{16}", "1.24867E+15", text))
        self.assertRegex(
            self.refusal("timeline", "run"), r"7_kernel_trace.csv:2: Start_Timestamp is 1.24867E\+15: a spreadsheet"
        )
        self.kernels.write_text(re.sub(r"(\d{15})\d", r"\g<1>0", semicolons))
        self.assertEqual(self.diagnostics("run"), {"rounded-timestamp": 6})
        for damaged in (text[:-30], text + "Total,,,,,,,1,9" + "," * 10):
            self.kernels.write_text(damaged)
            self.assertEqual(self.diagnostics("run"), {"skipped-line": 1})
            self.assertIn("summary.sum_ns", self.json("dispatches", "run")["partial"])
        self.kernels.write_text(text.replace("End_Timestamp", "Other"))
        self.assertIn("no column End_Timestamp", self.refusal("timeline", "run"))

    def test_databases_that_are_damaged_foreign_or_endless(self):
        path = files.write_database(self.folder / "7_results.db", KERNELS)
        path.write_bytes(path.read_bytes()[:5000])
        self.assertRegex(self.refusal("dispatches", path), "7_results.db: cannot be read as a rocpd database")
        self.assertEqual(
            self.json("dispatches", path, "run", "--keep-going")["partial"][-2:], ["summary.sum_ns", "summary.union_ns"]
        )
        path.unlink()
        database = sqlite3.connect(files.write_database(path, KERNELS))
        database.execute("ALTER TABLE kernels RENAME TO k")
        self.assertIn("no such table: kernels", self.refusal("dispatches", path))
        database.execute(
            "CREATE VIEW kernels AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT k.* FROM n, k"
        )
        database.close()
        self.assertIn("far more work", self.refusal("dispatches", path, timeout=120))

    def test_each_kind_of_input_says_what_the_other_reports_need(self):
        self.assertRegex(self.refusal("waves", "run"), "no thread trace.*timeline, dispatches")
        write_trace(self.folder / "att/ui", [Wave(0, 10)])
        self.assertIn("--kernel-trace", self.refusal("timeline", "att"))
        self.assertEqual([row["kind"] for row in self.json("info", "run")["files"]], ["kernel-trace"])
        self.assertIn("refused to write over an input", self.refusal("dispatches", "run", "-o", self.kernels))

    def test_a_folder_is_linked_only_where_the_ids_show_one_run(self):
        def linked(*inputs):
            return [
                row["dispatch"] for row in self.json("dispatches", *inputs, "--per=dispatch")["rows"] if row["domain"]
            ]

        run = self.folder / "run"
        trace = write_trace(run / "ui_output_agent_41007_dispatch_3", [Wave(0, 10)])
        self.assertEqual(linked("run"), [3])
        self.assertEqual(linked(self.kernels, shutil.copytree(trace, self.folder / "far/away" / trace.name)), [])
        trace = trace.rename(run / "ui_output_agent_41007_dispatch_2")
        self.assertEqual(linked("run"), [])
        trace.rename(run / "ui_output_agent_41007_dispatch_3")
        for prefix, expected in (("8", []), ("7", [3])):
            (run / f"{prefix}_41007_shader_engine_0_3.att").touch()
            self.assertEqual(linked("run"), expected)
        for raw in run.glob("*.att"):
            raw.unlink()
        other = files.write_kernels(run / "8_kernel_trace.csv", KERNELS)
        self.assertEqual(linked("run"), [])
        other.unlink()
        for handle, expected in ((1, []), (41007, [3])):
            database = files.write_database(run / "7_results.db", KERNELS, handle=handle)
            self.assertEqual(linked("run"), expected)
            database.unlink()

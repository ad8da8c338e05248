"""occupancy, fabric, activity, samples and isa, on synthetic captures."""

import json
import random
import shutil
import xml.etree.ElementTree as ET

from support import host_files
from support.builder import Wave, edit_json, write_trace
from support.harness import ROOT, CommandTest

CODE = [
    ("; _Z4gemmPfi", ""),
    ("v_mfma_f32_32x32x8_f16 a[0:15], v[2:3], v[4:5], a[0:15]", ""),
    ("ds_read_b32 v1, v0", ""),
    ("s_waitcnt lgkmcnt(0)", ""),
]


class Occupancy(CommandTest):
    def test_peak_mean_ramp_and_tail_equal_a_count_of_single_cycles(self):
        chance, waves = random.Random(3), []
        for se, cu, slot in ((se, cu, slot) for se in (0, 2) for cu in range(3) for slot in range(4)):
            time = 100 * se + chance.randrange(1, 60)
            for _ in range(4):
                waves.append(
                    Wave(
                        time,
                        time := time + chance.randrange(1, 90),
                        se=se,
                        cu=cu,
                        slot=slot,
                        kernel=chance.choice([1, 2]),
                    )
                )
                time += chance.randrange(3)
        report = self.json("occupancy", write_trace(self.folder / "t", waves, kernels=("a", "b")))
        for row in report["rows"]:
            own = [wave for wave in waves if wave.se == row["se"]]
            counts = [
                sum(w.begin <= t < w.end for w in own)
                for t in range(min(w.begin for w in own), max(w.end for w in own))
            ]
            full = [t for t, count in enumerate(counts) if count >= 0.9 * max(counts)]
            self.assertEqual(
                [row[name] for name in ("launched", "peak", "mean", "ramp", "tail")],
                [48, max(counts), sum(counts) / len(counts), full[0], len(counts) - 1 - full[-1]],
            )
        for kernel, name in ((1, "a"), (2, "b")):
            (row,) = (row for row in report["kernels"] if row["kernel"] == name)
            self.assertAlmostEqual(row["mean"] * row["span"], sum(w.end - w.begin for w in waves if w.kernel == kernel))

    def test_a_wave_with_no_retire_stays_until_the_next_launch(self):
        trace = write_trace(self.folder / "t", [Wave(10, None), Wave(30, 50), Wave(20, None, slot=1)])
        self.assertEqual(
            [(row["time"], row["waves"]) for row in self.rows("capture:occupancy()", trace)],
            [(10, 1), (20, 2), (30, 2), (50, 0)],
        )

    def limits(self, *words):
        (row,) = self.json("occupancy", self.folder / "run", *words)["limits"]
        return [
            row[name]
            for name in ("vgpr_limit", "sgpr_limit", "lds_limit", "workgroup_limit", "limit", "limited_by", "sources")
        ]

    def test_limits_from_events(self):
        trace = write_trace(self.folder / "run/t", [Wave(0, 9)], layout="3.1")
        event = {
            "kind": "dispatch",
            "kernel_id": 1,
            "vgprs": 72,
            "sgprs": 104,
            "lds_size": 20000,
            "thread_dim_x": 64,
            "thread_dim_y": 6,
            "thread_dim_z": 1,
        }
        edit_json(trace / "occupancy.json", lambda document: document.update(events={"0": [event]}))
        self.assertEqual(self.limits(), [None] * 6 + ["events"])
        self.assertEqual(self.limits("--architecture=gfx942"), [7, 7, 3 * 6 / 4, 5 * 6 / 4, 4.5, "lds", "events"])
        self.assertEqual(self.limits("--architecture=gfx950"), [7, 7, 8, 7.5, 4 * 6 / 4, "vgpr, sgpr", "events"])

    def test_limits_from_the_kernel_trace_its_agents_and_the_code(self):
        trace = write_trace(self.folder / "run/ui_output_agent_5_dispatch_1", [Wave(0, 9)], code=CODE)
        host_files.write_kernels(self.folder / "run/7_kernel_trace.csv", [("gemm(float*, int)", 5, 9, 2, 0)])
        columns = "Logical_Node_Id Agent_Type Name Simd_Per_Cu Max_Waves_Per_Simd Lds_Size_In_Kb Wave_Front_Size"
        host_files.write_csv(
            self.folder / "run/7_agent_info.csv",
            columns,
            [[0, "CPU", "x", 0, 0, 0, 1], [2, "GPU", "gfx942", 4, 8, 48, 64]],
        )
        self.assertEqual(self.limits(), [512 // 128, 8, 3, 8, 3, "lds", "kernel trace"])
        edit_json(
            trace / "code.json", lambda document: document["code"][2].__setitem__(0, "ds_read_b64 v[200:201], v0")
        )
        self.assertEqual(self.limits(), [512 // 224, 8, 3, 8, 2, "vgpr", "kernel trace, code"])

    def test_needs_from_the_notes_of_a_real_code_object(self):
        write_trace(
            self.folder / "run/t", [Wave(0, 9)], code=[("; _Z5scalePfi", ""), ("s_endpgm", "")], kernels=["_Z5scalePfi"]
        )
        shutil.copy(ROOT / "tests/data/objects/two_kernels.elf", self.folder / "run/1_code_object_id_2.out")
        # As llvm-readelf --notes prints them.
        (row,) = self.rows("capture:kernels()", "run")
        self.assertEqual(
            [row[name] for name in ("vgprs", "agprs", "sgprs", "lds_bytes", "wave_size", "architecture", "sources")],
            [3, 0, 10, 0, 64, "gfx950", "notes"],
        )

    def test_kernels_of_one_code_object_each_have_their_own_notes(self):
        symbols = ["_Z4fillPf", "_Z5scalePfi"]
        code = [(text, "") for symbol in symbols for text in ("; " + symbol, "s_endpgm")]
        write_trace(self.folder / "run/t", [Wave(0, 9), Wave(10, 19, kernel=2)], code=code, kernels=symbols)
        shutil.copy(ROOT / "tests/data/objects/two_kernels.elf", self.folder / "run/1_code_object_id_2.out")
        # As llvm-readelf --notes prints them.
        self.assertEqual(
            [(row["symbol"], row["vgprs"], row["sgprs"]) for row in self.rows("capture:kernels()", "run")],
            [("_Z4fillPf", 2, 8), ("_Z5scalePfi", 3, 10)],
        )


class Fabric(CommandTest):
    def test_a_cu_that_no_wave_reached_is_unknown_and_another_kernel_s_is_zero(self):
        waves = [Wave(0, 9, cu=0), Wave(10, 19, cu=0), Wave(0, 9, cu=0, simd=3), Wave(0, 9, se=1, cu=2, kernel=2)]
        trace = write_trace(self.folder / "t", waves, kernels=("a", "<b>"))
        self.assertRegex(
            self.sqttlua("fabric", trace).stdout,
            r"t: a\n.*\n\n +CU0 +CU1 +CU2\nSE0 +2/0/0/1 +\? +\?\nSE1 +\? +\? +0/0/0/0\n",
        )
        self.assertEqual(
            [(row["kernel"], row["simd"], row["waves"], row["cycles"]) for row in self.json("fabric", trace)["rows"]],
            [("<b>", 0, 1, 9), ("a", 0, 2, 18), ("a", 3, 1, 9)],
        )
        tips = list(ET.fromstring(self.sqttlua("fabric", trace, "--format=svg").stdout).itertext())
        self.assertLessEqual(
            {"se 0, cu.simd 0.0: 2", "se 1, cu.simd 2.0: 0", "se 0, cu.simd 1.0: no wave was seen on this CU"},
            set(tips),
        )


class Activity(CommandTest):
    def test_classes_shares_and_the_other_simd(self):
        waves = [
            Wave(100, 200, instructions=[(100, 6, 6, 10, 1), (120, 5, 0, 8, 2), (130, 9, 60, 60, 3)]),
            Wave(110, 300, instructions=[(124, 5, 0, 8, 2)], slot=1),
        ]
        other = {"wgp": 1, "instructions": [[150, 10, 3], [155, 10, 3], [200, 4, 5]]}
        trace = write_trace(self.folder / "t", waves, code=CODE, other_simd_se0_0=other)
        edit_json(
            trace / "filenames.json",
            lambda document: document.update(other_simd_filenames={"0": [["other_simd_se0_0.json", 150, 204]]}),
        )
        report = self.json("activity", trace)
        self.assertEqual(
            {
                (row["other_simd"], row["class"]): row["busy"]
                for row in report["rows"]
                if row["busy"] or row["other_simd"]
            },
            {
                (False, "matrix"): 32,
                (False, "lds"): 12,
                (False, "any"): 32,
                (True, "vmem"): 15,
                (True, "lds"): 4,
                (True, "flat"): 0,
            },
        )
        self.assertEqual({row["span"] for row in report["rows"]}, {200})
        self.assertEqual(
            report["summary"], {"cycles": 112, "issue_share": 20 / 112, "stall_share": 66 / 112, "idle_share": 26 / 112}
        )
        self.assertIn("--att-activity", " ".join(report["notes"]))
        bins = self.rows("capture:activity { bins = 10 }:where { class = 'matrix' }", trace)
        self.assertEqual([row["busy"] for row in bins], [14, 18] + [0] * 8)


class Samples(CommandTest):
    REASON = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_"
    COLUMNS = "Sample_Timestamp Exec_Mask Dispatch_Id Instruction Instruction_Comment Correlation_Id"

    def setUp(self):
        super().setUp()
        wait, add = ["s_waitcnt vmcnt(0)", "/a/in.h:7 -> /a/k.hip:12"], ["v_add_f32_e32 v0, v1, v2", "/a/k.hip:13"]
        self.stochastic = host_files.write_csv(
            self.folder / "run/7_pc_sampling_stochastic.csv",
            self.COLUMNS + " Wave_Issued_Instruction Stall_Reason",
            [
                [5, 2**64 - 1, 1, *what, 1, issued, self.REASON + why]
                for what, issued, why in [(wait, 0, "WAITCNT")] * 3
                + [(add, 1, "OTHER_WAIT"), (add, 0, "ALU_DEPENDENCY")]
            ],
        )
        host_files.write_kernels(self.folder / "run/7_kernel_trace.csv", [("gemm", 5, 9, 2, 0)])
        self.trapped = [[5, 1, 1, *wait, 1], [6, 1, 9, "", "Unrecognized code object id 3", 1]]

    def test_totals_reasons_search_and_stacks(self):
        report = self.json("samples", "run")
        self.assertEqual(
            [(row["samples"], row["issued"], row["stalled"], row["reason"]) for row in report["rows"]],
            [(3, 0, 3, "WAITCNT"), (2, 1, 1, "ALU_DEPENDENCY")],
        )
        self.assertEqual(
            {row["reason"]: row["samples"] for row in report["reasons"]}, {"WAITCNT": 3, "ALU_DEPENDENCY": 1}
        )
        self.assertEqual([row["samples"] for row in self.json("samples", "run", "--search=hip:13")["rows"]], [2])
        self.assertEqual(self.folded("run"), {"gemm;k.hip:12;in.h:7": 3, "gemm;k.hip:13": 2})
        self.assertEqual(self.folded("run", "--by=samples", "--isa")["gemm;k.hip:13;v_add_f32_e32 v0, v1, v2"], 2)
        self.assertEqual(
            json.loads(self.sqttlua("speedscope", "run", "--by=samples").stdout)["profiles"][0]["endValue"], 5
        )

    def test_the_two_kinds_are_never_added(self):
        host_files.write_csv(self.folder / "run/7_pc_sampling_host_trap.csv", self.COLUMNS, self.trapped)
        report = self.json("samples", "run")
        self.assertEqual(
            report["summary"],
            {"samples": None, "issued": None, "stalled": None, "host_trap_samples": 2, "stochastic_samples": 5},
        )
        self.assertEqual(
            [(row["samples"], row["issued"]) for row in report["rows"] if row["kind"] == "host-trap"], [(1, None)] * 2
        )
        self.assertIn("--sample-kind", self.refusal("svg", "run", status=2))
        self.assertEqual(
            self.folded("run", "--sample-kind=host-trap"),
            {"gemm;k.hip:12;in.h:7": 1, "[unknown kernel];[undecoded]": 1},
        )

    def test_results_json_stands_in_for_the_csv_of_its_run(self):
        def sample(index, offset, issued, se=0):
            record = {
                "pc": {"code_object_id": 2, "code_object_offset": offset},
                "dispatch_id": 1,
                "hw_id": {"shader_engine_id": se},
                "exec_mask": 2**64 - 1,
            }
            return {
                "record": {**record, "wave_issued": issued, "snapshot": {"stall_reason": self.REASON + "WAITCNT"}},
                "inst_index": index,
            }

        process = {
            "buffer_records": {
                "pc_sample_host_trap": [],
                "pc_sample_stochastic": [
                    sample(0, 16, 0),
                    sample(0, 16, True),
                    sample(0, 32, 0, se=1),
                    sample(-1, 0, 1),
                ],
            },
            "strings": {"pc_sample_instructions": ["s_nop 0"], "pc_sample_comments": ["k.hip:3"]},
        }
        self.write("run/7_results.json", json.dumps({"rocprofiler-sdk-tool": [process]}))
        rows = self.json("samples", "run")["rows"]
        self.assertCountEqual(
            [(row["text"], row["address"], row["issued"], row["stalled"]) for row in rows],
            [("s_nop 0", 16, 1, 1), ("s_nop 0", 32, 0, 1), (None, 0, 1, 0)],
        )
        self.assertEqual(self.json("samples", "run", "--se=1")["summary"]["samples"], 1)

    def test_a_folder_s_columns_are_found_by_name(self):
        header = [*"abcdefghij", "Stall_Reasons", "PC_Stalled", "PC_Issued"]
        rows = [
            ["; k", 0, 0, "", 2, 0, 0, 0, 0, 0, [0] * 10, 0, 0],
            ["s_barrier", 0, 1, "", 2, 0, 0, 0, 0, 0, [0, 0, 0, 0, 0, 4, 0, 0, 0, 1], 5, 2],
        ]
        self.write("f/code.json", json.dumps({"code": rows, "header": header}))
        self.write(
            "f/filenames.json", json.dumps({"pc_sampling": True, "thread_trace": False, "is_pcs_stochastic": False})
        )
        report = self.json("samples", "f")
        self.assertEqual(([row["kind"] for row in report["rows"]], report["summary"]["issued"]), (["stochastic"], 2))
        self.assertEqual(
            {row["reason"]: row["samples"] for row in report["reasons"]}, {"BARRIER_WAIT": 4, "SLEEP_WAIT": 1}
        )
        self.assertEqual(self.folded("f"), {"code_object_2;k;s_barrier": 7})

    def test_without_samples_there_is_advice_and_no_zero(self):
        report = self.json("samples", write_trace(self.folder / "t", [Wave(0, 9)]))
        self.assertEqual(set(report["summary"].values()), {None})
        self.assertIn("--pc-sampling-method", report["notes"][0])
        self.assertIn("--pc-sampling-method", self.refusal("svg", "t", "--by=samples"))


class Isa(CommandTest):
    def forms(self, *words):
        return [
            (row["name"], row["encoding"], row["opcode"], row["operands"]) for row in self.json("isa", *words)["rows"]
        ]

    def test_opcodes_as_the_manuals_give_them(self):
        self.assertEqual(self.forms("s_endpgm", "--architecture=gfx942"), [("s_endpgm", "SOPP", 1, "")])
        self.assertEqual(self.forms("s_endpgm", "--architecture=rdna3.5"), [("s_endpgm", "SOPP", 48, "")])
        self.assertEqual(
            self.forms("V_ADD_F32_e32 v0, v1, v2", "--architecture=cdna1"),
            [("v_add_f32", "VOP2", 1, "vdst, src0, vsrc1"), ("v_add_f32", "VOP3", 257, "vdst, src0, src1")],
        )
        self.assertEqual({name for name, *_ in self.forms("ds_read2*b64")}, {"ds_read2_b64", "ds_read2st64_b64"})
        self.assertIn("no instruction has 'nonsense'", self.refusal("isa", "nonsense"))

    def test_hits_follow_the_filters(self):
        waves = [Wave(0, 99, [], [(10, 6, 0, 4, 1)], simd=simd) for simd in (0, 1, 1)]
        waves[2].slot = 1
        trace = write_trace(self.folder / "t", waves, code=CODE)
        for words, hits in (([], 3), (["--simd=0"], 1), (["--simd=1"], 2)):
            self.assertEqual([row["hits"] for row in self.json("isa", trace, "--line=1", *words)["used"]], [hits])

    def test_the_matrix_table_and_an_instruction_of_a_capture(self):
        report = self.json("isa", write_trace(self.folder / "t", [Wave(0, 9)], code=CODE), "--line=1")
        self.assertEqual(
            report["matrix"],
            [
                {
                    "name": "v_mfma_f32_32x32x8_f16",
                    "shape": "32x32x8",
                    "blocks": 1,
                    "input": "f16",
                    "output": "f32",
                    "cdna3": "32",
                    "cdna4": "32",
                }
            ],
        )
        (wmma,) = self.json("isa", "v_wmma_f32_16x16x16_f16")["matrix"]
        self.assertEqual((wmma["rdna3"], wmma["rdna3.5"], wmma["rdna4"]), ("32", "32", "16"))

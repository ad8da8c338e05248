"""What src/isa knows of instructions and targets, as the columns of code() and the records of sqtt.targets."""

import csv
import math
import re
from collections import defaultdict

from support.builder import Wave, edit_json, write_trace
from support.harness import ROOT, CommandTest


def registers(operand):
    span = re.match(r"[vsa]\[(\d+):(\d+)\]", operand)
    return int(span[2]) - int(span[1]) + 1 if span else 1


def data_registers(text, access):
    """How many registers hold the data, in the text that LLVM prints."""
    mnemonic, rest = text.split(" ", 1)
    operands = rest.split(", ")
    if access == "load" or mnemonic.startswith(("buffer_", "tbuffer_", "s_")):
        return registers(operands[0])
    return registers(operands[1]) * (2 if re.match(r"ds_(write2|store_2addr)", mnemonic) else 1)


class Facts(CommandTest):
    def trace(self, texts, gfxip=9, name="t"):
        wave = Wave(0, 100 * len(texts), instructions=[(100 * i, 6, 0, 4, i + 1) for i in range(len(texts))])
        trace = write_trace(self.folder / name / "t", [wave], [("; k", "")] + [(text, "") for text in texts])
        edit_json(trace / "filenames.json", lambda manifest: manifest.update(gfxip=gfxip))
        return trace

    def code(self, trace, *words):
        return self.json("-e", "capture:code()", trace, *words)["rows"]

    def test_each_load_and_store_fills_the_registers_that_llvm_gives_it(self):
        by_target = defaultdict(list)
        for row in csv.DictReader((ROOT / "tests/data/wait_counters.tsv").read_text().splitlines(), delimiter="\t"):
            by_target[row["target"]].append(row["text"])
        wrong = []
        for target, texts in by_target.items():
            gfxip, checked = int(target[3:-2]), 0
            for row in self.code(self.trace(texts, gfxip, target), f"--architecture={target}"):
                # These move data between memory and LDS, or leave out the address, so no operand has their size.
                if row["access"] not in ("load", "store") or re.search(
                    r"_lds| lds\b|addtid|^image_|^tensor_", row["text"]
                ):
                    continue
                lanes = 1 if row["text"].startswith("s_") else 64 if gfxip == 9 else 32
                checked += 1
                if "_block" in row["text"]:
                    self.assertIsNone(row["bytes"], "a mask in M0 chooses the registers")
                elif math.ceil((row["bytes"] or 0) / lanes / 4) != data_registers(row["text"], row["access"]):
                    wrong.append((target, row["text"], row["bytes"]))
            self.assertGreater(checked, 100, target)
        self.assertEqual(wrong, [])

    def test_the_columns(self):
        expected = {
            "global_load_ushort v0, v[0:1], off": ("memory", "load", 128, None, False),
            "ds_write2_b64 v0, v[2:3], v[4:5] offset1:1": ("lds", "store", 1024, None, False),
            "global_atomic_cmpswap v[0:1], v[2:3], off": ("memory", "atomic", 256, None, False),
            "scratch_load_dwordx2 v[0:1], off, off": ("scratch", "load", 512, None, True),
            "s_load_dwordx4 s[0:3], s[4:5], 0x0": ("scalar_memory", "load", 16, None, False),
            "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0": ("vector", None, None, 2 * 32 * 32 * 8, False),
        }
        rows = self.code(self.trace(list(expected)))
        columns = ("unit", "access", "bytes", "flops", "is_scratch")
        self.assertEqual({row["text"]: tuple(row[name] for name in columns) for row in rows}, expected)

    def test_a_raw_trace_has_the_facts_of_its_text(self):
        raw = self.code(ROOT / "examples/raw")
        decoded = self.code(self.trace([row["text"] for row in raw]), "--architecture=gfx942")
        columns = ("mnemonic", "unit", "access", "bytes", "flops", "counters", "limits")
        self.assertEqual(*([[row[name] for name in columns] for row in rows] for rows in (raw, decoded)))

    def test_gfx1250_is_not_rdna4(self):
        trace = self.trace(["v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]"], 12)
        # The latency that llvm-mca 22 gives.
        self.assertEqual(self.code(trace)[0]["matrix_cycles"], 8)
        self.assertIsNone(self.code(trace, "--architecture=gfx1201")[0]["matrix_cycles"])

    def test_cycles_apply_to_every_report(self):
        trace = self.trace(["v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0", "s_nop 0"])
        for words, cycles in (([], 32), (["--cycles=v_mfma_f32_32x32x8_f16=50"], 50)):
            rows = self.json("elapsed", trace, *words)["rows"]
            self.assertEqual(sum(row["cycles"] for row in rows if row["cause"] == "matrix"), cycles)
            # The second instruction ends at cycle 104.
            self.assertIn(f"matrix {cycles / 104:.1%}", self.sqttlua("summary", trace, *words).stdout)

    def test_analyses_give_the_same_on_any_number_of_threads(self):
        for report in ("elapsed", "waits", "matrix", "loops"):
            outputs = [self.json(report, ROOT / "examples/capture", f"--jobs={jobs}") for jobs in (1, 5)]
            self.assertEqual(*outputs)

    def test_scripts_add_to_the_records_of_targets(self):
        self.write("own/targets/gfx942.lua", "return { memory_gb = 192 }")
        self.write("own/targets/gfx999.lua", "return { like = 'gfx942', lds_kb = 128 }")
        code = """
            local old, new = sqtt.targets("gfx942")[1], sqtt.targets("gfx999")[1]
            return { old.memory_gb, old.lds_kb, new.lds_kb, new.wave_size }"""
        self.assertEqual(self.json("-e", code, "--script-dir=own"), [192, 64, 128, 64])

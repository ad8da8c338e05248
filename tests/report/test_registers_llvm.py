"""Registers and idioms, held against LLVM's descriptions and against code that clang compiles."""

import random
import re
import shutil
import sys
import unittest

from support.builder import edit_json, in_turn, listing, write_trace
from support.harness import ROOT, CommandTest
from support.raw_writer import CLANG, compile_hip, disassemble

sys.path.append(str(ROOT / "lua/sqtt/isa"))
import make_catalogue

SPECIAL = {"vcc": "vcc_lo vcc_hi", "exec": "exec_lo exec_hi", "src_scc": "scc", "src_vccz": "vcc_lo vcc_hi"}
SPECIAL |= {"src_execz": "exec_lo exec_hi"} | {
    name: name for name in ["vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "m0", "scc"]
}
# The hardware keeps a part of these results, though LLVM's description of the encoding does not say so.
KEEP_MORE = r"s_cmov|s_bitset|\w+_d16|v_pk_fmac|v_cvt_pkaccum|.*\.[lh]\b|.*op_sel:|.*UNUSED_PRESERVE|\w+_dpp"
# Graphics, and registers that are chosen by an index or a mask.
LEFT_OUT = r"exp|v_interp|image_|tensor_|\w+_(param|direct)_load|.*(movrel|swaprel|gpr_idx|_block| tfe| gds)"
# Registers that we do not tell apart; and a dual instruction whose addend LLVM decodes without its lowest bit.
LEFT_OUT += r"|.*(ttmp|scratch_[lh]|xnack|:: v_dual_(fmac|dot2acc))"


def registers_of_llvm(names):
    found = set()
    for name in names:
        found |= {f"{letter.lower()}{number}" for letter, number in re.findall(r"([VAS])GPR(\d+)", name)}
        found |= set(SPECIAL.get(re.sub(r"_(gfx\w+|ci|vi)$", "", name.rstrip("*").lower()), "").split())
    return found


def registers_of_ours(text):
    found = set()
    for name in text.split():
        if numbered := re.fullmatch(r"([vas])\[?(\d+):?(\d*)\]?", name):
            found |= {f"{numbered[1]}{n}" for n in range(int(numbered[2]), int(numbered[3] or numbered[2]) + 1)}
        found |= set(SPECIAL.get(name, "").split())
    return found


def sample_words(llvm, target):
    """Each opcode with other registers in each field, and in the forms that its flags and sources choose."""
    reader, rng, words = make_catalogue.Disassembler(llvm, target), random.Random(target), []
    encodings = {(own.name, own.fixed): own for own in make_catalogue.encodings_of(target)}
    for _, word, (_, name, _, _) in make_catalogue.instructions(reader, target):
        fields = next(own.fields for (own_name, _), own in encodings.items() if own_name == name)
        for step, low in enumerate(rng.sample(sorted(fields.values()), len(fields)), 1):
            changed = word ^ (8 * step << low if low >= 0 else 4 * step)
            if (reader.read(changed) or "?").split()[0] == reader.read(word).split()[0]:
                word = changed
        words.append(word)
        if name in ("VOP1", "VOP2", "VOPC"):
            words += [word & ~511 | 250 | 0xFF0101_09 << 32, word & ~511 | 249 | 0x0606_1609 << 32]
        elif re.search("BUF|FLAT|GLOBAL|SMEM", name):
            words += [word ^ 1 << bit for bit in (14, 16, 52)]
    return words


@unittest.skipUnless(shutil.which(CLANG) and shutil.which("llvm-config-22"), "LLVM 22 is not installed")
class Operands(CommandTest):
    def test_reads_and_writes_equal_llvms_on_each_target(self):
        llvm, describer = make_catalogue.load_llvm(), make_catalogue.build_describer(self.folder)
        for target in make_catalogue.TARGETS.values():
            sample = make_catalogue.describe(describer, target, sample_words(llvm, target))
            sample = [own for own in sample if own and "/*" not in own.text and not re.match(LEFT_OUT, own.text)]
            code = listing(*(own.text for own in sample))
            trace = write_trace(self.folder / target, [in_turn(0, [(1, 0, 4)])], code, generation=int(target[3:-2]))
            rows, wrong = self.rows("capture:registers()", trace, "--architecture", target), []
            for theirs, ours in zip(sample, rows, strict=True):
                writes = registers_of_llvm(theirs.writes + theirs.implicit_writes)
                kept = [name for name in theirs.writes if name.endswith("*")]
                reads = registers_of_llvm(theirs.reads + theirs.implicit_reads + kept)
                own_reads, own_writes = (registers_of_ours(ours[name] or "") for name in ("reads", "writes"))
                # In a wave of 32, LLVM may name a whole mask where the text has its low half, or the reverse.
                unsure = {"vcc_hi", "exec_hi"} if target >= "gfx10" and len(target) == 7 else set()
                extra = writes if re.match(KEEP_MORE, theirs.text) else set()
                if (
                    (own_writes ^ writes) - unsure
                    or (own_reads - extra ^ reads - extra) - unsure
                    or (reads & extra) - own_reads - unsure
                ):
                    wrong.append((theirs.text, sorted(own_reads ^ reads), sorted(own_writes ^ writes)))
            with self.subTest(target):
                self.assertGreater(len(sample), 1000)
                self.assertEqual(wrong[:12], [])


HEAD = """
#define KERNEL(T) extern "C" __attribute__((global)) void k(const float *in, T *out, int n)
#define ARGUMENTS unsigned i = __builtin_amdgcn_workitem_id_x(); float x = in[i], y = in[i + 64];
typedef __bf16 bf16;
typedef __attribute__((ext_vector_type(16))) float floats;
"""
FLUSH = "-fgpu-flush-denormals-to-zero"
# For each idiom: a type, an expression and flags that give it; and those that the advice names in their place.
IDIOMS = {
    "exp_denormals": (
        ("float", "__builtin_exp2f(x - y)"),
        [("float", "__builtin_amdgcn_exp2f(x - y)"), ("float", "__builtin_exp2f(x - y)", FLUSH)],
    ),
    "log_denormals": (
        ("float", "__builtin_log2f(x)"),
        [("float", "__builtin_amdgcn_logf(x)"), ("float", "__builtin_log2f(x)", FLUSH)],
    ),
    "root_denormals": (
        ("float", "__builtin_sqrtf(x)", "-fno-hip-fp32-correctly-rounded-divide-sqrt"),
        [("float", "__builtin_amdgcn_sqrtf(x)"), ("float", "__builtin_amdgcn_rsqf(x)")],
    ),
    "exp": (("float", "__builtin_expf(x)"), [("float", "__builtin_amdgcn_exp2f(x * 1.442695f)")]),
    "sqrt": (("float", "__builtin_sqrtf(x)"), [("float", "__builtin_amdgcn_sqrtf(x)")]),
    "division": (("float", "x / y"), [("float", "x * __builtin_amdgcn_rcpf(y)"), ("float", "x / y", "-ffast-math")]),
    "double_division": (("double", "x / (y + 0.1)"), [("double", "x * __builtin_amdgcn_rcp(y + 0.1)")]),
    "bf16_rounding": (("bf16", "(bf16)(x * y)"), [("short", "__builtin_bit_cast(unsigned, x * y) >> 16")]),
}
CROWDED = """KERNEL(float) {
    ARGUMENTS floats sums[%d] = {};
    for (int k = 0; k < n; k++)
        _Pragma("unroll") for (floats &sum : sums) sum = in[k] > x ? sum * y + ((const floats *)in)[i += 64] : sum;
    _Pragma("unroll") for (floats &sum : sums) ((floats *)out)[i++] = sum;
}"""


@unittest.skipUnless(shutil.which(CLANG), f"{CLANG} is not installed")
class Compiled(CommandTest):
    count = 0

    def compile(self, gpu, source, *flags):
        """A trace in which a wave runs each instruction once, and the code's assembly."""
        self.count += 1
        path, output = self.write(f"{self.count}/k.hip", HEAD + source), self.folder / f"{self.count}/k.co"
        compile_hip(path, gpu, output, *flags)
        compile_hip(path, gpu, output.with_suffix(".s"), *flags, "-S")
        rows = disassemble(output)["k"]
        last = max(at for at, (_, text) in enumerate(rows) if text == "s_endpgm")
        wave = in_turn(0, [(line, 0, 4) for line in range(1, last + 2)])
        trace = write_trace(path.parent / "t", [wave], listing(*(text for _, text in rows)), generation=int(gpu[3:-2]))
        edit_json(
            trace / "code.json",
            lambda document: [
                row.__setitem__(5, address) for row, (address, _) in zip(document["code"][1:], rows, strict=True)
            ],
        )
        return trace, output.with_suffix(".s").read_text()

    def expression(self, gpu, kind, text, *flags):
        return self.compile(gpu, f"KERNEL({kind}) {{ ARGUMENTS out[i] = {text}; }}", *flags)[0]

    def vector_count(self, trace):
        return len(self.rows("capture:code():where { class = 'valu' }", trace))

    def test_each_idiom_is_found_and_the_advice_removes_it(self):
        for gpu in ("gfx942", "gfx1201"):
            for idiom, (guarded, mended) in IDIOMS.items():
                with self.subTest(gpu=gpu, idiom=idiom):
                    trace = self.expression(gpu, *guarded)
                    wasted = self.rows("capture:waste()", trace)
                    self.assertEqual({row["idiom"] for row in wasted}, {idiom})
                    (finding,) = self.json("advise", trace, "--only=guarded-math")["rows"]
                    for variant in mended:
                        for name in re.findall(r"__builtin_amdgcn\w+", variant[1]) + list(variant[2:]):
                            self.assertIn(name, finding["advice"])
                        better = self.expression(gpu, *variant)
                        self.assertEqual(self.rows("capture:waste()", better), [])
                        # The replacement may take an instruction of its own.
                        self.assertGreaterEqual(self.vector_count(trace) - self.vector_count(better), len(wasted) - 1)
        self.assertEqual(self.rows("capture:waste()", self.expression("gfx950", "bf16", "(bf16)(x * y)")), [])

    def test_a_users_own_selects_and_arithmetic_are_no_idiom(self):
        for text in ("x < -20 ? y : __builtin_amdgcn_exp2f(x) * y", "__builtin_fmaf(x, __builtin_amdgcn_rcpf(y), x)"):
            self.assertEqual(self.rows("capture:waste()", self.expression("gfx942", "float", text)), [])
        wasted = self.rows("capture:waste()", self.expression("gfx942", "float", "x / (x * x * y + 1)"))
        self.assertEqual(len(wasted), len(self.rows("capture:waste()", self.expression("gfx942", "float", "x / y"))))

    def test_the_peak_is_near_the_registers_that_the_compiler_allocates_and_never_above(self):
        for gpu in ("gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"):
            for sums in (1, 4):
                trace, assembly = self.compile(gpu, CROWDED % sums)
                summary = self.json("registers", trace, "--architecture", gpu)["summary"]
                vgprs, sgprs = (int(re.search(rf"\.{name}_count: +(\d+)", assembly)[1]) for name in ("vgpr", "sgpr"))
                self.assertTrue(16 * sums < summary["peak_vgprs"] <= vgprs, (gpu, summary, vgprs))
                self.assertLessEqual(summary["peak_sgprs"], sgprs)

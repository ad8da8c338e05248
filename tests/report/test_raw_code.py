"""The code of a raw trace: from code objects built here, with and without a disassembler, and its source lines."""

import ctypes
import faulthandler
import json
import os
import random
import re
import shutil
import subprocess
import sys
import unittest

from support.harness import EXAMPLE, ROOT, CommandTest
from support.raw_writer import (
    CLANG,
    IMMED,
    JUMP,
    MESSAGE,
    NEXT,
    OBJDUMP,
    VALU,
    Gfx9,
    Rdna,
    category_of,
    compile_hip,
    disassemble,
)

sys.path.append(str(ROOT / "lua/sqtt/isa"))
import make_catalogue

RAW_EXAMPLE, LOADED_AT = ROOT / "examples/raw", 0x7F00_0001_0000
KERNELS = """
#define KERNEL extern "C" __attribute__((global)) void
__attribute__((device, always_inline)) static inline float twice(float x) { return x * x + 1; }
__attribute__((device, noinline)) float helper(float x) { return twice(x); }
KERNEL calls(float *out) { *out = helper(*out); }
KERNEL marks(float *out, int *count) {
    asm volatile(".pushsection .sqtt_funcmap\\n.ascii \\"K:marks\\\\nU:1:body\\\\n\\"\\n.popsection");
    __builtin_amdgcn_s_ttracedata(1 << 2 | 2);
    unsigned lane = __builtin_amdgcn_workitem_id_x();
    volatile float table[16];
    table[lane & 15] = out[lane];
    out[lane] = twice(table[__atomic_fetch_add(count + lane, 1, __ATOMIC_RELAXED) & 15]);
    __builtin_amdgcn_s_ttracedata(1);
}
"""
NEED_OPERANDS = ("waits_for", "purpose", "live_vgprs")


def generation_of(gpu):
    return int(gpu[3:-2])


def start_trace(gpu, entry, has_markers=True):
    trace = Gfx9(cu=0) if generation_of(gpu) == 9 else Rdna(generation_of(gpu))
    if has_markers:
        trace.load(1, LOADED_AT, 1 << 24)
    trace.dispatch(LOADED_AT + entry)
    trace.start(40, (0, 0, 0))
    return trace


def play(trace, rows, now=40, place=(0, 0, 0)):
    """Runs straight through, up to the end of the program or a jump by address. Gives the time, and what left a row."""
    ran, word, generation = [], None, getattr(trace, "generation", 9)
    for address, text in rows:
        word = int(found[1], 0) if (found := re.fullmatch(r"s_mov_b32 m0, (\w+)", text)) else word
        now += 40
        if re.match(r"s_s(wap|et)pc", text):
            trace.issue(now, place, 2)
            trace.instruction(now, place, Gfx9.SETS_PC)
            return now, [*ran, address]
        if category := category_of(text, generation):
            trace.row(place, now, NEXT if category == JUMP else category, 20)
        ran += [address] * bool(category or text == "s_endpgm")
        if text == "s_ttracedata":
            trace.data(now, place, word)
        if text == "s_endpgm":
            trace.end(now + 24, place)
            break
    return now, ran


@unittest.skipUnless(shutil.which(CLANG), f"{CLANG} is not installed")
class CodeTest(CommandTest):
    def build(self, gpu, folder="run", number=1, flags=("-g",), source=KERNELS):
        path = self.folder / folder / f"7_{gpu}_code_object_id_{number}.out"
        compile_hip(self.write("src/kernels.hip", source), gpu, path, *flags)
        return disassemble(path)

    def trace_marks(self, gpu, has_markers=True, folder="run"):
        rows = self.build(gpu, folder)["marks"]
        trace = start_trace(gpu, rows[0][0], has_markers)
        _, ran = play(trace, rows)
        trace.save(self.folder / folder)
        return rows, ran

    def addresses(self, *words):
        return [row["address"] for row in self.rows("capture:instructions { unmatched = true }", "run", *words)]


def variants_of(word, encoding, reader, rng):
    """Other sources for a vector instruction, and flipped bits for the rest."""

    def uses(field):
        return field in encoding.fields and reader.read(word ^ 8 << encoding.fields[field]) != reader.read(word)

    if re.match(r"v_interp|s_set_gpr_idx_on|buffer_store_lds", reader.read(word)):
        return  # they keep other things in these fields
    yield word
    if uses("src0"):
        low = encoding.fields["src0"]
        yield from (word & ~(511 << low) | source << low for source in (255, 250, 249, 233))
        yield from (word | rng.randrange(5) << 8 | rng.randrange(5) << 61 for _ in range(3) if encoding.name == "VOP3P")
    elif encoding.name == "SOPP":
        yield from (word | rng.getrandbits(16) for _ in range(20))
    elif uses("ssrc0"):
        yield from (word | 255, word | 255 << 8 * uses("ssrc1"))
    elif not encoding.name.startswith(("SOP", "VOP")):
        yield from (word ^ 1 << rng.choice([*range(18), *range(32, 64)]) for _ in range(12))


def sizes_by_llvm(llvm, reader, words):
    """0 for what it cannot read. It crashes on some, so it runs in children, each going on where the last died."""
    sizes = b""
    while len(sizes) < len(words):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            faulthandler.disable()
            for word in words[len(sizes) :]:
                numbers = map(ctypes.c_uint64, (24, 0))
                size = llvm.LLVMDisasmInstruction(
                    reader.handle, word.to_bytes(24, "little"), *numbers, reader.text, ctypes.c_uint64(512)
                )
                os.write(writing, bytes([size * (b"/*" not in reader.text.value)]))
            os._exit(0)
        os.close(writing)
        with open(reading, "rb") as pipe:
            sizes += pipe.read() + b"\0" * bool(os.waitpid(child, 0)[1])
    return sizes


def is_short_for(short, text, generation):
    """Operands may be left out where it has dots, and modifiers anywhere; but not those that a figure depends on."""
    flags = r" (?:lds$|cbsz:\d|blgp:\d)" if "f8f6f4" in text or text.startswith("buffer_") else "$^"
    flags += r"| glc|RETURN" if generation > 9 and re.match(r"(?!s_)\w+_atomic", text) else ""
    own, whole = (re.sub(r" (lds$|glc|th:\w+|cbsz:\d|blgp:\d)", "", line) for line in (short, text))
    pattern = re.escape(own).replace(r"\ …,", "( .*,)?").replace(r"\ …", "( .*)?").replace("…", ".*")
    return re.match(pattern + "( |$)", whole) and re.findall(flags, short) == re.findall(flags, text)


class Encodings(CodeTest):
    def every_opcode(self, gpu):
        """Each opcode that LLVM knows, with a few seeded fillings of its other fields."""
        llvm = make_catalogue.load_llvm()
        reader, rng, words = make_catalogue.Disassembler(llvm, gpu), random.Random(gpu), []
        kinds = (make_catalogue.alu_encodings, make_catalogue.memory_encodings, make_catalogue.other_encodings)
        for encoding in (encoding for kind in kinds for encoding in kind(generation_of(gpu))):
            for _, word in encoding.words():
                plain = next((word | own for own in encoding.fillings if reader.read(word | own)), None)
                words += variants_of(plain, encoding, reader, rng) if plain else []
        sizes = sizes_by_llvm(llvm, reader, words)
        return [word.to_bytes(24, "little")[:size] for word, size in zip(words, sizes, strict=True) if size]

    def test_without_a_disassembler_each_text_is_llvms_with_parts_left_out(self):
        for gpu in ("gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1150", "gfx1200"):
            lines = "\n".join(".byte " + ", ".join(map(str, data)) for data in self.every_opcode(gpu))
            source = self.write(
                "all.s", f".text\n.p2align 8\n.globl all\n.type all,@function\nall:\n{lines}\n.size all, .-all\n"
            )
            path = self.folder / gpu / f"7_{gpu}_code_object_id_1.out"
            path.parent.mkdir()
            self.run_program(CLANG, "-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib", source, "-o", path)
            rows = disassemble(path)["all"]
            trace = start_trace(gpu, rows[0][0])
            trace.row((0, 0, 0), 44, VALU)
            trace.save(path.parent)
            ours = self.rows('capture:recorded_totals():select("address", "text")', gpu, "--objdump=none")
            with self.subTest(gpu):
                self.assertGreater(len(rows), 5000)
                texts = {row["address"]: row["text"] for row in ours}
                wrong = [
                    (texts.get(at), text)
                    for at, text in rows
                    if not is_short_for(texts.get(at, "?"), text, generation_of(gpu))
                ]
                self.assertEqual(wrong[:20], [])


class Objects(CodeTest):
    def test_rows_markers_and_figures_on_each_generation_with_and_without_a_disassembler(self):
        for gpu in ("gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"):
            with self.subTest(gpu):
                shutil.rmtree(self.folder / "run", ignore_errors=True)
                rows, ran = self.trace_marks(gpu)
                self.assertEqual(self.addresses(), ran)
                self.assertEqual(list(self.folded("run")), ["code_object_1;marks;body"])
                code = self.rows("capture:code()", "run", "--objdump", OBJDUMP)
                self.assertEqual(
                    [(row["line"], row["address"], row["text"]) for row in code],
                    [(line, *row) for line, row in enumerate(rows[: len(code)], 1)],
                )
                self.assertEqual(code[-1]["text"], "s_endpgm")
                for question in ("elapsed()", "elapsed_spans()", "waits()", "dependencies()", "kernels()", "code()"):
                    short, whole = (
                        self.rows(f"capture:{question}", "run", "--objdump", name) for name in ("none", OBJDUMP)
                    )
                    for row in short + whole:
                        for key in [key for key in row if "text" in key or key in NEED_OPERANDS]:
                            del row[key]
                    self.assertEqual(short, whole)
                    self.assertTrue(short)
                short, whole = (self.json("advise", "run", "--objdump", name)["rows"] for name in ("none", OBJDUMP))
                # How far up a load could move is known only from the operands.
                lacking = [i for i, row in enumerate(short) if "without the operands" in row["advice"]]
                self.assertEqual([short[i]["rule"] for i in lacking], ["exposed-load"])
                short[lacking[0]]["advice"] = whole[lacking[0]]["advice"]
                self.assertEqual(
                    *([(row["rule"], row["share"], row["advice"]) for row in own] for own in (short, whole))
                )

    def test_a_call_lists_the_callee_after_its_caller_with_llvms_inline_chains(self):
        functions = self.build("gfx942")
        caller, callee = functions["calls"], functions["_Z6helperf"]
        trace = start_trace("gfx942", caller[0][0])
        now, before = play(trace, caller)
        trace.new_address(now, (0, 0, 0), LOADED_AT + callee[0][0])
        now, inside = play(trace, callee, now)
        rest = [row for row in caller if row[0] > before[-1]]
        trace.new_address(now, (0, 0, 0), LOADED_AT + rest[0][0])
        _, after = play(trace, rest, now)
        trace.save(self.folder / "run")
        self.assertEqual(self.addresses("--strict"), before + inside + after)
        code = self.rows("capture:code()", "run")
        first = next(i for i, row in enumerate(code) if row["function"] == "helper(float)")
        self.assertEqual((code[0]["function"], code[first]["line"]), ("calls", first + 2))
        object_file = next(self.folder.glob("run/*.out"))
        answers = self.run_program(
            "llvm-symbolizer-22", "--output-style=JSON", f"--obj={object_file}", *(hex(row["address"]) for row in code)
        ).stdout
        chains = [
            " -> ".join(f"{own['FileName']}:{own['Line'] or '?'}" for own in answer["Symbol"])
            for answer in json.loads(answers)
        ]
        self.assertEqual([row["source"] for row in code], chains)
        self.assertTrue(any(" -> " in chain for chain in chains))

    def test_source_text_comes_from_where_the_user_points_and_is_never_written_over(self):
        self.trace_marks("gfx942")
        shutil.move(self.folder / "src", self.folder / "moved")
        self.assertEqual(self.rows("capture:sources()", "run"), [])
        lines = self.rows("capture:sources()", "run", "--source-dir=moved")
        self.assertEqual([row["text"] for row in lines], KERNELS.splitlines())
        for words in (["-e", "capture:sources()"], ["sql", "SELECT * FROM sources"], ["html"]):
            self.assertIn(
                "refused to write over",
                self.refusal(*words, "run", "-q", "--source-dir=moved", "-o", "moved/kernels.hip"),
            )
        (self.folder / "links").mkdir()
        (self.folder / "links/kernels.hip").symlink_to("../moved/kernels.hip")
        self.assertEqual(self.rows("capture:sources()", "run", "--source-dir=links"), [])
        self.assertIn("no such folder", self.refusal("info", "run", "--source-dir=absent", status=2))

    def test_a_disassembler_is_started_only_for_text_and_only_on_what_ran(self):
        rows, _ = self.trace_marks("gfx942", folder="-run; $HOME")
        spy = self.write("rocm/llvm/bin/llvm-objdump", f'#!/bin/sh\necho "$@" >>"$HOME/calls"\nexec {OBJDUMP} "$@"\n')
        spy.chmod(0o755)
        self.environment["ROCM_PATH"] = str(self.folder / "rocm")
        for report in ("info", "waves"):
            self.sqttlua(report, ".")
        self.assertFalse((self.home / "calls").exists())
        self.assertIn(rows[0][1], self.sqttlua("annotate", ".").stdout)
        (call,) = (self.home / "calls").read_text().splitlines()
        self.assertIn(f"--start-address={rows[0][0]:#x} --stop-address=", call)

    def test_no_program_is_taken_from_the_current_folder(self):
        self.trace_marks("gfx942")
        for name in ("llvm-objdump", *(f"llvm-objdump-{version}" for version in range(15, 30))):
            self.write(name, '#!/bin/sh\n: >"$HOME/ran"\n').chmod(0o755)
        for path in ("", ":/nonexistent", "/nonexistent::/nonexistent", ".", "run/.."):
            self.environment["PATH"] = path
            self.sqttlua("annotate", "run")
            self.assertFalse((self.home / "ran").exists(), path)
        self.environment["PATH"] = str(self.folder)
        self.sqttlua("annotate", "run", status=(0, 1))
        self.assertTrue((self.home / "ran").exists())

    def test_without_a_disassembler_it_says_how_to_get_one(self):
        self.trace_marks("gfx942")
        self.environment["PATH"] = "/nonexistent"
        done = self.sqttlua("hotspots", "run", "--strict", "--objdump=none")
        self.assertIn("--objdump", done.stderr)
        self.assertIn("s_waitcnt vmcnt(0)", done.stdout)
        for program, cause in (("absent", "cannot run"), ("/bin/false", "status 1"), ("/bin/true", "no instruction")):
            self.assertRegex(self.refusal("hotspots", "run", "--objdump", program), f"_id_1.out: --objdump .*{cause}")

    def test_only_the_objects_of_the_process_that_waves_ran_in_are_opened(self):
        _, ran = self.trace_marks("gfx942")
        self.write("run/7_gfx942_code_object_id_2.out", "no ELF")
        self.write("run/6_gfx942_code_object_id_1.out", "another process's")
        self.assertEqual(self.addresses("--strict"), ran)

    def test_a_wrong_or_missing_object_is_never_matched_in_silence(self):
        self.trace_marks("gfx942")
        path = next(self.folder.glob("run/*.out"))
        whole = path.read_bytes()
        self.build("gfx942", source=KERNELS.replace("= out[lane];", "= out[lane] / out[1];"))
        report = self.json("hotspots", "run")
        self.assertIn("uncertain-match", [row["name"] for row in report["diagnostics"]])
        self.assertIn("summary.cycles", report["partial"])
        path.unlink()
        self.assertRegex(self.sqttlua("hotspots", "run").stderr, "absent-code.*code object 1")
        self.build("gfx1100")
        self.assertRegex(self.sqttlua("hotspots", "run").stderr, "absent-code.*is for gfx1100, and the trace of gfx9")
        next(self.folder.glob("run/*.out")).unlink()
        path.write_bytes(whole[:2000])
        self.assertIn("_id_1.out: the ELF file is damaged", self.refusal("hotspots", "run"))
        self.assertIn("absent-code", self.sqttlua("hotspots", "run", "--keep-going").stderr)


class LoadAddresses(CodeTest):
    def test_it_is_inferred_if_one_object_fits_best_and_else_asked_for(self):
        rows, ran = self.trace_marks("gfx1100", has_markers=False)
        other = KERNELS.replace("    table[lane & 15] = out[lane];", "    table[lane & 15] = out[lane] / out[1];")
        self.assertEqual(self.build("gfx1100", number=2, source=other)["marks"][0][0], rows[0][0])
        self.assertEqual(self.addresses("--strict"), ran)
        self.assertRegex(self.sqttlua("waves", "run").stderr, f"inferred-load-address.* 1={LOADED_AT:#x}")
        self.build("gfx1100", number=3)
        self.assertRegex(self.sqttlua("waves", "run").stderr, "--load-address.*2 fit equally")
        self.assertEqual(set(self.addresses()), {None})
        self.assertEqual(self.addresses("--strict", f"--load-address=3={LOADED_AT:#x}"), ran)
        self.assertEqual(self.rows("capture:waves()", "run", f"--load-address=3={LOADED_AT}")[0]["code_object"], 3)
        in_view = f'capture:view {{ load_address = "3={LOADED_AT}" }}:view {{ se = 0 }}:view {{ jobs = 1 }}:waves()'
        self.assertEqual(self.rows(in_view, "run")[0]["code_object"], 3)

    def test_the_only_object_is_not_taken_if_the_waves_do_not_fit_it(self):
        trace = start_trace("gfx1100", self.build("gfx1100")["marks"][0][0], has_markers=False)
        for i in range(40):
            trace.row((0, 0, 0), 50 + 10 * i, (MESSAGE, IMMED, JUMP)[i % 3])
        trace.save(self.folder / "run")
        self.assertIn("--load-address", self.sqttlua("hotspots", "run").stderr)
        self.assertEqual(set(self.addresses()), {None})

    def test_a_malformed_one_is_a_usage_error(self):
        for text in ("1", "=5", "0=5", "1=", "1=0x", "1=-5", "1=5x", "1=0xffffffffffffffffff"):
            self.assertIn("ID=ADDRESS", self.refusal("info", RAW_EXAMPLE, f"--load-address={text}", status=2))


class Example(CodeTest):
    def test_its_markers_give_the_flame_graph_that_the_model_played(self):
        script = "import json, sys; from pathlib import Path; from support import make_raw_example as own\n"
        script += "print(json.dumps([wave.words for waves in own.write_example(Path(sys.argv[1])) for wave in waves]))"
        played = subprocess.run(
            [sys.executable, "-B", "-c", script, self.folder / "made"],
            cwd=ROOT / "tests",
            capture_output=True,
            check=True,
        )
        names = [
            "",
            "setup",
            "main loop",
            "load_tile(_Float16 const*, int)",
            "fetch(_Float16 const*)",
            "stage_in_lds()",
        ]
        names += ["multiply(float*)", "store_result(float*)"]
        expected = {}
        for words in json.loads(played.stdout):
            stack, since = [], 0
            for time, word in (pair for pair in words if pair[1] & 3):
                if stack:
                    key = ";".join(
                        ["code_object_2", "tiled_gemm(_Float16 const*, _Float16 const*, float*, int)", *stack]
                    )
                    expected[key] = expected.get(key, 0) + time - since
                stack, since = stack[: len(stack) - (word & 1)] + [names[word >> 2]] * (word >> 1 & 1), time
        self.assertEqual(self.folded("made", "--strict"), expected)
        self.assertEqual(set(self.folded(RAW_EXAMPLE, "--strict")), set(expected))
        self.assertEqual(set(self.folded(EXAMPLE)), set(expected))

"""Prints wait_counters.tsv: the counters that LLVM 22 waits on after each instruction that is not for an ALU.

Its pass that inserts waits is given the instruction and then an optional wait on every counter, of which it keeps those
that have something pending. Name targets to print only those.
"""

import ctypes
import functools
import itertools
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "lua/sqtt/isa"))
import make_catalogue

TARGETS = ("gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1200", "gfx1250")
FUNCTION = "name: f\nmachineFunctionInfo: {{isEntryFunction: true}}\nbody: |\n  bb.0:\n    {}\n    S_NOP 0\n"
IMPLICIT = ["implicit $exec", "implicit $m0", "implicit $flat_scr", "implicit-def $scc", "implicit $scc"]
WAITS = {
    9: ["S_WAITCNT_soft 0"],
    10: ["S_WAITCNT_soft 0", "S_WAITCNT_VSCNT_soft undef $sgpr_null, 0"],
    12: [f"S_WAIT_{name}CNT_soft 0" for name in ("LOAD", "STORE", "DS", "KM", "SAMPLE", "BVH")],
}
WAITS[11] = WAITS[10]


def run(program, target, text, *options):
    triple = "-mtriple" if program == "llc-22" else "-triple"
    words = [program, f"{triple}=amdgcn-amd-amdhsa", f"-mcpu={target}", *options]
    return subprocess.run(words, input=text, capture_output=True, text=True, check=False).stdout


def examples(llvm, target):
    """A text for each mnemonic, and a second for an atomic that returns its value."""
    reader, texts = make_catalogue.Disassembler(llvm, target), {}
    for encoding in make_catalogue.encodings_of(target):
        for _, word in encoding.words() if not re.match("VOP|VINT|SOP[2CK]", encoding.name) else ():
            for filling in encoding.fillings:
                if text := reader.read(word | filling):
                    texts.setdefault((text.split()[0], bool(re.search(" glc|RETURN", text))), text)
    passed_over = r"s_(wait|endpgm|.*branch|code_end|(?!load|store|buffer|scratch|sendmsg)\w+_[biuf]\d+ )"
    return [text for text in texts.values() if not re.match(passed_over, text)]


@functools.cache
def names_in(target, waits):
    options = ("-x", "mir", "-start-after=si-insert-waitcnts", "-o", "-")
    listing = run("llc-22", target, FUNCTION.format("\n    ".join([*waits, "S_NOP 0"])), *options)
    assert "s_nop" in listing
    return sorted(set(re.findall(r"[a-z]+cnt", " ".join(re.findall(r"s_wait(?:cnt)?(.*)", listing)))))


def counters(target, text):
    """None if LLVM takes no such instruction in that pass."""
    shown = run("llvm-mc-22", target, text, "--show-inst")
    if not (found := re.search(r"MCInst #\d+ (\w+)", shown)):
        return None
    plain = [re.sub(r"_(gfx\w+|vi)$", "", value) for value in re.findall(r"(?:Reg|Imm):(-?\w+)", shown)]
    operands = [value if re.match(r"-?\d", value) else "$" + value.lower() for value in plain]
    # The assembler leaves a tied operand out of the first, and gives the second one too many.
    if re.search(r"_load_\w*d16", text) and "format" not in text and not text.startswith("ds_"):
        operands[-1] = operands[0]
    elif text.startswith("buffer_atomic"):
        operands.pop()
    generation, pseudo = int(target[3:-2]), re.sub(r"_(gfx\d\w*|vi|si)$", "", found[1])
    counts = (0, 1) if re.search("store|write|atomic", text) and not re.search(" glc|RETURN", text) else (1, 0, 2, 3)
    memory = "" if not text.startswith("image_") else " :: (store (s32))" if "store" in text else " :: (load (s32))"
    for opcode, results in itertools.product([found[1]] if memory else [pseudo, found[1]], counts):
        line = f"{', '.join(operands[:results])} {'=' * bool(results)} {opcode} "
        lines = [line + ", ".join(operands[results:] + IMPLICIT) + memory, *WAITS[generation]]
        options = ("-x", "mir", "-run-pass=si-insert-waitcnts", "-o", "-")
        if body := run("llc-22", target, FUNCTION.format("\n    ".join(lines)), *options):
            return names_in(target, tuple(re.findall(r"S_WAIT.*", body)))
    return None


llvm = ctypes.CDLL("libLLVM.so.22.1")
for part in ("TargetInfo", "TargetMC", "Disassembler"):
    getattr(llvm, f"LLVMInitializeAMDGPU{part}")()
print("target\ttext\tcounters")
for target in sys.argv[1:] or TARGETS:
    texts = examples(llvm, target)
    with ThreadPoolExecutor(2) as pool:
        for text, names in zip(texts, pool.map(counters, [target] * len(texts), texts), strict=True):
            if names is None:
                print("left out:", target, text, file=sys.stderr)
            else:
                print(target, text, " ".join(names), sep="\t", flush=True)

#!/usr/bin/env python3
"""Write catalogue.tsv: every instruction that LLVM can disassemble for each architecture.

Each encoding's opcode space is tried with a few fillings of its other fields. An operand is named after the field that
changes it. It needs Debian's clang-22 and llvm-22-dev:   python3 lua/sqtt/isa/make_catalogue.py

The effects are from LLVM's descriptions. They begin with a letter for each operand: w is written, x is read and
written, a is an address, and r is otherwise read. Then <NAME is read and >NAME is written, though no operand names it.
"""

from __future__ import annotations

import argparse
import ctypes
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

TARGETS = {
    "cdna1": "gfx908",
    "cdna2": "gfx90a",
    "cdna3": "gfx942",
    "cdna4": "gfx950",
    "rdna1": "gfx1010",
    "rdna2": "gfx1030",
    "rdna3": "gfx1100",
    "rdna3.5": "gfx1150",
    "rdna4": "gfx1200",
    "gfx1250": "gfx1250",
}
LIBRARY = "libLLVM.so.22.1"
VGPR = 256
ADDRESS = re.compile(r"[vs]?addr|s?rsrc|s?samp|s?offset|sbase|off")
IMPLICIT = {"exec", "vcc", "scc", "m0", "mode"}
MASKS = {"vcc", "vcc_lo"}


def bits(*positions: int) -> int:
    return sum(1 << position for position in positions)


@dataclass(frozen=True)
class Encoding:
    name: str
    fixed: int
    opcode_bits: list[int]  # from the lowest
    fields: dict[str, int]  # the lowest bit of each
    fillings: tuple[int, ...] = (0,)
    count: int | None = None  # of opcodes, where the last values belong to other encodings

    def words(self) -> Iterator[tuple[int, int]]:
        for opcode in range(self.count or 1 << len(self.opcode_bits)):
            yield opcode, self.fixed | sum((opcode >> i & 1) << bit for i, bit in enumerate(self.opcode_bits))


def span(low: int, high: int) -> list[int]:
    return list(range(low, high + 1))


def alu_encodings(generation: int) -> list[Encoding]:
    three = {"vdst": 0, "src0": 32, "src1": 41, "src2": 50, "sdst": 8}
    sources = (
        VGPR << 32 | VGPR << 41 | VGPR << 50,
        VGPR << 32 | VGPR << 41,
        VGPR << 32,
        VGPR << 41,
        VGPR << 41 | VGPR << 50,
        0,
    )
    packed = tuple(filling | high for high in (bits(14, 59, 60), 0) for filling in sources)
    old = generation == 9
    return [
        Encoding("SOP2", 0b10 << 30, span(23, 29), {"sdst": 16, "ssrc0": 0, "ssrc1": 8}, count=96),
        Encoding("SOPK", 0b1011 << 28, span(23, 27), {"sdst": 16, "simm16": 0}, count=29),
        Encoding("SOP1", 0b101111101 << 23, span(8, 15), {"sdst": 16, "ssrc0": 0}),
        Encoding("SOPC", 0b101111110 << 23, span(16, 22), {"ssrc0": 0, "ssrc1": 8}),
        Encoding("SOPP", 0b101111111 << 23, span(16, 22), {"simm16": 0}),
        Encoding("VOP2", 0, span(25, 30), {"vdst": 17, "src0": 0, "vsrc1": 9}, (VGPR, 0), count=62),
        Encoding("VOP1", 0b0111111 << 25, span(9, 15 if generation >= 12 else 16), {"vdst": 17, "src0": 0}, (VGPR, 0)),
        Encoding("VOPC", 0b0111110 << 25, span(17, 24), {"src0": 0, "vsrc1": 9}, (VGPR,)),
        Encoding(
            "VOP3",
            (0b110100 if old else 0b110101) << 26,
            span(16, 25),
            three,
            (*sources, *(own | 0x7E for own in sources)),
            count=896 if old else None,
        ),
        Encoding("VOP3P", 0b110100111 << 23 if old else 0b11001100 << 24, span(16, 22), three, packed),
    ]


def memory_encodings(generation: int) -> list[Encoding]:
    data = {"addr": 32, "data0": 40, "data1": 48, "vdst": 56}
    if generation == 12:
        flat = {"saddr": 0, "vdst": 32, "vsrc": 55, "vaddr": 64}
        image = {"vdata": 32, "rsrc": 41, "samp": 55, "vaddr0": 64, "vaddr1": 72, "vaddr2": 80, "vaddr3": 88}
        images = tuple(
            mask << 22 | extra for mask in (1, 3, 15) for extra in (0, 1, bits(4), bits(4, 6), bits(0, 1, 2))
        )
        return [
            Encoding("SMEM", 0b111101 << 26, span(13, 18), {"sdata": 6, "sbase": -1, "offset": 32, "soffset": 57}),
            Encoding("VDS", 0b110110 << 26, span(18, 25), data),
            Encoding(
                "VBUFFER",
                0b110001 << 26,
                span(14, 21),
                {"soffset": 0, "vdata": 32, "rsrc": 41, "vaddr": 64},
                (bits(55, 62), bits(62), bits(55)),
            ),
            Encoding("VIMAGE", 0b110100 << 26, span(14, 21), image, images),
            Encoding("VSAMPLE", 0b111001 << 26, span(14, 21), image, images),
            Encoding("VFLAT", 0b11101100 << 24, span(14, 21), flat, (0x7C, 0x7C | bits(52))),
            Encoding("VSCRATCH", 0b11101101 << 24, span(14, 21), flat, (bits(49), 0x7C)),
            Encoding("VGLOBAL", 0b11101110 << 24, span(14, 21), flat, (0, 0x7C, bits(52))),
        ]
    old, new = generation == 9, generation == 11
    buffer = {"vaddr": 32, "vdata": 40, "srsrc": 46, "soffset": 56}
    offen = bits(54 if new else 12)
    flat = {"addr": 32, "data": 40, "saddr": 48, "vdst": 56}
    flats = tuple(off << 48 | extra for off in (0, 0x7F, 0x7D, 0x7C) for extra in (0, bits(14 if new else 16)))
    r128, unorm, a16 = bits(15), bits(7 if new else 12), bits(16 if new else 62)
    images = tuple(
        mask << 8 | extra
        for mask in (1, 3, 15)
        for extra in (0, unorm, unorm | r128, unorm | r128 | a16, 6 << (2 if new else 3))
    )
    return [
        Encoding(
            "SMEM",
            (0b110000 if old else 0b111101) << 26,
            span(18, 25),
            {"sdata": 6, "sbase": -1, "offset": 32, "soffset": 57},
        ),
        Encoding("DS", 0b110110 << 26, span(17, 24) if old else span(18, 25), data, (0, bits(16 if old else 17))),
        Encoding("MUBUF", 0b111000 << 26, span(18, 24 if old else 25), buffer, (offen, 0, bits(16), bits(14))),
        Encoding(
            "MTBUF", 0b111010 << 26, [16, 17, 18, 53] if generation == 10 else span(15, 18), buffer, (offen | bits(19),)
        ),
        Encoding(
            "MIMG",
            0b111100 << 26,
            span(18, 25) if new else [*span(18, 24), *([] if old else [0])],
            {"vaddr": 32, "vdata": 40, "srsrc": 46, "ssamp": 56 if new else 51},
            images,
        ),
        *(
            Encoding(name, 0b110111 << 26 | segment << (16 if new else 14), span(18, 24), flat, flats)
            for segment, name in enumerate(["FLAT", "SCRATCH", "GLOBAL"])
        ),
    ]


def other_encodings(generation: int) -> list[Encoding]:
    export = Encoding(
        "EXP",
        (0b110001 if generation == 9 else 0b111110) << 26 | 15,
        [],
        {"target": 4, "vsrc0": 32, "vsrc1": 40, "vsrc2": 48, "vsrc3": 56},
    )
    if generation >= 11:
        dual = {"src0": 32, "vsrc1": 41, "vdst": 48}
        return [
            export,
            Encoding(
                "VINTERP",
                0b11001101 << 24,
                span(16, 22),
                {"vdst": 0, "src0": 32, "src1": 41, "src2": 50},
                (VGPR << 32 | VGPR << 41 | VGPR << 50,),
            ),
            Encoding(
                "LDSDIR" if generation == 11 else "VDSDIR", 0b11001110 << 24, span(20, 21), {"vdst": 0, "attr": 10}
            ),
            Encoding("VOPD", 0b110010 << 26 | 8 << 22 | VGPR + 1, span(17, 21), dual, (VGPR << 32,)),
        ]
    # The scaled matrix instructions of CDNA 4 are two VOP3P words: one that loads the scales, then the instruction.
    scales, sources = 0b110100111 << 23 | 0x2C << 16 | VGPR << 32 | VGPR << 41, VGPR << 96 | VGPR << 105 | VGPR << 114
    scaled = Encoding(
        "VOP3PX2",
        scales | 0b110100111 << 87 | bits(75),
        span(80, 86),
        {"vdst": 64, "src0": 96, "src1": 105, "src2": 114, "scale0": 32, "scale1": 41},
        (sources, sources | VGPR << 50),
    )
    interpolation = Encoding(
        "VINTRP", (0b110101 if generation == 9 else 0b110010) << 26, span(16, 17), {"vdst": 18, "vsrc": 0, "attr": 10}
    )
    return [export, interpolation, *([scaled] if generation == 9 else [])]


def encodings_of(target: str) -> list[Encoding]:
    generation = int(target[3:-2])
    found = alu_encodings(generation) + memory_encodings(generation) + other_encodings(generation)
    if target != "gfx1250":
        return found
    # Its opcodes of VOP1 and VOP3P have one more bit, and tensor and scaled instructions have fields of their own.
    wider = {"VOP3P": span(16, 23), "VOP1": span(9, 16)}
    found = [replace(own, opcode_bits=wider.get(own.name, own.opcode_bits)) for own in found]
    tensor = Encoding("VIMAGE", 0x7C7C_0000_7C000000_D0400001, span(14, 21), {"vaddr0": 64, "vaddr1": 72})
    sources = VGPR << 96 | VGPR << 105 | VGPR << 114 | bits(58, 122)
    scaled = [
        Encoding(
            "VOP3PX2",
            0xCC << 24 | loader << 16 | VGPR << 32 | VGPR << 41 | 0xCC << 88,
            span(80, 87),
            {"vdst": 64, "src0": 96, "src1": 105, "src2": 114, "scale0": 32, "scale1": 41},
            (sources, sources | bits(78, 123, 124)),
        )
        for loader in (0x35, 0x3A)
    ]
    return [*found, tensor, *scaled]


def refused_by_assembler(target: str, texts: list[str]) -> set[str]:
    """For gfx1250 the disassembler also reads what only RDNA 4 has."""
    words = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}"]
    errors = subprocess.run(words, input="\n".join(texts), capture_output=True, text=True, check=False).stderr
    return {texts[int(line) - 1] for line in re.findall(r":(\d+):\d+: error: instruction not supported", errors)}


class Disassembler:
    def __init__(self, llvm: ctypes.CDLL, target: str) -> None:
        llvm.LLVMCreateDisasmCPU.restype = ctypes.c_void_p
        llvm.LLVMDisasmInstruction.restype = ctypes.c_size_t
        self.llvm, self.text = llvm, ctypes.create_string_buffer(512)
        self.handle = ctypes.c_void_p(
            llvm.LLVMCreateDisasmCPU(b"amdgcn-amd-amdhsa", target.encode(), None, 0, None, None)
        )

    def read(self, word: int) -> str | None:
        data, size = word.to_bytes(24, "little"), ctypes.c_uint64
        if not self.llvm.LLVMDisasmInstruction(self.handle, data, size(len(data)), size(0), self.text, size(512)):
            return None
        text = self.text.value.decode().split("::")[-1].strip()
        return None if "/*" in text else text


def operands_of(text: str) -> list[str]:
    """Modifiers are left out. A list of registers in brackets is one operand."""
    parts = re.split(r",\s+(?![^\[(]*[\])])", text.partition(" ")[2].strip())
    return [re.match(r"\[[^\]]*\]|\w+\(.*?\)|\S*", part)[0] for part in parts if part]  # type: ignore[index]


def name_operands(disassembler: Disassembler, encoding: Encoding, word: int, text: str) -> str:
    operands = operands_of(text)
    if encoding.name == "EXP":
        return ", ".join(encoding.fields)
    if encoding.name == "SOPP":
        return "simm16" if operands else ""
    names: list[str | None] = [None] * len(operands)
    for field, low in encoding.fields.items():
        # 8 keeps every kind of register aligned.
        for change in (8, 4, 1) if low >= 0 else (8,):
            changed = operands_of(disassembler.read(word ^ (change << low if low >= 0 else change >> -low)) or "")
            differing = [i for i, pair in enumerate(zip(operands, changed, strict=False)) if pair[0] != pair[1]]
            if len(changed) == len(operands) and differing:
                names[differing[0]] = names[differing[0]] or field
                break
    described = []
    for name, operand in zip(names, operands, strict=True):
        registers = re.fullmatch(r"[vsa]\[(\d+):(\d+)\]", operand)
        width = f"[{int(registers[2]) - int(registers[1]) + 1}]" if registers else ""
        if name or ":" not in operand and operand != "gds":
            described.append(name + width if name else "literal" if re.fullmatch(r"0x\w+|\d+", operand) else operand)
    return ", ".join(described)


@dataclass(frozen=True)
class Description:
    """What describe.cpp prints."""

    text: str
    writes: list[str]
    reads: list[str]
    implicit_writes: list[str]
    implicit_reads: list[str]


def build_describer(folder: Path) -> Path:
    def ask(option: str) -> list[str]:
        return subprocess.run(["llvm-config-22", option], capture_output=True, text=True, check=True).stdout.split()

    source, program = Path(__file__).with_name("describe.cpp"), folder / "describe"
    words = ["clang++-22", *ask("--cxxflags"), str(source), "-o", str(program), *ask("--ldflags"), *ask("--libs")]
    subprocess.run(words, check=True)
    return program


def describe(program: Path, target: str, words: list[int]) -> list[Description | None]:
    lines = "".join(word.to_bytes(24, "little").hex() + "\n" for word in words)
    printed = subprocess.run([program, target], input=lines, capture_output=True, text=True, check=True).stdout
    found: list[Description | None] = []
    for line in printed.splitlines():
        text, *lists = line.split("\t")
        found.append(Description(text, *(own.split() for own in lists)) if line else None)
    return found


def effects_of(description: Description, encoding: str, operands: str) -> str:
    names = operands.split(", ") if operands else []
    written = description.writes[-1:] if encoding == "VOPD" else description.writes
    roles = ["a" if ADDRESS.match(name) else "r" for name in names]
    for i, name in enumerate(written[: len(roles)]):
        roles[i] = "x" if name.endswith("*") else "w"
    sets, needs = (
        {name.lower().removesuffix("_lo") for name in own} & IMPLICIT
        for own in (description.implicit_writes, description.implicit_reads)
    )
    # The short forms spell out the mask that their description has as implicit.
    for i, name in enumerate(names):
        if name in MASKS and i == len(written) and "vcc" in sets:
            roles[i] = "w"
            sets.remove("vcc")
        elif name in MASKS and i >= len(written):
            needs.discard("vcc")
    implicit = [mark + name for mark, own in (("<", needs), (">", sets)) for name in sorted(own)]
    return " ".join(["".join(roles) or "-", *implicit])


def instructions(disassembler: Disassembler, target: str) -> Iterator[tuple[str, int, tuple[str, str, int, str]]]:
    """An example of each, as text and as a word, and its row."""
    for encoding in encodings_of(target):
        for opcode, word in encoding.words():
            seen = set()
            for filling in encoding.fillings:
                text = disassembler.read(word | filling)
                mnemonic = re.sub(r"_e(32|64)$", "", text.split()[0]) if text else None
                if (
                    text
                    and mnemonic
                    and mnemonic not in seen
                    and (encoding.name != "VOP3PX2" or re.match("v_(mfma|wmma)_scale", mnemonic))
                ):
                    seen.add(mnemonic)
                    operands = name_operands(disassembler, encoding, word | filling, text)
                    yield text, word | filling, (mnemonic, encoding.name, opcode, operands)


def load_llvm(library: str = LIBRARY) -> ctypes.CDLL:
    llvm = ctypes.CDLL(library)
    for part in ("TargetInfo", "TargetMC", "Disassembler"):
        getattr(llvm, f"LLVMInitializeAMDGPU{part}")()
    return llvm


def rows_of(llvm: ctypes.CDLL, describer: Path, target: str) -> set[tuple[str, str, int, str, str]]:
    found = list(instructions(Disassembler(llvm, target), target))
    refused = refused_by_assembler(target, [text for text, _, _ in found]) if target == "gfx1250" else set()
    descriptions = describe(describer, target, [word for _, word, _ in found])
    return {
        (*row, effects_of(description, row[1], row[3]))
        for (text, _, row), description in zip(found, descriptions, strict=True)
        if description and text not in refused
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", default=LIBRARY)
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("catalogue.tsv"))
    options = parser.parse_args()
    llvm, architectures = load_llvm(options.library), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        describer = build_describer(Path(folder))
        for architecture, target in TARGETS.items():
            for row in rows_of(llvm, describer, target):
                architectures[row].append(architecture)
    lines = ["\t".join(map(str, [*row, " ".join(names)])) for row, names in sorted(architectures.items())]
    columns = "name, encoding, opcode, operands, effects, architectures"
    heading = f"# Generated by make_catalogue.py from {options.library}: {columns}"
    options.output.write_text("\n".join([heading, *lines, ""]))


if __name__ == "__main__":
    main()

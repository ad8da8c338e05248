"""Checks the direction of includes, that analyses know no file layout, and that only src/isa matches assembly."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[1] / "src"
# What a folder may include besides its own files. A folder inside `source` is private to `source`.
MAY_INCLUDE = {
    "base": set(),
    "format": {"base"},
    "isa": {"base"},
    "trace": {"base", "isa"},
    "model": {"base"},
    "source": {"base", "format", "isa", "trace"},
    "analysis": {"base", "isa", "trace"},
    "query": {"base", "isa", "trace", "source", "analysis", "model"},
    "api": {"base", "isa", "trace", "model", "query", "bind"},
    "bind": {"base", "format", "isa", "trace", "analysis", "model", "query"},
    "cli": set(),
    "sqttlua": set(),
}
KNOW_NO_LAYOUT = ("trace", "analysis")
LAYOUT_WORDS = re.compile(r"json|\.csv|\.att\b|manifest|filenames|ui_output|rocprofv2|(?<![a-z0-9])v[23][ab]?\b", re.I)

# A literal that starts like a mnemonic, or an opcode that is searched or compared with a literal.
MNEMONIC = r"[sv]_[a-z%*(\[]|(ds|buffer|global|flat|scratch)_(load|store|atomic|read|write|[%*])|mfma|wmma|lgkmcnt"
ASSEMBLY = re.compile(rf"""["']\^?({MNEMONIC})|\b(opcode|mnemonic)(:(find|match|gsub|sub)\b| [=~]= ["'])|opcode_fits""")
# These print examples for the user.
SHOW_ASSEMBLY = ("cli/starters.lua", "scripts/isa.lua")


def assembly_patterns() -> Iterator[str]:
    root = SOURCES.parent
    for path in sorted([*SOURCES.rglob("*.[ch]"), *root.glob("lua/**/*.lua"), *root.glob("scripts/**/*.lua")]):
        name = str(path.relative_to(root))
        if name.startswith("src/isa/") or name.endswith(SHOW_ASSEMBLY):
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if not line.lstrip().startswith(("--", "/*", "* ")) and (found := ASSEMBLY.search(line)):
                yield f"{name}:{number}: {found[0]} matches assembly; read a fact of src/isa instead"


def faults() -> Iterator[str]:
    # A module is a source file with its header.
    uses: dict[str, set[str]] = {}
    for path in sorted(SOURCES.rglob("*.[ch]")):
        name, text = path.relative_to(SOURCES), path.read_text()
        layer, module = name.parts[0], str(name.with_suffix(""))
        for included in map(Path, re.findall(r'^#include "((?!sqtt/)\w+/[^"]+)"', text, re.MULTILINE)):
            other = included.parts[0]
            if other != layer and (other not in MAY_INCLUDE[layer] or len(included.parts) > 2):
                yield f"src/{name}: {layer} may not include {included}"
            if layer in KNOW_NO_LAYOUT:
                uses.setdefault(module, set()).update({str(included.with_suffix(""))} - {module})
        if layer in KNOW_NO_LAYOUT and (word := LAYOUT_WORDS.search(text)):
            yield f"src/{name}: '{word[0]}' belongs to a file layout"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "these use each other in a circle: " + ", ".join(error.args[1])


if __name__ == "__main__":
    sys.exit("\n".join([*faults(), *assembly_patterns()]) or None)

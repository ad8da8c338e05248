"""Checks the direction of the includes in src, and that the analyses know nothing of how a trace is stored."""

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
    "trace": {"base"},
    "model": {"base"},
    "source": {"base", "format", "trace"},
    "analysis": {"base", "trace"},
    "query": {"base", "trace", "source", "analysis", "model"},
    "api": {"base", "trace", "model", "query", "bind"},
    "bind": {"base", "format", "trace", "analysis", "model", "query"},
    "cli": set(),
    "sqttlua": set(),
}
KNOW_NO_LAYOUT = ("trace", "analysis")
LAYOUT_WORDS = re.compile(r"json|\.csv|\.att\b|manifest|filenames|ui_output|rocprofv2|(?<![a-z0-9])v[23][ab]?\b", re.I)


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
    sys.exit("\n".join(faults()) or None)

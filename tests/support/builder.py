"""Writes small synthetic trace folders, in any of the layouts that the profilers have used."""

import json
from dataclasses import dataclass, field

from support.make_capture import elf_with_funcmap

EXIT = 1
LAYOUTS = ("V2", "V3a", "V3b", "3.1")


def enter(marker):
    return marker << 2 | 2


def point(marker):
    return marker << 2


@dataclass
class Wave:
    begin: int
    end: int | None
    words: list = field(default_factory=list)  # (time, value) or (time, value, flags)
    instructions: list | None = None  # (time, category, stall, duration, line)
    se: int = 0
    cu: int = 1
    simd: int = 0
    slot: int = 0
    kernel: int = 1
    workgroup: int | None = None  # only layout 3.1 has it


def costs_of(waves):
    """Hits, latency, stall and idle for each line, by their definition."""
    costs = {}
    for wave in waves:
        reached = wave.begin
        for time, _, stall, duration, line in wave.instructions or []:
            if line:
                added = (1, duration, stall, max(0, time - reached))
                costs[line] = [a + b for a, b in zip(costs.get(line, [0] * 4), added, strict=True)]
                reached = max(reached, time + duration)
    return costs


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(item) for key, item in reversed(value.items())}
    return value


def code_document(code, waves, layout):
    """`code` has (text, source) for each line from 0; a text that starts with ';' is a label."""
    costs, rows = costs_of(waves), []
    for line, (text, source) in enumerate(code):
        cost = costs.get(line, [0] * 4)
        if layout == "V2":
            rows.append([text, 100 if text[0] == ";" else 6, 0, source or None, line, line, *cost[:2]])
        else:
            rows.append([text, 0, line, source, 2, 4096 + 4 * line, *(cost[:2] if layout == "V3a" else cost)])
    extra = {"top_n": []} if layout == "V2" else {} if layout == "V3a" else {"header": "ISA, _, LineNumber"}
    return {"code": rows or None, **extra}


def occupancy_document(waves, kernels, layout):
    engines = sorted({wave.se for wave in waves})
    document = {"dispatches": {"0": "0 / 0x0", **{str(i + 1): name for i, name in enumerate(kernels)}}}
    for position, engine in enumerate(engines):
        rows = sorted(
            [time, wave.cu, wave.simd, wave.slot, is_start, wave.kernel]
            + ([0, 0, int(wave.workgroup is not None), wave.workgroup or 0, 0] if layout == "3.1" else [])
            for wave in waves
            for time, is_start in ((wave.begin, 1), (wave.end, 0))
            if wave.se == engine and time is not None
        )
        if layout in ("V2", "V3a"):
            rows = [
                t >> 3 << 23 | cu << 19 | on << 18 | slot << 14 | simd << 12 | k for t, cu, simd, slot, on, k in rows
            ]
        document[str(position if layout == "V2" else engine)] = rows
    return {**document, **({"names": [f"k_v0_se{engine}.att" for engine in engines]} if layout == "V2" else {})}


def write_trace(
    folder, waves, code=None, kernels=("_Z4gemmPfi",), funcmap=None, layout="V3b", indent=None, generation=9, **files
):
    """Further keyword arguments are JSON files, such as realtime={...}. Indenting also reverses the keys."""
    folder.mkdir(parents=True)
    manifest = {"wave_filenames": None, "shaderdata_filenames": None}
    manifest |= (
        {"se_filenames": []}
        if layout == "V2"
        else {"gfxip": generation, "version": "3.1.0" if layout == "3.1" else "3.0.0"}
    )
    documents = {"filenames": manifest, "occupancy": occupancy_document(waves, kernels, layout)}
    for wave in (wave for wave in waves if wave.instructions is not None):
        listed = manifest["wave_filenames"] = manifest["wave_filenames"] or {}
        for key in (wave.se, wave.simd, wave.slot):
            listed = listed.setdefault(str(key), {})
        name = f"se{wave.se}_sm{wave.simd}_sl{wave.slot}_wv{len(listed)}"
        listed[str(len(listed))] = [name + ".json", wave.begin, wave.end]
        rows = [[t, kind, 0 if layout == "V2" else stall, d, line] for t, kind, stall, d, line in wave.instructions]
        body = {
            "begin": wave.begin,
            "end": wave.end,
            "instructions": rows or None,
            "timeline": [[2, 4]],
            "waitcnt": None,
        }
        documents[name] = {"wave": body if layout == "V2" else {"cu": wave.cu, "simd": wave.simd, **body}}
    for engine in sorted({wave.se for wave in waves if wave.words}):
        records = [
            [word[0], word[1], wave.cu, wave.simd, wave.slot, word[2] if len(word) > 2 else 0]
            for wave in waves
            for word in wave.words
            if wave.se == engine
        ]
        records.sort(key=lambda record: record[0])
        documents[f"shaderdata_{engine}_0"] = {"records_count": len(records), "records": records}
        listed = manifest["shaderdata_filenames"] = manifest["shaderdata_filenames"] or {}
        listed[str(engine)] = [[f"shaderdata_{engine}_0.json", records[0][0], records[-1][0]]]
    if code is not None:
        documents["code"] = code_document(code, waves, layout)
    for name, document in {**documents, **files}.items():
        style = {"indent": indent} if indent else {"separators": (",", ":")}
        (folder / f"{name}.json").write_text(json.dumps(reversed_keys(document) if indent else document, **style))
    if funcmap is not None:
        (folder.parent / "1_gfx942_code_object_id_2.out").write_bytes(elf_with_funcmap(funcmap))
    return folder


def in_turn(begin, steps, **place):
    """A wave whose instructions follow each other without a gap. Each step is (line, stall, duration)."""
    rows, now = [], begin
    for line, stall, duration in steps:
        rows.append((now, 6, stall, duration, line))
        now += duration
    return Wave(begin, now, instructions=rows, **place)


def listing(*texts):
    """Code without source lines, in which the first text is line 1."""
    return [("; _Z4gemmPfi", ""), *((text, "") for text in texts)]


def edit_json(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document, separators=(",", ":")))

"""Synthetic captures that are made from a published one, by running its waves several times over."""

import json
from pathlib import Path
from typing import Any

HITS, IDLE = 6, 9  # columns of code.json


def write(original: Path, folder: Path, times: int, separators: tuple[str, str]) -> None:
    source = next(original.glob("ui_*"))
    target = folder / source.name
    target.mkdir(parents=True)

    def load(name: str) -> Any:
        return json.loads((source / name).read_text())

    def save(name: str, document: Any) -> None:
        (target / name).write_text(json.dumps(document, separators=separators))

    manifest, occupancy, code = load("filenames.json"), load("occupancy.json"), load("code.json")
    engines = [key for key in occupancy if key.isdigit()]
    period = 8 + max(row[0] for key in engines for row in occupancy[key])
    for key in engines:
        occupancy[key] = [[row[0] + turn * period, *row[1:]] for turn in range(times) for row in occupancy[key]]
    for row in code["code"]:
        row[HITS : IDLE + 1] = [total * times for total in row[HITS : IDLE + 1]]

    for listed in (
        slot for se in manifest["wave_filenames"].values() for simd in se.values() for slot in simd.values()
    ):
        entries = list(listed.values())
        for number, (name, begin, end) in enumerate(entries):
            document = load(name)
            wave = document["wave"]
            for turn in range(times):
                instance = turn * len(entries) + number
                copy = f"{name.rpartition('_wv')[0]}_wv{instance}.json"
                listed[str(instance)] = [copy, begin + turn * period, end + turn * period]
                save(copy, document)
                wave["begin"] += period
                wave["end"] += period
                for instruction in wave["instructions"]:
                    instruction[0] += period
    for name, document in (("filenames.json", manifest), ("occupancy.json", occupancy), ("code.json", code)):
        save(name, document)

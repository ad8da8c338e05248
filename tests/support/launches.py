"""Writes synthetic runs from a list of dispatches: as raw files, as decoded folders, or as both."""

import struct
from dataclasses import dataclass, field

from support.builder import Wave, edit_json, write_trace
from support.raw_writer import MESSAGE, SALU, Gfx9

FORMS = ("raw", "3.1", "raw and V3b")
TEXT_ADDRESS, TARGET_CU = 0x1000, 1
S_MOVK_I32, S_ENDPGM = 0xB0000000, 0xBF810000


@dataclass
class Launch:
    name: str
    cycles: int  # a multiple of 4, as is the gap
    build: int = 0  # the constant of its first instruction
    waves: int = 4  # on each engine
    gap: int = 100  # from the end of the one before; negative to overlap it
    queue: int = 0

    @property
    def texts(self):
        return [f"s_movk_i32 s0, {self.build:#x}", "s_endpgm"]


@dataclass
class Domain:
    launches: list
    agent: int = 5
    process: int = 700
    engines: int = 1
    objects: dict = field(default_factory=dict)  # the process's code object ids, by name and build


def metadata_note(name, vgprs):
    """One kernel's entry, in MessagePack."""

    def string(text):
        return bytes([0xD9, len(text)]) + text.encode()

    kernel = string(".name") + string(name) + string(".symbol") + string(f"{name}.kd")
    kernel += string(".vgpr_count") + struct.pack(">BH", 0xCD, vgprs)
    packed = b"\x81" + string("amdhsa.kernels") + b"\x91\x83" + kernel
    return struct.pack("<III", 7, len(packed), 32) + b"AMDGPU\0\0" + packed + bytes(-len(packed) % 4)


def code_object(name, build):
    """An ELF file for gfx942 with one function. Its metadata gives it as many registers as `build`."""
    text = struct.pack("<II", S_MOVK_I32 | build, S_ENDPGM)
    names = b"\0.text\0.symtab\0.strtab\0" + name.encode() + b"\0"
    symbols = bytes(24) + struct.pack("<IBBHQQ", 23, 0x12, 0, 1, TEXT_ADDRESS, len(text))
    body, sections = b"", bytes(64)
    for label, kind, flags, address, data, link, size in (
        (1, 1, 6, TEXT_ADDRESS, text, 0, 0),
        (7, 2, 0, 0, symbols, 3, 24),
        (15, 3, 0, 0, names, 0, 0),
        (0, 7, 0, 0, metadata_note(name, build), 0, 0),
    ):
        sections += struct.pack("<IIQQQQIIQQ", label, kind, flags, address, 64 + len(body), len(data), link, 0, 4, size)
        body += data + bytes(-len(data) % 8)
    header = b"\x7fELF\2\1\1\x40\3" + bytes(7)
    header += struct.pack("<HHIQQQIHHHHHH", 3, 224, 1, 0, 0, 64 + len(body), 0x4C, 64, 0, 0, 64, 5, 3)
    return header + body + sections


def timed(domain):
    """Each launch with its start and its waves' places. Two that follow each other use different slots."""
    now = 1000
    for turn, launch in enumerate(domain.launches):
        start = now + launch.gap
        now = start + launch.cycles
        places = [((TARGET_CU + i // 4) % 16, i % 4, turn % 2 * 4 + i // 64) for i in range(launch.waves)]
        yield launch, start, places


def object_of(domain, launch):
    return domain.objects.setdefault((launch.name, launch.build), len(domain.objects) + 1)


def write_raw(folder, domain, number):
    for se in range(domain.engines):
        trace = Gfx9(TARGET_CU)
        for own in {object_of(domain, launch) for launch in domain.launches}:
            trace.load(own, own << 24)
        for launch, start, places in timed(domain):
            trace.dispatch((object_of(domain, launch) << 24) + TEXT_ADDRESS, start - 8, queue=launch.queue)
            for place in places:
                trace.start(start, place, queue=launch.queue)
                if place[0] == TARGET_CU:
                    trace.row(place, start + 4, SALU)
                    trace.row(place, start + launch.cycles - 8, MESSAGE)
                trace.end(start + launch.cycles, place)
        trace.save(folder / "host", se, number, domain.process, domain.agent)
    for (name, build), own in domain.objects.items():
        (folder / f"host/{domain.process}_gfx942_code_object_id_{own}.out").write_bytes(code_object(name, build))


def write_folder(folder, domain, number, layout):
    builds = list({(launch.name, launch.build): launch for launch in domain.launches}.values())
    code, waves, events = [], [], []
    for launch in builds:
        code += [(f"; {launch.name}", ""), *((text, "") for text in launch.texts)]
    for launch, start, places in timed(domain):
        kernel = [(own.name, own.build) for own in builds].index((launch.name, launch.build))
        rows = [(start + 4, SALU, 0, 4, 3 * kernel + 1), (start + launch.cycles - 8, MESSAGE, 0, 4, 3 * kernel + 2)]
        events.append({"kind": "dispatch", "time": start - 8, "kernel_id": kernel + 1, "me_id": 0, "pipe_id": 0})
        waves += [
            Wave(start, start + launch.cycles, [], rows if cu == TARGET_CU else None, se, cu, simd, slot, kernel + 1)
            for se in range(domain.engines)
            for cu, simd, slot in places
        ]
    path = folder / f"ui_output_agent_{domain.agent}_dispatch_{number}"
    write_trace(path, waves, code, [launch.name for launch in builds], layout=layout)

    def place_code(document):
        for line, row in enumerate(document["code"]):
            row[4:6] = object_of(domain, builds[line // 3]), TEXT_ADDRESS + 4 * (line % 3 == 2)

    edit_json(path / "code.json", place_code)
    if layout == "3.1":
        recorded = {str(se): events for se in range(domain.engines)}
        edit_json(path / "occupancy.json", lambda document: document.update(events=recorded))


def write_run(folder, domains, form="raw"):
    """`form` is one of FORMS, or "V3b" for folders that have no record of their dispatches."""
    processes = {}
    for number, domain in enumerate(domains, 1):
        domain.objects = processes.setdefault(domain.process, {})
        if "raw" in form:
            write_raw(folder, domain, number)
        if form != "raw":
            write_folder(folder, domain, number, form.removeprefix("raw and "))
    return folder

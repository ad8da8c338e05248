"""Reads protobuf's wire format, Perfetto's track events and pprof's profiles, by their published schemas."""

import gzip
import struct
from collections import Counter, defaultdict


def varint(data, at):
    value = shift = 0
    while True:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
        if data[at - 1] < 0x80:
            return value, at


def fields(data):
    found, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at) if key & 7 in (0, 2) else (8, at)
        if key & 7:
            value, at = data[at : at + value], at + value
        found[key >> 3].append(value)
    assert at == len(data)
    return found


def packed(data):
    values, at = [], 0
    while at < len(data):
        value, at = varint(data, at)
        values.append(value)
    return values


def packets(data):
    for raw in fields(data)[1]:
        packet = fields(raw)
        assert len(raw) < 512 << 10
        yield from packets(gzip.decompress(packet[50][0])) if packet[50] else [packet]


def detail_value(detail, names):
    if detail[17]:
        return names[29, detail[17][0]]
    return bool(detail[2][0]) if detail[2] else detail[4][0] if detail[4] else [fields(w)[4][0] for w in detail[12]]


class Trace:
    """`slices` are (track's path, name, category, start, duration, details), paired as Perfetto pairs them."""

    def __init__(self, data):
        self.paths, self.slices, self.counters, self.flows = {}, [], [], defaultdict(dict)
        names, events, stacks = {}, [], defaultdict(list)
        for packet in packets(data):
            for track in map(fields, packet[60]):
                self.paths[track[1][0]] = (*(self.paths[track[5][0]] if track[5] else ()), track[2][0].decode())
            for kind, entries in fields(b"".join(packet[12])).items():
                names |= {(kind, entry[1][0]): entry[2][0].decode() for entry in map(fields, entries)}
            for event in map(fields, packet[11]):
                details = {names[3, d[1][0]]: detail_value(d, names) for d in map(fields, event[4])}
                label = (names[2, event[10][0]], names[1, event[3][0]]) if event[10] else ()
                events.append((packet[8][0], self.paths[event[11][0]], label, details, event))
        for time, path, label, details, event in sorted(events, key=lambda event: event[0]):
            for side in (47, 48):
                for flow in event[side]:
                    self.flows[flow][side] = label[0]
            if event[9] == [1]:
                stacks[path].append((label, time, details))
            elif event[9] == [4]:
                self.counters.append(
                    (path[-1], time, event[30][0] if event[30] else struct.unpack("<d", event[44][0])[0])
                )
            else:
                label, start, details = stacks[path].pop() if event[9] == [2] else (label, time, details)
                self.slices.append((path, *label, start, time - start, details))
        assert not any(stacks.values())


def read_pprof(data):
    """Gives the weight of each stack by type, and the file and line of each frame."""
    profile = fields(gzip.decompress(data))
    texts = [text.decode() for text in profile[6]]
    assert texts[0] == ""
    types = [texts[fields(entry)[1][0]] for entry in profile[1]]
    functions = {f[1][0]: (texts[f[2][0]], texts[f[4][0]]) for f in map(fields, profile[5])}
    lines = {location[1][0]: fields(location[4][0]) for location in map(fields, profile[4])}
    weights = {name: Counter() for name in types}
    for sample in map(fields, profile[2]):
        stack = ";".join(functions[lines[i][1][0]][0] for i in reversed(packed(sample[1][0])))
        for name, value in zip(types, packed(sample[2][0]), strict=True):
            weights[name] += Counter({stack: value})
    assert not types or texts[profile[14][0]] == types[0]
    return weights, {functions[line[1][0]][0]: (functions[line[1][0]][1], *line[2]) for line in lines.values()}

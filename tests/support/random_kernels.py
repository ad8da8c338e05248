"""Synthetic gfx9 traces of one compute unit, from a crude machine with random latencies."""

import heapq
import random

from support.builder import Wave, listing

OPCODES = (
    "global_load_dwordx4 v[4:7], v1, off",
    "global_load_dword v4, v1, off",
    "scratch_load_dword v8, off, s0",
    "global_store_dword v1, v4, off",
    "ds_read_b128 v[4:7], v2",
    "ds_write_b32 v2, v4",
    "s_load_dword s4, s[0:1], 0x0",
    "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]",
    *["v_add_f32_e32 v0, v1, v2", "s_add_u32 s2, s2, 1"] * 2,
    "s_nop 0",
    "s_barrier",
    "s_waitcnt vmcnt(0)",
    "s_waitcnt vmcnt(1)",
    "s_waitcnt lgkmcnt(0)",
)
# By how a text begins: the unit, how long it is held, and the least latency.
UNITS = {
    ("global", "scratch"): ("memory", 24, 400),
    "ds_": ("lds", 12, 60),
    "v_mfma": ("matrix", 32, 0),
    "v_": ("vector", 4, 0),
    "s_add": ("scalar", 4, 0),
}
GROUP, RESIDENT_GROUPS = 4, 2


class Machine:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        body = self.chance.sample(OPCODES, len(OPCODES)) + self.chance.choices(OPCODES, k=12)
        self.texts = [*body, "s_endpgm"]
        self.path = [*range(1, len(body) + 1)] * self.chance.randint(3, 6) + [len(self.texts)]
        self.free, self.arrivals, self.waves = {}, {}, []

    def issue(self, text, simd, now, pending):
        """Gives the stall."""
        unit, service, latency = next((own for start, own in UNITS.items() if text.startswith(start)), (None, 0, 0))
        key = unit if latency else (unit, simd)
        start = max(now, self.free.get(key, 0))
        self.free[key] = start + service
        if latency or text.startswith("s_load"):
            queue = pending["vmcnt" if unit == "memory" else "lgkmcnt"]
            queue.append(max([start + service + self.chance.randint(latency, 2 * latency + 200), *queue]))
        return max(0, start - now - latency // 4)

    def run(self, wave, group):
        """Yields the time of each instruction before it runs, or None while it waits at a barrier."""
        now, pending = wave.begin, {"vmcnt": [], "lgkmcnt": []}
        for step, line in enumerate(self.path):
            now += self.chance.choice((0, 0, 0, 4))
            yield now
            text, stall, duration = self.texts[line - 1], 0, 4
            if text == "s_barrier":
                arrived = self.arrivals.setdefault((group, step), [])
                arrived.append(now)
                while len(arrived) < GROUP:
                    yield None
                stall = duration = max(arrived) + 8 - now
            elif text.startswith("s_waitcnt"):
                queue = pending[text[10:-3]]
                retired = [queue.pop(0) for _ in range(len(queue) - int(text[-2]))]
                stall = duration = max([now + 4, *retired]) - now
            elif text == "s_endpgm":
                duration = max([now + 4, *pending["vmcnt"], *pending["lgkmcnt"]]) - now
            else:
                stall = self.issue(text, wave.simd, now, pending)
                duration += stall
            wave.instructions.append((now, 6, stall, duration, line))
            now += duration
        wave.end = now

    def launch(self, events, slot, now):
        for simd in range(GROUP):
            wave = Wave(now + 4 * simd, None, instructions=[], simd=simd, slot=slot)
            heapq.heappush(events, (wave.begin, len(self.waves), self.run(wave, len(self.waves) // GROUP)))
            self.waves.append(wave)

    def trace(self, groups):
        events = []
        for slot in range(RESIDENT_GROUPS):
            self.launch(events, slot, 100 + 40 * slot)
        while events:
            now, number, runner = heapq.heappop(events)
            later = next(runner, "done")
            group = self.waves[number - number % GROUP :][:GROUP]
            if later != "done":
                heapq.heappush(events, (later or now + 4, number, runner))
            elif all(wave.end for wave in group) and len(self.waves) < groups * GROUP:
                self.launch(events, group[0].slot, max(wave.end for wave in group) + 20)
        return self.waves, listing(*self.texts)


def random_kernel(seed, groups=5):
    """The waves and the code, for write_trace."""
    return Machine(seed).trace(groups)

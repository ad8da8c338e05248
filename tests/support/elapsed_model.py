"""Random workgroups, and the charges of docs/reference/figures.md worked out for them one cycle at a time."""

import random
import re
from collections import Counter

from support.builder import Wave

# Text, and the unit of its causes.
OPCODES = [
    ("v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]", "vector"),
    ("v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]", "vector"),
    ("v_add_f32 v0, v1, v2", "vector"),
    ("s_add_i32 s0, s0, 1", "other"),
    ("s_nop 3", "other"),
    ("buffer_load_dword v0, v1, s[0:3], 0", "memory"),
    ("flat_load_dword v0, v[2:3]", "memory"),
    ("scratch_load_dword v0, off, off", "scratch"),
    ("ds_read_b32 v0, v1", "lds"),
    ("s_load_dword s0, s[2:3], 0x0", "scalar_memory"),
    ("s_waitcnt vmcnt(0)", "other"),
    ("s_waitcnt vmcnt(1)", "other"),
    ("s_waitcnt lgkmcnt(1)", "other"),
    ("s_waitcnt vmcnt(0) lgkmcnt(0)", "other"),
    ("s_barrier", "other"),
    ("s_barrier", "other"),
]
NOMINAL = {OPCODES[0][0]: 32, OPCODES[1][0]: 16}
IMMEDIATE, MESSAGE = 9, 11


class Workgroups:
    """Rounds of workgroups on one or two compute units, each running one random program a few times over."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.kinds = [None, *rng.choices(OPCODES, k=rng.randrange(5, 20)), ("s_endpgm", "other")]
        self.code = [("; _Z4gemmPfi", "")] + [(text, f"k.hip:{rng.randrange(1, 5)}") for text, _ in self.kinds[1:]]
        self.waves = []
        for se, slot in (
            (se, slot) for se in range(rng.randrange(1, 3)) for slot in range(0, 2 * rng.randrange(1, 3), 2)
        ):
            begin = 8
            for _ in range(rng.randrange(1, 3)):
                places = rng.sample([(simd, slot + i) for simd in range(2) for i in range(2)], rng.randrange(1, 5))
                group = [Wave(begin + rng.randrange(40), None, [], [], se, 1, *place) for place in places]
                self.play(rng, group)
                self.waves += group
                begin = max(wave.end for wave in group) + rng.randrange(1, 30)

    def play(self, rng, group):
        clocks = [wave.begin for wave in group]
        for line in [*range(1, len(self.kinds) - 1)] * rng.randrange(1, 4) + [len(self.kinds) - 1]:
            text = self.kinds[line][0]
            times = [now + rng.choice((0, 0, 0, 4, 9)) for now in clocks]
            for i, wave in enumerate(group):
                stall = rng.choice((0, 0, 4, 30))
                duration = stall + rng.choice((4, 4, 8))
                if text == "s_barrier":
                    stall = duration = max(times) + 8 + rng.randrange(4) - times[i]
                wave.instructions.append((times[i], IMMEDIATE if text == "s_barrier" else 6, stall, duration, line))
                clocks[i] = wave.end = times[i] + duration
                clocks[i] -= text.startswith("v_") and rng.choice((0, 0, 2))

    def as_newer_decoder(self):
        """A barrier's issue is a row of its own, whose stall is a part of what was the gap before it."""
        waves = []
        for wave in self.waves:
            rows, reached = [], wave.begin
            for time, category, stall, duration, line in wave.instructions:
                if category == IMMEDIATE:
                    early = max(0, time - reached) // 2
                    rows.append((time - early, MESSAGE, early, early + 4, line))
                    rows.append((time + 4, IMMEDIATE, duration - 4, duration - 4, line))
                else:
                    rows.append((time, category, stall, duration, line))
                reached = max(reached, time + duration)
            waves.append(Wave(**{**vars(wave), "instructions": rows}))
        return waves

    def life_of(self, wave):
        """For each cycle, its state and the line behind it; and the wave's stays at barriers."""
        life, stays, pending, now = {}, [], {"vmcnt": [], "lgkmcnt": []}, wave.begin
        for time, _, stall, duration, line in wave.instructions:
            text, unit = self.kinds[line]
            charged, gap, states = line, "idle", ["stall"] * stall + ["issue"] * (duration - stall)
            for counter, limit in reversed(re.findall(r"(\w+)\((\d+)\)", text)):
                while len(pending[counter]) > int(limit):
                    charged = pending[counter].pop(0)
            for prefix, state in {
                "s_wait": "wait",
                "s_barrier": "barrier",
                "s_nop": "stall",
                "s_endpgm": "ending",
            }.items():
                if text.startswith(prefix):
                    states, gap = [state] * duration, "ending" if state == "ending" else gap
            if text == "s_barrier":
                stays.append((time + duration, wave.simd, wave.begin, wave.slot, max(now, time), wave))
            for cycle in range(now, time + duration):
                life[cycle] = (gap, line) if cycle < time else (states[cycle - time], charged)
            now = max(now, time + duration)
            pending["vmcnt"] += [line] * (unit in ("memory", "scratch"))
            pending["lgkmcnt"] += [line] * (unit in ("lds", "scalar_memory") or text.startswith("flat"))
        return life, stays

    def late_waves(self, stays):
        """By wave and cycle, the last to arrive at the barrier that it is in."""
        late, stays = {}, sorted(stays, key=lambda stay: stay[:4])
        while stays:
            group = [stay for stay in stays if stay[0] <= stays[0][0] + 16]
            stays, last = stays[len(group) :], max(group, key=lambda stay: stay[4])[5]
            late |= {(id(stay[5]), cycle): last for stay in group for cycle in range(stay[4], stay[0])}
        return late

    def charge(self, cycle, resident, lives, late, windows):
        """The state and the line that one cycle of a SIMD goes to, and whether it passed through a barrier."""
        if covering := [window for window in windows if window[0] <= cycle < window[1]]:
            return "matrix", min(covering)[2], False

        def next_issue(wave):
            life, at = lives[id(wave)], cycle
            while at in life and life[at][0] != "issue":
                at += 1
            return at

        wave = min(resident, key=lambda wave: (next_issue(wave), wave.begin, wave.slot))
        last = late.get((id(wave), cycle), wave)
        is_passed_on = last is not wave and cycle in lives[id(last)]
        return *lives[id(last if is_passed_on else wave)][cycle], is_passed_on

    def each_cycle(self):
        """The engine, SIMD and cycle; its line and cause; and whether it passed through a barrier."""
        for se in {wave.se for wave in self.waves}:
            waves = [wave for wave in self.waves if wave.se == se]
            worked_out = {id(wave): self.life_of(wave) for wave in waves}
            lives = {key: life for key, (life, _) in worked_out.items()}
            late = self.late_waves([stay for _, stays in worked_out.values() for stay in stays])
            for simd in range(2):
                own = [wave for wave in waves if wave.simd == simd]
                windows = [
                    (time + stall, time + stall + NOMINAL[self.kinds[line][0]], line)
                    for wave in own
                    for time, _, stall, _, line in wave.instructions
                    if self.kinds[line][0] in NOMINAL
                ]
                for cycle in {cycle for wave in own for cycle in lives[id(wave)]}:
                    resident = [wave for wave in own if cycle in lives[id(wave)]]
                    state, line, is_passed_on = self.charge(cycle, resident, lives, late, windows)
                    cause = f"{self.kinds[line][1]}_{state}" if state in ("issue", "stall", "wait") else state
                    yield se, simd, cycle, line, cause, is_passed_on

    def charges(self):
        """Cycles, and those through barriers, by line and cause."""
        cycles, through = Counter(), Counter()
        for *_, line, cause, is_passed_on in self.each_cycle():
            cycles[line, cause] += 1
            through[line, cause] += is_passed_on
        return cycles, +through

    def occupied_cycles(self):
        return len({(wave.se, wave.simd, cycle) for wave in self.waves for cycle in range(wave.begin, wave.end)})

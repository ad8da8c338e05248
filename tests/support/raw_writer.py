"""Writes raw thread traces, token by token. Tokens are given with their cycle, in any order."""

import re
import subprocess
from pathlib import Path

SMEM, SALU, VMEM, FLAT, LDS, VALU, JUMP, NEXT, IMMED, CONTEXT, MESSAGE = range(1, 12)
GREETING, CODE_CHANNEL, CLOCK_CHANNEL = 0x434F5200, 0xC342, 0xC343
CLANG, OBJDUMP = "clang-22", "llvm-objdump-22"


class Trace:
    def __init__(self):
        self.tokens = []

    def add(self, cycle, word, bits):
        self.tokens.append((cycle, word, bits))

    def load(self, number, address, size=1 << 20, cycle=0):
        words = [GREETING] * (not self.tokens)
        words += [0x204, address & 0xFFFFFFFF, 0x304, address >> 32, 0x104, size, 0x404, 0, 4, number << 2 | 2]
        for word in words:
            self.write(cycle, CODE_CHANNEL, word)

    def dispatch(self, entry, cycle=0, threads=256, vgprs=8, lds_units=0, queue=0):
        registers = {7: threads, 8: 1, 9: 1, 12: entry >> 8 & 0xFFFFFFFF, 13: entry >> 40}
        for number, value in (registers | {0x12: vgprs // 8 - 1, 0x13: lds_units << 15}).items():
            self.set_up(cycle, number, value, queue)
        self.launch(cycle, queue)

    def save(self, folder, se=0, dispatch=1, prefix="7", agent=5):
        path = Path(folder) / f"{prefix}_{agent}_shader_engine_{se}_{dispatch}.att"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(self))
        return path


class Gfx9(Trace):
    """A place is (CU, SIMD, slot). Cycles are multiples of 4."""

    KINDS = {SMEM: 0, SALU: 1, VMEM: 2, FLAT: 14, LDS: 6, VALU: 5, JUMP: 12, NEXT: 13, MESSAGE: 15}
    SETS_PC, ENTERS_TRAP = 7, 29

    def __init__(self, cu=1, generation=5):
        super().__init__()
        self.header = 0x11 | generation << 13 | 15 << 16 | cu << 20

    def write(self, cycle, register, word):
        self.add(cycle, 0x8C82 | register << 16 | word << 32, 64)

    def set_up(self, cycle, register, word, queue=0):
        self.add(cycle, 0x8F ^ queue << 5 | register << 9 | word << 16, 48)

    def launch(self, cycle, queue=0):
        self.set_up(cycle, 0, 1, queue)

    def flush(self, cycle):
        self.set_up(cycle, 0x7F, 7)

    def clock_pair(self, cycle, ticks):
        for word in (5, ticks & 0xFFFFFFFF, ticks >> 32, ticks & 0xFFFFFFFF):
            self.write(cycle, CLOCK_CHANNEL, word)

    @staticmethod
    def position(place):
        return place[0] << 6 | place[2] << 10 | place[1] << 14

    def start(self, cycle, place, count=64, queue=0):
        self.add(cycle, 3 | self.position(place) | queue << 16 | count << 22, 32)

    def end(self, cycle, place):
        self.add(cycle, 6 | self.position(place), 16)

    def data(self, cycle, place, value):
        self.add(cycle, 12 | self.position(place) | value << 16, 48)

    def sample(self, cycle, cu, bank, values):
        self.add(cycle, 14 | cu << 6 | bank << 10 | sum(value << 12 + 13 * i for i, value in enumerate(values)), 64)

    def notice(self, cycle, number):
        self.add(cycle, number << 13, 16)

    def lose_data(self, cycle):
        self.notice(cycle, 2)

    def issue(self, cycle, place, status):
        self.add(cycle, 13 | place[1] << 5 | status << 8 + 2 * place[2], 32)

    def instruction(self, cycle, place, kind):
        self.add(cycle, 10 | place[2] << 5 | place[1] << 9 | kind << 11, 16)

    def new_address(self, cycle, place, address):
        self.add(cycle, 11 | place[2] << 5 | place[1] << 9 | address >> 2 << 16, 64)

    def row(self, place, time, category, stall=0):
        """It lasts its stall and 4 cycles. A wait begins where the row before it ends, whatever `time` is."""
        if category == IMMED:
            return self.issue(time + stall, place, 3)
        if stall:
            self.issue(time, place, 1)
        self.issue(time + stall, place, 2)
        return self.instruction(time + stall, place, self.KINDS[category])

    def __bytes__(self):
        out, now = bytearray(self.header.to_bytes(8, "little")), 0
        for cycle, word, bits in sorted(self.tokens, key=lambda token: token[0]):
            steps, now = (cycle - now) // 4, cycle
            while steps > 1:
                out += (min(steps, 255) << 4).to_bytes(2, "little")
                steps -= min(steps, 255)
            out += (word | steps << 4).to_bytes(bits // 8, "little")
        return bytes(out + bytes(-(len(out) - 8) % 32))


class Rdna(Trace):
    """A place is (WGP, SIMD, slot). WGP 0 and SIMD 0 are traced."""

    CODES = {SALU: 0, SMEM: 1, JUMP: 3, NEXT: 4, MESSAGE: 9, FLAT: 30, VMEM: 47, LDS: 41}
    CALL, TRAP, BARRIER, TRAP_RETURN = 5, 6, 19, 117

    def __init__(self, generation, has_mute_barriers=False):
        super().__init__()
        self.generation, self.is_new = generation, generation == 12
        self.header = 0x11 | generation - 8 << 7 | 6 << 28 | has_mute_barriers << 59

    def write(self, cycle, register, word):
        self.add(cycle, 9 | register << 16 | word << 32, 64)

    def set_up(self, cycle, register, word, queue=0):
        self.add(cycle, 0x8009 | queue << 7 | register << 16 | word << 32, 64)

    def launch(self, cycle, queue=0):
        self.add(cycle, 0x71 | queue << 14 | 6 << 18, 64)

    def clock(self, value, is_reading=False, is_loss=False):
        if self.generation == 10:
            return 1 | (2 if is_reading else 1) << 14 | value << 16, 64
        return 1 | is_reading << (7 if self.is_new else 9) | is_loss << 8 | value << 12, 64 if self.is_new else 48

    def clock_pair(self, cycle, ticks):
        self.add(cycle, *self.clock(ticks, is_reading=True))

    def status(self, cycle, bit):
        self.add(cycle, 0x51 | 1 << bit, 24)

    def lose_data(self, cycle):
        return self.status(cycle, 16) if self.generation == 10 else self.add(cycle, *self.clock(0, is_loss=True))

    def start(self, cycle, place, code=127):
        self.add(cycle, 12 | place[1] << 8 | place[0] << 10 | place[2] << (15 if self.is_new else 13) | code << 25, 32)

    def end(self, cycle, place):
        self.add(cycle, 21 | place[1] << 9 | place[0] << 11 | place[2] << 15, 20)

    def data(self, cycle, place, value, is_immediate=False):
        fields = place[1] << 9 | place[0] << 11 | place[2] << 15 | value << 20
        prefix = (0x46 if self.is_new else 0x16) if is_immediate else 6
        self.add(cycle, prefix | fields << 2 * self.is_new, (28 if is_immediate else 52) + 4 * self.is_new)

    def operation(self, cycle, place, code):
        self.add(cycle, 2 | (place[2] << 7 | code << 12) << (not self.is_new), 20)

    def new_address(self, cycle, place, address):
        self.add(cycle, 0x21 | place[2] << 11 | address >> 2 << 16, 72 if self.is_new else 64)

    def row(self, place, time, category, stall=0):
        """It lasts its stall and 1 cycle. A wait begins where the row before it ends, whatever `time` is."""
        if category == IMMED:
            return self.add(time + stall, 13 | place[2] << 7, 12)
        if stall:
            self.add(time + (not self.is_new), 20 | 256 << place[2], 24)
        if category == VALU:
            return self.add(time + stall, 3 | place[2] << 7, 12)
        return self.operation(time + stall, place, self.CODES[category])

    def __bytes__(self):
        digits, now = [f"{self.header:016x}"[::-1]], 0
        for cycle, word, bits in sorted(self.tokens, key=lambda token: token[0]):
            gap, now = cycle - now, cycle
            if gap:
                delay = (8 | gap - 4 << 4, 8) if 4 <= gap < 20 else (0x51 | gap << 7, 24) if gap < 512 else None
                value, length = delay or self.clock(gap)
                digits.append(f"{value:0{length // 4}x}"[::-1])
            digits.append(f"{word:0{bits // 4}x}"[::-1])
        text = "".join(digits)
        return bytes.fromhex((text + "0" * (-len(text) % 64))[::-1])[::-1]


def compile_hip(source, gpu, output, *flags):
    words = [CLANG, "-x", "hip", "--offload-device-only", "--no-gpu-bundle-output", f"--offload-arch={gpu}"]
    words += ["-nogpulib", "-nogpuinc", "-fuse-cuid=none", "-O2", *flags, source.name, "-o", output]
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(words, cwd=source.parent, check=True)


def disassemble(path):
    """By symbol, the address and text of each instruction, as LLVM has them."""
    listing = subprocess.run([OBJDUMP, "-d", "-z", path], capture_output=True, text=True, check=True).stdout
    functions, rows = {}, []
    for symbol, text, address in re.findall(r"(?m)^\w+ <(.+)>:$|^\t(.*?) *// ([0-9A-F]+):", listing):
        if symbol:
            rows = functions[symbol] = []
        else:
            rows.append((int(address, 16), text))
    return functions


def category_of(text, generation=9):
    """Of the row that it leaves, if any. A branch is taken."""
    silent = r"s_delay_alu|s_wait_alu|s_endpgm" if generation > 9 else "$"
    rules = {
        None: silent,
        JUMP: r"s_c?branch",
        VALU: r"v_",
        MESSAGE: r"s_ttracedata|s_endpgm|s_barrier|s_sendmsg",
        IMMED: r"s_wait|s_nop|s_clause|s_set_inst|s_inst_prefetch",
        SMEM: r"s_load",
        SALU: r"s_",
        LDS: r"ds_",
        FLAT: r"flat_|global_|scratch_" if generation == 9 else r"flat_",
        VMEM: r"",
    }
    return next(category for category, pattern in rules.items() if re.match(pattern, text))

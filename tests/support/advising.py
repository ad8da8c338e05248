"""Small synthetic kernels, and what advise finds in them."""

from support.builder import in_turn, listing, write_trace
from support.harness import CommandTest

TIME = 1000
LOAD, STORE = "global_load_dword v0, v1, off", "global_store_dword v1, v0, off"
VM_WAIT, LGKM_WAIT = "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"
SCALAR, FILLER, END = "s_load_dwordx2 s[4:5], s[0:1], 0x0", "s_add_u32 s2, s2, 1", "s_endpgm"
MATRIX = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]"


def waited(load, wait, cycles):
    return [(load, 0, 4), (wait, cycles, cycles)]


def branch(opcode, origin, target):
    """Between two lines of a listing, where each instruction takes one word."""
    return f"{opcode} {(target - origin - 1) & 0xFFFF}"


class Advising(CommandTest):
    count = 0

    def trace(self, waves, code, **settings):
        self.count += 1
        return write_trace(self.folder / f"t{self.count}", waves, code, **settings)

    def kernel(self, steps, others=(), **settings):
        """One wave of 1000 cycles. Each step is (text, stall, duration), and runs once."""
        steps = [*steps, (FILLER, 0, TIME - 4 - sum(step[2] for step in steps)), (END, 0, 4)]
        wave = in_turn(0, [(line, *step[1:]) for line, step in enumerate(steps, 1)])
        return self.trace([wave, *others], listing(*(step[0] for step in steps)), **settings)

    def looping(self, body, times=8, before=(), after=(), others=(), **settings):
        """One wave that goes round `body` and a branch. Each step is (text, stall, duration)."""
        first, last = len(before) + 1, len(before) + len(body) + 1
        steps = [*before, *body, (branch("s_cbranch_scc1", last, first), 0, 4), *after, (END, 0, 4)]
        numbered = [(line, *step[1:]) for line, step in enumerate(steps, 1)]
        wave = in_turn(0, numbered[: first - 1] + numbered[first - 1 : last] * times + numbered[last:])
        return self.trace([wave, *others], listing(*(step[0] for step in steps)), **settings)

    def found(self, rule, trace, *words):
        report = self.json("advise", trace, *words)
        self.assertEqual([row for row in report["unjudged"] if row["status"] == "failed"], [])
        row = next((row for row in report["rows"] if row["rule"] == rule), None)
        figures = {row["name"]: row["value"] for row in report["figures"] if row["rule"] == rule}
        return row and {**row, **figures}

    def assert_boundary(self, rule, share, firing, missing):
        self.assertAlmostEqual(self.found(rule, firing)["share"], share)
        self.assertIsNone(self.found(rule, missing))

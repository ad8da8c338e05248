"""What diff says was changed. All captures here are synthetic."""

import random
import re

from support.advising import FILLER, LOAD, MATRIX, VM_WAIT, Advising
from support.builder import in_turn

OPCODES = ["add", "sub", "mul", "min", "max", "subrev", "ldexp"]
BODY = [
    LOAD,
    "global_load_dwordx2 v[2:3], v1, off",
    *(f"v_{name}_f32_e32 v{4 + i}, v{5 + i}, v9" for i, name in enumerate(OPCODES)),
    "ds_read_b128 v[12:15], v4",
    "s_waitcnt vmcnt(1)",
    MATRIX,
    "s_waitcnt lgkmcnt(0)",
    FILLER,
    "ds_write_b32 v4, v5",
]


class Changes(Advising):
    def of(self, texts, **settings):
        return self.looping([(text, 0, 4) if isinstance(text, str) else text for text in texts], **settings)

    def changes(self, before, after):
        rows = self.json("diff", self.of(before), self.of(after))["changes"]
        return [(row["kind"], row["text"], row["before_line"], row["after_line"]) for row in rows]

    def test_each_seeded_edit_is_named(self):
        for seed in range(10):
            chance = random.Random(seed)
            body = chance.sample(BODY, len(BODY))
            at = chance.randrange(len(body))
            rest, wait = body[:at] + body[at + 1 :], body.index("s_waitcnt vmcnt(1)")
            to = chance.choice([other for other in range(len(body)) if abs(other - at) > 1])
            for after, expected in (
                (rest, ("removed", body[at], at + 1, None)),
                ([*rest[:to], body[at], *rest[to:]], ("moved", body[at], at + 1, to + 1)),
                ([*body[:at], "s_nop 3", *body[at:]], ("added", "s_nop 3", None, at + 1)),
                ([*body[:wait], VM_WAIT, *body[wait + 1 :]], ("changed", VM_WAIT, wait + 1, wait + 1)),
            ):
                self.assertEqual(self.changes(body, after), [expected], seed)

    def test_a_width_or_a_cache_flag_is_a_change(self):
        for text in ("global_load_dwordx4 v[16:19], v1, off", LOAD + " nt"):
            self.assertEqual(self.changes(BODY, [text, *BODY[1:]]), [("changed", text, 1, 1)])

    def test_other_registers_and_other_times_are_no_change(self):
        renamed = [
            re.sub(r"(?<=[ :\[vsa])\d+(?=[]:,])|(?<= v)\d+$", lambda n: str(int(n[0]) + 32), text) for text in BODY
        ]
        self.assertNotEqual(renamed, BODY)
        self.assertEqual(self.changes(BODY, [(text, 0, 12) for text in renamed]), [])

    def test_like_instructions_are_one_row(self):
        (row,) = self.json("diff", self.of(BODY[:9]), self.of([*BODY[:9], *["s_nop 0"] * 5]))["changes"]
        self.assertEqual((row["kind"], row["count"], row["cycles"]), ("added", 5, 8 * 5 * 4))

    def test_a_wait_has_the_time_that_it_held_waves_up(self):
        before, after = self.of([LOAD, (VM_WAIT, 600, 600), FILLER]), self.of([LOAD, FILLER])
        (row,) = self.json("diff", before, after)["changes"]
        self.assertEqual((row["kind"], row["text"], row["cycles"]), ("removed", VM_WAIT, -8 * 600))
        self.assertRegex(self.sqttlua("diff", before, after).stdout, r"(?s)^[^\n]*It is faster.*changes:.*causes:")
        self.assertIn("It is slower", self.sqttlua("diff", after, before).stdout)

    def test_a_load_that_moved_has_the_waiting_that_it_saved(self):
        before = self.of([(FILLER, 0, 200), MATRIX, LOAD, (VM_WAIT, 600, 600)])
        (row,) = self.json("diff", before, self.of([LOAD, (FILLER, 0, 200), MATRIX, (VM_WAIT, 400, 400)]))["changes"]
        self.assertEqual((row["kind"], row["text"]), ("moved", LOAD))
        self.assertAlmostEqual(row["cycles"], -8 * 200, delta=8 * 32)

    def test_counted_waits_and_other_figures_are_said_in_words(self):
        counted, far = "s_waitcnt vmcnt(1)", "global_load_dword v99, v1, off"
        text = self.sqttlua("diff", self.of([VM_WAIT, LOAD, LOAD]), self.of([counted, LOAD, counted, far])).stdout
        self.assertIn("one wait for all loads became 2 counted waits", text)
        self.assertIn("2 → 100 vector registers", text)

    def test_loops_are_compared_for_equal_work(self):
        def iteration(before, after):
            (row,) = self.json("diff", before, after, "--by=instruction")["iterations"]
            return row["before"], row["after"], row["after_iterations"]

        large, small = [(MATRIX, 0, 32)] * 2 + [(FILLER, 0, 32)], [(MATRIX, 0, 32), (FILLER, 0, 32)]
        self.assertEqual(iteration(self.of(large), self.of(small, times=16)), (100, 136, 2))
        self.assertEqual(iteration(self.of([(FILLER, 0, 96)]), self.of([(FILLER, 0, 56)], times=16)), (100, 120, 2))

    def test_with_waves_absent_the_edit_is_named_and_its_effect_is_missing(self):
        damaged = self.of(BODY[1:], others=[in_turn(0, [(1, 0, 4)], slot=1)])
        (damaged / "se0_sm0_sl1_wv0.json").unlink()
        report = self.json("diff", self.of(BODY), damaged, "--by=instruction")
        self.assertEqual([(row["kind"], row["cycles"]) for row in report["changes"]], [("removed", None)])
        self.assertEqual({row["after"] for row in report["rows"]}, {None})
        self.assertEqual([row["text"][:6] for row in report["warnings"] if row["what"] == "damage"], ["after,"])

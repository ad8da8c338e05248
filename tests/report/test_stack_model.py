"""Random marker words against a naive model of the stacks, and each kind of threaded work against one thread."""

import gzip
import random
from collections import Counter

from support.builder import EXIT, Wave, costs_of, enter, point, write_trace
from support.harness import CommandTest

SCOPES, POINT, DATUM, UNKNOWN = (1, 2, 3), 4, 5, 9
PAYLOAD_WORDS, TRAP = 3, 2
KERNELS = ("first", "second")
FUNCMAP = f"U:1:s1\nU:2:s2\nF:3:s3\nP:4:p\nP:5:d\nR:5:extra_payload_count={PAYLOAD_WORDS}\nK:first\nK:second\n"
WORDS = [*(enter(n) | leaves for n in SCOPES for leaves in (0, EXIT)), *[EXIT] * 5, point(POINT), point(DATUM)]


def random_waves(chance, count, length):
    waves, free_from = [], Counter()
    for _ in range(count):
        place = tuple(chance.randrange(2) for _ in range(4))
        time = begin = free_from[place] + chance.randrange(1, 9)
        words = []
        for _ in range(chance.randrange(length)):
            time += chance.randrange(4)
            dice = chance.random()
            word = enter(UNKNOWN) if dice < 0.01 else 0 if dice < 0.02 else chance.choice(WORDS)
            words.append((time, word, TRAP if dice > 0.98 else 0))
        free_from[place] = time + chance.randrange(1, 9)
        waves.append(Wave(begin, free_from[place], words, None, *place, chance.choice((1, 2))))
    return waves


def model(waves, whole_wave):
    """The cycles and the calls of each stack, and the damage, one word at a time."""
    cycles, calls, damage = Counter(), Counter(), Counter()
    for wave in waves:
        stack, since, awaited = ["code_object_2", KERNELS[wave.kernel - 1]], wave.begin, 0
        for time, word, flags in wave.words:
            if flags & TRAP:
                continue
            if awaited:
                awaited -= 1
            elif word == point(DATUM):
                awaited = PAYLOAD_WORDS
            elif word & 3:
                if len(stack) > 2 or whole_wave:
                    cycles[";".join(stack)] += time - since
                since = time
                if word & EXIT:
                    damage["unmatched-exit"] += len(stack) == 2
                    stack = stack[: max(2, len(stack) - 1)]
                if word & 2:
                    stack.append(f"s{word >> 2}" if word >> 2 in SCOPES else f"event#{UNKNOWN}")
                    calls[stack[-1]] += 1
        if whole_wave and any(not flags & TRAP for _, _, flags in wave.words):
            cycles[";".join(stack)] += wave.end - since
        damage.update({"open-scope": len(stack) - 2, "payload-cut-short": awaited > 0})
    return +cycles, calls, +damage


class Stacks(CommandTest):
    def check(self, capture, waves, *words):
        for whole_wave in (False, True):
            self.assertEqual(self.folded(capture, *words, *["--whole-wave"] * whole_wave), model(waves, whole_wave)[0])
        _, calls, damage = model(waves, False)
        report = self.json("-e", "capture:stacks():frames():where { name = { match = '[%d]$' } }", capture, *words)
        self.assertEqual({row["name"]: row["calls"] for row in report["rows"] if row["calls"]}, calls)
        self.assertEqual({row["name"]: row["count"] for row in report["diagnostics"] if row["name"] in damage}, damage)
        self.assertEqual({row["name"]: row["calls"] for row in self.json("scopes", capture, *words)["rows"]}, calls)

    def test_small_captures(self):
        for seed in range(12):
            with self.subTest(seed):
                waves = random_waves(random.Random(seed), 60, 10 + 30 * seed)
                write_trace(self.folder / f"{seed}/ui", waves, kernels=KERNELS, funcmap=FUNCMAP, indent=seed % 3)
                self.check(str(seed), waves)
                self.check(str(seed), [wave for wave in waves if wave.simd == 1], "--simd=1")

    def test_any_number_of_threads_gives_the_same_bytes(self):
        waves = random_waves(random.Random(99), 1500, 200)
        write_trace(self.folder / "c/ui", waves, kernels=KERNELS, funcmap=FUNCMAP)
        self.check("c", waves, "-j4")
        for words in (["perfetto", "-o", "-"], ["html"], ["-e", "capture:scopes()", "--format=csv"]):
            outputs = {self.sqttlua(*words, "c", f"-j{jobs}").stdout for jobs in (1, 2, 7)}
            self.assertEqual(len(outputs), 1, words)


class Threads(CommandTest):
    def test_long_tables_and_gzip_are_the_same_from_their_threads(self):
        code = "local t = {} for i = 1, 1e5 do t[i] = { n = i, s = 'x' .. i % 7 } end return sqtt.table(t)"
        self.sqttlua("-e", code, "-o", "long.csv")
        expected = "n,s\n" + "".join(f"{n},x{n % 7}\n" for n in range(1, 100_001))
        self.assertEqual((self.folder / "long.csv").read_text(), expected)
        for length in (0, 1 << 18, (1 << 18) + 1, len(expected)):
            self.sqttlua("-e", f"io.write(sqtt.gzip(sqtt.read_file('long.csv', 0, {length})))", "-o", "long.gz")
            self.assertEqual(gzip.decompress((self.folder / "long.gz").read_bytes()).decode(), expected[:length])

    def test_many_wave_files_on_any_number_of_threads_and_from_the_cache(self):
        chance = random.Random(5)
        waves = [
            Wave(
                100 * n,
                100 * n + 90,
                instructions=[(100 * n + 20 * i, 6, 2, chance.randrange(4, 20), 1) for i in range(4)],
            )
            for n in range(700)
        ]
        write_trace(self.folder / "c/ui", waves, code=[("; k", ""), ("s_nop 0", "")])
        code = (
            "local t = capture:instructions() print(t:sum 'duration', t:sum 'duration', capture:waves():sum 'latency')"
        )
        for jobs in ("-j1", "-j5"):
            self.assertEqual(self.sqttlua("-e", code, "c", jobs).stdout.split(), [str(costs_of(waves)[1][1])] * 3)

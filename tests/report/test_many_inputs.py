"""Many inputs: shards and merge, --per-input and --keep-going."""

import gzip
import shlex
import shutil

from support.builder import EXIT, Wave, enter, write_trace
from support.harness import EXAMPLE, SQTTLUA, CommandTest


class Many(CommandTest):
    def rank(self, number, markers=False):
        """One file name in two folders, so that a shard alone would shorten it otherwise."""
        code = [("; _Z4gemmPfi", ""), ("s_nop 0", f"/src/{'ab'[number % 2]}/k.h:7 -> /src/gemm.hip:{number % 3}")]
        words = [(1, enter(1)), (2 + number, EXIT)] if markers else []
        waves = [Wave(0, 500, words, [(0, 2, number, 10 * (number + 1), 1)])]
        return write_trace(self.folder / f"job/rank{number}/ui", waves, code, funcmap="U:1:work\n" if markers else None)

    def assert_shards_add_up(self, count, report, *words, merging=()):
        command = shlex.join([str(SQTTLUA), report, "job", *words]) + f" --shard {{}}/{count} -o part{{}}"
        self.run_program("parallel", "--will-cite", command, ":::", *range(1, count + 1))
        self.sqttlua("merge", *(f"part{i}" for i in range(count, 0, -1)), *merging, "-o", "merged")
        self.sqttlua(report, "job", *words, "-o", "whole")
        self.assertGreater((self.folder / "whole").stat().st_size, 20)
        self.assertEqual((self.folder / "merged").read_bytes(), (self.folder / "whole").read_bytes())

    def test_four_shards_merge_to_the_bytes_of_one_run(self):
        for number in range(9):
            self.rank(number)
        for words in (["folded"], ["folded", "--isa"], ["pprof"], ["pprof", "--isa", "--metric=latency"]):
            with self.subTest(words):
                self.assert_shards_add_up(4, *words)
        self.assert_shards_add_up(4, "folded", "--counts", merging=["--folded-form=counts"])

    def test_shards_agree_on_markers_that_only_one_has_and_may_be_empty(self):
        self.rank(0), self.rank(1, markers=True), self.rank(2)
        self.assert_shards_add_up(4, "folded")
        self.assertTrue((self.folder / "merged").read_text().endswith(";work 2\n"))
        self.assert_shards_add_up(4, "pprof")
        self.assert_shards_add_up(4, "folded", "--metric=stall")

    def test_a_share_does_not_depend_on_the_order_of_inputs(self):
        ranks = [self.rank(number) for number in range(5)]
        for inputs in (ranks, ranks[::-1]):
            shares = [
                sorted(row["domain"] for row in self.json("waves", *inputs, f"--shard={i}/2")["rows"]) for i in (1, 2)
            ]
            self.assertEqual(shares, [["rank0/ui", "rank2/ui", "rank4/ui"], ["rank1/ui", "rank3/ui"]])

    def test_a_shard_does_not_mind_the_damage_of_another(self):
        self.rank(0)
        (self.rank(1) / "code.json").write_text("{")
        self.assertEqual(self.sqttlua("folded", "job", "--shard=1/2").stderr, "")
        self.assertIn("code.json", self.refusal("folded", "job", "--shard=2/2"))

    def test_wrong_shards_are_refused(self):
        for shard in ("0/4", "5/4", "1", "1/0", "a/b", "1/99999999999999999999"):
            for more in ([], ["--per-input"]):
                self.assertIn("I from 1 to N", self.refusal("folded", EXAMPLE, "--shard", shard, *more, status=2))
        self.assertIn("trace folders", self.refusal("folded", self.write("f.folded", "a 1\n"), "--shard=1/2"))

    def test_merge_refuses_what_it_cannot_add(self):
        self.sqttlua("pprof", EXAMPLE, "-o", "good")
        self.sqttlua("pprof", self.write("lines", "a 1\n"), "-o", "counts")
        packed = (self.folder / "good").read_bytes()
        (self.folder / "cut").write_bytes(packed[:-9])
        (self.folder / "broken").write_bytes(gzip.compress(gzip.decompress(packed)[:-3]))
        for name, cause in [
            ("cut", "cut short"),
            ("broken", "damaged"),
            ("lines", "one kind"),
            ("counts", "holds"),
            ("absent", "No such"),
        ]:
            self.assertRegex(self.refusal("merge", "good", name), f"{name}.*{cause}")
        self.assertIn("twice", self.refusal("merge", "good", "good", status=2))

    def test_per_input_shows_the_slow_rank(self):
        names = [str(self.rank(number).parent.relative_to(self.folder)) for number in range(3)]
        expected = [(name, 10 * (number + 1)) for number, name in enumerate(names)]
        report = self.json("hotspots", *names, "--per-input")
        for table in ("rows", "inputs"):
            self.assertEqual([(row["input"], row["cycles"]) for row in report[table]], expected)
        stacks = self.folded(*names, "--per-input")
        self.assertEqual(sorted((stack.split(";")[0], weight) for stack, weight in stacks.items()), expected)
        self.assertEqual(list(self.folded(*names, "--per-input", "--shard=2/3").values()), [20])
        self.assertIn("does not take", self.refusal("perfetto", *names, "--per-input", status=2))

    def test_keep_going_names_the_damaged_inputs_and_uses_the_rest(self):
        good, damaged = self.rank(0), self.rank(1)
        shutil.make_archive(self.folder / "cut", "gztar", damaged)
        (self.folder / "cut.tar.gz").write_bytes((self.folder / "cut.tar.gz").read_bytes()[:40])
        (self.folder / "empty").mkdir()
        for bad in ("cut.tar.gz", "empty", "absent"):
            for more in ([], ["--per-input"]):
                self.assertIn(bad, self.refusal("folded", bad, good, *more))
                done = self.sqttlua("folded", bad, good, "--keep-going", *more)
                self.assertRegex(done.stderr, f"warning.*{bad}")
                self.assertTrue(done.stdout.endswith(" 10\n"))
                self.sqttlua("folded", bad, good, "--keep-going", "--strict", *more, status=1)
        self.assertIn("absent", self.refusal("folded", "empty", "absent", "--keep-going"))

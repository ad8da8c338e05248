"""With --no-source, no report can read the text of a source file."""

import base64
import gzip
import re
import shutil

from support.harness import ROOT, CommandTest

TEXT = "__builtin_amdgcn_s_barrier"
REPORT = "return { run = function(capture) return (%s):sources() end }"


def with_packed_parts(page):
    packed = re.findall(r"H4sI[A-Za-z0-9+/=]+", page)
    return page + "".join(gzip.decompress(base64.b64decode(part)).decode("latin-1") for part in packed)


class Withheld(CommandTest):
    def assert_withheld(self, *words):
        for option, is_shown in (([], True), (["--no-source"], False)):
            text = with_packed_parts(self.sqttlua(*words, *option).stdout)
            self.assertEqual(TEXT in text, is_shown, (words, option))

    def test_in_every_way_to_the_text(self):
        mine = self.write("mine.lua", REPORT % "capture")
        again = self.write("again.lua", REPORT % "capture:view { no_source = false }")
        raw = ROOT / "examples/raw"
        trace = self.copy_example()
        shutil.copy(raw / "gemm.hip", trace / "source_0_gemm.hip")
        (trace / "snapshots.json").write_text('{"/synthetic/gemm.hip": "source_0_gemm.hip"}')
        for capture in ([trace], [raw, "--source-dir", raw]):
            self.assert_withheld("html", *capture)
            self.assert_withheld("html", *capture, "--section=annotate")
            self.assert_withheld("html", *capture, "--section", mine)
            self.assert_withheld("annotate", *capture, "--source")
            self.assert_withheld(again, *capture, "--format=json")

"""The pages of the published captures, in Chromium."""

import os
import unittest
from pathlib import Path

from support.page import PageTest

DATA = os.environ.get("SQTTLUA_TEST_DATA")


@unittest.skipUnless(DATA, "SQTTLUA_TEST_DATA does not name the published captures")
class Published(PageTest):
    def write_published(self, archive):
        self.run_program("tar", "-xf", archive)
        capture = self.folder / archive.name.removesuffix(".tar.xz")
        self.write_page(capture)
        return capture

    def test_every_view_of_every_capture(self):
        for archive in [*sorted(Path(DATA).glob("real/*.tar.xz")), Path(DATA) / "raw/gfx12-gemm.tar.xz"]:
            with self.subTest(archive.name):
                capture = self.write_published(archive)
                self.assertLess((self.folder / "page.html").stat().st_size, 10e6)
                domains = self.rows("capture:domains():where { thread_trace = true }", capture)
                self.tour(capture, *(("--domain", domains[-1]["domain"]) if domains else ()))

    def test_the_spilling_load_is_one_click_from_the_first_screen(self):
        self.write_published(Path(DATA) / "real/gemm-starved.tar.xz")
        self.open()
        self.assertLess(self.with_text("instruction 1134", "#findings").rect["y"], 720)
        self.click("instruction 1134", "#findings")
        self.assertRegex(self.selected()["text"], "^scratch_load_dwordx4")
        self.assertRegex(self.text("#waits a"), "^1135  s_waitcnt")
        self.assertNotIn("left out", self.text("#remark"))

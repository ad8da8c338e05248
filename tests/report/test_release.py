"""What earlier releases stored still opens, and what their manuals showed still runs."""

import shutil

from support.harness import EXAMPLE, MARKER_CASES, ROOT, SQTTLUA
from support.snippets import SnippetTest

RELEASED = ROOT / "tests/data/released"
RELEASES = sorted(RELEASED.glob("*.*.*"))


class Release(SnippetTest):
    def test_stored_files_open_whole(self):
        expected = (MARKER_CASES / "nested/expected.folded").read_text()
        paths = sorted(RELEASED.glob("stored-*/*"))
        self.assertEqual(len(paths), 6)
        for path in paths:
            with self.subTest(path.name):
                self.assertEqual(self.sqttlua("folded", path, "--no-demangle", "--strict").stdout, expected)

    def test_the_scripts_of_each_manual(self):
        self.environment["PATH"] = f"{SQTTLUA.parent}:{self.environment['PATH']}"
        for release in RELEASES:
            folder = shutil.copytree(ROOT / "examples", self.folder / release.name / "examples").parent
            self.run_page(release / "manual.md", folder)

    def test_columns_are_only_added_at_the_end(self):
        for line in (line for release in RELEASES for line in (release / "columns.tsv").read_text().splitlines()):
            words, columns = line.split("\t")
            if "waits" in words:  # the upgrade step in CHANGELOG.md
                columns = columns.replace(",blocked", "").replace(",stall,", ",blocked,")
            with self.subTest(words):
                header = self.sqttlua(*words.split(), "--format=csv", cwd=ROOT).stdout.split("\n")[0]
                self.assertEqual(header.split(",")[: columns.count(",") + 1], columns.split(","))

    def test_the_embedding_example(self):
        lua = self.run_program("pkg-config", "--cflags", "--libs", "lua5.4").stdout.split()
        self.environment["LD_LIBRARY_PATH"] = str(SQTTLUA.parent)
        for release in RELEASES:
            flags = "-Werror", f"-I{ROOT}/include", f"-L{SQTTLUA.parent}", "-lsqttlua", *lua
            self.run_program("cc", release / "embed.c", *flags, "-o", "embed")
            self.assertIn("main loop", self.run_program("./embed", EXAMPLE).stdout)

"""A build from source on the libraries of a conda environment."""

import os

from support.harness import EXAMPLE, ROOT
from support.snippets import SnippetTest

LIBRARIES = ROOT / "build-tools/libraries"


class Conda(SnippetTest):
    def test_the_installed_program_uses_them_with_no_library_path(self):
        # From a copy, since CMake installs no path to a library that is inside the source tree.
        self.run_program("cmake", "-S", self.commit_working_tree(), "-B", "build", f"-DCMAKE_PREFIX_PATH={LIBRARIES}")
        self.run_program("cmake", "--build", "build", "--parallel", os.cpu_count())
        self.run_program("cmake", "--install", "build", "--prefix", "prefix")
        program = self.folder / "prefix/bin/sqttlua"
        linked = self.run_program("ldd", program).stdout
        for name in ("libelf", "libsqlite3", "libiconv"):
            self.assertIn(f"{LIBRARIES}/lib/{name}", linked)
        self.run_program("tar", "-caf", "capture.tar.zst", "-C", EXAMPLE.parent, "capture")
        for capture in ("capture.tar.zst", ROOT / "examples/raw"):
            words = ("folded", capture, "--objdump=none")
            self.assertEqual(self.run_program(program, *words).stdout, self.sqttlua(*words).stdout)

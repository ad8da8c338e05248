"""The portable archive, in a root folder that holds only it and glibc 2.28, as a user who is not root."""

import json
import os
import re
import shutil
import tarfile

import pexpect
from support.harness import EXAMPLE, ROOT, CommandTest

SYSROOT = ROOT / "build-portable/conda/x86_64-conda-linux-gnu/sysroot"
GLIBC = ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1")
NOBODY = 65534
SCRIPT = "return { run = function(capture) return capture:waves():group { by = 'se', waves = 'count' } end }"


class Portable(CommandTest):
    def setUp(self):
        super().setUp()
        self.root = self.folder / "root"
        [archive] = (ROOT / "dist").glob("*.tar.gz")
        with tarfile.open(archive) as members:
            members.extractall(self.root / "opt")
        [self.tree] = (self.root / "opt").iterdir()

    def enter_root(self):
        """The words that run the program there. `work` is its folder for inputs, outputs and temporary files."""
        (self.root / "lib64").mkdir()
        for name in GLIBC:
            shutil.copy(SYSROOT / "lib64" / name, self.root / "lib64")
        shutil.copytree(ROOT / "examples", self.root / "work")
        (self.root / "work").chmod(0o777)
        self.environment["TMPDIR"] = "/work"
        user = [f"--setuid={NOBODY}", f"--setgid={NOBODY}"] if os.geteuid() == 0 else ["--map-current-user"]
        return ["unshare", f"--root={self.root}", "--wd=/work", *user, f"/opt/{self.tree.name}/bin/sqttlua"]

    def test_every_kind_of_job_gives_what_the_ordinary_build_does(self):
        program, work = self.enter_root(), self.root / "work"
        (work / "mine.lua").write_text(SCRIPT)
        archives = [f"capture.tar.{ending}" for ending in ("gz", "xz", "zst")]
        for name in archives:
            self.run_program("tar", "-caf", name, "capture", cwd=work)
        shutil.make_archive(work / "capture", "zip", work, "capture")
        jobs = [
            ["advise", "capture"],
            ["advise", "raw", "--objdump=none"],
            ["roofline", "capture"],
            ["whatif", "capture"],
            ["folded", "raw", "--by=source"],
            ["sql", "SELECT class, sum(stall) FROM instructions GROUP BY 1", "capture"],
            ["mine.lua", "capture"],
            ["timeline", "host/trace.atp"],
            *(["folded", name] for name in (*archives, "capture.zip")),
        ]
        for words in jobs:
            printed = self.run_program(*program, *words).stdout
            self.assertEqual(
                printed, self.sqttlua(*words, cwd=work, env={**self.environment, "TMPDIR": str(work)}).stdout, words
            )
            self.assertTrue(printed)
        self.run_program(*program, "html", "capture", "-o", "page.html")
        self.assertNotEqual((work / "page.html").stat().st_uid, 0)
        self.assertIn('id="index"', (work / "page.html").read_text())
        self.run_program(*program, "check", "capture", "--archive", "report.tar.zst")
        self.assertEqual(self.folded(work / "report.tar.zst", "--no-demangle"), self.folded(EXAMPLE, "--no-demangle"))

    def test_the_repl_edits_lines_on_a_terminal(self):
        program, *words = self.enter_root()
        environment = {**self.environment, "TERM": "xterm"}
        with pexpect.spawn(program, [*words, "-i", "capture"], env=environment, encoding="utf-8", timeout=60) as repl:
            repl.expect("> ")
            repl.sendline("1000 + #capture:wave\ts()")
            repl.expect("1,?064")

    def test_it_runs_through_a_link_from_any_folder(self):
        (self.folder / "sqttlua").symlink_to(self.tree / "bin/sqttlua")
        printed = self.run_program("./sqttlua", "waves", EXAMPLE, "--format=json").stdout
        self.assertEqual(len(json.loads(printed)["rows"]), 64)

    def test_nothing_needs_more_than_glibc_2_28(self):
        files = [path for folder in ("bin", "lib", "libexec") for path in (self.tree / folder).iterdir()]
        self.assertGreater(len(files), 10)
        for path in files:
            headers = self.run_program("objdump", "-p", path).stdout
            needed = set(re.findall(r"NEEDED +(\S+)", headers))
            self.assertLessEqual(needed, {*GLIBC, *(own.name for own in files)}, path)
            versions = re.findall(r"GLIBC_(\w+)\.?(\d*)", headers)
            self.assertLessEqual(max((int(major), int(minor)) for major, minor in versions), (2, 28), path)
            self.assertNotIn(os.fsencode(ROOT), path.read_bytes(), path)

    def test_each_library_has_its_licence_and_the_lgpl_ones_their_sources(self):
        folders = [path.name for path in (self.tree / "licences").iterdir() if any(path.rglob("*"))]
        covered_by = {"dw": "elfutils", "bz2": "bzip2", "z": "zlib"}
        for library in (self.tree / "lib").glob("libsqtt-*"):
            name = library.name.removeprefix("libsqtt-").split(".")[0]
            is_covered = any(covered_by.get(name, name) in folder for folder in folders)
            self.assertTrue(is_covered or name == "sqlite3", library.name)
        for name in ("elfutils", "nettle"):
            recipes = "".join(path.read_text() for path in (self.tree / "licences" / name).glob("recipe/*.yaml"))
            self.assertRegex(recipes, rf"://\S*{name}-\d[\d.]*\.tar")

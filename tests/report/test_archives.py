"""Captures in archives."""

import gzip
import io
import shutil
import signal
import subprocess
import tarfile

from support.harness import EXAMPLE, ROOT, SQTTLUA, CommandTest


class Archives(CommandTest):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "temporary"
        self.temporary.mkdir()
        self.environment["TMPDIR"] = str(self.temporary)

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def archive_with(self, name, data=b"{}", **attributes):
        with tarfile.open(self.folder / "c.tar.gz", "w:gz") as archive:
            archive.add(EXAMPLE, "capture")
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            for key, value in attributes.items():
                setattr(entry, key, value)
            archive.addfile(entry, io.BytesIO(data))
        return "c.tar.gz"

    def test_each_format_gives_the_output_of_the_folder_whatever_its_name(self):
        paths = [shutil.make_archive(self.folder / "c", kind, EXAMPLE) for kind in ("gztar", "xztar", "zip", "tar")]
        self.run_program("zstd", "-q", "c.tar", "-o", "renamed")
        for path in (*paths, "renamed"):
            for report in ("folded", "waves", "hotspots"):
                self.assertEqual(self.sqttlua(report, path).stdout, self.sqttlua(report, EXAMPLE).stdout, path)

    def test_single_gzipped_files_are_read(self):
        for report, path in (("timeline", ROOT / "examples/host/trace.atp"), ("funcmap", next(EXAMPLE.glob("*.out")))):
            (self.folder / (path.name + ".gz")).write_bytes(gzip.compress(path.read_bytes()))
            found, expected = (self.json(report, name)["rows"] for name in (path.name + ".gz", path))
            self.assertEqual([row["name"] for row in found], [row["name"] for row in expected])
            self.assertTrue(found)

    def test_entries_that_leave_the_archive_are_refused(self):
        outside = self.folder / "outside.json"
        for name in ("../outside.json", "capture/../../../outside.json", str(outside)):
            self.assertRegex(self.refusal("waves", self.archive_with(name)), "c.tar.gz.*outside.json")
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE):
            self.assertIn(
                "c.tar.gz", self.refusal("waves", self.archive_with("link", b"", type=kind, linkname="../outside.json"))
            )
        self.assertFalse(outside.exists())

    def test_expansion_has_a_limit(self):
        path = self.archive_with("capture/zeros.json", bytes(3 << 20))
        self.assertRegex(self.refusal("waves", path, "--max-unpacked-mb=2"), "c.tar.gz.*--max-unpacked-mb")
        self.sqttlua("waves", path, "--max-unpacked-mb=4")

    def test_a_cut_archive_is_named(self):
        path = self.folder / self.archive_with("note")
        path.write_bytes(path.read_bytes()[:-2000])
        self.assertIn("c.tar.gz", self.refusal("waves", path))

    def test_a_signal_leaves_no_temporary_file(self):
        code = "local _ = #capture:waves() io.stderr:write('ready\\n') while true do end"
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            words = [SQTTLUA, "-e", code, self.archive_with("note")]
            with subprocess.Popen(words, cwd=self.folder, env=self.environment, stderr=subprocess.PIPE) as child:
                self.assertEqual(child.stderr.readline(), b"ready\n")
                was_unpacked = any(self.temporary.iterdir())
                child.send_signal(number)
                self.assertNotEqual(child.wait(), 0)
            self.assertTrue(was_unpacked)
            self.assertEqual(list(self.temporary.iterdir()), [])

"""check recognises each fault that users have met, and the other reports survive it."""

import json
import shutil
import subprocess
import tarfile

from support.builder import EXIT, Wave, edit_json, enter, point, write_trace
from support.harness import EXAMPLE, ROOT, SQTTLUA, CommandTest

CODE = [("; _Z4gemmPfi", ""), ("s_nop 0", "k.hip:1"), ("s_endpgm", "k.hip:2")]
RAN = [(110, 9, 4, 4, 1), (120, 11, 0, 4, 2)]
FUNCMAP = "K:_Z4gemmPfi\nU:1:body\nP:2:note\nR:2:extra_payload_count=2\n"
STATS = '"CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source"\n'
STATS += '2,4100,"s_nop 0",1,4,4,10,""\n2,4104,"s_endpgm",1,{},0,6,""\n'
ELF = ROOT / "tests/data/objects/two_kernels.elf"


class Faults(CommandTest):
    def trace(self, *waves, **settings):
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        return write_trace(self.folder / "run/ui", list(waves), code=CODE, funcmap=FUNCMAP, **settings)

    def expect(self, status, check, advice):
        report = self.json("check", "run", status=0 if status == "note" else 3)
        found = [row for row in report["rows"] if row["check"] == check and row["status"] == status]
        self.assertTrue(found and advice in found[0]["detail"], report["rows"])
        for name in [line.split()[0] for line in self.sqttlua("--list").stdout.splitlines()]:
            for words in (
                ["-o-"],
                ["-o", "out.svg"] if name in ("occupancy", "fabric", "activity", "counters") else [],
            ):
                done = (
                    subprocess.run(
                        [SQTTLUA, name, "run", *words],
                        cwd=self.folder,
                        env=self.environment,
                        capture_output=True,
                        check=False,
                    )
                    if words
                    else None
                )
                self.assertTrue(not done or (done.returncode in (0, 1, 2, 3) and b".lua:" not in done.stderr), done)

    def test_a_whole_capture_passes_but_is_never_called_complete(self):
        report = self.json("check", EXAMPLE)
        self.assertEqual({row["status"] for row in report["rows"]}, {"ok", "note"})
        self.assertEqual(report["coverage"][0]["traced_cus"], "SE0/CU1 SE1/CU1")
        self.assertNotIn("complete", self.sqttlua("check", EXAMPLE).stdout)

    def test_a_run_that_decoded_to_nothing(self):
        trace = self.trace()
        self.expect("lost", "decoded-to-nothing", "--att-shader-engine-mask")
        shutil.rmtree(trace.parent)
        self.write("run/7_5_shader_engine_0_1.att", "")
        self.expect("lost", "unreadable-file", "the raw trace is empty")

    def test_a_choice_of_folders_does_not_blame_the_others_raw_traces(self):
        for dispatch in (1, 2):
            write_trace(self.folder / f"run/ui_output_agent_5_dispatch_{dispatch}", [Wave(100, 200, [], RAN)], CODE)
            self.write(f"run/7_5_shader_engine_0_{dispatch}.att", "")
        for words in (["--domain", "dispatch_2"], ["--shard", "2/2"]):
            report = self.json("check", "run", *words)
            self.assertEqual([row["domain"] for row in report["coverage"]], ["ui_output_agent_5_dispatch_2"])

    def test_a_target_cu_that_no_wave_reached(self):
        self.trace(Wave(100, 200, cu=3))
        self.expect("note", "target-cu-not-reached", "--att-target-cu")

    def test_a_marker_stream_that_was_cut(self):
        self.trace(Wave(100, 200, [(110, enter(1))]))
        self.expect("lost", "open-scope", "--att-buffer-size")
        self.trace(Wave(100, 200, [(110, point(2)), (111, 7)]))
        self.expect("lost", "payload-cut-short", "--att-buffer-size")

    def test_markers_from_a_cu_that_occupancy_does_not_know(self):
        self.trace(Wave(100, 200), Wave(None, None, [(110, enter(1)), (120, EXIT)], cu=5))
        self.expect("contradictory", "marker-without-launch", "CU5")

    def test_launches_and_retires_that_do_not_pair(self):
        self.trace(Wave(100, None), Wave(150, None))
        self.expect("lost", "launch-without-retire", "(2;")
        self.trace(Wave(None, 90), Wave(100, 200))
        self.expect("contradictory", "retire-without-launch", "cycle 90")

    def test_packet_loss(self):
        trace = self.trace(Wave(100, 200), layout="3.1")
        edit_json(
            trace / "occupancy.json", lambda document: document.update(events={"0": [{"kind": "event", "type": 6}]})
        )
        self.expect("lost", "packet-loss", "--att-buffer-size")

    def test_a_line_that_code_json_lacks(self):
        self.trace(Wave(100, 200, instructions=[*RAN, (130, 6, 0, 4, 9)]))
        self.expect("contradictory", "unknown-line", "two runs")

    def test_files_that_are_absent_or_damaged(self):
        wave_file = self.trace(Wave(100, 200, instructions=RAN)) / "se0_sm0_sl0_wv0.json"
        wave_file.write_text("{")
        self.expect("lost", "unreadable-file", wave_file.name)
        wave_file.unlink()
        self.expect("lost", "absent-file", wave_file.name)

    def test_totals_that_differ(self):
        trace = self.trace(Wave(100, 200, instructions=RAN))
        self.write("run/stats_ui.csv", STATS.format(4))
        self.assertEqual([row["latency"] for row in self.json("check", "run")["totals"]], [8, 8, 8])
        self.write("run/stats_ui.csv", STATS.format(5))
        self.expect("contradictory", "totals", "stats_ui.csv differs from the wave files on 1 instruction: s_endpgm")
        self.write("run/stats_ui.csv", STATS.format(4))

        def move_one_cycle(document):
            document["code"][1][7] += 1
            document["code"][2][7] -= 1

        edit_json(trace / "code.json", move_one_cycle)
        self.expect("contradictory", "totals", "code.json differs from the wave files on 2 instructions")


class Evidence(CommandTest):
    def test_a_code_object_and_its_bytes(self):
        # As llvm-readelf prints them.
        (row,) = self.json("check", ELF)["code_objects"]
        self.assertEqual(
            [row[name] for name in ("bytes", "architecture", "kernels", "functions", "funcmap_entries", "relocations")],
            [ELF.stat().st_size, "gfx950", 2, 2, 3, 0],
        )
        self.assertEqual(
            self.sqttlua("check", ELF, "--extract=.sqtt_funcmap").stdout, "K:_Z4fillPf\nK:_Z5scalePfi\nU:1:body\n"
        )
        self.sqttlua("check", ELF, "--extract=0x10:100", "-o", "bytes")
        self.assertEqual((self.folder / "bytes").read_bytes(), ELF.read_bytes()[16:116])
        self.assertIn("it has .note", self.refusal("check", ELF, "--extract=.data1"))
        self.assertIn("there are not 99999", self.refusal("check", ELF, "--extract=0:99999"))

    def test_the_archive_holds_the_manifest_and_its_files_and_no_source(self):
        trace = self.copy_example()
        (trace / "source_0_secret.hip").write_text("mine")
        (trace / "link.json").symlink_to(self.write("private.json", "{}"))
        expected = self.json("check", "capture", "--archive=bug.tar.gz")
        with tarfile.open(self.folder / "bug.tar.gz") as archive:
            manifest, members = (
                json.load(archive.extractfile("manifest.json")),
                {member.name: member.size for member in archive},
            )
        self.assertEqual(manifest, expected)
        del members["manifest.json"]
        self.assertEqual(members, {row["path"]: row["bytes"] for row in manifest["files"]})
        self.assertFalse([name for name in members if "secret" in name or "link" in name])
        self.assertEqual(self.folded("bug.tar.gz"), self.folded(EXAMPLE))
        self.assertIn("must end in", self.refusal("check", "capture", "--archive=bug.rar"))

    def packed(self, *words):
        self.sqttlua("check", *words, "--archive=bug.tar.gz", status=(0, 3))
        with tarfile.open(self.folder / "bug.tar.gz") as archive:
            return {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}

    def test_the_archive_holds_nothing_that_a_link_leads_out_to(self):
        trace = self.copy_example()
        before = self.packed("capture")
        code_object = next(trace.parent.glob("*.out")).read_bytes()
        for name, data in {
            "1_2_shader_engine_0_1.att": b"secret",
            "1_gfx942_code_object_id_9.out": code_object + b"secret",
            f"stats_{trace.name}.csv": (ROOT / "tests/fuzz/corpus/csv/stats").read_bytes() + b"secret",
            "1_kernel_trace.csv": (ROOT / "tests/fuzz/corpus/csv/kernels").read_bytes() + b"secret",
        }.items():
            self.write("private/file", "").write_bytes(data)
            (trace.parent / name).symlink_to("../private/file")
            files = self.packed("capture", "--keep-going")
            self.assertEqual(files.keys(), before.keys(), name)
            self.assertFalse([name for name, data in files.items() if b"secret" in data or b"private" in data], name)
            (trace.parent / name).unlink()
        (trace / "occupancy.json").unlink()
        (trace / "occupancy.json").symlink_to(self.write("private/file", '{"version": "secret"'))
        self.assertNotIn(b"secret", b"".join(self.packed("capture", "--keep-going").values()))
        del before["capture/ui_output_synthetic_dispatch_1/occupancy.json"]
        shutil.copytree(trace, self.folder / "private/ui_output_agent_1_dispatch_9")
        (trace.parent / "more").symlink_to("../private")
        self.assertEqual(self.packed("capture").keys(), before.keys())

    def test_the_archive_does_not_say_where_the_capture_lay(self):
        trace = self.copy_example()
        (trace / "se0_sm0_sl0_wv0.json").write_text("{")
        (trace / "se0_sm0_sl0_wv1.json").unlink()
        (self.folder / "link").symlink_to("capture")
        for path in (trace.parent, trace, self.folder / "link", f"../{self.folder.name}/capture"):
            files = self.packed(path, "--keep-going")
            manifest = files.pop("manifest.json").decode()
            self.assertNotIn(self.folder.name, manifest + "".join(files))
            self.assertIn("se0_sm0_sl0_wv1.json", manifest)
            self.assertEqual({row["path"] for row in json.loads(manifest)["files"]}, files.keys())

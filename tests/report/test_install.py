"""From a clone to an installed program, library and package, by the commands in the docs."""

import re
import shutil
import xml.etree.ElementTree as ET

import pexpect
from support.harness import EXAMPLE, ROOT
from support.snippets import SnippetTest

REPORT = "return { run = function(capture) return capture:waves():group { by = 'se', waves = 'count' } end }"

# The linker exports these if a library that is linked does.
LINKER_SYMBOLS = {"__bss_start", "_edata", "_end"}


class Installation(SnippetTest):
    def clone(self):
        self.run_program("git", "clone", "-q", self.commit_working_tree().as_uri(), "clone")
        return self.folder / "clone"

    def check_program(self, prefix):
        self.write("team.lua", REPORT)
        self.assertEqual(
            self.run_program(prefix / "bin/sqttlua", "team.lua", EXAMPLE, "--format=csv").stdout,
            "se,waves\n0,32\n1,32\n",
        )
        self.assertTrue((prefix / "share/man/man1/sqttlua.1").is_file())

    def check_exports(self, prefix):
        headers = "".join(path.read_text() for path in (prefix / "include/sqtt").iterdir())
        declared = set(re.findall(r"(?m)^SQTT_API [^(]*?(\w+)\(", headers))
        for flag, library in (("-D", "libsqttlua.so"), ("-g", "libsqttlua.a"), ("-D", "lua/5.4/sqtt.so")):
            symbols = self.run_program("nm", flag, "--defined-only", prefix / "lib" / library).stdout
            self.assertEqual(set(re.findall(r"(?m)^\w+ \w (\w+)", symbols)) - LINKER_SYMBOLS, declared, library)
        used = self.run_program("nm", "-u", prefix / "lib/libsqttlua.a").stdout.split()
        self.assertFalse({"exit", "_exit", "abort", "printf", "puts", "stdout", "stderr"} & set(used))

    def check_embedding(self, prefix):
        source = shutil.copytree(prefix / "share/doc/sqttlua/examples/embedding", self.folder / "embedding")
        with (source / "CMakeLists.txt").open("a") as project:
            project.write("add_executable(embed_static embed.c)\ntarget_link_libraries(embed_static sqttlua::static)\n")
        self.shell(f"cmake -B build -DCMAKE_PREFIX_PATH={prefix} && cmake --build build", source)
        for program in ("embed", "embed_static"):
            valgrind = ["valgrind", "-q", "--error-exitcode=9", "--leak-check=full", "--errors-for-leak-kinds=all"]
            printed = self.run_program(*valgrind, source / "build" / program, EXAMPLE).stdout
            self.assertRegex(
                printed, r"(?s)^records: 4742\nfuncmap: 11\n.* main loop\n.*waves: 64\nse,slow\n0,0\n1,\d+\nopcode: "
            )
            self.assertRegex(printed, r"(?s)\nopcode: s_barrier\n.*opcode: s_\w+\n.*rule: exposed-load\n")

    def check_completion(self, prefix):
        setups = {
            "bash --norc": f"source {prefix}/share/bash-completion/completions/sqttlua",
            "zsh -f": f"fpath+={prefix}/share/zsh/site-functions; autoload compinit; compinit -u",
        }
        for command, setup in setups.items():
            environment = {**self.environment, "TERM": "xterm", "PATH": f"{prefix}/bin:{self.environment['PATH']}"}
            with pexpect.spawn(command, env=environment, cwd=self.folder, encoding="utf-8", timeout=60) as shell:
                shell.sendline(setup + "; echo rea''dy")
                shell.expect("ready")
                shell.sendline(f"sqttlua fol\t{EXAMPLE} --by code-\t--metr\thi\t")
                shell.expect(rf"int\) {32 * 186}\r\n")

    def test_the_whole_way(self):
        clone = self.clone()
        self.shell("sh examples/demo.sh", clone)
        ET.parse(clone / "flamegraph.svg")
        self.run_page(ROOT / "docs/install.md", clone, leave_out=["python3 cmake/portable.py"])
        self.run_page(ROOT / "docs/embed.md", clone)
        [package] = (clone / "build").glob("*.deb")
        self.assertIn("liblua5.4-0", self.run_program("dpkg-deb", "--field", package, "Depends").stdout)
        self.run_program("dpkg-deb", "--extract", package, "unpacked")
        shutil.rmtree(clone)

        for prefix in (self.home / ".local", self.folder / "unpacked/usr"):
            self.check_program(prefix)
        self.check_exports(self.home / ".local")
        self.check_completion(self.home / ".local")
        self.check_embedding(self.folder / "unpacked/usr")

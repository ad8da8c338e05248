"""Runs the fenced blocks of a page of the docs, in order."""

import re
import shutil

from support.harness import EXAMPLE, ROOT, CommandTest

# The tests and the benchmark cannot run themselves.
NOT_RUN = ("sh tests/run.sh", "python3 tests/bench/bench.py")


class SnippetTest(CommandTest):
    def expect_output(self, printed, shown):
        """A line of `...` stands for any lines."""
        pattern = "".join("(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown)
        self.assertTrue(
            re.fullmatch(pattern, printed), "\n".join(["The docs show:", *shown, "but it prints:", printed])
        )

    def shell(self, commands, folder):
        return self.run_program("bash", "-e", "-o", "pipefail", "-c", commands, cwd=folder).stdout

    def commit_working_tree(self):
        """A repository of it, so that changes that are not committed are tested too."""
        ignored = shutil.ignore_patterns(".git", "build", "build-*", "dist", "node_modules")
        origin = shutil.copytree(ROOT, self.folder / "origin", ignore=ignored)
        identity = "-c user.name=test -c user.email=test@example.invalid"
        self.shell(f"git init -q && git add -A && git {identity} commit -qm all", origin)
        return origin

    def run_block(self, language, text, folder):
        if language == "python":
            name = re.match(r"# (\w+\.py)", text)
            (folder / (name[1] if name else "snippet.py")).write_text(text)
            self.shell("" if name else "python -W error::UserWarning snippet.py", folder)
        elif language in ("lua", "c"):
            name = re.match(r"(?:--|/\*) ([\w/-]+\.(?:lua|c))", text)
            path = folder / (name[1] if name else "snippet.lua")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            if language == "lua" and path.parent == folder:
                self.sqttlua(path, EXAMPLE, cwd=folder)
        elif language == "sh":
            self.shell(text, folder)
        elif language == "console":
            for command, *shown in (part.splitlines() for part in re.split(r"(?m)^\$ ", text)[1:]):
                self.expect_output(self.shell(command, folder), shown)
        elif language == "repl":
            typed = [line[2:] for line in text.splitlines() if line.startswith("> ")]
            done = self.sqttlua("-i", EXAMPLE, input="\n".join(typed), cwd=folder)
            self.assertEqual(done.stderr, "")
            self.expect_output(done.stdout, [line for line in text.splitlines() if not line.startswith("> ")])
        else:
            self.assertEqual(language, "text", "a block in a language that is not run")

    def run_page(self, page, folder, leave_out=()):
        for language, text in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text()):
            if not text.startswith((*NOT_RUN, *leave_out)):
                with self.subTest(page=page.name, block=text[:60]):
                    self.run_block(language, text, folder)

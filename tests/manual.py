"""Runs the `console` examples in the manual. As a script, it rewrites their outputs."""

import contextlib
import io
import re
import shlex
import tempfile
from pathlib import Path

from kbengine.cli.main import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])
_CONSOLE = re.compile(r"(?<=^```console\n).*?(?=^```)", re.DOTALL | re.MULTILINE)


@contextlib.contextmanager
def scratch_clone():
    """A working folder in which the examples are at hand, and files may be written."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("examples").symlink_to(ROOT / "examples")
        yield


def _transcript(block):
    printed = io.StringIO()
    for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", block[0], re.MULTILINE):
        program, *words = shlex.split(command.replace("\\\n", " "))
        assert program == "kbengine"
        printed.write(f"$ {command}\n")
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            status = main(words)
        assert status in (0, 1), printed.getvalue()
    return re.sub(r" +$", "", printed.getvalue(), flags=re.MULTILINE)


def with_real_outputs(text):
    with scratch_clone():
        return _CONSOLE.sub(_transcript, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(with_real_outputs(page.read_text("utf-8")), "utf-8")

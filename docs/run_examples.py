"""Runs the manual's examples, and renews the output and the pictures that its pages show.

    python docs/run_examples.py [PAGE ...]

A page's `python` blocks run in order, in one namespace and an empty folder, and so do the `mtritc`
commands in its `sh` blocks. A `text` block straight after one shows what it printed. A picture that
it saves goes to docs/images.
"""

import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

DOCS = Path(__file__).resolve().parent
BLOCK = re.compile(
    r"^(?P<source>```(?P<language>python|sh)\n(?P<code>.*?)^```\n)(?P<shown>\n```text\n.*?^```\n)?",
    re.MULTILINE | re.DOTALL,
)
ENVIRONMENT = {"MPLBACKEND": "agg", "MLFLOW_DISABLE_TELEMETRY": "true"}  # no windows or network
PALETTE = 64  # colours, which are enough for a plot and keep its file small


def run(page: Path, namespace: dict[str, Any]) -> str:
    """Runs a page in the current folder, and returns its text with the output renewed."""

    def renew(block: re.Match[str]) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            if block["language"] == "python":
                exec(compile(block["code"], page.name, "exec"), namespace)
            else:
                run_commands(block["code"])
        output = "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())
        return block["source"] + (f"\n```text\n{output}```\n" if block["shown"] else "")

    return BLOCK.sub(renew, page.read_text("utf-8"))


def run_commands(script: str) -> None:
    """Leaves out what installs or builds, and what needs a cluster."""
    for line in script.replace("\\\n", "").splitlines():
        if line.startswith("mtritc ") and "--scheduler" not in line:
            command = shlex.split(line, comments=True)
            done = subprocess.run(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
            )
            if done.returncode:
                raise RuntimeError(f"`{line}` failed:\n{done.stdout}")
            print(done.stdout, end="")


def shows_results(page: Path) -> bool:
    blocks = BLOCK.finditer(page.read_text("utf-8"))
    return any(block["shown"] or "savefig" in block["code"] for block in blocks)


def renew_page(page: Path) -> None:
    with TemporaryDirectory() as folder, chdir(folder):
        page.write_text(run(page, {"__name__": "example"}), "utf-8")
        for picture in Path().glob("*.png"):
            small = Image.open(picture).convert("RGB").quantize(PALETTE, Image.Quantize.MAXCOVERAGE)
            small.save(DOCS / "images" / picture.name, optimize=True)


if __name__ == "__main__":
    os.environ.update(ENVIRONMENT)
    chosen = [Path(name).resolve() for name in sys.argv[1:]]
    for page in chosen or filter(shows_results, [DOCS.parent / "README.md", *DOCS.rglob("*.md")]):
        renew_page(page)

"""A process that is ended in the middle of a write."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from mtritc._util.atomic import replacing, write_atomically

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows gives no notice of it")

FIT = "fit soil.csv --last 2 --id sample --model svr --folds 0 -o m"
STALLED_DISK = """
import os, sys, time
def stall(descriptor):
    print("writing", file=sys.stderr, flush=True)
    time.sleep(60)
os.fsync = stall
"""
COMMAND = "from mtritc.cli import main; main()"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "program", "line"),
    [
        ("SIGTERM", COMMAND, FIT.replace("svr", "mkrr")),
        ("SIGTERM", COMMAND, "predict m new.csv -o out.csv"),
        ("SIGHUP", COMMAND, "predict m new.csv -o out.csv"),
        ("SIGTERM", COMMAND, "evaluate soil.csv --last 2 --models linear --report r.html"),
        ("SIGTERM", "import mtritc; mtritc.save(mtritc.SVR().fit([[0], [1]], [0, 1]), 'm')", ""),
    ],
)
def test_a_signal_leaves_the_old_file_and_no_other(run, tmp_path, name, program, line):
    run(FIT)
    (tmp_path / "out.csv").write_text("old")
    (tmp_path / "r.html").write_text("<!doctype html>old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    by_default = f"import signal; signal.signal(signal.{name}, signal.SIG_DFL)"  # even under nohup
    command = [sys.executable, "-c", by_default + STALLED_DISK + program, *line.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "writing\n" in process.stderr
        assert len(list(tmp_path.iterdir())) == len(before) + 1
        process.send_signal(signal.Signals[name])
    assert process.returncode == -signal.Signals[name]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_write_leaves_the_programs_handlers_as_they_were(tmp_path):
    heard = []
    usual = signal.signal(signal.SIGTERM, lambda number, frame: heard.append(number))
    try:
        with replacing(tmp_path / "file") as stream:
            signal.raise_signal(signal.SIGTERM)
            stream.write(b"whole")
        assert (heard, (tmp_path / "file").read_bytes()) == ([signal.SIGTERM], b"whole")

        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        write_atomically(tmp_path / "file", b"again")
        assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    finally:
        signal.signal(signal.SIGTERM, usual)


def test_any_thread_can_write(tmp_path):
    with ThreadPoolExecutor() as pool:
        pool.submit(write_atomically, tmp_path / "file", b"whole").result()
    assert (tmp_path / "file").read_bytes() == b"whole"

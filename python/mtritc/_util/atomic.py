"""Writing a file whole or not at all."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

# These end Python at once, without running any `finally`. Windows has no SIGHUP.
_FATAL_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` when the block ends, unless it fails or is interrupted.

    A link is followed, and the old file's permissions are kept. A pipe or a device is written to.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    with _temporary(target.with_name(f".{uuid4().hex}.tmp")) as draft:
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        except OSError as error:
            if error.filename == str(draft):
                error.filename = str(path)
            raise


def write_atomically(path: Path, content: bytes) -> None:
    """If the write fails or is interrupted, whatever was at `path` is still there."""
    with replacing(path) as stream:
        stream.write(content)


@contextmanager
def _temporary(path: Path) -> Iterator[Path]:
    """Deletes the file when the block ends, or before a signal ends the process.

    A signal that the program handles or ignores is left to it. Only the main thread can catch one.
    """

    def delete_and_die(number: int, frame: object) -> None:
        path.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        raise SystemExit(128 + number)  # a container's first process outlives its own signal

    is_main = threading.current_thread() is threading.main_thread()
    caught = [n for n in _FATAL_SIGNALS if is_main and signal.getsignal(n) is signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, delete_and_die)
        yield path
    finally:
        path.unlink(missing_ok=True)
        for number in caught:
            signal.signal(number, signal.SIG_DFL)

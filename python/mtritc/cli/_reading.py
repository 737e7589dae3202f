"""Reads the table that `fit` and `evaluate` work on. This file leaves pandas until later."""

import os
import signal
import sys
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from typing import TYPE_CHECKING

from mtritc._tables._files import Source
from mtritc._tables._roles import Roles

if TYPE_CHECKING:
    from mtritc._tables._examples import Examples

_LARGE = 1_000_000  # bytes


def read(source: Source, roles: Roles) -> "Examples":
    """The table, after printing what was taken from it."""
    spare_core = sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1
    aside = spare_core and source.path.stat().st_size > _LARGE
    examples = (_read_aside if aside else _read_here)(source, roles)
    from mtritc.cli._summary import say_read

    say_read(source.path.name, examples)
    return examples


def _read_here(source: Source, roles: Roles) -> "Examples":
    from mtritc._tables._examples import read_examples

    return read_examples(source, roles)


def _read_aside(source: Source, roles: Roles) -> "Examples":
    """A forked process reads, in the second that this one needs to import scikit-learn."""
    quiet_ctrl_c = signal.SIGINT, signal.SIG_DFL
    try:
        pool = ProcessPoolExecutor(1, get_context("fork"), signal.signal, quiet_ctrl_c)
    except (NotImplementedError, OSError):  # some containers have no semaphores
        return _read_here(source, roles)
    with pool:
        reading = pool.submit(_read_here, source, roles)
        import_module("mtritc.cli._held_out")
        try:
            return reading.result()
        except BrokenExecutor:
            raise MemoryError(f"The process that was reading {source.path} died.") from None

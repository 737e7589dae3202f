"""Picks the compiled module for this CPU. `MTRITC_ISA` in the environment overrides the choice."""

import importlib
import os
from typing import TYPE_CHECKING

from mtritc import _cpu
from mtritc._core.cgroups import cpu_quota

SUPPORTED = tuple(_cpu.levels())
if not SUPPORTED:
    raise ImportError("This build of mtritc has no module that this CPU can run.")
ISA = os.environ.get("MTRITC_ISA") or SUPPORTED[-1]
if ISA not in SUPPORTED:
    raise ImportError(f"MTRITC_ISA is {ISA!r}, but this machine runs only {', '.join(SUPPORTED)}.")

if TYPE_CHECKING:
    from mtritc._core import compiled as core
else:
    core = importlib.import_module(f"mtritc._core_{ISA}")

# OpenMP counts the machine's CPUs. Threads beyond a quota would only wait for one another.
if not os.environ.get("OMP_NUM_THREADS") and (_quota := cpu_quota()):
    core.limit_threads(_quota)

__all__ = ["ISA", "SUPPORTED", "core"]

"""Picks the compiled module for this CPU. `MTRITC_ISA` in the environment overrides the choice."""

import importlib
import os
from typing import TYPE_CHECKING

from mtritc import _cpu

SUPPORTED = tuple(_cpu.levels()) if hasattr(_cpu, "levels") else ("baseline", "v3")
if not SUPPORTED:
    raise ImportError("This build of mtritc has no module that this CPU can run.")
ISA = os.environ.get("MTRITC_ISA") or SUPPORTED[-1]
if ISA not in SUPPORTED:
    raise ImportError(f"MTRITC_ISA is {ISA!r}, but this machine runs only {', '.join(SUPPORTED)}.")

if TYPE_CHECKING:
    from mtritc._core import compiled as core
else:
    core = importlib.import_module(f"mtritc._core_{ISA}")

__all__ = ["ISA", "SUPPORTED", "core"]

"""Time and peak memory of a call, and a Markdown table of the results. Linux only."""

import gc
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_LONG_SECONDS = 10  # a first run also pays for memory that the system has not handed out before


@dataclass(frozen=True)
class Measured:
    """The best time, the peak memory above that before the first call, and the last result."""

    seconds: float
    megabytes: float
    result: Any


def _status(field: str) -> float:
    kilobytes = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes[0]) * 1024 / 1e6


def measure(call: Callable[[], Any], budget: float = 1.0, least: int = 2) -> Measured:
    """Repeats `call` for about `budget` seconds, and `least` times unless it is long."""
    gc.collect()
    time.sleep(0.2)  # the last caller's idle threads stop spinning
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times, peak = _status("VmRSS"), [], 0.0
    while sum(times) < budget or (len(times) < least and sum(times) < _LONG_SECONDS):
        result = None
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        peak = peak or _status("VmHWM")
    return Measured(min(times), peak - before, result)


def once(function: Callable[..., Any], *arguments: Any) -> Measured:
    """One call."""
    return measure(lambda: function(*arguments), 0, 1)


def duration(seconds: float) -> str:
    """To three digits, in a handy unit."""
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1e3 * seconds:.3g} ms"


def header(*titles: str) -> None:
    """Starts a table."""
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells: object) -> None:
    """Prints one row at once."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def versus(ours: Measured, peer: Measured) -> tuple[str, str, str]:
    """Our time, the peer's, and the peer's over ours."""
    ratio = peer.seconds / ours.seconds
    return (
        duration(ours.seconds),
        duration(peer.seconds),
        f"{ratio:.1f}×" if ratio >= 0.5 else f"{ratio:.2f}×",
    )

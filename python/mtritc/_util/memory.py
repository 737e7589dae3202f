"""How much memory a fit may take."""

import psutil

from mtritc._core.cgroups import memory_room

_SHARE = 0.9  # the rest is for Python, and for what the estimates of a fit's needs leave out


def available_bytes() -> float:
    """The least of the free memory, the control groups' room, and the room under `ulimit -v`."""
    room = [psutil.virtual_memory().available, memory_room()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            room.append(address_space - process.memory_info().vms)
    return _SHARE * max(min(room), 0)

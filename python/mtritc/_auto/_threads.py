"""Keeps BLAS's threads out of the way of the compiled core's."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds
_lock, _limit = Lock(), ExitStack()
_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """One BLAS thread. The limit is for the whole process, so the last fit to leave lifts it.

    Each small call by L-BFGS would wake BLAS's pool, whose spinning then halves the core's speed.
    """
    global _users
    with _lock:
        if _users == 0:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()

"""Keeps BLAS's threads out of the way of the compiled core's."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes milliseconds
_holder = Lock()


@contextmanager
def serial_blas() -> Iterator[None]:
    """One BLAS thread, since L-BFGS's small calls would wake a pool that halves the core's speed.

    The limit is for the whole process, and only the thread that set it can lift it. So of several
    fits at once, the first holds it, and the others leave it alone.
    """
    with ExitStack() as stack:
        if _holder.acquire(blocking=False):
            stack.callback(_holder.release)
            stack.enter_context(_controller().limit(limits=1, user_api="blas"))
        yield

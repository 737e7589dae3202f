"""Swaps the compiled module within one process."""

import importlib
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType

import pytest

import mtritc
from mtritc import _core


@cache
def _users() -> list[ModuleType]:
    """All are imported now. One imported during a swap would keep the swapped module."""
    names = [found.name for found in pkgutil.walk_packages(mtritc.__path__, "mtritc.")]
    modules = (importlib.import_module(name) for name in names if "._core" not in name)
    return [module for module in modules if vars(module).get("core") is _core.core]


@contextmanager
def running_on(isa: str) -> Iterator[None]:
    """Inside, the library calls the module that was built for `isa`."""
    core = importlib.import_module(f"mtritc._core_{isa}")
    with pytest.MonkeyPatch.context() as patch:
        for user in _users():
            patch.setattr(user, "core", core)
        yield

"""A hash of a model that changes with its parameters, and with the code behind it."""

import inspect
import sys
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
from pandas.core.base import PandasObject


def fingerprint(model: object) -> str:
    """Equal in every process for equal models. pickle would name a function, and miss an edit."""
    libraries = [_package_stamp(name) for name in ("mtritc", "numpy", "scipy", "sklearn")]
    return joblib.hash((libraries, _describe(model, ())))


def _describe(value: Any, parents: tuple[int, ...]) -> object:
    if id(value) in parents:
        return parents.index(id(value))
    describe = partial(_describe, parents=(*parents, id(value)))

    if isinstance(value, ModuleType):
        return value.__name__, _package_stamp(value.__name__)
    if isinstance(value, type | FunctionType):
        stamp = _package_stamp(value.__module__ or "")
        if stamp is not None and "<" not in value.__qualname__:
            return value.__module__, value.__qualname__, stamp
        return describe(_definition(value))
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, describe(value.co_consts)
    if isinstance(value, MethodType):
        return describe((value.__self__, value.__func__))
    if isinstance(value, partial):
        return describe((value.func, value.args, value.keywords))
    if isinstance(value, property):
        return describe(value.fget)
    if isinstance(value, staticmethod | classmethod):
        return describe(value.__func__)
    if isinstance(value, dict):
        return [(describe(key), describe(item)) for key, item in value.items()]
    if isinstance(value, list | tuple):
        return type(value).__name__, [describe(item) for item in value]
    if getattr(value, "__dict__", None) is None or isinstance(value, np.ndarray | PandasObject):
        return joblib.hash(value)
    return describe((type(value), vars(value)))


def _definition(value: type | FunctionType) -> object:
    """What a class or a function from a script or a notebook is made of."""
    if isinstance(value, type):
        # The abstract-class machinery and pickle keep their caches under these names.
        noise = ("_abc_impl", "__dict__", "__weakref__", "__slotnames__", "__firstlineno__")
        return value.__bases__, {k: v for k, v in vars(value).items() if k not in noise}
    used = inspect.getclosurevars(value)
    names = sorted({**used.globals, **used.nonlocals}.items())
    return value.__code__, value.__defaults__, value.__kwdefaults__, names


@cache
def _package_stamp(module: str) -> str | None:
    """Changes when any code in the module's package does. None for a script or a notebook."""
    name = module.partition(".")[0]
    if name in sys.stdlib_module_names:
        return sys.version
    folders = getattr(sys.modules.get(name), "__path__", None)
    if folders is None:
        return None
    files = (f for folder in folders for f in Path(folder).rglob("*"))
    stats = ((f.name, f.stat()) for f in files if f.suffix in (".py", ".so", ".pyd"))
    return joblib.hash(str(sorted((name, s.st_size, s.st_mtime_ns) for name, s in stats)))

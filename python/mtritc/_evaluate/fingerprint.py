"""A hash of a model that changes with its parameters, and with the code behind it."""

import sys
from functools import cache, partial
from itertools import chain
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
    used = {n: value.__globals__[n] for n in _names(value.__code__) if n in value.__globals__}
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    return value.__code__, value.__defaults__, value.__kwdefaults__, used, cells


def _names(code: CodeType) -> list[str]:
    """The names that the code looks up, in its lambdas and comprehensions too."""
    inner = (_names(const) for const in code.co_consts if isinstance(const, CodeType))
    return [*code.co_names, *chain.from_iterable(inner)]


def _package_stamp(module: str) -> object:
    """Changes when any code in the module's package does. None for a script or a notebook."""
    name = module.partition(".")[0]
    if name in sys.stdlib_module_names:
        return sys.version
    top = sys.modules.get(name)
    places = tuple(getattr(top, "__path__", None) or [getattr(top, "__file__", None)])
    if name == "__main__" or None in places:
        return None
    # After an edit, either version may be the one that is loaded. Installed code is not edited.
    return _first_stamp(places), None if "site-packages" in str(places) else _stamp(places)


def _stamp(places: tuple[Any, ...]) -> str:
    files = (file for place in map(Path, places) for file in (place, *place.rglob("*")))
    stats = ((f.name, f.stat()) for f in files if f.suffix in (".py", ".so", ".pyd"))
    return joblib.hash(str(sorted((name, s.st_size, s.st_mtime_ns) for name, s in stats)))


_first_stamp = cache(_stamp)

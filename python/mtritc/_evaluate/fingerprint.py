"""A hash of a model that changes with its parameters, and with the code behind it."""

import io
import sys
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import joblib


class _Pickler(cloudpickle.Pickler):
    """Leaves out what differs from run to run, and notes the modules that it refers to.

    Plain pickle, and so `joblib.hash`, knows a script's function only by name, and misses an edit.
    """

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.modules = {"mtritc", "numpy", "scipy", "sklearn"}

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # without the name of its file or notebook cell
            return tuple, ((value.co_code, value.co_names, value.co_consts),)
        if isinstance(value, ModuleType | type | FunctionType):
            self.modules.add(getattr(value, "__module__", value.__name__) or "")
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:  # without its random id
            for members, _ in reduced[2:3]:
                members.pop("__firstlineno__", None)  # or its place in the file
            return reduced[0], (value.__name__, value.__bases__), *reduced[2:]
        return reduced


def fingerprint(model: object) -> str:
    """Equal in every process for equal models."""
    pickler = _Pickler(stream := io.BytesIO())
    pickler.dump(model)
    packages = sorted({name.partition(".")[0] for name in pickler.modules} - {"__main__"})
    # After an edit, either the first version or the present one may be loaded.
    versions = [(_first_version(name), _version(name)) for name in packages]
    return joblib.hash(str((stream.getvalue(), sys.version, versions)))


def _version(name: str) -> object:
    """A package's version. A user's own has none, and its source stands in."""
    module = sys.modules.get(name)
    file = getattr(module, "__file__", None)
    if hasattr(module, "__version__") or file is None or name in sys.stdlib_module_names:
        return getattr(module, "__version__", None)
    files = Path(file).parent.rglob("*.py") if hasattr(module, "__path__") else [Path(file)]
    return joblib.hash([source.read_bytes() for source in sorted(files)])


_first_version = cache(_version)

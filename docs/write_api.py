"""Writes docs/api.md from the docstrings: python docs/write_api.py"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mtritc

PAGE = Path(__file__).with_name("api.md")
METHODS = ("fit", "predict", "predict_interval", "transform")


def signature(name: str, function: Any) -> str:
    """Without annotations, which differ between versions of NumPy."""
    given = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in given if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def entry(name: str, value: Any) -> str:
    """A class with its main methods, or a function."""
    parts = [signature(name, value), inspect.getdoc(value) or ""]
    for method in METHODS if inspect.isclass(value) else ():
        if function := getattr(value, method, None):
            summary = re.split(r"\n\n", inspect.getdoc(function) or "")[0]
            parts.append(f"{signature('.' + method, function)}\n    {summary}")
    return f"### {name}\n\n```text\n" + "\n\n".join(parts) + "\n```"


def sections(module: Any) -> Iterator[str]:
    """The module's own names, and then those of its public modules."""
    names = getattr(module, "__all__", [n for n in vars(module) if not n.startswith("_")])
    members = {name: getattr(module, name) for name in names}
    yield f"## {module.__name__}\n\n{(module.__doc__ or '').splitlines()[0]}"
    for name, value in members.items():
        if callable(value) and value.__module__.startswith(module.__name__):
            yield entry(name, value)
    for value in members.values():
        if module is mtritc and inspect.ismodule(value):
            yield from sections(value)


def page() -> str:
    """The whole reference."""
    top = "# API reference\n\n`python docs/write_api.py` writes this page from the docstrings."
    return "\n\n".join([top, *sections(mtritc)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

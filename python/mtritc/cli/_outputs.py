"""Checks on a file to write, made before the work that would fill it."""

import os
from pathlib import Path

_OTHER_FORMATS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".arff", ".gz")


def check_output(path: Path, kind: str, *inputs: Path) -> None:
    """Raises unless a "model", "report" or "CSV file" can go there without destroying data."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name a file for the {kind}.")
    if path.exists() and not path.is_file():  # a pipe or a device
        return
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"Cannot write {path}: its folder does not exist.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"Cannot write {path}: permission denied.")
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise ValueError(f"{path} is an input of this command. Name another file to write.")
        if path.stat().st_size and _kind(path) != kind:
            raise ValueError(f"{path} exists and is not a {kind}. Delete it, or name another file.")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(f"This command writes a {kind}, not a {path.suffix} file.")


def _kind(path: Path) -> str:
    from mtritc._model.file.container import MAGIC  # it brings NumPy, which `--help` does without

    with path.open("rb") as stream:
        start = stream.read(15)
    if start.startswith(MAGIC):
        return "model"
    return "report" if start.lower() == b"<!doctype html>" else "CSV file"

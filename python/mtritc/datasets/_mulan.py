"""The multi-target regression data sets of the Mulan project."""

import hashlib
from http.client import HTTPException
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from mtritc._util.atomic import write_atomically
from mtritc.datasets._arff import read_arff
from mtritc.datasets._dataset import Dataset

_SOURCE = (
    "https://raw.githubusercontent.com/tsoumakas/mulan/"
    "43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-target"
)
_COLLECTION = (
    'E. Spyromitros-Xioufis, G. Tsoumakas, W. Groves and I. Vlahavas, "Multi-Target Regression '
    'via Input Space Expansion: Treating Targets as Inputs", Machine Learning, 2016.'
)


class _Entry(NamedTuple):
    targets: int  # the last columns
    folds: int
    blob: str  # git's id for the file's bytes at that commit


_SETS = {
    "atp1d": _Entry(6, 10, "9ce922d1daf2acad0a0ad7a3d70870486d65e75b"),
    "atp7d": _Entry(6, 10, "cad2d63a81f99ed04e4bfba41daabc29353e14b8"),
    "edm": _Entry(2, 10, "8faba7dd6c3fae30ea0a68fa345d4ea6ecb82a09"),
    "oes10": _Entry(16, 10, "dc2991d2a435b808f1c698f96dcb18ab8260f164"),
    "oes97": _Entry(16, 10, "64a122291f1af06ae55e4bced1e6374e039debba"),
    "osales": _Entry(12, 10, "48bc72fbd3bc9d64b7fb4866634581a72e479910"),
    "scm1d": _Entry(16, 2, "949342bac49be5f52c4a3b03068ff7e13b9b8e82"),
    "scm20d": _Entry(16, 2, "60026c060b244c596af2e298f39410fe90d89719"),
    "scpf": _Entry(3, 10, "c862c5abeb491add747276a58cb862d4d1b33094"),
    "sf2": _Entry(3, 10, "2f3a9e6bb1a77148f01b4d29f3e97ca10315eccd"),
    "slump": _Entry(3, 10, "35c18e9833f7d528887d95ce4734c2c37f8d0bd3"),
    "wq": _Entry(14, 10, "2dbc3ee32d87a1618721b86a1ef9857516cbb970"),
}
_ORIGINS = {
    "edm": "A. Karalič and I. Bratko (1997)",
    "osales": 'the Kaggle competition "Online Product Sales"',
    "scpf": 'the Kaggle competition "See Click Predict Fix"',
    "sf2": "the UCI Solar Flare data",
    "slump": "I.-C. Yeh (2007)",
    "wq": "S. Džeroski, D. Demšar and J. Grbović (2000)",
}
MULAN_NAMES = tuple(_SETS)


def fetch_mulan(
    name: str,
    *,
    folder: str | PathLike[str] | None = None,
    cache: str | PathLike[str] | None = None,
    source: str = _SOURCE,
) -> Dataset:
    """One of `MULAN_NAMES`, with its targets split off, its usual folds, and whom to credit.

    Parameters
    ----------
    name : str
        In any letter case.
    folder : path or None
        Read your own NAME.arff from here, as it is. Nothing is downloaded or checked.
    cache : path or None
        Where downloads are kept. None means "mulan" in scikit-learn's data home. A file is checked
        against its known hash whenever it is read, and downloaded again if it differs.
    source : str
        The address of a folder that holds the files, such as a mirror.
    """
    key = str(name).lower()
    if key not in _SETS:
        raise ValueError(f"name must be one of {', '.join(MULAN_NAMES)}, not {name!r}.")
    targets, folds, blob = _SETS[key]
    if folder is not None:
        path = Path(folder).expanduser() / f"{key}.arff"
    else:
        from sklearn.datasets import get_data_home  # slow to import, and `evaluate` needs none

        home = Path(get_data_home(), "mulan") if cache is None else Path(cache).expanduser()
        path = home / f"{key}.arff"
        if not path.is_file() or _blob_id(path.read_bytes()) != blob:
            _download(f"{source.rstrip('/')}/{path.name}", blob, path)

    table = read_arff(path)
    if table.shape[1] <= targets:
        raise ValueError(f"{path} has {table.shape[1]} columns, but {key} has {targets} targets.")
    origin = f"From {_ORIGINS[key]}. " if key in _ORIGINS else ""
    credit = f"{origin}In the Mulan collection: {_COLLECTION}"
    X, Y = table.iloc[:, :-targets], table.iloc[:, -targets:]
    return Dataset(X, Y, folds=folds, name=key, credit=credit)


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _download(url: str, blob: str, path: Path) -> None:
    try:
        with urlopen(url, timeout=60) as response:
            content = response.read()
    except (OSError, HTTPException) as error:
        raise OSError(
            f"Could not download {url}: {error}. If you have the file, name its `folder`."
        ) from error
    if _blob_id(content) != blob:
        raise OSError(f"{url} does not have the expected checksum, so it was not kept.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)

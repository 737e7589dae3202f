"""The options that several commands share."""

import io
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeAlias

from typer import Argument, BadParameter, Option


class ModelName(StrEnum):
    """The estimators that can be fitted and saved. _models.py builds them."""

    auto = "auto"
    gaussian_process = "gaussian-process"
    mtritc = "mtritc"
    mkrr = "mkrr"
    okl = "okl"
    mmr = "mmr"
    mslr = "mslr"
    msvr = "msvr"
    robust_mtfl = "robust-mtfl"
    svr = "svr"
    multiple_kernel_svr = "multiple-kernel-svr"


BASELINES = ("forest", "linear", "pls")  # these can only be evaluated
COMPARED = ("auto", "mtritc", "forest", "linear")  # and "pls", where the columns are collinear
_SHORT_NAMES = {"gp": ModelName.gaussian_process.value}


def model_name(given: str, option: str, *more: str) -> str:
    """The full name of a model, or of one of `more`."""
    name, known = given.strip().lower(), [*ModelName, *more]
    name = _SHORT_NAMES.get(name, name)
    if name not in known:
        raise BadParameter(f"{given!r} is not one of {', '.join(known)}.", param_hint=option)
    return name


class EffortLevel(StrEnum):
    """AutoMTR's `effort`."""

    quick = "quick"
    normal = "normal"


class Mark(StrEnum):
    """A decimal mark."""

    point = "point"
    comma = "comma"


class Order(StrEnum):
    """The order of a date's parts."""

    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


class Limit(StrEnum):
    """What stands in for a value below a detection limit."""

    half = "half"
    zero = "zero"
    limit = "limit"
    missing = "missing"


def _known_encoding(name: str | None) -> str | None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise BadParameter(f"{name!r} is not a text encoding.") from None
    return name


Names: TypeAlias = list[str] | None

Data = Annotated[
    Path,
    Argument(metavar="TABLE", help="A CSV or TSV (also gzipped), Excel, Parquet or ARFF file."),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `mtritc fit` wrote.")]

Targets = Annotated[
    Names, Option("--targets", "-t", metavar="A,B", help="The columns to predict, by name.")
]
Last = Annotated[int | None, Option(min=1, metavar="N", help="Or: predict the last N columns.")]
Ids = Annotated[
    Names,
    Option("--id", metavar="A,B", help="Columns that name a row. They go beside its predictions."),
]
Ignore = Annotated[Names, Option(metavar="A,B", help="Columns to leave out of the features.")]
Categories = Annotated[
    Names, Option(metavar="A,B", help="Columns that hold categories, even if they look numeric.")
]

Group = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Rows that share this column's value are not independent."),
]
Time = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Predict later rows from earlier ones, by this column."),
]
Weights = Annotated[
    str | None,
    Option(metavar="COLUMN", help="How much each row counts, in the fit and in the errors."),
]
Effort = Annotated[EffortLevel, Option(help="For the model auto: quick gives up some accuracy.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Seeds the folds and fits.")]

Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet to read.")]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", callback=_known_encoding, help="Of a text file, such as cp1252."),
]
Decimal = Annotated[Mark | None, Option(help="The decimal mark, if the cells do not tell.")]
Dates = Annotated[
    Order | None, Option(help="The order of a date's parts, if the cells do not tell.")
]
Missing = Annotated[
    Names, Option(metavar="A,B", help="More words or numbers for no value, such as ND,-999.")
]
Limits = Annotated[
    Limit | None, Option(help="Read <0.01 as half the limit, zero, the limit, or no value.")
]
DropUncertainty = Annotated[bool, Option("--drop-uncertainty", help="Read 5.2 ± 0.3 as 5.2.")]

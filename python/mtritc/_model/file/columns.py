"""The part of a model file that describes the table: its schema, and the one-hot encoder."""

from dataclasses import asdict
from typing import Any, get_args

from mtritc._frames import Column, Schema
from mtritc._frames.cells import Spelling
from mtritc._frames.dates import ORDERS
from mtritc._frames.kinds import ANY_UNIT, Kind
from mtritc._model.encoding import TableEncoder
from mtritc._model.file.codecs import BOOLEAN, INTEGER, TEXT, VECTOR, Codec, many, optional, record


def _one_of(*choices: str) -> Codec:
    known = {choice: choice for choice in choices}
    return Codec(TEXT.write, lambda value, _: known[value])


_COLUMN = record(
    Column,
    kind=_one_of(*get_args(Kind)),
    labels=many(TEXT),
    unit=TEXT,
    year=INTEGER,
)
_SPELLING = record(
    Spelling,
    decimal=optional(_one_of(".", ",")),
    order=optional(_one_of(*ORDERS)),
    missing=many(TEXT),
    limits=optional(_one_of("half", "zero", "limit", "missing")),
    drop_uncertainty=BOOLEAN,
)
SCHEMA = record(Schema, columns=many(_COLUMN), spelling=("spelling", _SPELLING))
ENCODER = record(
    TableEncoder,
    schema=SCHEMA,
    indicated=many(optional(many(INTEGER))),
    fill=VECTOR,
    flagged=many(INTEGER),
)


def encoder_from_format1(encoder: dict[str, Any]) -> dict[str, Any]:
    """Format 1 listed only the labels that have an indicator, and kept no units or spelling."""
    categories, dates = encoder["categories"], set(encoder["dates"])

    def column(j: int, labels: list[str] | None) -> dict[str, Any]:
        kind: Kind = "label" if labels is not None else "date" if j in dates else "number"
        return asdict(Column(kind, unit=ANY_UNIT)) | {"labels": labels or []}

    return {
        "schema": {
            "columns": [column(j, labels) for j, labels in enumerate(categories)],
            "spelling": asdict(Spelling()) | {"missing": []},
        },
        "indicated": [None if c is None else list(range(len(c))) for c in categories],
        "fill": encoder["fill"],
        "flagged": encoder["flagged"],
    }

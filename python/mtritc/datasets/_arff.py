"""Weka's ARFF format, parsed by liac-arff."""

import gzip
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd

from mtritc.datasets._java_dates import date_parser

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_TOKEN = re.compile(_QUOTED + r"|%.*|[^\s{},%]+|\S")
_PLAIN_ROW = re.compile(r"[^\s@%]*")
_WEIGHTED = re.compile(r"(.+?),?\{([-+.\deE]+)\}")
_TYPES = {"integer": "numeric", "date": "string"}  # liac-arff truncates one, and refuses the other


def read_arff(path: str | PathLike[str], *, encoding: str = "utf-8-sig") -> pd.DataFrame:
    """The table in an ARFF file, whose rows may be dense or sparse. It may end in `.gz`.

    Numeric attributes become float64, nominal ones categories in their declared order, dates
    datetime64 by their declared format, and strings text. A `?` is a missing value. If any row has
    a weight, `attrs["weights"]` has all the rows'. A malformed file raises a ValueError with its
    line.
    """
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as stream:
            lines = stream.read().split("\n")
    except UnicodeError as error:
        raise ValueError(f"{path} is not {encoding} text. Name its encoding: {error}") from None
    number, weight = 0, 1.0
    formats: list[str | None] = []  # for each attribute, if it is a date

    def tidied() -> Iterator[str]:
        nonlocal number, weight
        for line in lines:
            number += 1
            tidy = _tidy(line)
            if tidy.startswith("@attribute"):
                formats.append(_date_format(line))
            elif weighted := tidy.endswith("}") and _WEIGHTED.fullmatch(tidy):
                tidy, weight = weighted[1], float(weighted[2])
            else:
                weight = 1.0
            yield tidy

    try:
        parsed = arff.load(tidied(), return_type=arff.DENSE_GEN)
        attributes = [(re.sub(r"\\(.)", r"\1", name), kind) for name, kind in parsed["attributes"]]
        rows, weights = [], []
        dates = {j: date_parser(spec) for j, spec in enumerate(formats) if spec}
        for row in parsed["data"]:
            for j, parse in dates.items():
                row[j] = None if row[j] is None else parse(row[j])
            rows.append(row)
            weights.append(weight)
    except arff.BadNumericalValue:
        name, value = next(_stray_words(lines[number - 1], attributes))
        message = f"{path}, line {number}: {value!r} is not a number, but {name!r} is numeric."
        raise ValueError(message) from None
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"{path}, line {number}: {_explain(error, lines[number - 1])}") from None

    cells = np.array(rows, dtype=object).reshape(len(rows), len(attributes))
    kinds = [(name, "DATE" if j in dates else kind) for j, (name, kind) in enumerate(attributes)]
    frame = pd.DataFrame({name: _column(cells[:, j], kind) for j, (name, kind) in enumerate(kinds)})
    if any(weight != 1 for weight in weights):
        frame.attrs["weights"] = tuple(weights)
    return frame


def _date_format(line: str) -> str | None:
    """The format that an attribute's line declares, or Weka's default. None unless it is a date."""
    _, _, kind, *rest = [token for token in _TOKEN.findall(line) if not token.startswith("%")]
    if kind.lower() != "date":
        return None
    declared = " ".join(rest) or "\"yyyy-MM-dd'T'HH:mm:ss\""
    return re.sub(r"\\(.)", r"\1", declared[1:-1] if declared[0] in "'\"" else declared)


def _tidy(line: str) -> str:
    """The line without the comments, tabs and padding that Weka allows and liac-arff does not."""
    if _PLAIN_ROW.fullmatch(line):
        return line
    tokens = [token for token in _TOKEN.findall(line) if not token.startswith("%")]
    keyword = tokens[0].lower() if tokens else ""
    if keyword == "@relation":
        return "@relation unused"
    if keyword == "@attribute":
        if len(tokens) < 3 or (tokens[2] == "{" and tokens[-1] != "}"):
            raise arff.BadAttributeFormat
        kind = _join(tokens[2:]) if tokens[2] == "{" else _TYPES.get(tokens[2].lower(), tokens[2])
        return f"@attribute {tokens[1]} {kind}"
    return _join(tokens) if "," in tokens or keyword == "{" else ",".join(tokens)


def _join(tokens: list[str]) -> str:
    """The tokens, with a space only where two values would run together."""
    spaced = (
        token if before in "{,}" or token in "{,}" else " " + token
        for before, token in zip([",", *tokens], tokens, strict=False)
    )
    return "".join(spaced)


def _stray_words(line: str, attributes: list[tuple[str, Any]]) -> Iterator[tuple[str, str]]:
    """The numeric attributes that have no number in this row, which liac-arff does not name."""
    header = [f"@attribute a{j} string" for j in range(len(attributes))]
    values = _WEIGHTED.sub(r"\1", _tidy(line))
    (row,) = arff.load(["@relation unused", *header, "@data", values])["data"]
    for (name, kind), value in zip(attributes, row, strict=True):
        if kind in ("NUMERIC", "REAL") and value is not None:
            try:
                float(value)
            except ValueError:
                yield name, value


def _explain(error: Exception, line: str) -> str:
    causes = {
        arff.BadAttributeFormat: "an attribute needs a name and a type",
        arff.BadAttributeType: "the type must be numeric, string, date or a list of values",
        arff.BadAttributeName: "an earlier attribute has this name",
        arff.BadDataFormat: "the row does not have one value for each attribute",
        arff.BadNominalValue: "a value is not among those that its attribute declares",
    }
    if not isinstance(error, arff.ArffException):
        return str(error)
    layout = "expected @relation, @attribute lines, @data and rows, with spaces only inside quotes"
    return f"{causes.get(type(error), layout)}: {line.strip()[:200]!r}"


def _column(cells: np.ndarray[Any, Any], kind: str | list[str]) -> Any:
    if isinstance(kind, list):
        return pd.Categorical(cells, [value for value in dict.fromkeys(kind) if value is not None])
    return cells if kind == "STRING" else cells.astype("M8[us]" if kind == "DATE" else np.float64)

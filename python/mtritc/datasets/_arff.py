"""Weka's ARFF format, parsed by liac-arff."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pandas as pd

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_TOKEN = re.compile(_QUOTED + r"|%.*|[^\s{},%]+|\S")
_PLAIN_ROW = re.compile(r"[^\s@%]*")
_TYPES = {"integer": "numeric", "date": "string"}  # liac-arff truncates one, and refuses the other


def read_arff(path: str | PathLike[str], *, encoding: str = "utf-8-sig") -> pd.DataFrame:
    """The table in an ARFF file, whose rows may be dense or sparse.

    Numeric attributes become float64, nominal ones categories in their declared order, and strings
    and dates text. A `?` is a missing value. A malformed file raises a ValueError with its line.
    """
    try:
        lines = Path(path).read_text(encoding=encoding).split("\n")
    except UnicodeError as error:
        raise ValueError(f"{path} is not {encoding} text. Name its encoding: {error}") from None
    number = 0

    def tidied() -> Iterator[str]:
        nonlocal number
        for line in lines:
            number += 1
            yield _tidy(line)

    try:
        parsed = arff.load(tidied(), return_type=arff.DENSE_GEN)
        attributes = [(re.sub(r"\\(.)", r"\1", name), kind) for name, kind in parsed["attributes"]]
        rows = list(parsed["data"])
    except arff.BadNumericalValue:
        name, value = next(_stray_words(lines[number - 1], attributes))
        message = f"{path}, line {number}: {value!r} is not a number, but {name!r} is numeric."
        raise ValueError(message) from None
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"{path}, line {number}: {_explain(error, lines[number - 1])}") from None

    cells = np.array(rows, dtype=object).reshape(len(rows), len(attributes))
    return pd.DataFrame(
        {name: _column(cells[:, j], kind) for j, (name, kind) in enumerate(attributes)}
    )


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
    (row,) = arff.load(["@relation unused", *header, "@data", _tidy(line)])["data"]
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
    return cells if kind == "STRING" else cells.astype(np.float64)

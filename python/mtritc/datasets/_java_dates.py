"""Dates in the formats of Java's SimpleDateFormat, which ARFF files declare."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime

_PIECE = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
_BY_LETTER = dict(zip("yMdDHhmsSaEzZX", "YmdjHIMSfpaZzz", strict=True))
_BY_RUN = {"yy": "y", "MMM": "b", "MMMM": "B", "EEEE": "A"}
_YEARS_AHEAD = 20  # Java puts a two-digit year from 80 years ago to 20 years ahead


def date_parser(declared: str) -> Callable[[str], datetime]:
    """A function from text to its moment, in UTC if the text has a zone."""

    def directive(piece: re.Match[str]) -> str:
        if not piece[2]:
            return (piece[0] if piece[1] is None else piece[1] or "'").replace("%", "%%")
        if piece[2] not in _BY_LETTER:
            raise ValueError(f"the date format {declared!r} has {piece[0]!r}, which is not read")
        return "%" + _BY_RUN.get(piece[0], _BY_LETTER[piece[2]])

    pattern, latest = _PIECE.sub(directive, declared), date.today().year + _YEARS_AHEAD

    def parse(text: str) -> datetime:
        try:
            moment = datetime.strptime(text, pattern)
        except (ValueError, re.error):
            raise ValueError(f"{text!r} is not a date of the format {declared!r}") from None
        if "%y" in pattern:
            moment = moment.replace(year=latest - (latest - moment.year) % 100)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment

    return parse

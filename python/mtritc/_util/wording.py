"""Numbers and lists, as people read them in messages, summaries and the report."""

import math
from collections.abc import Sequence


def digits(value: float | None, decimals: int | None = None) -> str:
    """The value to so many decimals, or else to three significant digits. A dash if unknown."""
    if value is None or not math.isfinite(value):
        return "-"
    if decimals is not None:
        return f"{value:.{decimals}f}"
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e9 else f"{value:#.3g}"


def count(number: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def names(items: Sequence[object], most: int = 12) -> str:
    """The items with commas between them. A long list shows both ends, where targets often are."""
    if len(items) > most + 1:
        end = most // 3
        items = [
            *items[: most - end],
            f"… {len(items) - most:,} more …",
            *items[len(items) - end :],
        ]
    return ", ".join(map(str, items))


def quoted(items: Sequence[str]) -> str:
    """The same, in quotes, and each cut to a length that suits a message."""
    return names([repr(item[:60]) for item in items])

"""What the library says about a fit, for a user who has none of its parameters to set."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sklearn.exceptions import ConvergenceWarning

from mtritc._frames.cells import TableWarning
from mtritc._util.exceptions import ApproximationWarning, ConstantFitWarning, TooManyRows

_MEANINGS: dict[type[Warning], str] = {
    ConvergenceWarning: (
        "stopped short of its best fit. Judge it by its held-out error, or try another model."
    ),
    ConstantFitWarning: (
        "found nothing in the features that predicts the targets, so it predicts a constant."
    ),
    ApproximationWarning: (
        "is an approximation, since an exact fit of so many rows takes too much time or memory."
    ),
}


@contextmanager
def reworded(subject: str, table_notes: bool = False) -> Iterator[None]:
    """The block's warnings, and its lack of memory, become sentences that start with `subject`."""
    with warnings.catch_warnings(record=True) as caught:
        if not table_notes:  # the summary of the table has said it all
            warnings.simplefilter("ignore", TableWarning)
        try:
            yield
        except TooManyRows:
            raise
        except MemoryError:
            raise MemoryError(f"{subject} needs more than is free. Use fewer rows.") from None
    for warning in caught:
        meaning = _MEANINGS.get(warning.category, f"reports: {warning.message}")
        warnings.warn(f"{subject} {meaning}", stacklevel=1)

"""The distinct rows of a table."""

import numpy as np

from mtritc._util.types import Array, Indices


def distinct_rows(table: Array) -> tuple[Indices, Indices]:
    """Where each distinct row first stands, in sorted order, and which of them each row is.

    As `np.unique(axis=0)`, which is slow, since it compares column by column. NaN equals NaN.
    """
    bits = np.where(np.isnan(table), np.nan, table + 0.0).view(np.int64)  # one NaN, and no −0
    keys = (bits ^ (bits >> 63 | np.int64(-(2**63)))).astype(">i8", order="C")  # sort as bytes
    return np.unique(keys.view(f"V{8 * table.shape[1]}")[:, 0], True, True)[1:]

"""cpp/evidence/choose.hpp gives the contract."""

from collections.abc import Sequence

from mtritc._core.compiled import Penalty, Workspace
from mtritc._util.types import Array

def choose_lambda1(
    K: Workspace,
    weights: Array,
    Y: Array,
    original: Sequence[int],
    samples: float,
    penalty: Penalty,
) -> float: ...

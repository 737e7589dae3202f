"""The kernel as a Gaussian process. cpp/learning/process.hpp gives the contracts."""

from collections.abc import Sequence

from mtritc._core.compiled import Term
from mtritc._util.types import Array

class TermGradient:
    weight: float
    relevances: Array

class Evidence:
    value: float
    noise: float
    terms: list[TermGradient]

class LeaveOneOut:
    alpha: Array
    precision: Array

class Process:
    def __init__(self, terms: Sequence[Term], X: Array, noise: Array) -> None: ...
    def leave_one_out(self, Y: Array, /) -> LeaveOneOut: ...
    def complete(self, Y: Array, omega: Array, /) -> Array: ...

def block_evidence(
    terms: Sequence[Term],
    X: Array,
    noise: Array,
    Y: Array,
    blocks: Sequence[Sequence[int]],
    freedom: float,
    /,
) -> Evidence: ...

"""What all kernels share, and how they combine."""

from collections.abc import Iterator, Sequence
from numbers import Real

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from mtritc._frames.names import column_names
from mtritc._frames.validation import check_pair
from mtritc._model.terms import Term, Terms, evaluate
from mtritc._util.parameters import check_number
from mtritc._util.types import Array
from mtritc.kernels._columns import Columns

_MOST_TERMS = 10_000  # a product of sums grows exponentially with its depth


class Kernel(BaseEstimator):
    """A kernel. It has `get_params`, so a search can reach inside it, as `kernel__left__gamma`."""

    __array_ufunc__ = None  # so that a NumPy number times a kernel reaches __rmul__

    def terms(self, data: Columns) -> Terms:
        """The kernel as plain data, with names and `gamma="scale"` settled against `data`."""
        raise NotImplementedError

    def reserved(self, count: int, names: Sequence[str] | None) -> frozenset[int]:
        """The columns that hold row numbers for a `Precomputed` kernel, and are not features."""
        return frozenset().union(*(part.reserved(count, names) for part in self.parts()))

    def parts(self) -> Iterator["Kernel"]:
        """The kernels that this one is made of."""
        return (value for value in vars(self).values() if isinstance(value, Kernel))

    def __call__(self, X: ArrayLike, Z: ArrayLike | None = None) -> Array:
        """The matrix k(X, Z), or k(X, X). `gamma="scale"` is taken from Z if it is given."""
        names = column_names(X) or column_names(Z)
        rows, centers = check_pair(X, Z)
        reserved = self.reserved(rows.shape[1], names)
        data = Columns(rows if centers is None else centers, None, names, reserved)
        return evaluate(self.terms(data), rows, centers)

    def __add__(self, other: "Kernel") -> "Kernel":
        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: int) -> "Kernel":
        return self if other == 0 else NotImplemented  # for sum(kernels)

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Kernel):
            return Product(self, other)
        if isinstance(other, Real):
            return Scaled(check_number("A kernel's multiplier", other), self)
        return NotImplemented

    __rmul__ = __mul__


class _Pair(Kernel):
    def __init__(self, left: Kernel, right: Kernel) -> None:
        self.left = left
        self.right = right


class Sum(_Pair):
    """`left + right`."""

    def terms(self, data: Columns) -> Terms:
        return self.left.terms(data) + self.right.terms(data)


class Product(_Pair):
    """`left * right`."""

    def terms(self, data: Columns) -> Terms:
        left, right = self.left.terms(data), self.right.terms(data)
        if len(left) * len(right) > _MOST_TERMS:
            raise ValueError(f"This product of sums expands to more than {_MOST_TERMS:,} terms.")
        return tuple(Term(a.weight * b.weight, a.factors + b.factors) for a in left for b in right)


class Scaled(Kernel):
    """`weight * kernel`, for a positive weight."""

    def __init__(self, weight: float, kernel: Kernel) -> None:
        self.weight = weight
        self.kernel = kernel

    def terms(self, data: Columns) -> Terms:
        weight = check_number("A kernel's multiplier", self.weight)
        return tuple(Term(weight * term.weight, term.factors) for term in self.kernel.terms(data))


class FittedKernel(Kernel):
    """An estimator's `kernel_`, whose widths and columns were settled on the training rows."""

    def __init__(self, settled: Terms) -> None:
        self.settled = settled

    def terms(self, data: Columns) -> Terms:
        return self.settled

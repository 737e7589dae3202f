"""The one table of kernel names, and an estimator's `kernel` and `gamma` parameters."""

from mtritc.kernels._base import Kernel
from mtritc.kernels._builtin import RBF, Gamma, Laplacian, Linear, Matern, Polynomial, Sigmoid
from mtritc.kernels._custom import Custom

NAMES = {
    "rbf": RBF,
    "laplacian": Laplacian,
    "matern": Matern,
    "poly": Polynomial,
    "polynomial": Polynomial,
    "linear": Linear,
    "sigmoid": Sigmoid,
}


def has_gamma(kernel: object) -> bool:
    """Whether `kernel` is a name that the estimator's `gamma` goes with."""
    return isinstance(kernel, str) and NAMES.get(kernel, Linear) is not Linear


def is_precomputed(kernel: object) -> bool:
    """Whether X itself holds the kernel's values. The estimator handles that."""
    return isinstance(kernel, str) and kernel == "precomputed"


def as_kernel(kernel: object, gamma: Gamma = "scale", *, indefinite: bool = False) -> Kernel:
    """The Kernel for a name or a function. Only SVR's solver can take an `indefinite` one."""
    names = [name for name, kind in NAMES.items() if indefinite or kind is not Sigmoid]
    if isinstance(kernel, str) and kernel in names:
        return NAMES[kernel](gamma) if has_gamma(kernel) else NAMES[kernel]()
    if not callable(kernel):
        raise ValueError(
            f"kernel must be one of {', '.join(map(repr, names))}, 'precomputed', "
            f"an object from mtritc.kernels or a function, not {kernel!r}."
        )
    if not (isinstance(gamma, str) and gamma == "scale"):
        raise ValueError(
            f"gamma={gamma!r} applies only to a kernel given by name. Set it on the kernel itself."
        )
    return kernel if isinstance(kernel, Kernel) else Custom(kernel)

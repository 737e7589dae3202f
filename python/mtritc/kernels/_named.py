"""An estimator's `kernel` and `gamma` parameters."""

from mtritc.kernels._base import Kernel
from mtritc.kernels._builtin import RBF, Gamma, Laplacian, Linear, Matern, Polynomial
from mtritc.kernels._custom import Custom

WITH_GAMMA = {
    "rbf": RBF,
    "laplacian": Laplacian,
    "matern": Matern,
    "poly": Polynomial,
    "polynomial": Polynomial,
}


def as_kernel(kernel: object, gamma: Gamma = "scale") -> Kernel:
    """The Kernel for a name or a function. The estimator handles "precomputed" itself."""
    if isinstance(kernel, str) and kernel in WITH_GAMMA:
        return WITH_GAMMA[kernel](gamma)
    if isinstance(kernel, str) and kernel == "linear":
        return Linear()
    if not callable(kernel):
        raise ValueError(
            f"kernel must be one of {', '.join(map(repr, WITH_GAMMA))}, 'linear', 'precomputed', "
            f"an object from mtritc.kernels or a function, not {kernel!r}."
        )
    if not (isinstance(gamma, str) and gamma == "scale"):
        raise ValueError(
            f"gamma={gamma!r} applies only to a kernel given by name. Set it on the kernel itself."
        )
    return kernel if isinstance(kernel, Kernel) else Custom(kernel)

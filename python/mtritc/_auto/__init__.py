"""AutoMTR: learns two kernels, fits MTR-ITC and ridge paths on each, and blends the fits."""

from mtritc._auto._estimator import AutoMTR

__all__ = ["AutoMTR"]

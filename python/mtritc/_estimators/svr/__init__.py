"""Support vector regression: with one kernel, or with learned weights on several."""

from mtritc._estimators.svr.multiple import MultipleKernelSVR
from mtritc._estimators.svr.single import SVR

__all__ = ["SVR", "MultipleKernelSVR"]

"""Support vector regression: with one kernel, with learned weights on several, and tuned."""

from mtritc._estimators.svr.multiple import MultipleKernelSVR
from mtritc._estimators.svr.single import SVR
from mtritc._estimators.svr.tuned import SVRCV

__all__ = ["SVR", "SVRCV", "MultipleKernelSVR"]

"""Support vector regression: with one kernel, with learned weights on several, and tuned."""

from mtritc._svr._multiple import MultipleKernelSVR
from mtritc._svr._single import SVR
from mtritc._svr._tuned import SVRCV

__all__ = ["SVR", "SVRCV", "MultipleKernelSVR"]

"""Tuning by cross-validation."""

from mtritc._tuning.estimators import MTRITCCV, PathSearchCV
from mtritc._tuning.svr import SVRCV

__all__ = ["MTRITCCV", "SVRCV", "PathSearchCV"]

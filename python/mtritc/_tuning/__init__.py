"""Tuning by cross-validation."""

from mtritc._tuning.estimators import MTRITCCV, PathSearchCV

__all__ = ["MTRITCCV", "PathSearchCV"]

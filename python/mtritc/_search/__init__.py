"""Tuning by cross-validation."""

from mtritc._search._estimators import MTRITCCV, PathSearchCV

__all__ = ["MTRITCCV", "PathSearchCV"]

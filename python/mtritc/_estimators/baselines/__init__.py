"""The six methods with which He and Sun (2024) compare MTR-ITC."""

from mtritc._estimators.baselines.mmr import MMR
from mtritc._estimators.baselines.mslr import MSLR
from mtritc._estimators.baselines.msvr import MSVR
from mtritc._estimators.baselines.mtfl import RobustMTFL
from mtritc._estimators.baselines.ridge import MKRR, OKL

__all__ = ["MKRR", "MMR", "MSLR", "MSVR", "OKL", "RobustMTFL"]

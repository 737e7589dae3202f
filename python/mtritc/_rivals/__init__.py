"""The six methods with which He and Sun (2024) compare MTR-ITC."""

from mtritc._rivals._mmr import MMR
from mtritc._rivals._mslr import MSLR
from mtritc._rivals._msvr import MSVR
from mtritc._rivals._mtfl import RobustMTFL
from mtritc._rivals._ridge import MKRR, OKL

__all__ = ["MKRR", "MMR", "MSLR", "MSVR", "OKL", "RobustMTFL"]

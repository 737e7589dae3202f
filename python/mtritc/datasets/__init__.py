"""ARFF files, and the Mulan collection of multi-target data sets."""

from mtritc.datasets._arff import read_arff
from mtritc.datasets._dataset import Dataset
from mtritc.datasets._mulan import MULAN_NAMES, fetch_mulan

__all__ = ["MULAN_NAMES", "Dataset", "fetch_mulan", "read_arff"]

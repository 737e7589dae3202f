"""Sums over the partitions of Dask arrays and DataFrames. Only a Dask input leads here."""

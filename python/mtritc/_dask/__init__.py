"""Fits and predictions on Dask arrays and DataFrames. Only a Dask input leads here."""

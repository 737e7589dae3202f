"""AutoMTR: learns two kernels, fits MTR-ITC and ridge paths on each, and blends the fits.

A model file needs `_views` and `_intervals`, so they and this file do without scikit-learn.
"""

"""Fitting a Gaussian process, for GaussianProcess and AutoMTR alike.

hyperprior   which numbers of a prior are learned, and how far they may stray
blocks       the rows and targets that the likelihood is summed over
learning     the descent
cutting      regions, for many rows
condition    the solution, and its predictions for held-out rows
detail       what a fit on landmarks misses
large        landmarks and their detail, for very many rows
directions   many targets as a few
completion   unknown targets, from the known ones
plain        GaussianProcess's recipe
"""

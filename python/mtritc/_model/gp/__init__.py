"""A fitted Gaussian process.

feature_map, prior   what it assumes: a kernel on mapped features, and the noise
regions              the parts into which many rows are cut
process              the posterior of one process
form                 processes between the user's features and targets
"""

"""A table's columns and their kinds, for Python and the command line alike.

schema                   what was decided about each column, and the reading of rows by it
kinds                    the decision
numbers, dates, labels   what the cells of each kind mean
cells, sources           one column as it was given, from a DataFrame, an array or a file
summaries, matches       rows of totals and statistics
names, validation        the checks of every estimator. Only validation imports scikit-learn
"""

from mtritc._frames.kinds import Column
from mtritc._frames.schema import Schema

__all__ = ["Column", "Schema"]

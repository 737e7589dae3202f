"""A table's columns and their kinds, for Python and the command line alike."""

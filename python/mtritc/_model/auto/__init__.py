"""A fitted AutoMTR.

normal, features   a table's cells as the members see them, with the blanks filled
conformal          intervals
domain             whether a row is like the training rows
repeats            rows that were seen before
form               all of those round the members
"""

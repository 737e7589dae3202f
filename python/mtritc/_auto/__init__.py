"""AutoMTR: a weighted sum of Gaussian processes, each on a feature map of its own.

constants            every tuned number
sample, folds        the rows and targets that are fitted, and those that are held out
members, kernels     what each member assumes
trials               a member, learned and tested on one fold
penalties, weights   which fits count, and for how much
grids                the choice between members that tie on a designed experiment
race                 which members are tried, and which go on
extension            the members of a large table, from some of its rows to all
calibration          bounds, bias and intervals, from the held-out rows
warm_start           what one fit leaves for the next
recipe               all of that in order
summary              what was learned, for people
arguments, estimator the interface
"""

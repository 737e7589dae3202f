"""The estimators that fit with the parameters they are given."""

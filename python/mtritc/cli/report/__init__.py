"""The comparison of models on one table, and its HTML page."""

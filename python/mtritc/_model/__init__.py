"""All that predicts. Nothing here imports scikit-learn or SciPy, which are slow to load."""

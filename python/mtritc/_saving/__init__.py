"""`save` and `load`: between scikit-learn's interface and the contents of a model file."""

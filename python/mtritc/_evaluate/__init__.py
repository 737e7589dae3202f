"""Cross-validated comparison of models."""

from mtritc._evaluate._protocol import evaluate

__all__ = ["evaluate"]

"""Cross-validated comparison of models."""

from mtritc._evaluate.protocol import evaluate

__all__ = ["evaluate"]

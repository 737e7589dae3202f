"""The driver of the compiled solver."""

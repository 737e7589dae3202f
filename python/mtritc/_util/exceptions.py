"""Warnings and errors that the command line tells apart, to put them in its own users' words."""


class ApproximationWarning(UserWarning):
    """The rows were too many for an exact fit."""


class ConstantFitWarning(UserWarning):
    """The model predicts a constant, although the targets vary."""


class TooManyRows(MemoryError):
    """It says how many would fit."""


class KernelOverflow(ValueError):
    """Its one argument is the position of the row."""

    def __str__(self) -> str:
        return f"The kernel overflows at row {self.args[0]} of X."

"""Telling Dask's collections from other inputs, without importing Dask."""


def is_dask(*inputs: object) -> bool:
    """Whether any of the inputs is one of Dask's lazy objects."""
    return any(type(given).__module__.startswith("dask.") for given in inputs)


def refuse_dask(who: str, *inputs: object) -> None:
    """Raises if an input is lazy, where reading it would gather all its rows in this process."""
    if is_dask(*inputs):
        raise TypeError(
            f"{who} needs all the rows in memory, but was given a Dask collection. Call its "
            ".compute() if it fits there. AutoMTR fits on Dask as it is, and so do MTRITC, MKRR, "
            "OKL, MMR, MSLR and their searches."
        )

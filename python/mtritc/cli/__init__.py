"""The command line."""

import atexit
import functools
import gc
import sys
import warnings

from mtritc.cli._app import app
from mtritc.cli._terminal import complain, keep_going_on_odd_characters


def main() -> None:
    """The `mtritc` program. It exits with 1 on bad input, 2 on bad usage, and 130 on Ctrl-C."""
    gc.set_threshold(1_000_000)  # imports and rows make many objects, and next to no cycles
    atexit.register(gc.freeze)  # spares the last collection, which frees nothing that matters
    keep_going_on_odd_characters()
    with warnings.catch_warnings():
        once = functools.cache(lambda text: complain("warning", text))  # folds repeat them
        warnings.showwarning = lambda message, *where, **more: once(str(message))
        try:
            app(prog_name="mtritc")
        except OSError as error:
            complain("error", f"{error.filename}: {error.strerror}." if error.filename else error)
        except MemoryError as error:
            complain("error", f"There is not enough memory. {error}")
        except (ValueError, ImportError) as error:
            complain("error", error)
    sys.exit(1)

"""Fast kernel regression for tables with several targets."""

import lazy_loader

# The names are listed in __init__.pyi, and imported on first use so that the command line starts
# without waiting for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"

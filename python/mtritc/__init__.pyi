from . import kernels as kernels
from . import metrics as metrics
from . import ops as ops
from . import reference as reference
from ._mtritc import MTRITC as MTRITC

__version__: str

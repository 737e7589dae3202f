from . import datasets as datasets
from . import kernels as kernels
from . import metrics as metrics
from . import ops as ops
from . import plot as plot
from . import reference as reference
from . import stats as stats
from ._auto._estimator import AutoMTR as AutoMTR
from ._evaluate import evaluate as evaluate
from ._model_file._saved import load as load
from ._model_file._snapshot import save as save
from ._mtritc import MTRITC as MTRITC
from ._rivals import MKRR as MKRR
from ._rivals import MMR as MMR
from ._rivals import MSLR as MSLR
from ._rivals import MSVR as MSVR
from ._rivals import OKL as OKL
from ._rivals import RobustMTFL as RobustMTFL
from ._search import MTRITCCV as MTRITCCV
from ._search import PathSearchCV as PathSearchCV
from ._svr import SVR as SVR
from ._svr import SVRCV as SVRCV
from ._svr import MultipleKernelSVR as MultipleKernelSVR

__version__: str

from . import datasets as datasets
from . import kernels as kernels
from . import metrics as metrics
from . import ops as ops
from . import plot as plot
from . import reference as reference
from . import stats as stats
from ._auto.estimator import AutoMTR as AutoMTR
from ._estimators.baselines import MKRR as MKRR
from ._estimators.baselines import MMR as MMR
from ._estimators.baselines import MSLR as MSLR
from ._estimators.baselines import MSVR as MSVR
from ._estimators.baselines import OKL as OKL
from ._estimators.baselines import RobustMTFL as RobustMTFL
from ._estimators.gaussian_process import GaussianProcess as GaussianProcess
from ._estimators.mtritc import MTRITC as MTRITC
from ._estimators.svr import SVR as SVR
from ._estimators.svr import MultipleKernelSVR as MultipleKernelSVR
from ._evaluate import evaluate as evaluate
from ._saving.load import load as load
from ._saving.save import save as save
from ._tuning import MTRITCCV as MTRITCCV
from ._tuning import SVRCV as SVRCV
from ._tuning import PathSearchCV as PathSearchCV

__version__: str

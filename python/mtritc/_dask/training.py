"""What the client knows of training rows that it never holds."""

from functools import partial

import numpy as np

from mtritc._core import core
from mtritc._dask.partitions import Partitions
from mtritc._frames.validation import Data
from mtritc._model.scaling import Scaling
from mtritc._solve.path import Options, draw_landmarks
from mtritc._solve.training import Landmarks, Training, draw_sample, even_sums
from mtritc._util.types import Array, Indices
from mtritc.kernels import Kernel
from mtritc.kernels._columns import Columns


def _pick(
    outputs: Scaling, rows: int, data: Data, wanted: Indices
) -> tuple[Data, dict[str, Array], Array]:
    """A partition's wanted rows, its share of each target graph's degrees, and its even sums."""
    Y, kinds = outputs.apply(data.Y), core.TargetGraph.__members__.items()
    shares = {name: core.target_graph_factor(Y, kind, rows).sum(axis=0) for name, kind in kinds}
    return data.rows(wanted), shares, even_sums(Y, data.weights)


class PartitionedTraining(Training):
    """X and Y hold only the landmarks. Every other member describes all the rows.

    `weights` gives each row the mean weight, and takes no memory.
    """

    def __init__(
        self, partitions: Partitions, kernel: Kernel, standardize: bool, options: Options
    ) -> None:
        x, y = partitions.moments()
        self.partitions, self.kernel, self.flat = partitions, kernel, partitions.flat
        self.inputs, self.outputs = (
            moments if standardize else Scaling.identity(len(moments.mean)) for moments in (x, y)
        )
        starts = np.cumsum([0, *(survey.rows for survey in partitions.surveys)])
        rows = int(starts[-1])
        self.weights = np.broadcast_to(partitions.weight / rows, rows)

        landmarks, sample = draw_landmarks(rows, options), draw_sample(rows, options)
        fetched = np.union1d(landmarks, sample)
        wanted = np.split(fetched, np.searchsorted(fetched, starts[1:-1]))
        offsets = [numbers - start for numbers, start in zip(wanted, starts[:-1], strict=True)]
        picked, shares, sums = zip(
            *partitions.map(partial(_pick, self.outputs, rows), offsets), strict=True
        )
        X = self.inputs.apply(np.vstack([data.X for data in picked]))
        Y = self.outputs.apply(np.vstack([data.Y for data in picked]))
        weights = np.concatenate([data.weights for data in picked])
        is_landmark, in_sample = np.isin(fetched, landmarks), np.isin(fetched, sample)
        self.X, self.Y = X[is_landmark], Y[is_landmark]
        self._sample = X[in_sample], Y[in_sample], weights[in_sample]
        self.even_sums = np.sum(sums, axis=0)
        self.factor_sums = {name: sum(share[name] for share in shares) for name in shares[0]}
        spread = np.sign(x.scale) if standardize else x.scale
        self.columns = Columns(self.X, names=partitions.feature_names, spread=spread)

    def sample(self, options: Landmarks) -> tuple[Array, Array, Array]:
        """It was fetched with the landmarks."""
        return self._sample

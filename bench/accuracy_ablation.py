"""What each part of AutoMTR contributes, on the first folds of the paper's eight small sets."""

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

import real_data
from accuracy_protocol import cached, geometric_mean, split
from mtritc import AutoMTR
from mtritc._auto.member import PENALTIES
from mtritc._auto.search import Search
from mtritc._model.encoding import TableEncoder
from mtritc._model.ranks import Views
from mtritc._model.scaling import Scaling

FOLDS = 4
RIDGE, LATENT, NEIGHBOUR, TARGET = PENALTIES
VARIANTS = {
    "ridge": [RIDGE],
    "latent": [LATENT],
    "both": [RIDGE, LATENT],
    "+ neighbour graph": [RIDGE, LATENT, NEIGHBOUR],
    "+ target graph": [RIDGE, LATENT, TARGET],
    "all": PENALTIES,
}


@cached
def ablate(name: str, fold: int) -> dict[str, float]:
    data = split(name, fold)
    views = Views.learn(TableEncoder.learn(data.X), data.X)
    outputs = Scaling.standard(data.Y, np.ones(len(data.Y)))
    X, Y, X_test = views.apply(data.X), outputs.apply(data.Y), views.apply(data.X_test)
    defaults = AutoMTR()
    seed = check_random_state(defaults.random_state).randint(2**31)

    def score(search: Search, penalties: list[str]) -> float:
        parts = search.blend(penalties).components
        return data.score(outputs.invert(sum(part(X_test) for part in parts)))

    fixed, learned = (Search(X, Y, steps, seed, lambda _: None) for steps in (0, defaults.max_iter))
    scores = {variant: score(learned, penalties) for variant, penalties in VARIANTS.items()}
    return {"kernels not learned": score(fixed, VARIANTS["ridge"]), **scores}


def main() -> None:
    names = [name for name in real_data.PAPER if name in real_data.SMALL]
    rows = {name: pd.DataFrame([ablate(name, f) for f in range(FOLDS)]).mean() for name in names}
    table = pd.DataFrame(rows).T
    print(table.round(1).to_string())
    print(geometric_mean(table.div(table["all"], axis=0)).round(3).to_string())


if __name__ == "__main__":
    main()

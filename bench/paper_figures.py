"""The figures of bench/paper.py. Those that run experiments also print what they found."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale

from mtritc import MTRITC, PathSearchCV, plot, reference
from mtritc.datasets import Dataset
from mtritc.stats import friedman, summarize
from paper_published import NEIGHBORS, TABLE_2

PAPER_ROUNDS = 20  # within which section 4.4 says that Algorithm 2 converges
PENALTIES = {"lambda1": 0.01, "lambda2": 0.01}  # section 4.5


def ranks(results: pd.DataFrame) -> Figure:
    """Figure 2, from our errors and from the paper's on the same data sets."""
    errors = summarize(results).dropna()
    figure = Figure((7, 4.8), layout="constrained")
    tables = {"Measured": errors, "Published": TABLE_2.loc[errors.index]}
    for ax, (title, table) in zip(figure.subplots(2), tables.items(), strict=True):
        plot.critical_difference(friedman(table), "MTR-ITC", ax=ax).set_title(title)
    return figure


def boxes(results: pd.DataFrame) -> Figure:
    """Figure 3, for every data set."""
    names = results["dataset"].unique()
    rows = -(-len(names) // 3)
    figure = Figure((10, 2.7 * rows), layout="constrained")
    for place, name in enumerate(names, start=1):
        plot.target_boxes(results, name, ax=figure.add_subplot(rows, 3, place))
    return figure


def convergence(data: Dataset) -> Figure:
    """Figure 4, at the tuned parameters: our rounds, and the paper's Algorithm 2 as it stands."""
    X, Y = scale(SimpleImputer().fit_transform(data.X)), scale(data.Y)
    model = PathSearchCV(MTRITC(n_neighbors=NEIGHBORS[data.name])).fit(X, Y).best_estimator_
    even = model.lambda1 ** (1 / 3)  # the same model, at the scale of Algorithm 2's random start
    model.set_params(lambda1=even, lambda2=even, tol=1e-4, solver="direct").fit(X, Y)
    K = reference.rbf_kernel(X, X, model.gamma)
    P = reference.graph_penalty(X, Y, model.lambda3, model.lambda4, model.n_neighbors, "shifted")
    plain = reference.fit(K, Y, P, model.lambda1, model.lambda2, max_iter=PAPER_ROUNDS).history

    figure = Figure((10, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot.convergence(model, ax=left).set_title(f"MTRITC on {data.name}")
    print(f"\n{model} on {data.name}: J = {model.objective_:.2f} after {model.n_iter_} rounds")
    for label, history in {"Algorithm 2": plain, "MTRITC": model.history_["objective"]}.items():
        shown = history[:PAPER_ROUNDS]
        right.plot(1 + np.arange(len(shown)), shown, marker=".", label=label)
        print(f"{label}: J = {shown[-1]:.2f} after {len(shown)} rounds")
    right.axhline(model.objective_, color="0.5", linewidth=0.8, label="MTRITC's last value")
    right.set(xlabel="Round", ylabel="Objective", xticks=range(0, PAPER_ROUNDS + 1, 5))
    right.set_title("Beside the paper's alternation")
    right.legend(fontsize="small")
    return figure


def sensitivity(sets: list[Dataset]) -> Figure:
    """Figure 5, on the protocol's folds, for both target graphs. Zero is added to the grid."""
    values = [0.0, *(10.0**power for power in range(-3, 5))]
    figure = Figure((10, 3.9 * len(sets)), layout="constrained")
    print()
    for data, row in zip(sets, figure.subplots(len(sets), 2, squeeze=False), strict=True):
        for graph, ax in zip(("shifted", "cosine"), row, strict=True):
            model = MTRITC(**PENALTIES, n_neighbors=NEIGHBORS[data.name], target_graph=graph)
            grid = {"lambda3": values, "lambda4": values}
            search = PathSearchCV(model.set_params(solver="direct"), grid, cv=data.folds)
            cells = search.fit(data.X, data.Y).cv_results_
            index = [cells["param_lambda3"], cells["param_lambda4"]]
            errors = pd.Series(-100 * cells["mean_test_score"], index).unstack()
            plot.sensitivity(errors.rename_axis(index="λ3", columns="λ4"), label="aRRMSE, %", ax=ax)
            ax.set_title(f"{data.name}, {graph} target graph")
            print(
                f"{ax.get_title()}: {errors.loc[0, 0]:.1f} without graphs, "
                f"{-100 * search.best_score_:.1f} at {search.best_params_}, "
                f"{errors.loc[0].min():.1f} at best with lambda4 alone; "
                f"no minimum in {errors.iloc[1:, 1:].isna().sum().sum()} of the paper's 64 cells"
            )
    return figure

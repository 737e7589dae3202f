"""Table 2 and Figures 2 to 5 of He and Sun (2024). If it is interrupted, run it again to resume.

The data sets are read from the folder in MTRITC_DATA if there is one, and otherwise downloaded.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import mtritc
import paper_figures
import paper_tables
import real_data
from mtritc.datasets import Dataset, fetch_mulan
from paper_published import NEIGHBORS, TABLE_2

ROOT = Path(__file__).parents[1]


def load(name: str) -> Dataset:
    return fetch_mulan(name, folder=real_data.FOLDER if real_data.FOLDER.is_dir() else None)


def methods(n_neighbors: int) -> dict:
    """The seven, and MTR-ITC with the paper's own target graph, each inside its search."""
    estimators = {
        "mKRR": mtritc.MKRR(),
        "MSVR": mtritc.MSVR(),
        "OKL": mtritc.OKL(),
        "MTFL": mtritc.RobustMTFL(),
        "MMR": mtritc.MMR(),
        "MSLR": mtritc.MSLR(),
        "MTR-ITC": mtritc.MTRITC(n_neighbors=n_neighbors),
        "cosine": mtritc.MTRITC(n_neighbors=n_neighbors, target_graph="cosine"),
    }
    imputer = SimpleImputer(keep_empty_features=True)
    return {
        name: make_pipeline(imputer, mtritc.PathSearchCV(model))
        for name, model in estimators.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=list(NEIGHBORS), default=real_data.PAPER)
    parser.add_argument("--jobs", type=int, default=-1, help="folds at once (default: one a core)")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "paper")
    parser.add_argument("--images", type=Path, default=ROOT / "docs" / "images")
    options = parser.parse_args()

    settings = {"n_jobs": options.jobs, "cache": options.output / "folds"}
    parts = [
        mtritc.evaluate(methods(NEIGHBORS[data.name]), data, **settings)
        for data in map(load, options.sets)
    ]
    results = pd.concat(parts, ignore_index=True)
    results.to_csv(options.output / "results.csv", index=False)
    paper_tables.report(results)

    seven = results[results["model"].isin(TABLE_2.columns)]
    figures = {
        "boxes": paper_figures.boxes(seven),
        "convergence": paper_figures.convergence(load("osales")),
        "sensitivity": paper_figures.sensitivity([load("atp1d"), load("atp7d")]),
    }
    if len(options.sets) > 1:
        figures["ranks"] = paper_figures.ranks(seven)
    options.images.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(options.images / f"paper-{name}.png", dpi=100)


if __name__ == "__main__":
    main()

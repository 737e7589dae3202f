"""The tables of bench/paper.py, in Markdown."""

import json

import pandas as pd

from mtritc.stats import friedman, summarize
from paper_published import TABLE_2

SEVEN = list(TABLE_2.columns)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n")
    rows = [["", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    for row in rows:
        print("|", " | ".join(map(str, row)), "|")


def beside(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Our figures, the least of the seven in bold, with the paper's in brackets."""
    cells = ours.map("{:.1f}".format)
    least = ours.eq(ours[SEVEN].min(axis=1), axis=0) & ours.columns.isin(SEVEN)
    cells = cells.mask(least, "**" + cells + "**")
    cells[SEVEN] += theirs.map(" ({:.1f})".format)
    return cells


def report(results: pd.DataFrame) -> None:
    errors = 100 * summarize(results)
    published = TABLE_2.loc[errors.index]
    show("aRRMSE in percent (the paper's)", beside(errors, published))
    complete = errors[SEVEN].dropna()
    if len(complete) > 1:
        ours, theirs = friedman(complete), friedman(TABLE_2.loc[complete.index])
        ranks = (test.ranks.to_frame("average rank").T for test in (ours, theirs))
        show(f"Ranks on {len(complete)} data sets (the paper's)", beside(*ranks))
        print(f"\nFriedman: p = {ours.pvalue:.2g} ({theirs.pvalue:.2g})")

    by_target = results.groupby(["dataset", "model", "target"])["rrmse"].mean()
    spread = by_target.groupby(["dataset", "model"]).std().unstack()[SEVEN]
    show("Least spread over the targets", spread.idxmin(axis=1).value_counts().to_frame("sets").T)

    folds = results.drop_duplicates(["dataset", "model", "fold"])
    chosen = pd.DataFrame(map(json.loads, folds["params"].fillna("{}")), folds["model"])
    counts = {
        "seconds": folds.groupby("model")["seconds"].sum(),
        "folds": chosen.groupby("model").size(),
        "with gamma below 2^-6": (chosen["gamma"] < 2**-6).groupby("model").sum(),
        "with lambda3 > 0": (chosen["lambda3"] > 0).groupby("model").sum(),
        "with lambda4 > 0": (chosen["lambda4"] > 0).groupby("model").sum(),
    }
    show(
        "Time, and what the searches chose",
        pd.DataFrame(counts).round().astype(int).T[errors.columns],
    )

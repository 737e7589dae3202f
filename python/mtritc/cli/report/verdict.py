"""What a comparison means, in the sentences that the terminal and the report share."""

from mtritc._util.wording import digits, names
from mtritc.cli._models import OFFERS
from mtritc.cli._options import BASELINES
from mtritc.cli.report.comparison import Comparison


def featured(comparison: Comparison) -> str:
    """The model to look into: the best that `fit` can fit, unless that is clearly behind."""
    usable = _usable(comparison)
    return comparison.best if usable is None or _is_behind(comparison, usable) else usable


def verdict(comparison: Comparison) -> list[str]:
    """Which model won, whether by more than noise, and what to use."""
    best, lowest = comparison.best, comparison.ranking.iloc[0]
    if not lowest < 1:
        return ["No model predicts better than always guessing the mean."]
    share = f"{digits(100 * lowest, 0)}% of the error of always guessing the mean"
    if not comparison.beats_mean(best):
        return [f"No model clearly beats the mean. The best has {share}, which may be noise."]
    sentences = [f"{OFFERS[best].title} predicts best, with {share}."]
    others = comparison.ranking.index[1:]
    if close := [OFFERS[name].title for name in others if not comparison.gap(name, best).is_real]:
        listed = " and ".join(filter(None, [names(close[:-1]), close[-1]]))
        sentences.append(f"Its lead over {listed} may be noise.")
    elif len(others):
        sentences.append("Its lead is more than noise.")
    return sentences + _advice(comparison)


def _advice(comparison: Comparison) -> list[str]:
    best, usable = OFFERS[comparison.best], _usable(comparison)
    if usable == comparison.best:
        return [f"Fit it with `mtritc fit --model {usable}`."]
    refusal = f"{best.title} is a baseline, which `mtritc fit` cannot fit."
    in_python = f"In Python, use scikit-learn's {best.in_python}."
    if usable is None:
        return [refusal, in_python, "For a model file, first compare with `--models auto`."]
    command = f"`mtritc fit --model {usable}`"
    if not _is_behind(comparison, usable):
        return [refusal, f"Use {OFFERS[usable].title}, which may be as good: {command}."]
    if not comparison.beats_mean(usable):
        return [refusal, in_python, "No other model that was compared is worth saving."]
    relative = digits(100 * comparison.ranking[usable], 0)
    second = f"The best for a model file is {OFFERS[usable].title}, with {relative}%: {command}."
    return [refusal, in_python, second]


def _usable(comparison: Comparison) -> str | None:
    return next((name for name in comparison.ranking.index if name not in BASELINES), None)


def _is_behind(comparison: Comparison, name: str) -> bool:
    return comparison.gap(name, comparison.best).matters

"""The commands' arguments. Each imports what it needs when it runs, so `--help` is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option, Typer

from mtritc.cli import _options as o
from mtritc.cli._outputs import check_output

if TYPE_CHECKING:
    from mtritc.cli.tables.examples import Examples
    from mtritc.cli.tables.files import Source
    from mtritc.cli.tables.roles import Roles

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _version(asked: bool) -> None:
    if asked:
        from mtritc import __version__
        from mtritc._core import ISA, core
        from mtritc._util.wording import count

        level = "x86-64-v3 (AVX2)" if ISA == "v3" else ISA
        threads = count(core.thread_count(), "thread")
        without = "" if core.has_openmp else " (built without OpenMP)"
        print(f"mtritc {__version__}, instruction set {level}, {threads}{without}")
        raise Exit


@app.callback()
def options(
    version: Annotated[
        bool,
        Option(
            "--version", callback=_version, help="Show the release, instruction set and threads."
        ),
    ] = False,
) -> None:
    """Predict several numbers at once from one table.

    \b
      mtritc fit soil.csv --targets Cd,Co,Cu -o soil.model
      mtritc predict soil.model new.csv --interval 0.9
      mtritc evaluate soil.csv --targets Cd,Co,Cu --report report.html
      mtritc inspect soil.model
    """


@app.command()
def fit(
    data: o.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The model to write.")],
    targets: o.Targets = None,
    last: o.Last = None,
    ids: o.Ids = None,
    ignore: o.Ignore = None,
    categories: o.Categories = None,
    model: Annotated[
        str,
        Option(metavar="NAME", help=f"One of {', '.join(o.ModelName)}. Each tunes itself."),
    ] = "auto",
    effort: o.Effort = o.EffortLevel.normal,
    folds: Annotated[
        int, Option(min=0, metavar="N", help="Folds for the error estimate. 0 skips it.")
    ] = 5,
    group: o.Group = None,
    time: o.Time = None,
    weights: o.Weights = None,
    seed: o.Seed = 0,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    missing: o.Missing = None,
    limits: o.Limits = None,
    drop_uncertainty: o.DropUncertainty = False,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Fit a folder of Parquet files on this Dask cluster."),
    ] = None,
) -> None:
    """Fit a model to a table, save it, and estimate its error.

    Every column that no option mentions is a feature. Missing cells, categories and dates need no
    preparation.
    """
    if folds == 1:
        raise BadParameter("Give 2 or more, or 0.", param_hint="--folds")
    roles = _roles(targets, last, ids, ignore, categories, group, time, weights)
    model = o.model_name(model, "--model")
    if effort != o.EffortLevel.normal and model != "auto":
        raise BadParameter("It is for the model auto.", param_hint="--effort")
    check_output(output, "model", data)
    if scheduler is not None:
        from mtritc.cli import _cluster

        _cluster.run(scheduler, data, roles, model, seed, effort.value, output)
        return
    source = _source(data, sheet, encoding, decimal, dates, missing, limits, drop_uncertainty)
    examples = _read(source, roles)
    from mtritc.cli._fit import run

    run(examples, model, folds, seed, effort.value, output)


@app.command()
def predict(
    model: o.ModelFile,
    data: o.Data,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to stdout.")
    ] = None,
    interval: Annotated[
        float | None,
        Option(metavar="SHARE", help="Add bounds that hold this share of values, such as 0.9."),
    ] = None,
    joint: Annotated[
        bool, Option("--joint", help="Make the bounds hold all of a row's targets at once.")
    ] = False,
    std: Annotated[
        bool, Option("--std", help="Add the standard deviation of a new measurement.")
    ] = False,
    domain: Annotated[
        bool, Option("--domain", help="Add whether each row is like the training rows.")
    ] = False,
    ids: o.Ids = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    missing: o.Missing = None,
    limits: o.Limits = None,
    drop_uncertainty: o.DropUncertainty = False,
) -> None:
    """Predict the targets for each row of a table, as CSV.

    Columns are matched by name, in any order, and the others are passed over.
    """
    if interval is not None and not 0 < interval < 1:
        raise BadParameter("Give a share between 0 and 1, such as 0.9.", param_hint="--interval")
    if joint and interval is None:
        raise BadParameter("It needs --interval, such as --interval 0.9.", param_hint="--joint")
    from mtritc.cli._predict import Extras, run

    source = _source(data, sheet, encoding, decimal, dates, missing, limits, drop_uncertainty)
    run(model, source, ids or (), Extras(std, interval, joint, domain), output)


@app.command()
def evaluate(
    data: o.Data,
    targets: o.Targets = None,
    last: o.Last = None,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report.")] = None,
    ids: o.Ids = None,
    ignore: o.Ignore = None,
    categories: o.Categories = None,
    models: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help=f"Any of fit's models, and the baselines. By default {','.join(o.COMPARED)}, "
            "and pls where the columns are collinear.",
        ),
    ] = None,
    effort: o.Effort = o.EffortLevel.normal,
    folds: Annotated[int, Option(min=2, metavar="N", help="The number of folds.")] = 5,
    group: o.Group = None,
    time: o.Time = None,
    weights: o.Weights = None,
    max_rows: Annotated[
        int, Option(min=10, metavar="N", help="Of a longer table, take this many rows at random.")
    ] = 5000,
    seed: o.Seed = 0,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
    decimal: o.Decimal = None,
    dates: o.Dates = None,
    missing: o.Missing = None,
    limits: o.Limits = None,
    drop_uncertainty: o.DropUncertainty = False,
) -> None:
    """Compare the models with a forest and a linear baseline.

    Each is tuned and fitted on some of the rows, and scored on the others. The folds are shuffled,
    unless --group or --time is given.
    """
    chosen = None
    if models is not None:
        named = (o.model_name(name, "--models", *o.BASELINES) for name in models.split(","))
        chosen = list(dict.fromkeys(named))
    roles = _roles(targets, last, ids, ignore, categories, group, time, weights)
    if report is not None:
        check_output(report, "report", data)
    source = _source(data, sheet, encoding, decimal, dates, missing, limits, drop_uncertainty)
    examples = _read(source, roles)
    from mtritc.cli._evaluate import run

    run(data.name, examples, chosen, report, folds, max_rows, seed, effort.value)


@app.command()
def inspect(
    model: o.ModelFile,
    json: Annotated[bool, Option("--json", help="Print all of it, as JSON.")] = False,
) -> None:
    """Show a model's columns, its error, and what it learned."""
    from mtritc.cli._inspect import run

    run(model, json)


@app.command()
def demo(
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Instead, write the report for a made-up table.")
    ] = None,
) -> None:
    """Try it without a table of your own.

    It restores the middle of handwritten digits, beside a tuned model from scikit-learn.
    """
    if report is None:
        from mtritc.cli._demo import run

        run()
    else:
        from mtritc.cli._demo_report import write_demo_report

        write_demo_report(report)


def _read(source: "Source", roles: "Roles") -> "Examples":
    """It comes before scikit-learn's import, so that a wrong name or cell is reported at once."""
    from mtritc.cli._rows import without_weightless
    from mtritc.cli._summary import say_read
    from mtritc.cli.tables.examples import read_examples

    examples = without_weightless(read_examples(source, roles))
    say_read(source.path.name, examples)
    return examples


def _source(
    path: Path,
    sheet: str | None,
    encoding: str | None,
    mark: o.Mark | None,
    order: o.Order | None,
    missing: o.Names,
    limits: o.Limit | None,
    drop_uncertainty: bool,
) -> "Source":
    from mtritc._frames.cells import Spelling
    from mtritc.cli.tables.files import Source

    decimal = None if mark is None else {"point": ".", "comma": ","}[mark.value]
    words = tuple(word.strip() for entry in missing or () for word in entry.split(","))
    spelling = Spelling(decimal, order, words, limits, drop_uncertainty)
    return Source(path, sheet, encoding, spelling)


def _roles(
    targets: o.Names,
    last: int | None,
    ids: o.Names,
    ignore: o.Names,
    categories: o.Names,
    group: str | None,
    time: str | None,
    weights: str | None,
) -> "Roles":
    if bool("".join(targets or ()).strip(", ")) == (last is not None):
        raise BadParameter("Give either --targets A,B or --last N.")
    from mtritc.cli.tables.roles import Roles

    return Roles(
        targets or (), last, ids or (), ignore or (), categories or (), group, time, weights
    )

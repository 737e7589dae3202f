"""`mtritc predict`."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from mtritc._frames import Column, Schema
from mtritc._model.auto.form import AutoForm
from mtritc._model.file.contents import Contents
from mtritc._model.file.schema import read_model
from mtritc._util.atomic import replacing
from mtritc._util.exceptions import KernelOverflow
from mtritc._util.progress import progress_bar
from mtritc._util.types import Array
from mtritc._util.wording import count, names
from mtritc.cli._outputs import check_output
from mtritc.cli._terminal import complain, shows_progress
from mtritc.cli.tables.files import Source, open_table
from mtritc.cli.tables.output import CsvWriter
from mtritc.cli.tables.queries import Queries
from mtritc.cli.tables.table import TableError


def schema_of(model: Contents) -> Schema:
    """What the model expects of each column."""
    plain = Schema((Column("number"),) * model.n_features_in_)
    return model.schema or plain


def targets_of(model: Contents) -> Sequence[str]:
    """The targets' names, or y1, y2… if they had none."""
    return model.targets or [f"y{j + 1}" for j in range(len(model.form.outputs.mean))]


def run(
    path: Path, source: Source, ids: Sequence[str], coverage: float | None, output: Path | None
) -> None:
    """Reads, predicts and writes one chunk at a time."""
    if output is not None:
        check_output(output, "CSV file", path, source.path)
    model = read_model(path)
    if coverage is not None and model.calibration is None and not isinstance(model.form, AutoForm):
        raise ValueError("--interval needs an AutoMTR model: fit again without --model.")
    suffixes = [""] if coverage is None else ["", "_low", "_high"]
    header = [name + suffix for name in targets_of(model) for suffix in suffixes]
    separator = "\t" if output and output.suffix.lower() == ".tsv" else ","
    schema = schema_of(model)
    pairs = zip(model.features or (), schema.columns, strict=False)
    usual_ids = [*model.identifiers, *(name for name, c in pairs if c.kind == "identifier")]
    rows_on_screen = output is None and sys.stdout.isatty()
    with (
        open_table(source, model.features or ()) as table,
        replacing(output) if output else nullcontext(sys.stdout.buffer) as stream,
        progress_bar(shows_progress() and not rows_on_screen, "predict", " rows") as advance,
    ):
        queries = Queries(table, source.spelling, schema, model.features, ids, usual_ids)
        copied = [f"{name} (given)" if name in header else name for name in queries.id_names]
        writer = CsvWriter(stream, copied + header, separator)
        for rows, identifiers, codes in queries:
            writer.write(identifiers, _predict(model, rows, codes, coverage))
            advance(len(rows))
        writer.close()
    if table.skipped:
        complain("note", f"Left out {names(table.skipped, 5)}.")
    _note_gaps(queries)


def _predict(model: Contents, rows: Sequence[int], codes: Array, coverage: float | None) -> Array:
    """Each target's prediction, followed by its bounds. A row with no value gets none."""
    gaps = np.isnan(codes)
    void = np.asarray(gaps.all(axis=1))
    if model.schema is None and gaps[~void].any():
        i, j = np.argwhere(gaps & ~void[:, None])[0]
        place = f"Row {rows[i]}, column {model.features[j] if model.features else int(j) + 1!r}"
        raise TableError(f"{place} has no value, and this model cannot fill gaps.")
    codes = np.where(void[:, None], 0, codes)
    try:
        result = model.form.predict(codes)
        if coverage is not None:
            result = np.stack([result, *model.interval(codes, coverage)], axis=-1)
    except KernelOverflow as error:
        row = rows[error.args[0]]
        raise TableError(f"Row {row} has a number too large to predict from.") from None
    result[void] = np.nan
    return result.reshape(len(rows), -1)


def _note_gaps(queries: Queries) -> None:
    if queries.voids:
        where = names(queries.voids, 5)
        complain("note", f"No feature has a value, so nothing is predicted, in row {where}.")
    if queries.summaries:
        where = names(queries.summaries, 5)
        complain(
            "note", f"The features sum up other rows, so nothing is predicted, in row {where}."
        )
    if queries.missing:
        cells, where = count(queries.missing.total(), "cell"), names(list(queries.missing), 5)
        complain("note", f"Filled in {cells} without a value, in {where}.")
    for name, (rows, first) in queries.unseen.items():
        where = f"In {count(rows, 'row')}, {name}"
        complain("note", f"{where} has a category that the model does not know, such as {first!r}.")

"""`mtritc predict`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mtritc._frames import Column, Schema
from mtritc._frames.cells import Cells
from mtritc._model.auto.form import AutoForm
from mtritc._model.file.contents import Contents
from mtritc._model.file.schema import read_model
from mtritc._util.atomic import replacing
from mtritc._util.exceptions import KernelOverflow
from mtritc._util.progress import progress_bar
from mtritc._util.types import Array, Indices, Mask
from mtritc._util.wording import count, names
from mtritc.cli._outputs import check_output
from mtritc.cli._terminal import complain, shows_progress
from mtritc.cli.tables.files import Source, open_table
from mtritc.cli.tables.output import CsvWriter
from mtritc.cli.tables.queries import Queries
from mtritc.cli.tables.table import TableError

_NAMED_ROWS = 5  # of those outside the domain


@dataclass(frozen=True)
class Extras:
    """What is written beside the predictions."""

    std: bool = False
    coverage: float | None = None
    joint: bool = False
    domain: bool = False

    @property
    def suffixes(self) -> list[str]:
        """Those of the columns that follow each target's."""
        return ["_std"] * self.std + ["_low", "_high"] * (self.coverage is not None)


@dataclass
class _Outsiders:
    """Counts the predicted rows that lie outside the domain, in bounded memory."""

    tested: int = 0
    outside: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, rows: Indices, inside: Mask) -> None:
        self.tested += len(rows)
        self.outside += int(np.count_nonzero(~inside))
        self.first += rows[~inside][: _NAMED_ROWS - len(self.first)].tolist()

    def __str__(self) -> str:
        verb = "lies" if self.outside == 1 else "lie"
        share = f"{self.outside:,} of {count(self.tested, 'row')} {verb} outside the model's domain"
        if not self.outside:
            return f"{share}."
        more = ", …" if self.outside > len(self.first) else ""
        return f"{share} (row {names(self.first)}{more}). Such a row is unlike the training rows."


def schema_of(model: Contents) -> Schema:
    """What the model expects of each column."""
    plain = Schema((Column("number"),) * model.n_features_in_)
    return model.schema or plain


def targets_of(model: Contents) -> Sequence[str]:
    """The targets' names, or y1, y2… if they had none."""
    return model.targets or [f"y{j + 1}" for j in range(len(model.form.outputs.mean))]


def run(
    path: Path, source: Source, ids: Sequence[str], extras: Extras, output: Path | None
) -> None:
    """Reads, predicts and writes one chunk at a time."""
    if output is not None:
        check_output(output, "CSV file", path, source.path)
    model = read_model(path)
    _numbers(model, np.empty((0, model.n_features_in_)), extras)  # refuses what the model lacks
    domain = model.auto("a domain") if extras.domain or "domain" in model.gives else None
    header, outsiders = _header(targets_of(model), extras), _Outsiders()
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
        for numbers, identifiers, codes in queries:
            rows, filled = np.asarray(numbers), ~np.isnan(codes).all(axis=1)
            values = np.full((len(rows), len(header) - extras.domain), np.nan)
            verdicts = np.full(len(rows), "", object)
            with _placing_overflows(rows[filled]):
                cells = _usable(model, rows[filled], codes[filled])
                values[filled] = _numbers(model, cells, extras)
                if domain is not None:
                    inside = np.asarray(domain.in_domain(cells), bool)
                    outsiders.add(rows[filled], inside)
                    verdicts[filled] = np.where(inside, "True", "False")
            writer.write(identifiers + [Cells("", verdicts, rows)] * extras.domain, values)
            advance(len(rows))
        writer.close()
    if table.skipped:
        complain("note", f"Left out {names(table.skipped, 5)}.")
    _note_gaps(queries)
    if domain is not None:
        complain("note", outsiders)


def _header(targets: Sequence[str], extras: Extras) -> list[str]:
    """The columns after the identifiers. An added one gives way to a target of the same name."""
    taken = set(targets)

    def added(name: str) -> str:
        return f"{name} (added)" if name in taken else name

    header = [added("in_domain")] * extras.domain
    for target in targets:
        header += [target, *(added(target + suffix) for suffix in extras.suffixes)]
    return header


def _usable(model: Contents, rows: Indices, cells: Array) -> Array:
    """The cells, unless they have a gap that the model cannot fill."""
    if model.schema is None and np.isnan(cells).any():
        i, j = np.argwhere(np.isnan(cells))[0]
        place = f"Row {rows[i]}, column {model.features[j] if model.features else int(j) + 1!r}"
        raise TableError(f"{place} has no value, and this model cannot fill gaps.")
    return cells


def _numbers(model: Contents, cells: Array, extras: Extras) -> Array:
    """Each target's prediction, followed by its columns in `extras.suffixes`."""
    form = model.form
    if isinstance(form, AutoForm) and extras.suffixes:
        parts = form.predict_with(cells, extras.std, extras.coverage, extras.joint)
    else:
        if extras.std:
            parts = list(model.posterior("deviations").predict_std(cells))
        else:
            parts = [form.predict(cells)]
        if extras.coverage is not None:
            parts += model.interval(cells, extras.coverage, extras.joint)
    return np.stack(parts, axis=-1).reshape(len(cells), len(parts) * len(form.outputs.mean))


@contextmanager
def _placing_overflows(rows: Indices) -> Iterator[None]:
    try:
        yield
    except KernelOverflow as error:
        row = rows[error.args[0]]
        raise TableError(f"Row {row} has a number too large to predict from.") from None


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

"""What the command line adds to the library's own time, the memory of `predict`, and reading.

python bench/command_line.py overhead
python bench/command_line.py streaming
python bench/command_line.py reading
"""

import argparse
import compileall
import csv
import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import mtritc
import real_data
from mtritc.cli.tables.examples import read_examples
from mtritc.cli.tables.files import Source
from mtritc.cli.tables.roles import Roles

# Runs the command with a clock on the library's calls. Fitting twice, once through each, would
# measure mostly the noise in the fit. The clock imports only what the command does, in its order.
CLOCKED = """
import atexit, sys, time
from mtritc import cli

seconds = []
def clock(cls, name):
    method = getattr(cls, name)
    def clocked(*arguments):
        start = time.perf_counter()
        result = method(*arguments)
        seconds.append(time.perf_counter() - start)
        return result
    setattr(cls, name, clocked)

def read_then_clock(*arguments):
    examples = read(*arguments)
    from mtritc import AutoMTR
    clock(AutoMTR, "fit"), clock(AutoMTR, "predict")
    return examples

if sys.argv[1] == "fit":
    from mtritc.cli import _app
    read, _app._read = _app._read, read_then_clock
else:
    from mtritc._model.auto.form import AutoForm
    clock(AutoForm, "predict"), clock(AutoForm, "in_domain")
atexit.register(lambda: print(sum(seconds)))
cli.main()
"""


def run(code: str, *arguments: object) -> tuple[float, float, str]:
    """The seconds, the peak megabytes and the output of a new Python process."""
    start = time.perf_counter()
    command = [sys.executable, "-c", code, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {arguments}")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - start, megabytes, output


def show(label: str, *arguments: object) -> None:
    """Prints a row of the table for one command."""
    seconds, megabytes, output = run(CLOCKED, *arguments)
    library = float(output.splitlines()[-1])
    cells = [f"{value:.2f} s" for value in (seconds, library, seconds - library)]
    print("|", " | ".join([label, *cells, f"{megabytes:.0f} MB"]), "|", flush=True)


def overhead(folder: Path) -> None:
    """`fit` with its defaults and `predict`, on all of scm20d as a CSV."""
    table, model = folder / "scm20d.csv", folder / "model"
    pd.concat(real_data.frames("scm20d"), axis=1).to_csv(table, index=False)
    show("fit scm20d", "fit", table, "--last", 16, "-o", model)
    show("predict scm20d", "predict", model, table, "-o", folder / "out.csv")
    print(f"Starting Python and importing AutoMTR: {run('from mtritc import AutoMTR')[0]:.2f} s")
    print(f"--help: {run('from mtritc.cli import main; main()', '--help')[0]:.2f} s")


def streaming(folder: Path) -> None:
    """`predict` on gas_turbine's rows, repeated, with a model of 1,000 of them."""
    X, Y = real_data.frames("gas_turbine")
    small, large, model = folder / "small.csv", folder / "large.csv", folder / "model"
    X.join(Y).sample(1000, random_state=0).to_csv(small, index=False)
    run(CLOCKED, "fit", small, "--last", 2, "--folds", 0, "-o", model)
    header, *lines = X.to_csv(index=False).splitlines()
    for rows in (100_000, 1_000_000):
        with large.open("w") as stream:
            stream.write(f"id,{header}\n")
            stream.writelines(f"r{i},{lines[i % len(lines)]}\n" for i in range(rows))
        out = folder / "out.csv"
        show(f"predict {rows:,} rows", "predict", model, large, "--id", "id", "-o", out)
    predicted = pd.read_csv(out, usecols=list(Y))
    print(f"{len(predicted):,} rows written, all finite: {np.isfinite(predicted).all(axis=None)}")


def reading(folder: Path) -> None:
    """`fit`'s reader, with all its checks, beside `pandas.read_csv`, on 100,000 × 20 cells."""
    rng, rows, path = np.random.default_rng(0), 100_000, folder / "table.csv"
    numbers = pd.DataFrame(rng.normal(50, 20, (rows, 20)).round(4)).add_prefix("x")
    mixed = numbers.assign(
        x0=[f"s{i}" for i in range(rows)],
        x1=rng.choice(["forest", "meadow", "wet, cold"], rows),
        x2=np.datetime64("2020-01-01") + rng.integers(1500, size=rows),
        x3=numbers.x3.mask(rng.random(rows) < 0.05),
    )
    forms = {
        "commas": {},
        "quotes": {"quoting": csv.QUOTE_ALL},
        "tabs": {"sep": "\t"},
        "semicolons and decimal commas": {"sep": ";", "decimal": ","},
    }
    print("| form | cells | pandas | mtritc | ratio |\n|---|---|---|---|---|")
    for form, options in forms.items():
        for cells, table in {"numbers": numbers, "mixed": mixed}.items():
            table.to_csv(path, index=False, **options)
            readers = (
                partial(pd.read_csv, path, **options | {"quoting": csv.QUOTE_MINIMAL}),
                partial(read_examples, Source(path), Roles(last=2)),
            )
            theirs, ours = (min(timeit.repeat(read, number=1, repeat=3)) for read in readers)
            print(f"| {form} | {cells} | {theirs:.3f} s | {ours:.3f} s | {ours / theirs:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"overhead": overhead, "streaming": streaming, "reading": reading}
    parser.add_argument("part", choices=parts)
    part = parts[parser.parse_args().part]
    compileall.compile_dir(mtritc.__path__[0], quiet=1)  # as pip does, and a clone may not have
    if part is not reading:
        print("| command | in all | in the library | added | peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        part(Path(name))

"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False)


@app.callback()
def options() -> None:
    """Predict several numbers at once from one table."""


@app.command()
def demo() -> None:
    """Predict the lower half of handwritten digits from their upper half."""
    from mtritc.cli._demo import run

    run()


def main() -> None:
    """The `mtritc` program."""
    app()

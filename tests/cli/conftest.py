import sys
from types import SimpleNamespace

import pytest

from mtritc.cli import main
from soil import survey


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds soil.csv and new.csv."""
    monkeypatch.chdir(tmp_path)
    survey().to_csv("soil.csv", index=False)
    survey(10, seed=1).iloc[:, 4::-1].to_csv("new.csv", index=False)

    def run(line, *more, code=0):
        monkeypatch.setattr(sys, "argv", ["mtritc", *line.split(), *more])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        assert stopped.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    return run

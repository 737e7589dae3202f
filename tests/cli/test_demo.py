import pytest

from mtritc.cli._demo import digit_centres, tuned_kernel_ridge


@pytest.mark.slow
def test_the_best_model_has_learned_something_and_beats_the_peer(run):
    rows = [line.split() for line in run("demo").out.splitlines()[4:7]]
    errors = {name: float(error) for name, error, *_ in rows}
    assert list(errors) == ["AutoMTR", "MTR-ITC", "KernelRidge"]
    assert errors["AutoMTR"] < errors["KernelRidge"] < 0.6
    assert errors["MTR-ITC"] < 0.6


@pytest.mark.slow
def test_the_peers_grid_reaches_beyond_its_best_values():
    X, Y = (part[::3] for part in digit_centres())
    search = tuned_kernel_ridge(X).fit(X, Y).regressor_
    for name, values in search.param_grid.items():
        assert values[0] < search.best_params_[name] < values[-1]

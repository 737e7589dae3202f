"""Every estimator, set up to be quick, and what applies to it."""

import pytest

import mtritc
from mtritc import kernels

ALL = {
    "MTRITC": mtritc.MTRITC(),
    "MTRITC-lanczos": mtritc.MTRITC(solver="lanczos", lambda3=0.05, lambda4=0.1),
    "MTRITC-nystrom": mtritc.MTRITC(solver="nystrom"),
    "MTRITCCV": mtritc.MTRITCCV(cv=2, gammas=[0.2], lambda3s=[0.0, 0.01], lambda4s=[0.01]),
    "PathSearchCV": mtritc.PathSearchCV(mtritc.MTRITC(), {"lambda1": [1.0, 10.0]}, cv=2),
    **{
        name: getattr(mtritc, name)()
        for name in ("MKRR", "OKL", "MMR", "MSLR", "MSVR", "RobustMTFL")
    },
    "GaussianProcess": mtritc.GaussianProcess(),
    "AutoMTR": mtritc.AutoMTR(),
    "SVR": mtritc.SVR(tol=1e-6),
    "SVRCV": mtritc.SVRCV(cv=2),
    "MultipleKernelSVR": mtritc.MultipleKernelSVR([kernels.RBF(), kernels.Laplacian()], tol=1e-5),
}


def takes(parameter):
    return lambda model: parameter in model.get_params(deep=False)


def standardizes(model):
    return not isinstance(model, mtritc.SVR) and getattr(model, "standardize", True)


def on_shared_solver(model):
    return takes("solver")(model) and takes("gamma")(model)


def takes_precomputed(model):
    return takes("kernel")(model) and not isinstance(model, mtritc.GaussianProcess)


def each(*conditions):
    """Runs a test on a fresh `model` for each estimator that meets the conditions."""
    chosen = {name: m for name, m in ALL.items() if all(meets(m) for meets in conditions)}

    def decorate(test):
        return pytest.mark.parametrize("model", chosen.values(), ids=chosen, indirect=True)(test)

    return decorate

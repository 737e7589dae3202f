"""DataFrames of every library give the same models, and get the same checks."""

import datetime as dt
import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import mtritc
from estimators import ALL
from mtritc._frames import Schema
from mtritc._frames.cells import TableWarning

LIBRARIES = {
    "polars": pl.from_pandas,
    "pyarrow": lambda table: pa.Table.from_pandas(table, preserve_index=False),
    "pandas on pyarrow": lambda table: pa.table(table).to_pandas(types_mapper=pd.ArrowDtype),
    "nullable pandas": pd.DataFrame.convert_dtypes,
}
every_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
every_estimator = pytest.mark.parametrize("model", ALL.values(), ids=ALL)

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=30), "b": RNG.integers(9, size=30), "c": RNG.random(30)})
Y = pd.DataFrame({"y": X.a + X.b, "z": X.a * X.c})


@every_library
def test_every_type_of_column_gives_the_same_numbers(convert):
    table = pd.DataFrame(
        {
            "size": [1.5, None, 3],
            "open": [True, None, False],
            "use": ["bog", "bog", None],
            "zone": pd.Categorical(["2", None, "1"]),
            "day": [dt.date(1970, 1, 2), None, dt.date(9999, 1, 1)],
            "moment": pd.to_datetime(["1970-01-01 03:00+02:00", None, "1970-01-01 02:00+02:00"]),
            "wait": pd.to_timedelta([60, None, 1], "s"),
            "clock": [dt.time(0, 2), None, dt.time(1)],
        }
    )
    far = (dt.date(9999, 1, 1) - dt.date(1970, 1, 1)).days * 86400
    expected = np.full((3, 8), np.nan)
    expected[[0, 2]] = [1.5, 1, 0, 1, 86400, 3600, 60, 120], [3, 0, np.nan, 0, far, 0, 1, 3600]
    expected[1, 2] = 0
    assert Schema.learn(convert(table)) == Schema.learn(table)
    assert_array_equal(Schema.learn(table).read(convert(table)), expected)


@every_estimator
def test_a_model_fitted_on_one_library_predicts_on_the_others(model):
    expected = clone(model).fit(X, Y).predict(X)
    fitted = clone(model).fit(LIBRARIES["pyarrow"](X), LIBRARIES["polars"](Y))
    assert list(fitted.feature_names_in_) == ["a", "b", "c"]
    for convert in LIBRARIES.values():
        assert_allclose(fitted.predict(convert(X)), expected)
        with pytest.raises(ValueError, match="out of place: 'c', 'b'"):
            fitted.predict(convert(X[["a", "c", "b"]]))
        with pytest.raises(ValueError, match="unseen at fit time:\n- d"):
            fitted.predict(convert(X.rename(columns={"c": "d"})))


@every_library
def test_a_model_of_numbers_names_a_column_of_dates_or_a_gap(convert):
    with pytest.raises(ValueError, match=r"column 'c', row 0.* only AutoMTR"):
        mtritc.MTRITC().fit(convert(X.assign(c=pd.Timestamp("2024-01-31"))), Y)
    with pytest.raises(ValueError, match="NaN in column 'c', row 4"):
        mtritc.MTRITC().fit(convert(X.assign(c=X.c.mask(X.index == 4))), Y)


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, lambda y: pa.chunked_array([y]), lambda y: y.astype("Float64")]
)
def test_one_target_with_a_gap_may_be_any_librarys_series(convert):
    y = Y.y.mask(Y.index == 4)
    expected = mtritc.MTRITC().fit(X, y).predict(X)
    assert_array_equal(mtritc.MTRITC().fit(X, convert(y)).predict(X), expected)


@every_estimator
def test_the_same_index_in_another_order_gives_a_warning(model):
    with pytest.warns(TableWarning, match="X and y have the same index in different orders"):
        clone(model).fit(X, Y[::-1])


def test_another_index_gives_no_warning():
    with warnings.catch_warnings(action="error"):
        mtritc.MTRITC().fit(X[10:], Y[10:].reset_index(drop=True))


@pytest.mark.filterwarnings("ignore:These columns differ")
def test_what_read_csv_leaves_as_text_is_read_and_names_stay_out_of_the_file(tmp_path):
    typed = X.assign(day=pd.date_range("2024-01-01", periods=30), name=X.index.map("pat{}".format))
    raw = pd.read_csv(io.StringIO(typed.to_csv(sep=";", decimal=",", index=False)), sep=";")
    mtritc.save(mtritc.AutoMTR().fit(raw, Y), tmp_path / "m")
    expected = mtritc.AutoMTR().fit(typed, Y).predict(typed)
    assert_array_equal(mtritc.load(tmp_path / "m").predict(raw), expected)
    assert b"pat1" not in (tmp_path / "m").read_bytes()

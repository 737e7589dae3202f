import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mtritc._model.encoding import MAX_CATEGORIES, TableEncoder


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "size": [1.0, np.nan, 5.0],
            "colour": ["red", "blue", None],
            "open": [True, False, True],
            "count": pd.array([2, None, 4], dtype="Int64"),
        }
    )


def test_a_mixed_table_is_encoded(table):
    encoder = TableEncoder.learn(table)
    # size, blue, red, open, count, size or count missing, colour missing
    expected = [[1, 0, 1, 1, 2, 0, 0], [3, 1, 0, 0, 3, 1, 0], [5, 0, 0, 1, 4, 0, 1]]
    assert_array_equal(encoder.transform(table), expected)
    assert_array_equal(encoder.sources(), [0, 1, 1, 2, 3, 0, 1])


@pytest.mark.parametrize("convert", [pd.DataFrame.to_numpy, lambda t: t.to_numpy().tolist()])
def test_arrays_and_lists_are_read_like_frames(table, convert):
    expected = TableEncoder.learn(table).transform(table)
    assert_array_equal(TableEncoder.learn(convert(table)).transform(convert(table)), expected)


def test_a_new_category_and_a_new_gap(table):
    row = [[2.0, "green", None, 7]]
    assert_allclose(TableEncoder.learn(table).transform(row), [[2, 0, 0, 2 / 3, 7, 0, 0]])


def test_integer_categories_match_their_floats():
    encoder = TableEncoder.learn(pd.DataFrame({"zone": pd.Categorical([10, 20, 10])}))
    assert_array_equal(encoder.transform(np.array([[20.0], [np.nan]])), [[0, 1], [0, 0]])


def test_only_the_commonest_categories_are_kept():
    table = pd.DataFrame({"site": [f"s{i}" for i in range(500)] * 2 + ["usual"] * 3})
    with pytest.warns(UserWarning, match="100 commonest labels of column 'site'"):
        encoded = TableEncoder.learn(table).transform(table)
    assert encoded.shape == (1003, MAX_CATEGORIES)
    assert_array_equal(encoded[-3:, -1], 1)


def test_dates_and_durations_are_seconds_and_an_empty_column_is_constant():
    table = pd.DataFrame(
        {
            "day": pd.to_datetime(["1970-01-02", "1970-01-03"]),
            "wait": pd.to_timedelta([1, 2], unit="min"),
            "nothing": [None, None],
        }
    )
    expected = [[86400, 60, 0], [172800, 120, 0]]
    assert_array_equal(TableEncoder.learn(table).transform(table), expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "oops", "2"], "'oops' in column 'price', row 1"),
        ([1.5, 2.0, np.inf], "infinity in column 'price', row 2"),
    ],
)
def test_a_bad_cell_is_named(cells, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder.learn(pd.DataFrame({"price": cells}))

"""A sparse X is read as its dense form."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import mtritc


def test_automtr_takes_the_sparse_output_of_a_column_transformer(rng, tmp_path):
    table = pd.DataFrame({"site": rng.integers(12, size=60), "depth": rng.uniform(size=60)})
    Y = np.column_stack([table.site % 3 + table.depth, table.depth**2])
    encoder = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, mtritc.AutoMTR(effort="quick")).fit(table, Y)
    sparse = encoder.transform(table)
    assert scipy.sparse.issparse(sparse)
    dense = sparse.toarray()
    expected = mtritc.AutoMTR(effort="quick").fit(dense, Y)
    assert_array_equal(pipeline.predict(table), expected.predict(dense))

    mtritc.save(pipeline[-1], tmp_path / "m")
    for model in (pipeline[-1], mtritc.load(tmp_path / "m")):
        for method in ("predict", "predict_interval", "predict_gradient", "in_domain"):
            assert_array_equal(getattr(model, method)(sparse), getattr(expected, method)(dense))
        assert_array_equal(model.predict(sparse, True), expected.predict(dense, True))
        with pytest.raises(ValueError, match="has 5 features"):
            model.predict(sparse[:, :5])


@pytest.mark.parametrize("model", [mtritc.AutoMTR(), mtritc.SVR()], ids=repr)
def test_a_matrix_whose_dense_form_cannot_fit_is_refused(model):
    X = scipy.sparse.eye(10**6, format="csr")
    with pytest.raises(MemoryError, match=r"makes it dense\. That needs 32,000\.0 GB"):
        model.fit(X, np.arange(10.0**6))

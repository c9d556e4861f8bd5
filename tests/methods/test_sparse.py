import numpy as np
import pytest
from scipy import sparse

import cmtx


def similarities(model, views):
    image, text = (model.transform(view, name) for name, view in views.items())
    return image @ text.T


@pytest.mark.parametrize("method", ["cca", "sm"])
def test_wide_sparse_tags_are_never_made_dense(method, paired, monkeypatch):
    views, labels = paired()
    tags = sparse.random_array((90, 400), density=0.05, format="csr", rng=0)
    settings = {"ridge": 0.1} if method == "cca" else {}
    thin, full = views | {"text": tags}, views | {"text": tags.toarray()}
    expected = similarities(cmtx.make_method(method, **settings).fit(full, labels), full)

    def toarray(matrix, *arguments, original=sparse.csr_array.toarray, **options):
        assert matrix.shape not in (tags.shape, tags.T.shape)
        return original(matrix, *arguments, **options)

    monkeypatch.setattr(sparse.csr_array, "toarray", toarray)
    found = similarities(cmtx.make_method(method, **settings).fit(thin, labels), thin)
    np.testing.assert_allclose(found, expected, atol=1e-4)

import numpy as np
import pytest

from photosearch.catalog.matrix import Matrix, pack


@pytest.mark.parametrize("queries", [1, 2, 5, 20])
@pytest.mark.parametrize(("rows", "dim"), [(0, 32), (3, 768), (40_000, 33)])
def test_the_scan_agrees_with_fp32_across_blocks(queries, rows, dim):
    vectors = np.random.default_rng(0).standard_normal((rows + queries, dim), "f")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    wanted, stored = vectors[:queries], vectors[queries:]
    codes, scales = pack(stored)
    matrix = Matrix(np.split(codes, [0, rows // 2]), scales, stored[:, :1])
    np.testing.assert_allclose(matrix.cosines(wanted), wanted @ stored.T, atol=0.01)
    np.testing.assert_allclose(matrix.vectors(np.arange(rows)[::-1]), stored[::-1], atol=0.005)

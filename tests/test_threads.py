import numpy  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from photosearch.process_settings import one_blas_thread


def counts():
    return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}


def test_the_callers_numpy_gets_its_threads_back_after_the_last_search(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2, "blas"):
        before, first, second = counts(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert counts() <= {1}
        assert counts() == before

import warnings

import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from specnet.evaluation.threads import quiet_and_serial


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_fits_that_overlap_leave_the_process_as_it_was():
    with threadpool_limits(2, "blas"):
        before = threads(), list(warnings.filters)
        first, second = quiet_and_serial(), quiet_and_serial()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert (threads(), warnings.filters) == before

"""The settings under which scikit-learn fits, from any thread."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def quiet_and_serial() -> Iterator[None]:
    """NumPy's and SciPy's thread pools otherwise fight, and a small fit takes forty times as long.

    The limit and the filter hold for the whole process, so the last thread to leave lifts them.
    """
    import scipy.linalg  # noqa: F401  Only a library that is loaded can be limited.
    from threadpoolctl import threadpool_limits

    global _users
    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1, "blas"))
            _limit.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module="sklearn|scipy")
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()

"""Keeping linear models to one thread, which is faster for them."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """NumPy's and SciPy's thread pools otherwise fight, and a small fit takes forty times as long.

    The limit on BLAS holds for the whole process, so the last thread to leave lifts it.
    """
    import scipy.linalg  # noqa: F401  Only a library that is loaded can be limited.
    from threadpoolctl import threadpool_limits

    global _users
    with _lock:
        if not _users:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()

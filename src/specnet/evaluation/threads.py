"""The settings under which scikit-learn fits, from any thread."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@cache
def _thread_pools() -> Any:
    """Found once, since searching the loaded libraries takes as long as a small fit."""
    # Only a library that is loaded can be limited.
    import scipy.linalg  # noqa: F401
    import sklearn  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_thread(api: str) -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _thread_pools().select(user_api=api).limit(limits=1)
    return limit


@contextmanager
def quiet_and_serial() -> Iterator[None]:
    """NumPy's and SciPy's thread pools otherwise fight, and a small fit takes forty times as long.

    The limit and the filter hold for the whole process, so the last thread to leave lifts them.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(one_thread("blas"))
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

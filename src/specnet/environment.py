"""Settings that a library reads from the environment as it loads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def variables(**settings: str) -> Iterator[None]:
    """Afterwards the environment is as it was, whatever else the block has set."""
    before = dict(os.environ)
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)

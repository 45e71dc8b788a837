"""A Dask cluster whose workers all run this very specnet."""

import hashlib
import importlib
import logging
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import distributed

from specnet.diagnostics import errors

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Cluster:
    """Runs `task(shared, argument)`, and sends `shared` to each worker once."""

    def __init__(self, client: Any, address: str, task: Callable[..., Any], shared: object) -> None:
        self._client, self._address = client, address
        self._release = _release_finder()
        self._task = _only_with_this_release(task, self._release)
        with self._connected():
            try:
                client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            except TimeoutError:
                raise errors.WORKERS_FAILED.error(
                    f"the scheduler at {address} has no workers",
                    f"start some with `dask worker {address}`",
                ) from None
            self._check_workers()
            # A task's result can be made again if its workers are lost. Scattered data cannot,
            # and Dask drops spare copies of it.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                key = f"specnet-table-{uuid.uuid4().hex}"
                self._shared = client.submit(lambda: shared, key=key)

    def submit(self, argument: Any) -> Any:
        with self._connected():
            return self._client.submit(self._task, self._shared, argument, pure=False)

    def wait(self, running: list[Any]) -> set[Any]:
        with self._connected():
            done: set[Any] = distributed.wait(running, return_when="FIRST_COMPLETED").done
            if any(future.status != "finished" for future in done):
                self._check_workers()  # One that joined since may be the cause.
            return done

    def threads(self) -> int:
        with self._connected():
            return sum(self._client.nthreads().values())

    def _check_workers(self) -> None:
        own = self._release()
        for worker, release in self._client.run(self._release, on_error="ignore").items():
            if release != own:
                raise errors.WORKERS_FAILED.error(
                    f"the worker at {worker} has {release}, and this machine has {own}",
                    "install the same specnet on every machine, and start the workers again",
                )

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise errors.WORKERS_FAILED.error(
                f"the connection to the Dask scheduler at {self._address} was lost",
                "start it again and repeat the command; a search keeps its finished trials",
            ) from error


@contextmanager
def connect(address: str, task: Callable[..., Any], shared: object) -> Iterator[Cluster]:
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        message = f"cannot reach a Dask scheduler at {address}: {error}"
        raise errors.WORKERS_FAILED.error(message, "start one with `dask scheduler`") from None
    with _without_logged_tracebacks(), client:
        yield Cluster(client, address, task, shared)


@contextmanager
def _without_logged_tracebacks() -> Iterator[None]:
    """Dask logs a failed reconnection at length, which would bury the error that explains it."""

    def is_brief(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger = logging.getLogger("distributed.client")
    logger.addFilter(is_brief)
    try:
        yield
    finally:
        logger.removeFilter(is_brief)


# Dask sends a nested function's code, not its name. So these two run whatever a worker has.


def _release_finder() -> Callable[[], str]:
    def release() -> str:
        """With a hash of the source, since two checkouts can share a version number."""
        try:
            package = importlib.import_module("specnet")
            version = package.__version__
        except ImportError, AttributeError:
            return "no specnet"
        if "_source_hash" not in vars(package):  # Kept, as an upgrade leaves loaded code as it is.
            files = Path(*package.__path__).rglob("*.py")
            sources = sorted(file.read_text("utf-8") for file in files)
            vars(package)["_source_hash"] = hashlib.sha256("".join(sources).encode()).hexdigest()
        return f"specnet {version} (source {package._source_hash[:8]})"

    return release


def _only_with_this_release(
    task: Callable[..., Any], release: Callable[[], str]
) -> Callable[..., Any]:
    own = release()

    def checked(shared: object, argument: object) -> Any:
        if release() != own:
            raise RuntimeError(f"it has {release()}, and the job needs {own}")
        return task(shared, argument)

    return checked

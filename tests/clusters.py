"""A Dask cluster of real processes, on loopback."""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager


@contextmanager
def local_cluster():
    """Its address, its two workers, a function that starts another, and its scheduler."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    dask, local = (
        [sys.executable, "-m", "dask"],
        ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    with ExitStack() as stack:

        def start(*words, **options):
            command = [*dask, *words, *local]
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def start_worker(**options):
            words = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"]
            return start("worker", address, *words, **options)

        scheduler = start("scheduler", "--host", address)
        workers = [start_worker(), start_worker()]
        import distributed

        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers, start_worker, scheduler

"""Compiling a function once: for this process, and through the cache for later ones."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from specnet.training import cache, internals
from specnet.training.backend import EXECUTABLES, keras, tf
from specnet.training.internals import Program
from specnet.training.network import Tensor
from specnet.training.precision import default_precision

_GRAPH = "graph"

_programs: dict[str, Program] = {}
"""TensorFlow never frees compiled code, so forgetting one would save nothing."""

_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def compiled(
    structure: str,
    function: Callable[..., object],
    arguments: Sequence[Tensor],
    variables: Sequence[keras.Variable],
) -> Program:
    """`function` in XLA, for any variables like these. `structure` is all that it depends on.

    XLA compiles at the first call, so `arguments` must make one that changes nothing.
    """

    def ready(graph: bytes) -> Program:
        program = Program(graph)
        program(arguments, internals.handles_of(variables))
        return program

    def traced() -> bytes:
        with default_precision():
            jitted = tf.function(function, jit_compile=True, autograph=False)
            return internals.graph_of(jitted.get_concrete_function(*arguments), variables)

    with _locks[structure]:
        if structure not in _programs:
            device = tf.DeviceSpec.from_string(arguments[0].device).device_type
            key = cache.key_of(repr((structure, _versions()))) if device == "CPU" else None
            program = key and _from_cache(key, ready)
            if not program:
                program = ready(graph := traced())
                executables = _take_executables(program)
                if key:  # It does not tell one GPU from another.
                    cache.write(key, {_GRAPH: graph} | executables)
            _programs[structure] = program
        return _programs[structure]


def _versions() -> list[str]:
    return [tf.version.GIT_VERSION, *(library.__version__ for library in (tf, keras, np))]


def _from_cache(key: str, ready: Callable[[bytes], Program]) -> Program | None:
    if (files := cache.read(key)) is None:
        return None
    graph = files.pop(_GRAPH)
    for name, content in files.items():
        with tf.io.gfile.GFile(f"{EXECUTABLES}/{name}", "wb") as file:
            file.write(content)
    with suppress(tf.errors.OpError):  # XLA would not load it, so it is made again.
        program = ready(graph)
        if (executables := _take_executables(program)).keys() != files.keys():
            cache.write(key, {_GRAPH: graph} | executables)
        return program
    return None


def _take_executables(program: Program) -> dict[str, bytes]:
    """TensorFlow names its files by a hash of its own, but each holds its function's name."""
    found = {}
    for name in tf.io.gfile.listdir(EXECUTABLES):
        path = f"{EXECUTABLES}/{name}"
        with suppress(tf.errors.NotFoundError), tf.io.gfile.GFile(path, "rb") as file:
            if program.name.encode() in (content := file.read()):
                found[name] = content
                tf.io.gfile.remove(path)
    return found

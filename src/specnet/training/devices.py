"""From `[train] device` to one of TensorFlow's devices."""

from specnet.diagnostics import errors
from specnet.training.backend import tf


def device_named(kind: str) -> str:
    """The first of its kind. TensorFlow itself would fall back to the CPU without a word."""
    if found := tf.config.list_logical_devices(kind.upper()):
        return str(found[0].name)
    raise errors.NOT_INSTALLED.error(
        f'the spec has device = "{kind}", but TensorFlow finds no {kind.upper()}',
        'install "tensorflow[and-cuda]" and check CUDA_VISIBLE_DEVICES, or remove `device`',
        ("train", "device"),
    )

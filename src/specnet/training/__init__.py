"""From a Plan to trained weights. `backend` is the only module that imports TensorFlow or Keras."""

UNNEEDED_IMPORTS: set[str] = set()
"""Packages to keep Keras from importing. Only a program that owns its process may add any."""


def load() -> None:
    """Load TensorFlow before starting a thread, which could meet the modules that this hides."""
    import specnet.training.backend  # noqa: F401

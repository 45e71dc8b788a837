"""From a Plan to trained weights. `backend` is the only module that imports TensorFlow or Keras."""

UNNEEDED_IMPORTS: set[str] = set()
"""Packages to keep Keras from importing. Only a program that owns its process may add any."""


WANTED_DEVICES: set[str] = set()
"""Those that specs have asked for so far. A program that owns its process hides the others."""


def load(device: str = "cpu") -> None:
    """Load TensorFlow before starting a thread, which could meet the modules that this hides.

    A device that this machine lacks is refused.
    """
    WANTED_DEVICES.add(device)
    from specnet.training.devices import device_named

    device_named(device)

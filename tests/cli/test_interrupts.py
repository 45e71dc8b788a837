import signal
import time
from importlib.machinery import ExtensionFileLoader

import pytest

from specnet.cli import process


def test_ctrl_c_waits_until_a_compiled_module_has_loaded(monkeypatch):
    handlers, loaded = {}, []
    monkeypatch.setattr(process, "_interrupts", [])
    with monkeypatch.context() as patch:
        patch.setattr(signal, "signal", handlers.__setitem__)
        process.trap_interrupts()

    class Interrupted(ExtensionFileLoader):
        def create_module(self, spec):
            signal.raise_signal(signal.SIGINT)
            loaded.append(self.name)

    before = signal.signal(signal.SIGINT, handlers[signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            Interrupted("fast", "fast.so").create_module(None)
            for _ in range(500):
                time.sleep(0.01)
    finally:
        signal.signal(signal.SIGINT, before)
    assert loaded == ["fast"]

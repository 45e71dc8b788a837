"""From the spec's choices to the plain configs that a Plan holds."""

from typing import Any

from specnet.records.config import Config
from specnet.spec.base import Choice


def config_of(choice: Choice) -> Config:
    return Config(**_plain(choice))


def _plain(choice: Choice) -> dict[str, Any]:
    arguments = {
        name: _plain(value) if isinstance(value, Choice) else value
        for name, value in choice.arguments().items()
    }
    return {"type": choice.type} | arguments

"""A layer, loss, optimiser or callback as plain data, under Keras's own names."""

from typing import Any

from pydantic import ConfigDict

from specnet.records import Record


class Config(Record):
    """Every key but `type` is an argument. One that is itself such an object is a dict."""

    model_config = ConfigDict(extra="allow")

    type: str

    @property
    def arguments(self) -> dict[str, Any]:
        return self.model_extra or {}

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self.arguments.get(name, default)

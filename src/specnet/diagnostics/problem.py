"""Diagnostics, the rules that issue them, and the exceptions that carry them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from specnet.diagnostics.wording import printable

Key = tuple[str | int, ...]
"""A place in a spec, such as `("model", "layers", 0, "units")`."""

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Diagnostic:
    """One problem. Stages give its `key`; the loaded spec turns that into a file and line."""

    code: str
    severity: Severity
    message: str
    help: str = ""
    key: Key | None = None
    blames_name: bool = False
    """Whether the fault is in the key's own name rather than in its value."""
    file: str | None = None
    line: int | None = None
    column: int | None = None
    excerpt: str | None = None
    offset: int | None = None
    """Where the fault is within the key's value, if that is a formula, in characters."""

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def __str__(self) -> str:
        place = f"{self.place}: " if self.place else ""
        advice = f" (help: {self.help})" if self.help else ""
        return printable(f"{place}{self.severity}[{self.code}]: {self.message}{advice}")


class SpecnetError(Exception):
    """A problem in the spec, the data, training, a run or a plugin."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


# These are ValueErrors too, which is what scikit-learn expects of bad input.
class SpecError(SpecnetError, ValueError):
    """The spec is wrong, or does not fit the table."""


class DataError(SpecnetError, ValueError):
    """A table cannot be read, or holds values that cannot be used."""


class TrainingError(SpecnetError):
    """Training could not finish."""


class RunError(SpecnetError):
    """A run cannot be opened, written or used as asked."""


class PluginError(SpecnetError):
    """A plugin that was asked for is broken or not installed."""


class SpecnetWarning(UserWarning):
    """How the Python API passes on lint warnings and notices."""


_ERROR_BY_PREFIX: dict[str, type[SpecnetError]] = {
    "S": SpecError,
    "D": DataError,
    "T": TrainingError,
    "R": RunError,
    "P": PluginError,
}


@dataclass(frozen=True)
class Rule:
    """A kind of problem. Its code and name are permanent; its text is its documentation."""

    code: str
    name: str
    text: str

    @property
    def severity(self) -> Severity:
        return "warning" if self.code.startswith("W") else "error"

    def __call__(
        self, message: str, help: str, at: Key | None = None, *, blames_name: bool = False
    ) -> Diagnostic:
        return Diagnostic(self.code, self.severity, message, help, at, blames_name)

    def error(
        self, message: str, help: str, at: Key | None = None, *, blames_name: bool = False
    ) -> SpecnetError:
        return error_of([self(message, help, at, blames_name=blames_name)])


def error_of(diagnostics: list[Diagnostic]) -> SpecnetError:
    """The exception that suits the first error among `diagnostics`."""
    first = next(found for found in diagnostics if found.severity == "error")
    return _ERROR_BY_PREFIX[first.code[0]](diagnostics)


class Problems(list[Diagnostic]):
    """Errors from independent checks, gathered so that users see them all at once."""

    @contextmanager
    def gathering(self) -> Iterator[None]:
        try:
            yield
        except SpecnetError as error:
            self.extend(error.diagnostics)

    def raise_any(self) -> None:
        if self:
            raise error_of(list(dict.fromkeys(self)))

"""How a lint rule is declared."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from specnet.diagnostics import Key, Rule


@dataclass(frozen=True)
class Finding:
    message: str
    help: str
    at: Key
    remedy: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Settings, by column, that `init` may write to mend it."""


@dataclass(frozen=True)
class Check[Subject]:
    rule: Rule
    find: Callable[[Subject], Iterator[Finding]]


class Checks[Subject](list[Check[Subject]]):
    """The rules that look at one kind of thing."""

    def rule(self, code: str) -> Callable[[Callable[[Subject], Iterator[Finding]]], Check[Subject]]:
        def declare(find: Callable[[Subject], Iterator[Finding]]) -> Check[Subject]:
            text = " ".join((inspect.getdoc(find) or "").split())
            self.append(Check(Rule(code, find.__name__.replace("_", "-"), text), find))
            return self[-1]

        return declare

    def run(self, subject: Subject) -> list[tuple[Rule, Finding]]:
        return [(check.rule, finding) for check in self for finding in check.find(subject)]

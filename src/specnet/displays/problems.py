"""What `validate` gives."""

from collections import Counter
from typing import TYPE_CHECKING

from specnet.diagnostics import Diagnostic
from specnet.diagnostics.wording import counted, joined
from specnet.displays import Displayed

if TYPE_CHECKING:
    from specnet.displays.elements import Elements


class Diagnostics(Displayed, list[Diagnostic]):
    """A list of problems that shows each with its place and its help."""

    def _title(self) -> str:
        counts = sorted(Counter(one.severity for one in self).items())
        return joined(counted(count, severity) for severity, count in counts) or "No problems"

    def _elements(self) -> Elements:
        return self

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *map(str, self)])

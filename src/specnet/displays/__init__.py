"""How results look in a notebook and in the terminal. A result says what it shows, as elements.

Every verb loads this file, so the rest of the package is imported only when something is shown.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from specnet.displays.elements import Elements


class Displayed:
    """A result that has tables and figures in a notebook, and a short `repr` elsewhere."""

    def _title(self) -> str:
        raise NotImplementedError

    def _elements(self) -> Elements:
        raise NotImplementedError

    def __repr__(self) -> str:
        from specnet.diagnostics.wording import printable

        return f"<{printable(self._title())}>"

    def _repr_html_(self) -> str:
        from specnet.displays.html import fragment

        return fragment(self._title(), self._elements())

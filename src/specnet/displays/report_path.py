"""What `run.report()` gives."""

from pathlib import Path


class ReportPath(str):
    """The path of an HTML report. A notebook shows the page itself."""

    def _repr_html_(self) -> str:
        from specnet.displays.html import framed

        return framed(Path(self).read_text(encoding="utf-8"), self)

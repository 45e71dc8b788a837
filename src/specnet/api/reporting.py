"""`report`: a finished run's report, rendered again without its data."""

from typing import TYPE_CHECKING, Any

from specnet.displays.report_path import ReportPath
from specnet.observer import Observer
from specnet.plugins.lookup import find_format, write_report
from specnet.reports.redaction import redacted
from specnet.spec.root import Format

if TYPE_CHECKING:
    from specnet.api.run import Run


def render_report(run: Run, format: str, options: dict[str, Any], observer: Observer) -> str:
    """`options` override those that the run's spec gives the format."""
    written = run.spec_tree().get("report", {}).get("formats", [])
    tables = [one for one in written if isinstance(one, dict) and one.get("type") == format]
    wanted = Format.model_validate({**next(iter(tables), {}), **options, "type": format})
    found = find_format(wanted, ("report", "formats"), observer.warn)
    path = write_report(found, redacted(run.findings, run.manifest.plan), run.folder)
    return ReportPath(path) if format == "html" else path

"""The built-in report formats. They register as any plugin's do."""

from pathlib import Path

from specnet.files import write_whole
from specnet.hooks import ReportContext, ReportFormat, hookimpl


def _write(context: ReportContext, name: str, text: str) -> Path:
    write_whole(context.folder / name, text)
    return context.folder / name


def _html(context: ReportContext) -> Path:
    from specnet.reports.html import page

    return _write(context, "report.html", page(context.report))


def _markdown(context: ReportContext) -> Path:
    from specnet.reports.markdown import document

    return _write(context, "report.md", document(context.report))


def _json(context: ReportContext) -> Path:
    return _write(context, "report.json", context.report.model_dump_json(indent=1))


@hookimpl
def specnet_report_formats() -> list[ReportFormat]:
    return [
        ReportFormat("html", "One page with figures, which works offline.", _html),
        ReportFormat("markdown", "The verdict and the tables, for a wiki or a review.", _markdown),
        ReportFormat("json", "The whole Report, for programs.", _json),
    ]

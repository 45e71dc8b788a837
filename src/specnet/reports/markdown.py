"""The Markdown report."""

import re
from typing import Any

from specnet.records.report import Report
from specnet.reports.environment import environment


class _Verbatim(str):
    """A block of code, or a table whose cells are already escaped."""


def _escaped(value: Any) -> str:
    if isinstance(value, _Verbatim):
        return value
    text = re.sub(
        r"[\\`*\[\]|~$#!@]|(?<!\w)_|_(?!\w)|_(?=_)|:(?=//)|(?<=www)\.",
        r"\\\g<0>",
        " ".join(str(value).split()),
    )
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _fenced(text: str, language: str = "") -> _Verbatim:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return _Verbatim(f"{fence}{language}\n{text.rstrip()}\n{fence}")


def document(report: Report) -> str:
    templates = environment(finalize=_escaped)
    templates.filters |= {"fenced": _fenced, "verbatim": _Verbatim}
    return templates.get_template("report.md.jinja").render(report=report)

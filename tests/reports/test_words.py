"""The words of a text column, in each format."""

import re

import pytest
from helpers import ROOT
from markdown_it import MarkdownIt

import specnet
from specnet.records.report import Words
from specnet.reports.html import page
from specnet.reports.markdown import document

RUN = specnet.load(ROOT / "tests/runs/stored/format-2-auto")
TARGET = RUN.findings.verdicts[0].target


def with_words(column, **more):
    words = Words(
        column=column,
        target=TARGET,
        label="yes",
        raising=[("superb", 1.25), ("<b>|", 0.5)],
        lowering=[("damp", -0.75)],
    )
    return RUN.findings.model_copy(update={"words": [words], **more})


@pytest.mark.parametrize(
    "render", [page, lambda report: MarkdownIt().enable("table").render(document(report))]
)
def test_words_stand_beside_their_weights(render):
    title = f"The words in review that weigh most for {TARGET} = yes"
    table = render(with_words("review")).partition(title)[2].partition("</table>")[0]
    cells = re.findall("<td[^>]*>(.*?)</td>", table)
    assert cells == ["superb", "1.25", "damp", "-0.75", "&lt;b&gt;|", "0.5", "", ""]

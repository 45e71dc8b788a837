"""The Jinja set-up that the built-in formats share."""

from typing import Any

import jinja2

from specnet.diagnostics.figures import percent
from specnet.diagnostics.summaries import blend_sentences, refit_sentence
from specnet.diagnostics.wording import counted, shortened
from specnet.records.report import MOST_TARGETS
from specnet.reports import prose, tables
from specnet.reports.cells import amount, cell
from specnet.reports.training_story import training_story


def environment(**options: Any) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("specnet.reports"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    made.filters |= {
        "amount": amount,
        "cell": cell,
        "counted": counted,
        "percent": percent,
        "plain": prose.plain,
        "shortened": shortened,
    }
    made.globals |= {
        "prose": prose,
        "tables": tables,
        "blend_sentences": blend_sentences,
        "refit_sentence": refit_sentence,
        "training_story": training_story,
        "MOST_TARGETS": MOST_TARGETS,
    }
    return made

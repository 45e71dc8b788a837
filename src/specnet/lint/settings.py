"""Warnings that need no data."""

from collections.abc import Iterator

from specnet.lint.rule import Checks, Finding
from specnet.spec.root import Spec

CHECKS = Checks[Spec]()


@CHECKS.rule("W014")
def high_learning_rate(spec: Spec) -> Iterator[Finding]:
    """The learning rate is far above what this optimiser is used with. The loss will probably
    diverge, or the units will die and the network predict one value for every row.
    """
    optimizer = spec.train.optimizer
    if optimizer.peak_rate > optimizer.highest_sane_rate:
        yield Finding(
            f"a learning rate of {optimizer.peak_rate:g} is far too high for {optimizer.type}",
            f"try {optimizer.highest_sane_rate / 100:g} to {optimizer.highest_sane_rate / 10:g}",
            ("train", "optimizer", "learning_rate"),
        )


@CHECKS.rule("W015")
def no_test_rows(spec: Spec) -> Iterator[Finding]:
    """Without test rows, every score comes from rows that shaped the model, and flatters it. That
    is right for a last fit on all the data, once the spec has been judged.
    """
    if not spec.split.test and spec.split.method != "column":
        yield Finding("no rows are set aside for testing", "use test = 0.2", ("split", "test"))

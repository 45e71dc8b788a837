"""A written split that is random, on rows that depend on each other."""

from collections.abc import Iterator

from specnet.diagnostics.wording import counted, quoted
from specnet.lint.rule import Checks, Finding
from specnet.lint.sample import Sample

CHECKS = Checks[Sample]()

_AT = ("split", "method")
_NOTABLE_SHARE = 0.01


def _is_written_as_random(sample: Sample) -> bool:
    prepared = sample.prepared
    return prepared.spec.split.method in ("random", "stratified") and bool(prepared.parts.test.size)


@CHECKS.rule("W018")
def repeated_subject(sample: Sample) -> Iterator[Finding]:
    """An id has several rows, and the written split puts some in training and some in test. The
    scores then hold for subjects that the model has met, and overstate what it can do for new ones.
    """
    if _is_written_as_random(sample) and (subject := sample.prepared.dependence.subject):
        yield Finding(
            f"rows with the same {quoted(subject.name)} fall on both sides of the split",
            f'to score new ones, use method = "group" and by = {quoted(subject.name)}',
            _AT,
        )


@CHECKS.rule("W021")
def duplicates_across_split(sample: Sample) -> Iterator[Finding]:
    """At least 1% of the test rows have the same features as a row that is learned from, and not by
    chance. A model can get those right by memory, so the verdict leaves them out.
    """
    prepared, parts = sample.prepared, sample.prepared.parts
    if _is_written_as_random(sample):
        count = int(prepared.are_duplicates(parts.test, parts.fitting).sum())
        if count >= _NOTABLE_SHARE * len(parts.test):
            yield Finding(
                f"{count:,} of the {counted(len(parts.test), 'test row')} are duplicates of rows "
                "that are learned from",
                "add group_duplicates = true, or remove `method`",
                _AT,
            )


@CHECKS.rule("W022")
def target_follows_date(sample: Sample) -> Iterator[Finding]:
    """Rows that are close in time have similar targets, and the written split tests on rows that
    lie between training rows. The scores then overstate what the model can do for later dates.
    """
    if _is_written_as_random(sample) and (time := sample.prepared.dependence.time):
        yield Finding(
            f"the target follows {quoted(time.name)}, and the split mixes earlier and later rows",
            f'to score later rows, use method = "time" and by = {quoted(time.name)}',
            _AT,
        )

"""Scores as tables, and in a few words."""

from collections.abc import Collection, Iterator, Mapping

from specnet.diagnostics.figures import score
from specnet.diagnostics.wording import joined, shortened
from specnet.displays.elements import Grid
from specnet.records.outcome import Scores


def score_grids(
    rows: Mapping[str, Mapping[str, Scores]], marked: Collection[str] = ()
) -> Iterator[Grid]:
    """A table for each target, from scores by row label, then target, then metric."""
    for target in dict.fromkeys(target for scores in rows.values() for target in scores):
        found = {label: scores[target] for label, scores in rows.items() if target in scores}
        names = list(dict.fromkeys(name for scores in found.values() for name in scores))
        yield Grid(
            [target, *names],
            [[label, *map(scores.get, names)] for label, scores in found.items()],
            marked=[at for at, label in enumerate(found) if label in marked],
        )


def leading_scores(by_target: Mapping[str, Scores]) -> str:
    """Each target's leading score, such as `mpg rmse 2.5`."""
    phrases = (
        f"{shortened(target, 30)} {leading_metric(scores)} {score(scores[leading_metric(scores)])}"
        for target, scores in by_target.items()
    )
    return joined(phrases, most=3)


def leading_metric(scores: Scores) -> str:
    """The first after the loss, whose units mean little to a reader."""
    return min(scores, key=lambda name: name == "loss")

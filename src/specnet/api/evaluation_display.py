"""How `run.evaluate`'s result is shown."""

from collections.abc import Iterator

from specnet.api.evaluating import Evaluation
from specnet.diagnostics.wording import counted, figure
from specnet.displays import Displayed
from specnet.displays.blocks import Blocks, Grid
from specnet.displays.scores import leading_scores, score_grids


class DisplayedEvaluation(Displayed, Evaluation):
    @classmethod
    def of(cls, found: Evaluation) -> "DisplayedEvaluation":
        made = cls(found)
        vars(made).update(vars(found))
        return made

    def __repr__(self) -> str:
        return dict.__repr__(self)  # Scripts print it for its scores, and they are few.

    def _title(self) -> str:
        return f"Scores on {counted(self.rows, 'row')}: {leading_scores(self)}"

    def _blocks(self) -> Blocks:
        return [*evaluation_grids(self, "these rows"), *met_requirements(self)]


def evaluation_grids(found: Evaluation, label: str) -> Iterator[Grid]:
    saved = {f"saved: {name}": scores for name, scores in found.saved.items()}
    yield from score_grids({label: found} | saved, marked=[label])
    for column in dict.fromkeys(one.column for one in found.segments):
        yield from score_grids(
            {
                f"{column} {'is missing' if one.value is None else f'= {one.value}'}": {
                    target: {"rows": one.rows} | scores for target, scores in one.metrics.items()
                }
                for one in found.segments
                if one.column == column
            }
        )


def met_requirements(found: Evaluation) -> list[str]:
    met = (one for one in found.requirements if one.met)
    return [f"{one.requirement} is met: {figure(one.score)}" for one in met]

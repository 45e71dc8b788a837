"""Which of `auto`'s inputs each feature enters, in the encodings that its type offers."""

from specnet.compiler.features import written_encoding
from specnet.compiler.network.wiring import FEATURES
from specnet.compiler.prepare.prepared import Prepared
from specnet.encoding.automatic import Ranks, SoftRobust
from specnet.encoding.inputs import FeatureInput
from specnet.records.arrays import thinned

RANKS, SCALED, OWN = "ranks", "scaled", "as_written"
"""With `FEATURES`, the inputs. The first two have one slot for each many-valued number."""

_SAMPLE_ROWS = 100_000


def choose_inputs(prepared: Prepared) -> dict[str, list[FeatureInput]]:
    rows, inputs = thinned(prepared.parts.train, _SAMPLE_ROWS), {}
    for column in prepared.columns("feature"):
        written, key = written_encoding(prepared, column)
        if written:
            inputs[column.name] = [FeatureInput(OWN, written, key)]
            continue
        offered = column.type.auto_encodings(column, rows, prepared.splitting.method == "time")
        is_ranked = isinstance(offered[0], Ranks)
        names: dict[type, str] = {Ranks: RANKS, SoftRobust: SCALED} if is_ranked else {}
        inputs[column.name] = [
            FeatureInput(names.get(type(one), FEATURES), one, key) for one in offered
        ]
    return inputs

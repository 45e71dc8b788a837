"""The two fits of a blend's parts, as jobs that another process can take.

They take and give plain data, so only the process that runs them loads LightGBM and scikit-learn.
"""

from dataclasses import dataclass, field

from specnet.blending.inputs import PartSettings
from specnet.compiler.planning import Compiled
from specnet.records.arrays import Floats, Rows
from specnet.records.plan import BlendPart, Input


@dataclass(frozen=True)
class OutOfFold:
    rows: Rows
    """The validation rows, or on a long table some of them."""
    outputs: dict[tuple[str, str], Floats] = field(default_factory=dict)
    """By the part's kind and its output."""
    settings: PartSettings | None = None


def fit_out_of_fold(compiled: Compiled) -> OutOfFold:
    from specnet.blending.parts import PartFitter

    fitter = PartFitter(compiled, settings := PartSettings())
    return OutOfFold(fitter.asked, fitter.out_of_fold(), settings)


def fit_final(compiled: Compiled, settings: PartSettings) -> tuple[list[BlendPart], Input | None]:
    from specnet.blending.parts import PartFitter

    return PartFitter(compiled, settings).final(compiled.plan.parts)

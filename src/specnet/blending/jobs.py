"""The two fits of a blend's parts, as jobs that another process can take.

They take and give plain data, so only the process that runs them loads LightGBM and scikit-learn.
"""

from specnet.blending.inputs import PartSettings
from specnet.compiler.planning import Compiled
from specnet.records.arrays import Floats
from specnet.records.plan import BlendPart, Input


def fit_out_of_fold(compiled: Compiled) -> tuple[dict[tuple[str, str], Floats], PartSettings]:
    """Each part's outputs by its kind and output, and what they chose."""
    from specnet.blending.parts import PartFitter

    settings = PartSettings()
    return PartFitter(compiled, settings).out_of_fold(), settings


def fit_final(compiled: Compiled, settings: PartSettings) -> tuple[list[BlendPart], Input | None]:
    from specnet.blending.parts import PartFitter

    return PartFitter(compiled, settings).final(compiled.plan.parts)

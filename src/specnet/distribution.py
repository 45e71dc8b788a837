"""`specnet-predict`: the same source as `specnet`, without the packages that only training needs.

Its build runs this file on its own, so it imports nothing of specnet's.
"""

import re
from collections.abc import Iterable

SMALL = "specnet-predict"
SMALL_EXTRA = "serve"
"""The extra of specnet's that the small distribution always has."""

LEFT_OUT = {
    "tensorflow": "tensorflow",
    "keras": "keras",
    "filelock": "filelock",
    "lightgbm": "lightgbm",
    "onnx": "onnx",
    "pandas": "pandas",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "threadpoolctl": "threadpoolctl",
}
"""The packages that it lacks, by the name under which each is imported."""


def small_requirements(requirements: Iterable[str]) -> list[str]:
    """Those of specnet's requirements that the small distribution has too."""
    return [one for one in requirements if re.split(r"[^\w.-]", one)[0] not in LEFT_OUT.values()]

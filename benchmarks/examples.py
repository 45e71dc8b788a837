"""Test scores of specs, by default the project's own, as medians over five split seeds."""

import statistics
import sys
import tempfile
import warnings
from pathlib import Path

from common import SPECS

import specnet

warnings.simplefilter("ignore", specnet.SpecnetWarning)
for spec in map(
    Path,
    sys.argv[1:]
    or [SPECS / f"{name}.toml" for name in ("wine", "auto_mpg", "boston", "boston_linear")],
):
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            specnet.train(spec, output=Path(folder, str(seed)), set={"split.seed": seed})
            for seed in range(5)
        ]
        print(f"{spec.stem}, {runs[0].findings.parameters:,} parameters")
        for target, names in runs[0].metrics["test"].items():
            linear = [
                next(
                    one
                    for one in run.findings.baselines
                    if (one.name, one.target) == ("linear", target)
                )
                for run in runs
            ]
            for name in list(names)[1:]:
                ours = statistics.median(run.metrics["test"][target][name] for run in runs)
                print(
                    f"  {target} {name}: {ours:.4f}; a linear model "
                    f"{statistics.median(one.metrics[name] for one in linear):.4f}"
                )

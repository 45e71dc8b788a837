"""Exported scripts beside the runs that they stand for: parameters, and test scores over seeds.

    python benchmarks/exported_scripts.py [FOLDER_OF_SPECS ...] [--seeds 3] [--same-rows]

Each script runs in a process that cannot import specnet. A seed moves both the weights and the
split, since the script draws its rows with scikit-learn. `--same-rows` hands it the run's rows
instead, which leaves only the noise of training. The exit code is 1 if a script fails or its
parameters differ.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import specnet
from specnet.api.exporting import export
from specnet.observer import Silent
from specnet.pipeline.compilation import compile_spec
from specnet.spec.loading import load_spec
from specnet.spec.model import Written

SPECS = Path(__file__).parents[1] / "specs"
WITHOUT_SPECNET = """
import runpy, sys
sys.modules["specnet"] = None
print("parameters:", runpy.run_path(sys.argv[1], run_name="__main__")["model"].count_params())
"""


def script_results(script: Path) -> tuple[int, dict[str, float]]:
    command = [sys.executable, "-c", WITHOUT_SPECNET, script.name]
    ran = subprocess.run(command, cwd=script.parent, capture_output=True, text=True)
    if ran.returncode:
        sys.exit(f"{script.name} failed:\n{ran.stderr}")
    scores = re.findall(r"^test (.+): (\S+)$", ran.stdout, re.MULTILINE)
    return int(ran.stdout.rpartition("parameters:")[2]), {name: float(x) for name, x in scores}


def give_the_runs_rows(script: Path, spec: Path, seeded: dict[str, int]) -> None:
    parts = compile_spec(load_spec(spec, seeded), None, Silent()).compiled.prepared.parts
    names = ("train", "validation", "test")
    lines = "".join(f"{name} = table.loc[{getattr(parts, name).tolist()}]\n" for name in names)
    script.write_text(script.read_text().replace("# 3. Encode", lines + "# 3. Encode"))


def run_results(run: specnet.Run) -> tuple[int, dict[str, float]]:
    by_target = run.metrics["test"]
    return run.manifest.plan.parameters, {
        f"{target} {metric}" if len(by_target) > 1 else metric: value
        for target, scores in by_target.items()
        for metric, value in scores.items()
        if metric != "loss" and value is not None
    }


def summary(values: list[float]) -> str:
    spread = f" ± {statistics.stdev(values):.2g}" if values[1:] else ""
    return f"{statistics.mean(values):.4g}{spread}"


def compare(spec: Path, seeds: int, *, same_rows: bool) -> bool:
    """Prints a row for the parameters and one for each score. True if the parameters agree."""
    counts, scores = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            seeded = {"seed": seed, "split.seed": seed}
            run = specnet.train(spec, set=seeded, output=Path(folder, "run"), observer=Silent())
            script = export(run, Path(folder, "exported.py"), observer=Silent())
            lines = len(script.read_text().splitlines())
            if same_rows:
                give_the_runs_rows(script, spec, seeded)
            results = {"script": script_results(script), "run": run_results(run)}
        for side, (count, its_scores) in results.items():
            counts[side].append(count)
            for name, value in its_scores.items():
                scores[name][side].append(value)
    shown = (", ".join(map(str, sorted(set(counts[side])))) for side in ("script", "run"))
    print(f"| {spec.stem}, {lines} lines | parameters | {' | '.join(shown)} |")
    for name, sides in scores.items():
        print(f"| | {name} | {summary(sides['script'])} | {summary(sides['run'])} |", flush=True)
    return counts["script"] == counts["run"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="Folders of specs, beside specs/.")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", help="The specs to run, without .toml.")
    parser.add_argument("--same-rows", action="store_true", help="Use the run's split.")
    arguments = parser.parse_args()
    print("| spec | | script | run |\n|---|---|---|---|")
    seen, agree = [], True
    for path in (
        x for folder in [SPECS, *arguments.folders] for x in sorted(folder.glob("*.toml"))
    ):
        spec = load_spec(path).spec
        if not isinstance(spec.model, Written) or path.stem not in (arguments.only or [path.stem]):
            continue
        # Specs that differ only in their names, reports and searches train alike.
        trained = spec.model_dump(exclude={"name", "report", "tune"})
        if trained not in seen:
            seen.append(trained)
            agree &= compare(path, arguments.seeds, same_rows=arguments.same_rows)
    sys.exit(not agree)


if __name__ == "__main__":
    main()

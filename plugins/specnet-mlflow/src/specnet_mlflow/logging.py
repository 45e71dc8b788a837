"""A Report in MLflow's terms."""

import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

import specnet

_LONGEST_KEY, _LONGEST_VALUE = 240, 6000


def log_run(report: specnet.Report, folder: Path, experiment: str, tracking_uri: str | None) -> str:
    """The run's page on a tracking server, or else its `runs:/` URI."""
    client = MlflowClient(tracking_uri)
    found = client.get_experiment_by_name(experiment)
    if found and found.lifecycle_stage == "deleted":
        raise ValueError(
            f'the experiment "{experiment}" is deleted; restore it in MLflow, or name another'
        )
    experiment_id = found.experiment_id if found else client.create_experiment(experiment)
    tags = {"specnet.data_hash": report.provenance.data_hash}
    run_id = client.create_run(experiment_id, tags=tags, run_name=report.name).info.run_id
    status = "FAILED"
    try:
        client.log_batch(run_id, metrics=list(_metrics(report)), params=_params(report))
        for path in _artifacts(report, folder):
            client.log_artifact(run_id, str(path))
        status = "FINISHED"
    finally:
        client.set_terminated(run_id, status)
    server = urlsplit(client.tracking_uri)
    if server.scheme not in ("http", "https"):
        return f"runs:/{run_id}"
    host = server.netloc.rpartition("@")[2]
    return f"{server.scheme}://{host}{server.path.rstrip('/')}/#/experiments/{experiment_id}/runs/{run_id}"


def _artifacts(report: specnet.Report, folder: Path) -> list[Path]:
    """Every file of the run or, unless the spec allows raw rows, only those that hold none."""
    files = sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
    if report.shows_rows:
        return files
    safe = {"history.csv", "model.keras", "model.onnx"}
    if not any(column.is_private for column in report.columns):
        safe.add("run.json")  # It lists every level.
    if not specnet.load(folder).findings.shows_rows:
        safe |= {"findings.json", "report.html", "report.json", "report.md"}
    return [path for path in files if path.name in safe]


def _params(report: specnet.Report) -> list[Param]:
    keys = _keys(report.settings)
    return [
        Param(keys[name], str(value)[:_LONGEST_VALUE]) for name, value in report.settings.items()
    ]


def _metrics(report: specnet.Report) -> Iterator[Metric]:
    parts = dict(report.metrics)
    for baseline in report.baselines:
        parts.setdefault(baseline.name, {})[baseline.target] = baseline.metrics
    scores = {
        f"{part}.{target}.{name}": value
        for part, by_target in parts.items()
        for target, by_name in by_target.items()
        for name, value in by_name.items()
    }
    keys, now = _keys([*report.history[0], *scores]), int(time.time() * 1000)
    for step, values in [*enumerate(report.history, 1), (0, scores)]:
        for name, value in values.items():
            if name != "epoch" and value is not None:
                yield Metric(keys[name], value, now, step)


def _keys(names: Iterable[str]) -> dict[str, str]:
    """MLflow takes few characters in a key. Names that would then be alike are numbered."""
    keys: dict[str, str] = {}
    for name in names:
        key = re.sub(r"[^\w. -]|^\.", "_", name.replace('"', ""))[:_LONGEST_KEY]
        keys[name] = f"{key}_{len(keys)}" if key in keys.values() else key
    return keys

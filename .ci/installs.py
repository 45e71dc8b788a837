"""Installs specnet-predict for real, outside the checkout, and uses it. It needs a package index.

No Docker engine is needed: the Dockerfile's own commands run in a fresh virtual environment.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from common import copy_as_repository, reset_python_variables, run

MOST_MEGABYTES = 500
SPEC = """
[data]
path = "table.csv"
[columns]
price = { role = "target" }
note = { type = "text" }
per_room = { formula = "area / rooms" }
[train]
epochs = 2
"""
ROW = {"area": 80, "rooms": 3, "note": "a large garden"}


def main() -> None:
    reset_python_variables()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        repository = copy_as_repository(Path(scratch, "repository"))
        expected = export_from_a_wheel(repository)
        environment = Path(scratch, "environment")
        venv.create(environment, with_pip=True, symlinks=True)
        os.environ["PATH"] = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
        check_image(Path("image"), expected)
        check_size("the Docker folder", environment)

        exported = requirements()
        run("pip", "uninstall", "--yes", "specnet-predict")
        url = f"git+{repository.as_uri()}#subdirectory="
        run("pip", "install", f"{url}packages/specnet-predict", f"{url}plugins/specnet-sql")
        check_size("a git URL, with specnet-sql", environment)
        assert requirements() == exported
        check_commands()


def export_from_a_wheel(repository: Path) -> float:
    """Trains and exports with a full specnet that has no checkout, and gives its answer to ROW."""
    options = ("--no-deps", "--no-build-isolation", "--target", "full")
    run(sys.executable, "-m", "pip", "install", *options, repository)
    notes = ("a large garden", "needs a new roof", "close to the station")
    rows = (f"{30 + n},{1 + n % 5},{notes[n % 3]},{2 * n + 40 * (n % 3)}" for n in range(120))
    Path("table.csv").write_text("\n".join(["area,rooms,note,price", *rows]))
    Path("spec.toml").write_text(SPEC)
    code = (
        "import specnet; run = specnet.train('spec.toml', output='trained');"
        f"run.export('image', 'docker'); print(run.predict({ROW})['price_pred'])"
    )
    return float(run(sys.executable, "-c", code, env=os.environ | {"PYTHONPATH": "full"}))


def check_image(folder: Path, expected: float) -> None:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    app, steps = Path("app"), {}
    app.mkdir()
    for line in (folder / "Dockerfile").read_text().replace("8000", str(port)).splitlines():
        word, _, rest = line.partition(" ")
        if word == "COPY":
            *sources, target = (x for x in shlex.split(rest) if not x.startswith("--"))
            for source in (folder / name for name in sources):
                (shutil.copytree if source.is_dir() else shutil.copy)(source, app / target)
        elif word == "RUN":
            run(*json.loads(rest), cwd=app)
        elif word in ("ENTRYPOINT", "HEALTHCHECK"):
            steps[word] = json.loads(rest[rest.index("[") :])

    def ask(method: str, path: str, body: object = None, **headers: str) -> tuple[int, bytes]:
        connection = HTTPConnection("127.0.0.1", port, timeout=30)
        headers["Content-Type"] = "application/json"
        connection.request(method, path, body and json.dumps(body), headers)
        answer = connection.getresponse()
        return answer.status, answer.read()

    # Later options win, so this server stays on loopback.
    with serving([*steps["ENTRYPOINT"], "--host", "127.0.0.1", "--allow-host", "proxy"], app):
        run(*steps["HEALTHCHECK"])
        [answer] = json.loads(ask("POST", "/predict", {"rows": [ROW], "reasons": 1})[1])[
            "predictions"
        ]
        assert answer["price_pred"] == expected, (answer, expected)
        statuses = [ask("GET", "/", Host=host)[0] for host in ("localhost", "proxy", "other")]
        assert statuses == [200, 200, 400], statuses
    assert subprocess.run(steps["HEALTHCHECK"], capture_output=True).returncode == 1


@contextmanager
def serving(command: list[str], folder: Path) -> Iterator[None]:
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert "serving on" in (line := server.stderr.readline()), line
            yield
        finally:
            server.terminate()
    assert server.returncode == 0


def requirements() -> str:
    code = "import importlib.metadata as m; print(sorted(m.requires('specnet-predict')))"
    return run("python", "-c", code)


def check_size(source: str, environment: Path) -> None:
    files = (path for path in environment.rglob("*") if not path.is_symlink())
    megabytes = sum(path.stat().st_size for path in files if path.is_file()) / 1e6
    print(f"specnet-predict from {source}: {megabytes:.0f} MB")
    assert megabytes < MOST_MEGABYTES


def check_commands() -> None:
    for command in ("predict", "explain", "evaluate", "drift"):
        run("specnet", command, "trained", "table.csv")
    run("specnet", "validate", "--no-data", "spec.toml")
    assert "specnet-sql" in run("specnet", "plugins")
    refused = subprocess.run(["specnet", "train", "spec.toml"], capture_output=True, text=True)
    assert refused.returncode == 1 and "pip install" in refused.stderr, refused.stderr


if __name__ == "__main__":
    main()

"""Installs a wheel, an sdist and a git URL, and uses them. It needs a package index.

All go into one environment in turn, so TensorFlow is installed once.
"""

import csv
import os
import shutil
import sys
import tarfile
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

from common import copy_as_repository, reset_python_variables, run

SMALL = "packages/specnet-predict"
SPEC = Path("spec.toml")


def main() -> None:
    reset_python_variables()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        repository = copy_as_repository(Path(scratch, "repository"))
        sdist, wheel, small_wheel = build(repository)
        url = f"git+{repository.as_uri()}"
        full = {"a wheel": wheel, "an sdist": sdist, "a git URL": url}
        small = {"a wheel": small_wheel, "a git URL": f"{url}#subdirectory={SMALL}"}

        shutil.copy(repository / "specs/wine.toml", SPEC)
        copied = os.environ | {"PYTHONPATH": str(repository / "src")}
        run(sys.executable, "-m", "specnet", "train", SPEC, "-o", "reference", env=copied)
        # The small one comes first, while the environment holds nothing of TensorFlow's.
        check_routes({"specnet-predict": small, "specnet": full})


def build(repository: Path) -> tuple[Path, Path, Path]:
    """The sdist, the wheel made from it and the small wheel, with their contents checked."""
    tracked = set(run("git", "ls-files", "-z", cwd=repository).split("\0")[:-1])
    (repository / "predictions.csv").touch()  # As following the README would leave.
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", cwd=repository)
    [sdist] = repository.glob("dist/*.tar.gz")
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert not (stray := names - {"PKG-INFO", *tracked}), stray

    run(sys.executable, "-m", "pip", "wheel", "--no-deps", sdist, repository / SMALL)
    wheels = sorted(Path().resolve().glob("*.whl"))
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            names = set(archive.namelist())
        info = {name for name in names if ".dist-info/" in name}
        sources = {name.removeprefix("src/") for name in tracked if name.startswith("src/")}
        assert not (odd := (names - info) ^ sources), (wheel, odd)
        assert any(name.endswith("/LICENSE") for name in info), wheel
    return sdist, *wheels


def check_routes(distributions: dict[str, dict[str, Path | str]]) -> None:
    with tempfile.TemporaryDirectory() as environment:
        run(sys.executable, "-m", "venv", environment)
        pip, specnet = Path(environment, "bin/pip"), Path(environment, "bin/specnet")
        for name, routes in distributions.items():
            for route, source in routes.items():
                run(pip, "install", "--no-compile", source)
                run(pip, "check")
                trained = "reference"
                if name == "specnet":
                    trained = tempfile.mkdtemp(dir=".")
                    run(specnet, "train", SPEC, "-o", trained)
                    assert Path(trained, "report.html").is_file()
                accuracy = accuracy_of(specnet, trained)
                print(f"{name} from {route}, accuracy {accuracy:.3f}", flush=True)
                assert accuracy > 0.95
                run(pip, "uninstall", "--yes", name)
                assert not specnet.exists()


def accuracy_of(specnet: Path, trained: str) -> float:
    table = "repository/src/specnet/datasets/files/wine-quality.csv"
    printed = run(specnet, "predict", trained, table, "--keep", "type")
    rows = list(csv.DictReader(printed.splitlines()))
    return sum(row["type"] == row["type_pred"] for row in rows) / len(rows)


if __name__ == "__main__":
    main()

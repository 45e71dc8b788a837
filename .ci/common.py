"""What the install checks share."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def reset_python_variables() -> None:
    """Commands then find only what is installed, and compile each module only once."""
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)


def run(*command: str | Path, **options) -> str:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def copy_as_repository(folder: Path) -> Path:
    """With any changes that are not committed yet."""
    run("git", "init", folder)
    # Git's own rules decide what is left out, even where the source is not a checkout.
    run("git", "--git-dir", folder / ".git", "add", "--all", cwd=ROOT)
    author = ("-c", "user.name=specnet", "-c", "user.email=specnet@localhost")
    run("git", *author, "commit", "--message", "Copy", cwd=folder)
    run("git", "reset", "--hard", cwd=folder)
    return folder

"""Features that need one of specnet's extras."""

import importlib.util

from specnet.diagnostics import Key, errors


def require_extra(module: str, extra: str, feature: str, at: Key | None = None) -> None:
    if importlib.util.find_spec(module) is None:
        raise errors.NOT_INSTALLED.error(
            f"{feature} needs the package {module}, which is not installed",
            f"add the extra specnet[{extra}]: in specnet's source folder, run pip install "
            f'".[{extra}]"',
            at,
        )

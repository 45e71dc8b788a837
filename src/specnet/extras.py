"""Features that need one of specnet's extras, or a package that `specnet-predict` lacks."""

import importlib.util
from collections.abc import Callable

from specnet.diagnostics import Key, errors
from specnet.distribution import LEFT_OUT, SMALL


def require_extra(module: str, extra: str, feature: str, at: Key | None = None) -> None:
    if _is_missing(module):
        raise errors.NOT_INSTALLED.error(
            _needs(feature, module),
            f"add the extra specnet[{extra}]: in specnet's source folder, run pip install "
            f'".[{extra}]"',
            at,
        )


def require_full_install(feature: str) -> None:
    if missing := _left_out():
        raise errors.NOT_INSTALLED.error(
            _needs(feature, missing),
            f"install the full specnet in place of {SMALL}: run pip uninstall {SMALL}, and then "
            "pip install /path/to/specnet, or pip install git+URL with its repository's URL",
        )


def stand_in(feature: str) -> Callable[..., None] | None:
    """In a small install, a function that refuses, so that merely naming a feature is no error."""
    return (lambda *_, **__: require_full_install(feature)) if _left_out() else None


def require_package(module: str, feature: str, otherwise: str = "") -> None:
    """For a feature that needs just one of the packages in `LEFT_OUT`."""
    if _is_missing(module):
        help = f"run pip install {LEFT_OUT[module]}" + (f", or {otherwise}" if otherwise else "")
        raise errors.NOT_INSTALLED.error(_needs(feature, LEFT_OUT[module]), help)


def _left_out() -> str | None:
    return next((package for module, package in LEFT_OUT.items() if _is_missing(module)), None)


def _needs(feature: str, package: str) -> str:
    return f"{feature} needs the package {package}, which is not installed"


def _is_missing(module: str) -> bool:
    return importlib.util.find_spec(module) is None

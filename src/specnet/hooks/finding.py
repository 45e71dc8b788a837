"""From a name in a spec to what a plugin offers under it, with its options checked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from specnet.diagnostics import Diagnostic, Key, Problems, SpecnetError, errors
from specnet.diagnostics.wording import listed, quoted, suggestion
from specnet.hooks import Dataset, Writer
from specnet.hooks.loading import KINDS, Addition, Plugin, built_in, described, installed
from specnet.spec.base import keys_of
from specnet.spec.checking import explain

Warn = Callable[[Diagnostic], None]


@dataclass(frozen=True)
class Found[Kind: Addition]:
    addition: Kind
    package: str
    options: Any
    key: Key

    def failure(self, what: str) -> SpecnetError:
        noun = KINDS[type(self.addition)]
        return errors.BROKEN_PLUGIN.error(
            f"the {noun} {quoted(self.addition.name)}, from {self.package}, {what}",
            f"check its options, or report this to the makers of {self.package}",
            self.key,
        )

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Whatever the plugin raises inside becomes its failure. specnet's own errors pass."""
        try:
            yield
        except SpecnetError:
            raise
        except (Exception, SystemExit) as error:
            raise self.failure(f"failed: {described(error)}") from None


def offered[Kind: Addition](kind: type[Kind]) -> list[Kind]:
    """All of a kind, built in or installed. It loads every plugin."""
    plugins = [built_in(kind), *installed()]
    return [one for plugin in plugins for one in plugin.offers(kind)]


def find[Kind: Addition](
    kind: type[Kind], name: str, options: dict[str, Any], at: Key, options_at: Key, warn: Warn
) -> Found[Kind]:
    plugins = [built_in(kind)]
    if name not in plugins[0].names(kind):
        plugins += installed()
    offers = [
        (plugin, one) for plugin in plugins for one in plugin.offers(kind) if one.name == name
    ]
    if offers[1:]:
        packages = listed(plugin.package for plugin, _ in offers)
        message = f"{packages} each have a {KINDS[kind]} named {quoted(name)}"
        raise errors.BROKEN_PLUGIN.error(message, "uninstall one of them", at)
    if not offers:
        raise _not_found(kind, name, plugins, at)
    for plugin in plugins:
        if plugin.warning:
            warn(plugin.warning)
    [(plugin, addition)] = offers
    unchecked = Found(addition, plugin.package, None, at)
    return Found(addition, plugin.package, _checked(unchecked, options, options_at), at)


def _not_found(kind: type, name: str, plugins: list[Plugin], at: Key) -> SpecnetError:
    known = [one for plugin in plugins for one in plugin.names(kind)]
    broken = [warning.message for plugin in plugins if (warning := plugin.warning)]
    message = "; ".join([f"there is no {KINDS[kind]} named {quoted(name)}", *broken])
    help = suggestion(name, known)
    if kind is Dataset and ("." in name or "/" in name):
        help = "for a file, write `path` in place of `source`"
    elif kind is Writer and not known:
        help = "install a plugin that writes such URLs, as specnet-sql does for databases"
    return (errors.BROKEN_PLUGIN if broken else errors.NOT_INSTALLED).error(message, help, at)


def _checked(found: Found[Any], options: dict[str, Any], at: Key) -> Any:
    model = found.addition.options
    if model is None:
        message = f"{quoted(found.addition.name)} takes no options"
        Problems(
            errors.UNKNOWN_KEY(message, "remove it", (*at, key), blames_name=True)
            for key in options
        ).raise_any()
        return None
    known = list(keys_of(model))
    try:
        return model.model_validate(options, extra=model.model_config.get("extra") or "forbid")
    except ValidationError as error:
        Problems(explain(error, options, at, known)).raise_any()
    except Exception as error:
        raise found.failure(f"failed to check its options: {described(error)}") from None

"""`{ env = "NAME" }` and credentials in URLs: used for reading, never stored or shown."""

import os
import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from specnet.diagnostics import Diagnostic, Key, Problems, errors
from specnet.spec.tree import Tree, leaves, map_leaves

HIDDEN = "***"

_SCHEME = r"[A-Za-z][\w+.-]{0,40}://"
# In quotes, a URL runs to the closing one, since a password may hold spaces and the other kind.
_URL = re.compile(rf"""(?<="){_SCHEME}[^"\n]+|(?<='){_SCHEME}[^'\n]+|{_SCHEME}[^\s"']+""")
# On the web, a name without a password may be a token, and so may any part of a query.
_USER = re.compile(r"(?<=://)(?:[^/:]*:(?P<password>.*)|(?P<token>[^/:@]+))@")
_WEB_PORT = re.compile(r"https?://[^/:@]+:[0-9]+/", re.IGNORECASE)
_QUERY_VALUE = re.compile(r"(?:(?<=[?&;#])[^=&;#]+=|(?<=[?&#])(?![^&;#]*=))(?P<value>[^&;#]+)")
_SECRET_NAME = re.compile(r"pass|pwd|token|secret|key|sig|auth|credential", re.IGNORECASE)


def is_env(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["env"] and isinstance(value["env"], str)


def with_environment(tree: Tree) -> tuple[Tree, dict[str, str], Problems]:
    """The tree with variables filled in, their values by name, and errors for unset ones."""
    values: dict[str, str] = {}
    unset = Problems()

    def fill(node: Any, key: Key) -> Any:
        if is_env(node):
            name = node["env"]
            if name in os.environ:
                return values.setdefault(name, os.environ[name])
            message = f"the environment variable {name} is not set"
            unset.append(errors.BAD_SOURCE(message, "set it before running specnet", key))
            return f"${name}"
        if isinstance(node, dict):
            return {name: fill(child, (*key, name)) for name, child in node.items()}
        if isinstance(node, list):
            return [fill(child, (*key, index)) for index, child in enumerate(node)]
        return node

    if isinstance(data := tree.get("data"), dict):
        tree = tree | {"data": {name: fill(data[name], ("data", name)) for name in data}}
    return tree, values, unset


def without_credentials(text: str) -> str:
    return _URL.sub(lambda url: _hide(url[0]), text)


def shareable(node: Any) -> Any:
    """A tree with the credentials of every URL in it hidden."""

    def hidden(_: Key, value: Any) -> Any:
        for url in _urls_in(value):
            value = value.replace(url, _hide(url))
        return value

    return map_leaves(node, hidden)


def _urls_in(value: Any) -> list[str]:
    if not isinstance(value, str):
        return []
    return [value] if re.match(_SCHEME, value) else _URL.findall(value)


def _hide(url: str) -> str:
    for start, end in reversed(_credential_spans(url)):
        url = url[:start] + HIDDEN + url[end:]
    return url


def _credential_spans(url: str) -> list[tuple[int, int]]:
    spans, is_web = [], url.lower().startswith("http")
    has_no_user = _WEB_PORT.match(url)
    user = None if has_no_user else _USER.search(url.partition("?")[0]) or _USER.search(url)
    if user and (user["password"] or (user["token"] and is_web)):
        spans.append(user.span("password" if user["password"] else "token"))
    for pair in _QUERY_VALUE.finditer(url, user.end() if user else 0):
        if is_web or _SECRET_NAME.search(pair[0].partition("=")[0]):
            spans.append(pair.span("value"))
    return spans


class Scrubber:
    """Hides a spec's secrets in any text, such as another library's error message."""

    def __init__(self, tree: Tree, variables: dict[str, str]) -> None:
        urls = [url for _, value in leaves(tree) for url in _urls_in(value)]
        parts = [url[start:end] for url in urls for start, end in _credential_spans(url)]
        self._stand_ins = {form: HIDDEN for part in parts for form in (part, unquote(part))}
        self._stand_ins |= {value: f"${name}" for name, value in variables.items()}
        self._stand_ins.pop("", None)

    def __call__(self, text: str) -> str:
        for secret in sorted(self._stand_ins, key=len, reverse=True):
            # A short value, such as the 1 of `?dl=1`, would blot out parts of other words.
            pattern = re.escape(secret) if len(secret) > 5 else rf"(?<![\w.]){re.escape(secret)}\b"
            text = re.sub(pattern, self._stand_ins[secret].replace("\\", r"\\"), text)
        return without_credentials(text)

    def diagnostic(self, found: Diagnostic) -> Diagnostic:
        return replace(found, message=self(found.message), help=self(found.help))

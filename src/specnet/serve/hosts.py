"""Which `Host` headers to answer.

A web page can point its own name at 127.0.0.1 (DNS rebinding), and so read a server that listens
only on loopback. Its requests still carry that name.
"""

import ipaddress
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import urlsplit

ANY = "*"


def host_check(allowed: Iterable[str]) -> Callable[[bytes], bool]:
    """Whether a header names loopback or one of the allowed hosts, on whatever port."""
    names = {_name(host) for host in allowed} - {""}

    @lru_cache(64)
    def is_allowed(header: bytes) -> bool:
        name = _name(header.decode("latin-1"))
        return ANY in names or name in names or is_loopback(name)

    return is_allowed


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")


def _name(host: str) -> str:
    """In lower case, without a scheme, a port or the last full stop. Empty if it is malformed."""
    if host.count(":") > 1 and "[" not in host and "//" not in host:
        host = f"[{host}]"
    try:
        return (urlsplit(host if "//" in host else f"//{host}").hostname or "").removesuffix(".")
    except ValueError:
        return ""

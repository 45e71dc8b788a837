"""The HTTP service. It needs the `serve` extra."""

import socket
from collections.abc import Callable, Sequence

from specnet.api.run import Run
from specnet.diagnostics import errors
from specnet.extras import require_extra
from specnet.serve import hosts

_GRACE_SECONDS = 3
"""How long requests in progress may take to finish, once the server is told to stop."""


def serve(
    run: Run,
    host: str,
    port: int,
    on_ready: Callable[[str], None],
    allowed_hosts: Sequence[str] = (),
) -> None:
    """Serve until interrupted. `on_ready` gets the URL once connections are accepted.

    On loopback, or given `allowed_hosts`, it answers only to those names and to loopback's.
    """
    for module in ("fastapi", "uvicorn"):
        require_extra(module, "serve", "`serve`")
    import uvicorn

    from specnet.serve.app import create_app

    is_ipv6 = ":" in host
    try:
        bound = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        message = f"cannot listen on {host}, port {port}: {error.strerror}"
        raise errors.UNSUITED_REQUEST.error(message, "choose another --host or --port") from None
    # asyncio sends small replies at once only if the protocol is named. Otherwise each waits 40 ms.
    with socket.socket(bound.family, bound.type, socket.IPPROTO_TCP, bound.detach()) as listener:
        is_open = not allowed_hosts and not hosts.is_loopback(listener.getsockname()[0])
        app = create_app(run, [hosts.ANY] if is_open else [host, *allowed_hosts])
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        on_ready(f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])

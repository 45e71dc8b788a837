"""Finding the writer for a URL, and handing it the predictions."""

from collections.abc import Iterable, Iterator
from urllib.parse import unquote

import pyarrow as pa

from specnet.diagnostics import SpecnetError, errors
from specnet.diagnostics.problem import error_of
from specnet.hooks import Writer, WriterContext
from specnet.hooks.finding import Found, Warn, find, offered
from specnet.hooks.loading import described
from specnet.spec.base import keys_of
from specnet.spec.secrets import Scrubber


def write_url(batches: Iterable[pa.RecordBatch], url: str, warn: Warn) -> None:
    """No error shows the URL's credentials."""
    scheme = url.partition(":")[0].partition("+")[0].lower()
    models = [one.options for one in offered(Writer) if one.name == scheme and one.options]
    address, options = _without_options(url, [key for model in models for key in keys_of(model)])
    for key, field in (pair for model in models for pair in model.model_fields.items()):
        if field.is_required() and (key := field.alias or key) not in options:
            help = f"add {'&' if '?' in url else '?'}{key}=… to it, and quote it in a shell"
            raise errors.CANNOT_WRITE.error(f"the {scheme} URL needs `{key}`", help)
    scrub = Scrubber({"url": url}, {})
    try:
        _write(find(Writer, scheme, options, (), (), warn), address, _Supply(batches))
    except SpecnetError as error:
        raise error_of(list(map(scrub.diagnostic, error.diagnostics))) from None


def _without_options(url: str, keys: list[str]) -> tuple[str, dict[str, str]]:
    """The rest of the query is left as it was typed, since it may be meant for a driver."""
    if "?" not in url:
        return url, {}
    start, _, query = url.rpartition("?")
    pairs = [pair.partition("=") for pair in query.split("&")]
    rest = "&".join("".join(pair) for pair in pairs if pair[0] not in keys)
    options = {key: unquote(value) for key, _, value in pairs if key in keys}
    return f"{start}?{rest}" if rest else start, options


class _Supply:
    """Batches that remember how they ended, so that a bad row is not blamed on the writer."""

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        self._batches = batches
        self.error: Exception | None = None
        self.is_spent = False

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        try:
            yield from self._batches
        except Exception as error:
            self.error = error
            raise
        self.is_spent = True


def _write(found: Found[Writer], url: str, supply: _Supply) -> None:
    try:
        found.addition.write(WriterContext(url, iter(supply), found.options))
    except (Exception, SystemExit) as error:
        raise supply.error or found.failure(f"failed: {described(error)}") from None
    if not supply.is_spent:
        raise supply.error or found.failure("returned before it had taken every batch")

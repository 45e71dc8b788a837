"""Microsoft's compound file, the small file system that holds an xls workbook."""

import struct
from collections.abc import Sequence

import numpy as np

SIGNATURE = b"\xd0\xcf\x11\xe0"
_ENTRY_BYTES, _SMALL_SECTOR_BYTES, _SMALL_STREAM_BYTES = 128, 64, 4096


def read_stream(data: bytes, names: Sequence[str]) -> bytes:
    """The first stream that has one of the names, or no bytes if none has."""
    size = 1 << struct.unpack_from("<H", data, 30)[0]
    directory, _, _, small_table, _, more = struct.unpack_from("<6i", data, 48)
    sectors = memoryview(data)[size:]
    # The header lists the first sectors of the allocation table, and a chain lists the rest.
    listed, most = _numbers(data[76:512]), len(sectors) // size + 1
    while more >= 0 and len(listed) < most:
        *found, more = _numbers(sectors[more * size : (more + 1) * size]) or [-1]
        listed += found
    table = _numbers(b"".join(sectors[n * size : (n + 1) * size] for n in listed[:most] if n >= 0))
    entries = _chain(sectors, size, table, directory)
    places = {}
    for at in reversed(range(0, len(entries), _ENTRY_BYTES)):
        name = entries[at : at + 64].decode("utf-16-le", "replace").partition("\0")[0]
        places[name] = struct.unpack_from("<iI", entries, at + 116)
    start, length = next((places[name] for name in names if name in places), (-1, 0))
    if length < _SMALL_STREAM_BYTES:  # Small streams share the stream of the first entry.
        shared = _chain(sectors, size, table, struct.unpack_from("<i", entries, 116)[0])
        table = _numbers(_chain(sectors, size, table, small_table))
        sectors, size = memoryview(shared), _SMALL_SECTOR_BYTES
    return _chain(sectors, size, table, start)[:length]


def _chain(sectors: memoryview, size: int, following: list[int], at: int) -> bytes:
    pieces: dict[int, memoryview] = {}
    while 0 <= at < len(following) and at not in pieces:
        pieces[at] = sectors[at * size : (at + 1) * size]
        at = following[at]
    return b"".join(pieces.values())


def _numbers(data: bytes | memoryview) -> list[int]:
    return list(np.frombuffer(data, "<i4", len(data) // 4).tolist())

"""How names and strings are quoted in IR text."""

import re
from functools import lru_cache

_PLAIN = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')


def escape(data: bytes) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: b"\\%02X" % match[0][0], data).decode("ascii")


def unescape(text: str) -> bytes:
    data = text.encode("utf-8", "surrogateescape")
    return _ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), data)


@lru_cache(maxsize=4096)
def quote(name: str) -> str:
    """The name as it is written after `%` or `@`."""
    return name if _PLAIN.fullmatch(name) else f'"{escape(name.encode("utf-8", "surrogateescape"))}"'


def unquote(spelling: str) -> str:
    if not spelling.startswith('"'):
        return spelling
    return unescape(spelling[1:-1]).decode("utf-8", "surrogateescape")

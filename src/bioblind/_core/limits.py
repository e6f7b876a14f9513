"""How large and how deep input may be. Each limit is far above any real file, and stops one that would never end."""

from collections.abc import Iterable
from typing import NoReturn
from xml.parsers import expat

from bioblind._core.errors import InputError

MAX_UNPACKED_BYTES = 64 * 2**30
MAX_EXPANSION = 100
ANY_EXPANSION_BYTES = 64 * 2**20
"""Up to this size, a file may expand by more than `MAX_EXPANSION`."""
MAX_LINE_BYTES = 64 * 2**20
MAX_WHOLE_BYTES = 2**30
"""For what cannot be streamed: an ontology, a JSON list, a workbook, arrays."""
MAX_SHEET_CELLS = 20_000_000
MAX_PARQUET_EXPANSION = 200
MAX_TABLE_ROWS = 1_000_000
MAX_TABLE_TEXT_BYTES = 128 * 2**20
"""With `MAX_TABLE_ROWS`, for a table to audit or to build from, which takes many times its size in memory."""
MAX_TABLE_FILE_BYTES = 256 * 2**20
"""For such a table as text or as a workbook. Once decoded, a byte may take four."""
MAX_JSON_VALUES = 10_000_000
"""For such a table as one JSON document, which is parsed whole."""
MAX_XML_DEPTH = 256


def require_at_most(found: int, limit: int, origin: object, what: str) -> None:
    if found > limit:
        raise InputError(f"{origin}: found over {limit:,} {what}, which is the limit. Check that it is the right file.")


def require_plausible_expansion(unpacked: int, packed: int, origin: object) -> None:
    require_at_most(unpacked, MAX_UNPACKED_BYTES, origin, "unpacked bytes")
    if unpacked > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{origin}: the archive unpacks to over {MAX_EXPANSION} times its size, which is the limit. "
            "If it is real data, unpack it and give the file itself."
        )


def require_plain_xml(chunks: Iterable[bytes], origin: object) -> None:
    """Refuse deep nesting, and entities, which can expand without end. Other faults are the real parser's to name."""
    depth = 0

    def opened(*_: object) -> None:
        nonlocal depth
        depth += 1
        require_at_most(depth, MAX_XML_DEPTH, origin, "levels of XML nesting")

    def closed(*_: object) -> None:
        nonlocal depth
        depth -= 1

    def declared(*_: object) -> NoReturn:
        raise InputError(f"{origin}: the XML declares entities, which no real file of this kind does.")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = opened, closed, declared
    try:
        for chunk in chunks:
            parser.Parse(chunk)
    except expat.ExpatError:
        return

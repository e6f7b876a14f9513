"""A file as lines of UTF-8, whatever it was encoded with."""

import codecs
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import webencodings

from bioblind._core.errors import InputError
from bioblind._core.limits import MAX_LINE_BYTES, MAX_WHOLE_BYTES, require_at_most
from bioblind._io.files import unpacked

BLOCK_BYTES = 8 * 2**20

_AS_WINDOWS_1252 = "bioblind.windows-1252"


def text_blocks(path: Path) -> Iterator[bytes]:
    """The file as UTF-8, in blocks of whole lines that each end with a line feed.

    It may be plain, gzipped or zipped, in UTF-8, UTF-16 or Windows-1252, with any line ends.
    """
    waiting: list[bytes] = []
    size = open_line = 0
    for chunk in _decoded(unpacked(path), path):
        # A carriage return that ends the chunk may be half of a CRLF, so it waits for the next chunk.
        end = (chunk.rfind(b"\n") if b"\n" in chunk else chunk.rfind(b"\r", 0, -1)) + 1
        rest_of_line = chunk.find(b"\n" if b"\n" in chunk else b"\r") if end else len(chunk)
        require_at_most(open_line + rest_of_line, MAX_LINE_BYTES, path, "bytes in one line")
        open_line = len(chunk) - end if end else open_line + len(chunk)
        size += len(chunk)
        if end and size >= BLOCK_BYTES:
            yield _normalised(b"".join([*waiting, chunk[:end]]))
            waiting, size = [chunk[end:]], open_line
        else:
            waiting.append(chunk)
    if size:
        yield _normalised(b"".join([*waiting, b"\n" if open_line else b""]))


def start_of(path: Path) -> bytes:
    """Enough of the file, as UTF-8, to tell its format. It may end within a line."""
    return _normalised(next(_decoded(unpacked(path, held_back=0), path)))


def whole_text(path: Path) -> bytes:
    """For the formats that cannot be read in blocks."""
    require_small_text(path)
    return b"".join(text_blocks(path))


def require_small_text(path: Path) -> None:
    """For a file that will be in memory whole."""
    require_at_most(sum(map(len, unpacked(path))), MAX_WHOLE_BYTES, path, "bytes")


def lines_of(block: bytes) -> list[str]:
    # Not splitlines(), which also splits at characters that may stand inside a value.
    return block.decode().split("\n")[:-1]


def _decoded(chunks: Iterator[bytes], path: Path) -> Iterator[bytes]:
    texts, _ = webencodings.iter_decode(chunks, "utf-8", errors=_AS_WINDOWS_1252)
    first = next(texts, "")
    if "\0" in first[:1000]:
        raise InputError(
            f"{path}: expected text, found binary data. If it is in an archive, unpack it. If it is from a "
            "spreadsheet, save it as .xlsx or CSV."
        )
    yield first.encode()
    yield from map(str.encode, texts)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS_1252, _as_windows_1252)


def _normalised(block: bytes) -> bytes:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\xcc" in block:  # an accent as a character of its own, as macOS may write it
        return unicodedata.normalize("NFC", block.decode()).encode()
    return block

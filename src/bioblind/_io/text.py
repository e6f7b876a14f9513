"""From bytes to text."""

import tomllib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import ftfy

from bioblind._core.errors import InputError
from bioblind._core.limits import MAX_LINE_BYTES, MAX_WHOLE_BYTES, require_at_most
from bioblind._core.settings import Model, parse
from bioblind._io.files import CHUNK_BYTES, unpacked

BLOCK_BYTES = 16 * 2**20

_NOT_ASCII = bytes([0, *range(128, 256)])


def read_text(path: Path) -> str:
    """Read a file that a person has saved, as Excel or Notepad might, with line feeds for its line ends."""
    text, _ = ftfy.guess_bytes(_whole(path))
    if "\0" in text[:1000]:
        raise InputError(
            f"{path}: expected text, found binary data. If it is in an archive, unpack it. If it is from a "
            "spreadsheet, save it as .xlsx or CSV."
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _whole(path: Path) -> bytes:
    for size in accumulate(map(len, unpacked(path))):
        require_at_most(size, MAX_WHOLE_BYTES, path, "bytes")
    return b"".join(unpacked(path))


def read_lines(path: Path) -> list[str]:
    return list(split_lines(read_text(path), path))


def split_lines(text: str, path: Path) -> Iterator[str]:
    """Yield a text's lines. They are split a block at a time, since short ones take many times their size."""
    start, last = 0, len(text) - text.endswith("\n")
    while start <= last:
        end = text.find("\n", start + CHUNK_BYTES)
        end = last if end < 0 else end
        # Not splitlines(), which also splits at characters that may stand inside a value.
        lines = text[start:end].split("\n")
        require_at_most(max(map(len, lines)), MAX_LINE_BYTES, path, "bytes in one line")
        yield from lines
        start = end + 1


def line_blocks(path: Path) -> Iterator[bytes]:
    """Stream one of upstream's files, which are UTF-8, in blocks of whole lines."""
    waiting: list[bytes] = []
    size = open_line = 0
    for chunk in unpacked(path):
        end = chunk.rfind(b"\n") + 1
        open_line = len(chunk) - end if end else open_line + len(chunk)
        require_at_most(open_line, MAX_LINE_BYTES, path, "bytes in one line")
        size += len(chunk)
        if end and size >= BLOCK_BYTES:
            yield b"".join([*waiting, chunk[:end]])
            waiting, size = [chunk[end:]], open_line
        else:
            waiting.append(chunk)
    if size:
        yield b"".join(waiting)


def first_bytes(path: Path) -> bytes:
    return next(unpacked(path, held_back=0), b"")


def start_of(path: Path) -> bytes:
    """Give the ASCII characters at the start of a file, which tell its format in any encoding."""
    return first_bytes(path).translate(None, _NOT_ASCII)


def read_toml(path: Path, model: type[Model]) -> Model:
    try:
        return parse(tomllib.loads(read_text(path)), model, str(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: expected TOML: {error}.") from error
